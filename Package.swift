// swift-tools-version: 6.0
import PackageDescription

func module(_ group: String, _ name: String, _ dependencies: [Target.Dependency] = []) -> Target {
    .target(name: name, dependencies: dependencies, path: "Sources/\(group)/\(name)")
}

func program(_ group: String, _ name: String, _ dependencies: [Target.Dependency]) -> Target {
    .executableTarget(name: name, dependencies: dependencies, path: "Sources/\(group)/\(name)")
}

func debianLibrary(_ name: String) -> Target {
    .systemLibrary(name: name, path: "Sources/CLibraries/\(name)")
}

let core: [Target] = [
    module("Core", "LocationModel"),
    module("Core", "LocationSupport", ["LocationModel"]),
    module("Core", "LocationProtocol", ["LocationModel", "LocationSupport"]),
    module("Core", "Geodesy", ["LocationModel", "LocationSupport", "CGeographic"]),
    module("Core", "Positioning", ["Geodesy", "LocationModel", "LocationSupport"]),
    module(
        "Core", "GPSD", ["LocationModel", "LocationProtocol", "LocationSupport", "NMEA", "Positioning", "UBX", "CGPS"]),
    module("Core", "Motion", ["Geodesy", "LocationModel", "LocationSupport", "Positioning"]),
    module("Core", "Compass", ["Geodesy", "LocationModel", "LocationSupport", "Positioning", "CEigen"]),
    module("Core", "Geofencing", ["Geodesy", "LocationModel", "LocationSupport", "Motion", "Positioning", "CGEOS"]),
    module("Core", "Access", ["LocationModel", "LocationProtocol", "LocationSupport"]),
    module(
        "Core", "Monitoring",
        ["Access", "Geofencing", "LocationModel", "LocationProtocol", "LocationSupport", "Motion", "Positioning"]),
    module(
        "Core", "History",
        ["Geodesy", "LocationModel", "LocationProtocol", "LocationSupport", "Monitoring", "Motion", "Positioning"]),
    module("Core", "Delivery", ["Geodesy", "LocationModel", "LocationProtocol", "LocationSupport", "Positioning"]),
    module("Core", "NMEA", ["Geodesy", "LocationModel", "LocationSupport", "Positioning"]),
    module("Core", "UBX", ["Geodesy", "LocationModel", "LocationSupport", "NMEA", "Positioning"]),
    module("Core", "GeoFiles", ["Geodesy", "LocationModel", "LocationSupport", "Positioning", "CExpat"]),
    module(
        "Core", "RegionImport",
        [
            "GeoFiles", "Geodesy", "Geofencing", "LocationModel", "LocationProtocol", "LocationSupport", "CCSV",
            "CGEOS", "CZip",
        ]),
]

let platform: [Target] = [
    module("Platform", "CommandOptions", ["LocationSupport", "CGetopt"]),
    debianLibrary("CGetopt"),
    module("Platform", "Scheduling", ["LocationSupport"]),
    module(
        "Platform", "LineServer",
        ["Delivery", "EventLoop", "LocationModel", "LocationProtocol", "LocationSupport", "Scheduling", "CLinux"]),
    module("Platform", "EventLoop", ["LocationModel", "LocationSupport", "Scheduling", "CLinux", "CSystemd"]),
    module("Platform", "Settings", ["EventLoop", "LocationSupport", "CInih"]),
    module("Platform", "SQLite", ["CSQLite"]),
    debianLibrary("CHDF5"),
    module("Platform", "HDF5", ["CHDF5"]),
    debianLibrary("CCurl"),
    module("Platform", "HTTP", ["LocationSupport", "CCurl"]),
]

