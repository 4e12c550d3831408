import Compass
import LocationSupport

/// Three axes of one kind, in the kernel's units and the board's directions.
struct AxisChannels: Sendable {
    /// Linux takes the BNO055's 16 counts a µT for 160 a gauss, where they are 1,600.
    private static let wrongBNO055Scale = 1 / 160.0

    let device: IIODevice
    private(set) var matrix = Matrix.identity
    /// The factor by which the driver's scale has been corrected.
    private(set) var scaleCorrection = 1.0
    private let files: [String]
    private var scale = Vector.one
    private var offset = Vector.zero

    init(_ channel: String, of device: IIODevice, matrix override: Matrix?) throws(Failure) {
        self.device = device
        files = ["x", "y", "z"].map { "in_\(channel)_\($0)_raw" }
        for (index, axis) in ["x", "y", "z"].enumerated() {
            scale[index] = try device.number(firstOf: ["in_\(channel)_\(axis)_scale", "in_\(channel)_scale"]) ?? 1
            offset[index] = try device.number(firstOf: ["in_\(channel)_\(axis)_offset", "in_\(channel)_offset"]) ?? 0
        }
        guard all(scale .!= 0) else { throw Failure("\(device.folder) states a scale of zero") }
        if channel == "magn", device.name == "bno055", abs(scale.x / Self.wrongBNO055Scale - 1) < 0.01 {
            scaleCorrection = 0.1
            scale *= scaleCorrection
        }
        if let override { matrix = override } else { matrix = try Self.driversMatrix(channel, of: device) }
    }

    static func driversMatrix(_ channel: String, of device: IIODevice) throws(Failure) -> Matrix {
        guard let file = ["in_\(channel)_mount_matrix", "in_mount_matrix", "mount_matrix"].first(where: device.has)
        else { return .identity }
        guard let stated = Matrix(try device.text(file)) else {
            throw Failure("\(device.folder)/\(file) is not a mount matrix; state one under [compass] in locationd.conf")
        }
        return stated
    }

    func read() throws(Failure) -> Vector {
        let raw = Vector(try files.map(device.number))
        guard raw != .zero else { throw Failure("\(device.folder) reads zero on every axis") }
        return matrix * ((raw + offset) * scale)
    }
}

/// The finished heading of a sensor hub.
struct HubChannel: Sendable {
    private let device: IIODevice
    private let name: String
    private let scale: Double
    private let offset: Double

    static func name(in device: IIODevice) -> String? {
        ["magnetic_tilt_comp", "true_tilt_comp", "magnetic", "true"].map { "in_rot_from_north_" + $0 }.first {
            device.has($0 + "_raw")
        }
    }

    init(_ name: String, of device: IIODevice) throws(Failure) {
        (self.device, self.name) = (device, name)
        scale = try device.number(firstOf: [name + "_scale", "in_rot_scale"]) ?? 1
        offset = try device.number(firstOf: [name + "_offset", "in_rot_offset"]) ?? 0
    }

    func read() throws(Failure) -> SensorReading {
        let degrees = (try device.number(name + "_raw") + offset) * scale
        guard (-180...360).contains(degrees) else {
            throw Failure("\(device.folder)/\(name)_raw is not a heading in degrees")
        }
        return .hub(degrees: degrees, isTrue: name.contains("true"), isTiltCompensated: name.hasSuffix("tilt_comp"))
    }
}
