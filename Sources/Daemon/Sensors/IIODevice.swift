import EventLoop
import Glibc
import LocationSupport

/// A sensor's folder in sysfs. Reading any of its files may block for seconds.
struct IIODevice: Sendable, Equatable {
    /// No reading, scale or rate is this large, and products of smaller ones stay finite.
    private static let largestNumber = 1e12

    let folder: String

    static func all(in root: String) -> [IIODevice] {
        Files.names(in: root).sorted { ($0.count, $0) < ($1.count, $1) }.map { IIODevice(folder: "\(root)/\($0)") }
    }

    func has(_ file: String) -> Bool { Files.exists("\(folder)/\(file)") }
    func hasAxes(_ channel: String) -> Bool { ["x", "y", "z"].allSatisfy { has("in_\(channel)_\($0)_raw") } }
    var isCompass: Bool { hasAxes("magn") || HubChannel.name(in: self) != nil }

    func text(_ file: String) throws(Failure) -> String { try Files.text(at: "\(folder)/\(file)").trimmed }

    var name: String { (try? text("name")) ?? folderName }
    private var folderName: String { String(folder.split(separator: "/").last ?? "") }

    /// The name and the address on its bus. Unlike the folder's number, these stay the same after a reboot.
    var identity: String {
        var target = [CChar](repeating: 0, count: Int(PATH_MAX))
        let length = max(readlink(folder, &target, target.count), 0)
        let parent = String(decoding: target[..<length].map(UInt8.init(bitPattern:)), as: UTF8.self).split(
            separator: "/"
        ).dropLast().last
        return parent.map { "\(name)@\($0)" } ?? name
    }

    func isCalled(_ wanted: String) -> Bool {
        [folder, folderName, name, identity, try? text("label")].contains(wanted)
    }

    func number(_ file: String) throws(Failure) -> Double {
        guard let value = Double(try text(file)), abs(value) < Self.largestNumber else {
            throw Failure("\(folder)/\(file) does not hold a number")
        }
        return value
    }

    /// From the first of these files that exists.
    func number(firstOf files: [String]) throws(Failure) -> Double? { try files.first(where: has).map(number) }
}
