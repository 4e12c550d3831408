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
    .target(name: "CommandOptions", dependencies: ["CGetopt", "LocationProtocol"], path: "Sources/Core/CommandLine"),
    debianLibrary("CGetopt"),
]

let daemon: [Target] = []

let clients: [Target] = []

let libraries: [Target] = []

let tests: [Target] = []

let package = Package(
    name: "locationd",
    products: [],
    targets: core + daemon + clients + libraries + tests,
    cxxLanguageStandard: .cxx17
)
