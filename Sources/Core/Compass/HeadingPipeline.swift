import Geodesy
import LocationModel
import LocationSupport
import Positioning

/// One sensor's calibration, as it is stored.
package struct StoredCalibration: Sendable, Equatable, Codable {
    /// A calibration holds only along the axes in which it was made.
    let mountMatrix: Matrix
    let calibration: Calibration
    /// Nil if it was made in the units that the driver states, even where those are known to be wrong.
    var isInTrueUnits: Bool? = true

    private enum CodingKeys: String, CodingKey {
        case mountMatrix = "mountMatrix"
        case calibration = "calibration"
        case isInTrueUnits = "isInTrueUnits"
    }

    package var isValid: Bool { calibration.radius > 0 && calibration.matrix.determinant != 0 }
}

/// Makes one stream of headings out of the receiver, the magnetometer and the course.
package struct HeadingPipeline {
    package enum Output: Equatable {
        case heading(Heading)
        /// `status` or `problem` may have changed.
        case changed
        case storePlace(Coordinate)
        case storeCalibration(StoredCalibration, sensor: String)
        case warning(String)
    }

    /// Declination changes little over this many metres, so the position is stored only that often.
    private static let placeSpacing = 10_000.0
    private static let expiry =
        "the magnetic model has expired, so true headings slowly lose accuracy; upgrade locationd"

    package private(set) var sensor: SensorDescription?
    package private(set) var isListenedTo = false
    package private(set) var isCalibrating = false
    private var chooser = HeadingChooser()
    private var compass = MagneticCompass()
    private var sensorProblem: String?
    private var disturbance: String?
    private var doubtOfGravity: String?
    private var hasWarnedOfGravity = false
    private var storedPlace: Coordinate?
    private var hasWarnedOfExpiry = false

    /// Until the first fix, the declination is that of `storedPlace`, or else of `lastKnownPlace`.
    package init(storedPlace: Coordinate?, lastKnownPlace: Coordinate?, now: Now) {
        self.storedPlace = storedPlace
        guard let place = storedPlace ?? lastKnownPlace else { return }
        chooser.move(to: Location(timestamp: now.wall, coordinate: place), now: now)
    }

    package var mountingAngle: Double {
        get { compass.mountingAngle }
        set { compass.mountingAngle = newValue }
    }

    package var wantsSensor: Bool { isListenedTo || isCalibrating }

    /// Why the magnetometer gives no heading.
    package var problem: String? { sensorProblem ?? (isCalibrating ? "the compass is being calibrated" : disturbance) }

    package var status: CompassStatus? {
        let notes =
            [problem, doubtOfGravity].compactMap(\.self) + (sensor?.notes ?? [])
            + (chooser.isModelExpired ? [Self.expiry] : [])
        guard sensor != nil || !notes.isEmpty else { return nil }
        return CompassStatus(
            sensor: sensor?.identity, accelerometer: sensor?.accelerometer,
            calibrated: sensor?.isHub == false ? compass.calibration != nil : nil, notes: notes)
    }

    package func hasReceiverHeading(at now: Uptime) -> Bool { chooser.hasReceiverHeading(at: now) }

    package mutating func setDemand(isListenedTo: Bool, isCalibrating: Bool) {
        (self.isListenedTo, self.isCalibrating) = (isListenedTo, isCalibrating)
        if !isListenedTo || isCalibrating { (disturbance, chooser.hasMagnetometer) = (nil, false) }
    }

    /// `stored` is asked only if this is another sensor, or the same one along other axes.
    package mutating func setSensor(_ new: SensorDescription?, problem: String?, stored: (String) -> StoredCalibration?)
    {
        let isOther = new?.identity != sensor?.identity || new?.matrix != sensor?.matrix
        let accelerometerMatrix = sensor?.accelerometerMatrix
        (sensor, sensorProblem) = (new, problem)
        if isOther || new?.accelerometerMatrix != accelerometerMatrix {
            (doubtOfGravity, hasWarnedOfGravity) = (nil, false)
        }
        if isOther { use(new.flatMap { stored($0.identity) }) }
        if new == nil || problem != nil { chooser.hasMagnetometer = false }
    }

    /// A new calibration in the form to store, and then to `use`. Nil if the sensor has gone.
    package mutating func prepare(_ new: Calibration) -> StoredCalibration? {
        var calibration = new
        if let earth = chooser.earthField() { calibration.anchor(to: earth) }
        return sensor.map { StoredCalibration(mountMatrix: $0.matrix, calibration: calibration) }
    }

    package mutating func use(_ stored: StoredCalibration?) {
        let angle = compass.mountingAngle
        let scale = stored?.isInTrueUnits == nil ? sensor?.scaleCorrection ?? 1 : 1
        let calibration = stored?.mountMatrix == sensor?.matrix ? stored?.calibration : nil
        compass = MagneticCompass(calibration: calibration?.scaled(by: scale))
        (compass.mountingAngle, disturbance) = (angle, nil)
    }

    package mutating func receive(_ fix: Fix, now: Now, to outputs: inout [Output]) {
        chooser.move(to: fix.location, now: now)
        if !hasWarnedOfExpiry, chooser.isModelExpired {
            hasWarnedOfExpiry = true
            outputs += [.warning(Self.expiry), .changed]
        }
        if !isListenedTo, case nil = sensor { return }
        if storedPlace.map({ $0.distance(to: fix.location.coordinate) > Self.placeSpacing }) ?? true {
            storedPlace = fix.location.coordinate
            outputs.append(.storePlace(fix.location.coordinate))
        }
        if isListenedTo, let heading = chooser.choose(courseOf: fix) { outputs.append(.heading(heading)) }
    }

    package mutating func receive(_ reported: ReceiverHeading, now: Now, to outputs: inout [Output]) {
        let isNew = !chooser.hasReceiverHeading(at: now.uptime)
        if let heading = chooser.choose(reported, now: now) { outputs.append(.heading(heading)) }
        if isNew { outputs.append(.changed) }
    }

    package mutating func receive(_ reading: SensorReading, now: Now, to outputs: inout [Output]) {
        let (earth, before) = (chooser.earthField(), (disturbance, doubtOfGravity))
        let verdict: MagneticCompass.Verdict
        switch reading {
        case .hub(let degrees, let isTrue, let isTiltCompensated):
            verdict = .heading(
                compass.read(
                    hubHeading: degrees, isTrue: isTrue, isTiltCompensated: isTiltCompensated, earth: earth, now: now))
        case .sample(let sample):
            if let earth { anchorCalibration(to: earth, to: &outputs) }
            verdict = compass.read(sample, earth: earth, now: now)
        }
        switch verdict {
        case .heading(let measured):
            (disturbance, chooser.hasMagnetometer) = (nil, true)
            if let heading = chooser.choose(magnetometer: measured, now: now.uptime) {
                outputs.append(.heading(heading))
            }
        case .disturbed(let reason):
            (disturbance, chooser.hasMagnetometer) = (disturbance ?? reason, false)
        case .mirrored:
            (disturbance, chooser.hasMagnetometer) = (disturbance ?? gravityExplanation, false)
        case .undecided:
            break
        }
        doubtOfGravity = compass.gravity == .doubtful ? doubtOfGravity ?? gravityExplanation : nil
        guard (disturbance, doubtOfGravity) != before else { return }
        if !hasWarnedOfGravity, let warning = verdict == .mirrored ? disturbance : doubtOfGravity {
            hasWarnedOfGravity = true
            outputs.append(.warning(warning))
        }
        outputs.append(.changed)
    }

    private var gravityExplanation: String? {
        compass.gravity.explanation(matrix: sensor?.accelerometerMatrix ?? .identity)
    }

    /// A calibration made before any fix belongs to the first place that becomes known.
    private mutating func anchorCalibration(to earth: MagneticField, to outputs: inout [Output]) {
        guard var calibration = compass.calibration, calibration.earthStrength == nil, let sensor else { return }
        calibration.anchor(to: earth)
        compass.calibration = calibration
        let stored = StoredCalibration(mountMatrix: sensor.matrix, calibration: calibration)
        outputs.append(.storeCalibration(stored, sensor: sensor.identity))
    }
}
