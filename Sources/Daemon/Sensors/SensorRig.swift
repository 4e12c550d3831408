import Compass
import LocationSupport

/// What the configuration says of the sensors.
package struct SensorSettings: Sendable, Equatable {
    package var root = "/sys/bus/iio/devices"
    /// A name, a label or a folder; `none` for no sensor; nil for the first that there is.
    package var device: String?
    package var accelerometer: String?
    package var mountMatrix: Matrix?
    package var accelerometerMatrix: Matrix?

    package init() {}
}

/// A magnetometer and its accelerometer, found and ready to be read. All of this blocks.
struct SensorRig: Sendable {
    private static let microteslaPerGauss = 100.0
    /// Seconds that a reading may take beyond the drivers' sampling.
    private static let leastReadTimeout = 1.5
    /// In µT. A hundred times the Earth's field is past the range of any compass chip.
    private static let plausibleFields = 1e-4...5000
    /// In m/s²: from a fifth of gravity to four times it.
    private static let plausibleAccelerations = 2.0...40

    private enum Source {
        case axes(AxisChannels, gravity: AxisChannels?)
        case hub(HubChannel)
    }

    let description: SensorDescription
    /// Seconds that one reading may take.
    let readTimeout: Double
    /// All IIO devices when the rig was set up, to compare with later, so that a new one is noticed.
    let devices: [IIODevice]
    private let source: Source

    /// Nil if there is no magnetometer. With `isDryRun` no sampling rate is changed.
    init?(_ settings: SensorSettings, isDryRun: Bool) throws(Failure) {
        devices = IIODevice.all(in: settings.root)
        guard let device = try Self.choose(settings.device, among: devices.filter(\.isCompass), kind: "magnetometer")
        else { return nil }
        var rates = [SamplingRate("magn", of: device)]
        var (matrix, accelerometer) = (Matrix.identity, IIODevice?.none)
        let hub = HubChannel.name(in: device)
        if let hub {
            source = .hub(try HubChannel(hub, of: device))
        } else {
            let axes = try AxisChannels("magn", of: device, matrix: settings.mountMatrix)
            accelerometer = try Self.choose(
                settings.accelerometer, among: ([device] + devices).filter { $0.hasAxes("accel") },
                kind: "accelerometer")
            let override = settings.accelerometerMatrix ?? (accelerometer == device ? settings.mountMatrix : nil)
            source = .axes(
                axes,
                gravity: try accelerometer.map { chosen throws(Failure) in
                    try AxisChannels("accel", of: chosen, matrix: override)
                })
            matrix = axes.matrix
            rates.append(accelerometer.flatMap { SamplingRate("accel", of: $0) })
        }
        let notes = rates.indices.compactMap { rates[$0]?.raise(isDryRun: isDryRun) }
        readTimeout = 1.5 + rates.reduce(0) { $0 + ($1?.sampleTime ?? 0) }
        description = SensorDescription(
            identity: device.identity, accelerometer: accelerometer?.identity, matrix: matrix, isHub: hub != nil,
            notes: notes)
    }

    func read() throws(Failure) -> SensorReading {
        switch source {
        case .hub(let hub):
            return try hub.read()
        case .axes(let axes, let gravity):
            let (field, acceleration) = (try axes.read() * Self.microteslaPerGauss, try gravity?.read())
            guard Self.plausibleFields.contains(field.length) else {
                throw Failure("\(axes.device.folder) reads a field that is out of range")
            }
            if let gravity, let acceleration, !Self.plausibleAccelerations.contains(acceleration.length) {
                throw Failure(
                    "\(gravity.device.folder) does not read gravity (`accelerometer = none` under [compass] does without it)"
                )
            }
            return .sample(CompassSample(field: field, acceleration: acceleration))
        }
    }

    private static func choose(_ wanted: String?, among found: [IIODevice], kind: String) throws(Failure) -> IIODevice?
    {
        guard let wanted else { return found.first }
        guard wanted.lowercased() != "none" else { return nil }
        guard let device = found.first(where: { $0.isCalled(wanted) }) else {
            let others =
                found.isEmpty
                ? "there is none at all" : "there is \(Set(found.map(\.identity)).sorted().joined(separator: ", "))"
            throw Failure("no \(kind) is called \(wanted), as locationd.conf says: \(others)")
        }
        return device
    }
}
