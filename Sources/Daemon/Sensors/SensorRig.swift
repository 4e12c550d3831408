import Compass
import Glibc
import LocationSupport

/// What the configuration says of the sensors.
package struct SensorSettings: Sendable, Equatable {
    package var root = "/sys/bus/iio/devices"
    /// A name, a label or a folder; `none` for no sensor; nil for the first that there is.
    package var device: String?
    package var accelerometer: String?
    package var mountMatrix: Matrix?
    package var accelerometerMatrix: Matrix?
    /// How the board is turned in the vehicle. It comes after each sensor's own matrix.
    package var boardMatrix = Matrix.identity

    package init() {}
}

/// A magnetometer and its accelerometer, found and ready to be read. All of this blocks.
struct SensorRig: Sendable {
    private static let microteslaPerGauss = 100.0
    /// Seconds that a reading may take beyond the drivers' sampling.
    private static let leastReadTimeout = 1.5
    /// In µT. A hundred times the Earth's field is past the range of any compass chip.
    private static let plausibleFields = 1e-4...5000

    struct Reading: Sendable {
        let value: SensorReading
        /// Set while the accelerometer is left out because another program has it.
        var busyNote: String?
        /// Set if the acceleration cannot be gravity. A shaken sensor gives such readings for moments.
        var gravityFault: Failure?
    }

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
    private let board: Matrix

    /// Nil if there is no magnetometer. With `isDryRun` no sampling rate is changed.
    init?(_ settings: SensorSettings, isDryRun: Bool) throws(Failure) {
        devices = IIODevice.all(in: settings.root)
        guard let device = try Self.choose(settings.device, among: devices.filter(\.isCompass), kind: "magnetometer")
        else { return nil }
        var rates = [SamplingRate("magn", of: device)]
        var (accelerometer, notes) = (IIODevice?.none, [String]())
        board = settings.boardMatrix
        if let hub = HubChannel.name(in: device) {
            source = .hub(try HubChannel(hub, of: device))
            if board != .identity { notes.append("board-matrix does not apply to a sensor hub; use mounting-angle") }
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
            if accelerometer == device, let clash = Self.clash(of: settings, with: device) { notes.append(clash) }
            rates.append(accelerometer.flatMap { SamplingRate("accel", of: $0) })
        }
        notes += rates.indices.compactMap { rates[$0]?.raise(isDryRun: isDryRun) }
        readTimeout = Self.leastReadTimeout + rates.reduce(0) { $0 + ($1?.sampleTime ?? 0) }
        guard case .axes(let axes, let gravity) = source else {
            description = SensorDescription(
                identity: device.identity, accelerometer: nil, matrix: .identity, isHub: true, notes: notes)
            return
        }
        var description = SensorDescription(
            identity: device.identity, accelerometer: accelerometer?.identity, matrix: board * axes.matrix,
            isHub: false, notes: notes)
        description.accelerometerMatrix = gravity?.matrix ?? .identity
        description.scaleCorrection = axes.scaleCorrection
        self.description = description
    }

    func read() throws(Failure) -> Reading {
        switch source {
        case .hub(let hub): Reading(value: try hub.read())
        case .axes(let axes, let gravity): try read(axes, gravity: gravity)
        }
    }

    /// What to say of a sensor whose reads fail with EBUSY.
    static let busyCause =
        "another program, such as iio-sensor-proxy, has switched its buffer on. Stop that program"

    private func read(_ axes: AxisChannels, gravity: AxisChannels?) throws(Failure) -> Reading {
        let field = board * (try axes.read() * Self.microteslaPerGauss)
        guard Self.plausibleFields.contains(field.length) else {
            throw Failure("\(axes.device.folder) reads a field that is out of range")
        }
        var bare = CompassSample(field: field)
        guard let gravity else { return Reading(value: .sample(bare)) }
        do throws(Failure) {
            let sample = CompassSample(field: field, acceleration: board * (try gravity.read()))
            var reading = Reading(value: .sample(sample))
            if !sample.feelsGravity {
                reading.gravityFault = Failure(
                    "\(gravity.device.folder) does not read gravity (`accelerometer = none` under [compass] does without it)"
                )
            }
            return reading
        } catch {
            guard error.code == EBUSY else { throw error }
            bare.hasLostGravity = true
            var level = Reading(value: .sample(bare))
            level.busyNote =
                "the accelerometer \(description.accelerometer ?? "") is busy, so headings are right only while the "
                + "sensor is level: \(Self.busyCause)"
            return level
        }
    }

    /// `mount-matrix` replaces the matrices of both sensors in a chip, so it cannot suit one whose two differ.
    private static func clash(of settings: SensorSettings, with chip: IIODevice) -> String? {
        guard settings.mountMatrix != nil, settings.accelerometerMatrix == nil,
            let field = try? AxisChannels.driversMatrix("magn", of: chip),
            let gravity = try? AxisChannels.driversMatrix("accel", of: chip), field != gravity
        else { return nil }
        return "mount-matrix gives the magnetometer and the accelerometer of \(chip.name) the same axes, but theirs "
            + "differ, so headings are mirrored or wrong; to say how the board is turned, use board-matrix under "
            + "[compass] in its place, or else set accelerometer-matrix too"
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