let daemon: [Target] = [
    module("Daemon", "Sensors", ["Compass", "EventLoop", "LocationSupport", "Scheduling"]),
    module(
        "Daemon", "Storage",
        [
            "Access", "Compass", "EventLoop", "Geofencing", "History", "LocationModel", "LocationProtocol",
            "LocationSupport", "Monitoring", "Motion", "SQLite", "Scheduling", "CLinux", "CSQLite",
        ]),
    module(
        "Daemon", "Receivers",
        [
            "EventLoop", "GPSD", "GeoFiles", "LocationModel", "LocationSupport", "Positioning", "Scheduling", "UBX",
            "CLinux", "CSystemd",
        ]),
    module(
        "Daemon", "Service",
        [
            "Access", "Compass", "Delivery", "Geodesy", "Geofencing", "History", "LocationModel", "LocationProtocol",
            "LocationSupport", "Monitoring", "Motion", "Positioning", "Receivers", "Scheduling", "Storage",
        ]),
    module(
        "Daemon", "SocketServer",
        [
            "Access", "Delivery", "EventLoop", "LineServer", "LocationModel", "LocationProtocol", "LocationSupport",
            "Scheduling", "Service", "CLinux",
        ]),
    program(
        "Daemon", "locationd",
        [
            "CommandOptions", "Compass", "EventLoop", "Geofencing", "LocationModel", "LocationProtocol",
            "LocationSupport", "Positioning", "Receivers", "Scheduling", "Sensors", "Service", "Settings",
            "SocketServer", "Storage", "CLinux", "CSystemd",
        ]),
]

let clients: [Target] = [
    debianLibrary("CWideChar"),
    module("Clients", "LocationClient", ["LocationModel", "LocationProtocol", "LocationSupport"]),
    debianLibrary("CALSA"),
    module("Clients", "AlarmSound", ["LocationSupport", "CALSA"]),
    module("Clients", "BaseMap", ["LocationModel", "LocationSupport", "Places"]),
    debianLibrary("CGnuTLS"),
    debianLibrary("CMicroHTTPD"),
    debianLibrary("CQREncode"),
    .target(
        name: "MapPage",
        dependencies: [
            "BaseMap", "CommandOptions", "GeoFiles", "Geodesy", "HDF5", "LocationClient", "LocationModel",
            "LocationProtocol", "LocationSupport", "Places", "RegionImport", "SQLite", "CGnuTLS", "CMicroHTTPD",
            "CSQLite",
        ],
        path: "Sources/Clients/MapPage", exclude: ["Page", "Types"]),
    program(
        "Clients", "locationctl",
        [
            "AlarmSound", "CommandOptions", "GeoFiles", "Geodesy", "History", "LocationClient", "LocationProtocol",
            "LocationSupport", "MapPage", "Positioning", "RegionImport", "CLinux", "CQREncode", "CWideChar",
        ]),
]

let places: [Target] = [
    debianLibrary("CUTF8Proc"),
    module(
        "Places", "Places",
        [
            "GeoFiles", "Geodesy", "Geofencing", "LocationModel", "LocationProtocol", "LocationSupport", "RegionImport",
            "CUTF8Proc",
        ]),
    program(
        "Places", "locationd-places",
        [
            "CommandOptions", "EventLoop", "GeoFiles", "Geodesy", "HDF5", "HTTP", "LineServer", "LocationModel",
            "LocationProtocol", "LocationSupport", "Places", "RegionImport", "Scheduling", "Settings", "CCurl",
            "CLinux", "CSystemd",
        ]),
]

let bridges: [Target] = [
    debianLibrary("CMosquitto"),
    .target(name: "CGeoClue", path: "Sources/CLibraries/CGeoClue", linkerSettings: [.linkedLibrary("systemd")]),
    module("Bridges", "Bridging", ["Geodesy", "LocationModel", "LocationProtocol", "LocationSupport", "Positioning"]),
    .target(
        name: "CWireless", path: "Sources/CLibraries/CWireless",
        cSettings: [.unsafeFlags(["-iwithsysroot", "/usr/include/libnl3"])],
        linkerSettings: [.linkedLibrary("nl-3"), .linkedLibrary("nl-genl-3")]),
    module(
        "Bridges", "Surroundings",
        ["Geodesy", "LocationModel", "LocationProtocol", "LocationSupport", "NMEA", "Positioning", "SQLite", "CSQLite"]),
    program(
        "Bridges", "locationd-bridge",
        [
            "Bridging", "CommandOptions", "EventLoop", "Geodesy", "HTTP", "LineServer", "LocationModel",
            "LocationProtocol", "LocationSupport", "Positioning", "Scheduling", "Settings", "Surroundings", "CGeoClue",
            "CLinux", "CMosquitto", "CSystemd", "CWireless",
        ]),
]

