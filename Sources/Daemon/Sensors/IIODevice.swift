import Compass
import EventLoop
import LocationModel

/// A sensor's folder in sysfs. Reading any of its files may block for seconds.
struct IIODevice: Sendable, Equatable {
    let folder: String

    static func all(in root: String) -> [IIODevice] {
        Files.names(in: root).sorted { ($0.count, $0) < ($1.count, $1) }.map { IIODevice(folder: "\(root)/\($0)") }
    }

    func has(_ file: String) -> Bool { Files.exists("\(folder)/\(file)") }

    func hasAxes(_ channel: String) -> Bool { ["x", "y", "z"].allSatisfy { has("in_\(channel)_\($0)_raw") } }

    func number(_ file: String) throws(Failure) -> Double {
        guard let value = Double(try Files.text(at: "\(folder)/\(file)").trimmed), abs(value) < 1e12 else {
            throw Failure("\(folder)/\(file) does not hold a number")
        }
        return value
    }

    /// From the first of these files that exists.
    func number(firstOf files: [String]) throws(Failure) -> Double? { try files.first(where: has).map(number) }
}

/// Three axes of one kind, in the kernel's units and the board's directions.
struct AxisChannels: Sendable {
    private let device: IIODevice
    private let channel: String
    private var scale = Vector.one
    private var offset = Vector.zero
    private var matrix = Matrix.identity

    init(_ channel: String, of device: IIODevice) throws(Failure) {
        self.device = device
        self.channel = channel
        for (index, axis) in ["x", "y", "z"].enumerated() {
            scale[index] = try device.number(firstOf: ["in_\(channel)_\(axis)_scale", "in_\(channel)_scale"]) ?? 1
            offset[index] = try device.number(firstOf: ["in_\(channel)_\(axis)_offset", "in_\(channel)_offset"]) ?? 0
        }
        guard let file = ["in_\(channel)_mount_matrix", "in_mount_matrix", "mount_matrix"].first(where: device.has)
        else { return }
        guard let stated = Matrix(try Files.text(at: "\(device.folder)/\(file)")) else {
            throw Failure("\(device.folder)/\(file) is not a mount matrix")
        }
        matrix = stated
    }

    func read() throws(Failure) -> Vector {
        let raw = Vector(
            try device.number("in_\(channel)_x_raw"), try device.number("in_\(channel)_y_raw"),
            try device.number("in_\(channel)_z_raw"))
        return matrix * ((raw + offset) * scale)
    }
}
