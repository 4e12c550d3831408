import Compass
import EventLoop
import Geodesy
import LocationModel
import LocationSupport
import Positioning
import Sensors
import Storage

/// Makes one stream of headings out of the receiver, the magnetometer and the course.
final class CompassService {
    private struct StoredCalibration: Codable {
        /// A calibration holds only along the axes in which it was made.
        let mountMatrix: Matrix
        let calibration: Calibration

        private enum CodingKeys: String, CodingKey {
            case mountMatrix = "mountMatrix"
            case calibration = "calibration"
        }
    }

    /// Declination changes little over this many metres, so the position is stored only that often.
    private static let placeSpacing = 10_000.0

    var onHeading: (Heading) -> Void = { _ in }
    /// `status` or `problem` may have changed.
    var onChange: () -> Void = {}
    /// Gets the raw samples, in place of the compass, while it is set.
    var calibrator: ((CompassSample) -> Void)? { didSet { updateDemand() } }
    var isListenedTo = false { didSet { updateDemand() } }
    let magnetometer: Magnetometer

    private let loop: EventLoop
    private let store: Store
    private var chooser = HeadingChooser()
    private var compass = MagneticCompass()
    private var sensor: Magnetometer.Description?
    private var disturbance: String?
    private var storedPlace: Coordinate?
    private var hasWarnedOfExpiry = false
    private lazy var receiverQuiet = Timer(on: loop) { [unowned self] in onChange() }

    init(store: Store, on loop: EventLoop) {
        self.loop = loop
        self.store = store
        magnetometer = Magnetometer(on: loop)
        storedPlace = store.value("compassPlace")
        if let place = storedPlace ?? store.value("significantChangeOrigin"), place.isValid {
            chooser.move(to: Location(timestamp: Now.current.wall, coordinate: place), now: .current)
        }
        magnetometer.onReading = { [unowned self] in receive($0) }
        magnetometer.onChange = { [unowned self] in sensorChanged() }
    }

    func apply(_ settings: SensorSettings, mountingAngle: Double) {
        magnetometer.settings = settings
        compass.mountingAngle = mountingAngle
        _ = magnetometer.isPresent()
    }

    var hasReceiverHeading: Bool { chooser.hasReceiverHeading(at: .now) }

    /// Why the magnetometer gives no heading.
    var problem: String? {
        magnetometer.problem ?? (calibrator == nil ? disturbance : "the compass is being calibrated")
    }

    var status: CompassStatus? {
        let notes = [problem].compactMap(\.self) + (sensor?.notes ?? []) + (chooser.isModelExpired ? [Self.expiry] : [])
        guard sensor != nil || !notes.isEmpty else { return nil }
        return CompassStatus(
            sensor: sensor?.identity, accelerometer: sensor?.accelerometer,
            calibrated: sensor?.isHub == false ? compass.calibration != nil : nil, notes: notes)
    }

    func receive(_ fix: Fix, now: Now) {
        chooser.move(to: fix.location, now: now)
        if chooser.isModelExpired, !hasWarnedOfExpiry {
            hasWarnedOfExpiry = true
            Log.warning(Self.expiry)
            onChange()
        }
        if !isListenedTo, case nil = sensor { return }
        if storedPlace.map({ $0.distance(to: fix.location.coordinate) > Self.placeSpacing }) ?? true {
            storedPlace = fix.location.coordinate
            store.set("compassPlace", to: storedPlace)
        }
        if isListenedTo { chooser.choose(courseOf: fix).map(onHeading) }
    }

    func receive(_ heading: ReceiverHeading, now: Now) {
        let isNew = !chooser.hasReceiverHeading(at: now.uptime)
        chooser.choose(heading, now: now).map(onHeading)
        receiverQuiet.deadline = now.uptime + HeadingChooser.staleAfter
        if isNew { onChange() }
    }

    /// The old calibration stays unless the new one can be stored.
    func adopt(_ new: Calibration, then completion: @escaping (Failure?) -> Void) {
        guard let sensor else { return completion(Failure("the magnetometer has gone")) }
        var calibration = new
        if let earth = chooser.earthField() { calibration.anchor(to: earth) }
        store.set(Self.key(of: sensor), to: StoredCalibration(mountMatrix: sensor.matrix, calibration: calibration)) {
            [self] failure in
            if failure == nil { loadCalibration() }
            completion(failure)
            onChange()
        }
    }

    private static let expiry =
        "the magnetic model has expired, so true headings slowly lose accuracy; upgrade locationd"

    private static func key(of sensor: Magnetometer.Description) -> String { "calibration " + sensor.identity }

    private func updateDemand() {
        magnetometer.isWanted = isListenedTo || calibrator != nil
        if !magnetometer.isWanted || calibrator != nil { (disturbance, chooser.hasMagnetometer) = (nil, false) }
    }

    private func sensorChanged() {
        let isOther = magnetometer.sensor?.identity != sensor?.identity || magnetometer.sensor?.matrix != sensor?.matrix
        sensor = magnetometer.sensor
        if isOther { loadCalibration() }
        if sensor == nil || magnetometer.problem != nil { chooser.hasMagnetometer = false }
        onChange()
    }

    private func loadCalibration() {
        let stored: StoredCalibration? = sensor.flatMap { store.value(Self.key(of: $0)) }
        let angle = compass.mountingAngle
        compass = MagneticCompass(calibration: stored?.mountMatrix == sensor?.matrix ? stored?.calibration : nil)
        (compass.mountingAngle, disturbance) = (angle, nil)
    }

    private func receive(_ reading: Magnetometer.Reading) {
        let (now, earth) = (Now.current, chooser.earthField())
        let verdict: MagneticCompass.Verdict
        switch reading {
        case .hub(let degrees, let isTrue, let isTiltCompensated):
            verdict = .heading(
                compass.read(
                    hubHeading: degrees, isTrue: isTrue, isTiltCompensated: isTiltCompensated, earth: earth, now: now))
        case .sample(let sample):
            if let calibrator { return calibrator(sample) }
            if let earth { anchorCalibration(to: earth) }
            verdict = compass.read(sample, earth: earth, now: now)
        }
        let before = disturbance
        switch verdict {
        case .heading(let heading):
            (disturbance, chooser.hasMagnetometer) = (nil, true)
            chooser.choose(magnetometer: heading, now: now.uptime).map(onHeading)
        case .disturbed(let reason):
            (disturbance, chooser.hasMagnetometer) = (disturbance ?? reason, false)
        case .undecided:
            break
        }
        if disturbance != before { onChange() }
    }

    /// A calibration made before any fix belongs to the first place that becomes known.
    private func anchorCalibration(to earth: MagneticField) {
        guard var calibration = compass.calibration, calibration.earthStrength == nil, let sensor else { return }
        calibration.anchor(to: earth)
        compass.calibration = calibration
        store.set(Self.key(of: sensor), to: StoredCalibration(mountMatrix: sensor.matrix, calibration: calibration))
    }
}