let libraries: [Target] =
    ["CCSV", "CExpat", "CGEOS", "CInih", "CSQLite", "CSystemd", "CZip"].map(debianLibrary) + [
        module("CLibraries", "CEigen"),
        module("CLibraries", "CLinux"),
        .target(name: "CGPS", path: "Sources/CLibraries/CGPS", linkerSettings: [.linkedLibrary("gps")]),
        .target(
            name: "CGeographic", path: "Sources/CLibraries/CGeographic",
            linkerSettings: [.linkedLibrary("GeographicLib")]),
    ]

let tests: [Target] = [
    .testTarget(
        name: "UnitTests",
        dependencies: [
            "Access", "BaseMap", "Bridging", "Compass", "Delivery", "GPSD", "GeoFiles", "Geodesy", "Geofencing",
            "History", "LocationModel",
            "LocationProtocol", "LocationSupport", "Monitoring", "Motion", "NMEA", "Places", "Positioning",
            "RegionImport", "SQLite", "Storage", "Surroundings", "UBX", "CSQLite",
        ], path: "Tests/Unit"),
    // Apart, since the library has a `distance(to:)` of its own.
    .testTarget(name: "ClientTests", dependencies: ["LocationClient"], path: "Tests/Client"),
    .executableTarget(
        name: "Simulation",
        dependencies: [
            "Access", "Compass", "Delivery", "Geodesy", "Geofencing", "History", "LocationModel", "LocationProtocol",
            "LocationSupport", "Monitoring", "Motion", "NMEA", "Positioning", "SQLite", "Scheduling", "Service",
            "Storage",
            "CSQLite",
        ], path: "Tests/Simulation", exclude: ["faults.py"]),
    .executableTarget(
        name: "ParserBenchmark", dependencies: ["LocationModel", "LocationSupport", "Positioning", "UBX"],
        path: "Benchmarks/ParserBenchmark"),
]

// scripts/fuzz asks for these. libFuzzer brings its own main, so the daemon becomes a library.
let fuzzing: [Target] = [
    .target(
        name: "locationd",
        dependencies: [
            "CommandOptions", "Compass", "EventLoop", "Geofencing", "LocationModel", "LocationProtocol",
            "LocationSupport", "Positioning", "Receivers", "Scheduling", "Sensors", "Service", "Settings",
            "SocketServer", "Storage", "CLinux", "CSystemd",
        ], path: "Sources/Daemon/locationd",
        exclude: ["main.swift"]),
    .executableTarget(
        name: "Fuzz",
        dependencies: [
            "Bridging", "GPSD", "GeoFiles", "Geodesy", "Geofencing", "LocationModel", "LocationProtocol",
            "LocationSupport",
            "NMEA",
            "Positioning", "RegionImport", "Surroundings", "UBX", "locationd",
        ], path: "Tests/Fuzz", exclude: ["Seeds"]),
]
let all = core + platform + daemon + clients + places + bridges + libraries + tests

let package = Package(
    name: "locationd",
    products: [
        .library(name: "LocationClient", targets: ["LocationClient"]),
        .executable(name: "locationctl", targets: ["locationctl"]),
    ],
    targets: Context.environment["LOCATIOND_FUZZ"] == nil ? all : all.filter { $0.name != "locationd" } + fuzzing,
    cxxLanguageStandard: .cxx17
)
