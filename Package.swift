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
    module("Core", "LocationProtocol", ["LocationModel"]),
    module("Core", "Geodesy", ["LocationModel", "CGeographic"]),
    module("Core", "Compass", ["LocationModel", "Geodesy", "CEigen"]),
    module("Core", "Geofencing", ["LocationModel", "Geodesy", "CGEOS"]),
    module("Core", "NMEA", ["LocationModel"]),
    module("Core", "GeoFiles", ["LocationModel", "Geodesy", "CExpat"]),
    module("Core", "FeatureFiles", ["GeoFiles", "Geofencing", "LocationProtocol", "CCSV", "CZip"]),
    module("Core", "CommandOptions", ["CGetopt", "LocationProtocol"]),
    debianLibrary("CGetopt"),
]

let daemon: [Target] = [
    module("Daemon", "EventLoop", ["LocationModel", "CSystemd", "CLinux"]),
    module("Daemon", "Settings", ["EventLoop", "LocationProtocol", "CInih"]),
    module("Daemon", "Sensors", ["EventLoop", "Compass"]),
    module("Daemon", "Storage", ["EventLoop", "Geofencing", "LocationProtocol", "CSQLite"]),
    module("Daemon", "Receivers", ["EventLoop", "NMEA", "GeoFiles", "LocationProtocol", "CGPS"]),
    module("Daemon", "Server", ["Receivers", "Sensors", "Storage"]),
    program("Daemon", "locationd", ["Server", "CommandOptions", "Settings"]),
]

let clients: [Target] = [
    debianLibrary("CWideChar"),
    module("Clients", "LocationClient", ["LocationModel", "LocationProtocol"]),
    debianLibrary("CMicroHTTPD"),
    .target(
        name: "MapPage", dependencies: ["CMicroHTTPD", "CSQLite", "GeoFiles", "LocationClient"],
        path: "Sources/Clients/MapPage", exclude: ["Page", "Types"]),
    program(
        "Clients", "locationctl",
        ["CLinux", "FeatureFiles", "CommandOptions", "CWideChar", "GeoFiles", "LocationClient", "MapPage"]),
]

let places: [Target] = [
    debianLibrary("CCurl"),
    debianLibrary("CUTF8Proc"),
    module("Places", "Places", ["FeatureFiles", "CUTF8Proc"]),
    program("Places", "locationd-places", ["Places", "CommandOptions", "Settings", "CCurl"]),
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
    .testTarget(name: "UnitTests", dependencies: ["Places", "Server"], path: "Tests/Unit"),
    .executableTarget(name: "ParserBenchmark", dependencies: ["NMEA"], path: "Benchmarks/ParserBenchmark"),
]

// scripts/fuzz asks for these. libFuzzer brings its own main, so the daemon becomes a library.
let fuzzing: [Target] = [
    .target(
        name: "locationd", dependencies: ["Server", "CommandOptions", "Settings"], path: "Sources/Daemon/locationd",
        exclude: ["main.swift"]),
    .executableTarget(
        name: "Fuzz", dependencies: ["locationd", "FeatureFiles"], path: "Tests/Fuzz", exclude: ["Seeds"]),
]
let all = core + daemon + clients + places + libraries + tests

let package = Package(
    name: "locationd",
    products: [
        .library(name: "LocationClient", targets: ["LocationClient"]),
        .executable(name: "locationctl", targets: ["locationctl"]),
    ],
    targets: Context.environment["LOCATIOND_FUZZ"] == nil ? all : all.filter { $0.name != "locationd" } + fuzzing,
    cxxLanguageStandard: .cxx17
)
