import Compass
import Geodesy
import Glibc
import LocationModel
import LocationSupport

/// Heading, pitch and roll in degrees.
typealias Pose = SIMD3<Double>

/// A sensor with 30 µT of hard iron, 15% of soft iron and 0.5 µT of noise.
struct SimulatedCompass {
    var random: Seeded
    var earth = Vector(0, 21, -43.5)
    var hardIron = Vector.zero
    var softIron = Matrix.identity
    var noise = 0.0
    var hasAccelerometer = true
    /// Of the hand or the waves, in m/s².
    var sway = 0.0
    /// Of a brisk hand, in m/s². It swings the board about the wrist, so it pushes along the board's own y axis.
    var swing = 0.0
    /// Of a bend, in m/s².
    var sidewaysPush = 0.0
    /// Seconds by which the accelerometer's sample is older than the magnetometer's, during a calibration.
    var lag = 0.0
    /// Seconds from one sample to the next.
    var interval = 0.05
    private(set) var time = 0.0

    init(clean seed: Int) { random = Seeded(seed) }

    init(seed: Int, hasAccelerometer: Bool) {
        random = Seeded(seed)
        (self.hasAccelerometer, noise) = (hasAccelerometer, 0.5)
        hardIron = scatter()
        hardIron *= 30 / hardIron.length
        let axes = Pose(random.uniform(0...360), random.uniform(-90...90), random.uniform(0...360))
        let stretch = Matrix(rows: Vector(1.15, 0, 0), Vector(0, 1, 0), Vector(0, 0, 0.85))
        let (x, y, z) = (Self.turn(axes) * Vector(1, 0, 0), Self.turn(axes) * Vector(0, 1, 0), Self.turn(axes) * .up)
        softIron = Self.turn(axes) * (stretch * Matrix(rows: x, y, z))
    }

    var now: Now { Now(uptime: Uptime(seconds: time), wall: Timestamp(milliseconds: 1_780_000_000_000)) }

    mutating func sample(_ pose: Pose, feltAs felt: Pose? = nil) -> CompassSample {
        time += interval
        let push = Vector(sin(2.1 * time), sin(3.3 * time + 1), sin(2.7 * time + 2)) * sway
        let field = softIron * (Self.turn(pose) * earth) + hardIron + scatter() * noise
        var gravity = Self.turn(felt ?? pose) * (Vector.up * 9.81 + push) + scatter() * (noise / 10)
        gravity.x += sidewaysPush
        gravity.y -= swing * pow(sin(4 * time), 2)
        return CompassSample(field: field, acceleration: hasAccelerometer ? gravity : nil)
    }

    mutating func calibrate(_ motion: (inout Self, Double) -> Pose) -> CalibrationSession.Outcome {
        var session = CalibrationSession(now: now.uptime)
        let start = time
        while true {
            let (felt, pose) = (motion(&self, time - start - lag), motion(&self, time - start))
            let outcome = session.add(sample(pose, feltAs: felt), now: now.uptime)
            if case .collecting = outcome { continue }
            if let outcome { return outcome }
        }
    }

    /// What the compass says after half a second in this pose.
    mutating func hold(_ pose: Pose, _ compass: inout MagneticCompass, earth: MagneticField? = nil) -> Heading? {
        let verdicts = (0..<10).map { _ in compass.read(sample(pose), earth: earth, now: now) }
        if case .heading(let heading) = verdicts[9] { return heading }
        return nil
    }

    /// The RMS heading error all round, in which a missing heading counts as 180°.
    mutating func error(with calibration: Calibration, tilt: Double) -> Double {
        var compass = MagneticCompass(calibration: calibration)
        sway = 0
        let squares = stride(from: 0.0, to: 360, by: 15).map { heading in
            let pose = Pose(heading, random.uniform(-tilt...tilt), random.uniform(-tilt...tilt))
            return pow(hold(pose, &compass)?.magneticHeading.map { ($0 - heading).signedDegrees } ?? 180, 2)
        }
        return (squares.reduce(0, +) / Double(squares.count)).squareRoot()
    }

    private mutating func scatter() -> Vector { Vector(random.normal(), random.normal(), random.normal()) }

    /// From east, north and up to the board's axes.
    private static func turn(_ pose: Pose) -> Matrix {
        let (pitch, roll) = (pose.y.radians, pose.z.radians)
        let pitching = Matrix(
            rows: Vector(1, 0, 0), Vector(0, cos(pitch), sin(pitch)), Vector(0, -sin(pitch), cos(pitch)))
        let rolling = Matrix(rows: Vector(cos(roll), 0, -sin(roll)), Vector(0, 1, 0), Vector(sin(roll), 0, cos(roll)))
        return rolling * (pitching * Matrix(turning: pose.x))
    }
}

enum Motion: CaseIterable {
    case tumble, eight45, eight60, eightOnTheSpot, poses, fastCircle, slowCircle, steppedCircle, rollingBoat, calmBoat
    case still, halfCircle, wiggle, nodding

    func pose(at time: Double) -> Pose {
        func wave(_ period: Double) -> Double { sin(2 * .pi * time / period) }
        let step = (time / 0.5).rounded(.down)
        return switch self {
        case .tumble: Pose(67 * time, 85 * wave(7.3), 41 * time)
        case .eight45: Pose(30 * time, 45 * wave(4), 45 * wave(2))
        case .eight60: Pose(100 * wave(9), 60 * wave(5), 60 * wave(2.5))
        case .eightOnTheSpot: Pose(40 + 45 * wave(4.3), 50 * wave(2), 50 * wave(4))
        case .poses: Pose(45 * step, [-60, -30, 0, 30, 60][Int(step / 8) % 5], [0, 50, -50][Int(step) % 3])
        case .fastCircle: Pose(90 * time, 0, 0)
        case .slowCircle: Pose(2 * time, 0, 0)
        case .steppedCircle: Pose(30 * step, 0, 0)
        case .rollingBoat: Pose(6 * time, 4 * wave(3.1), 12 * wave(4.7))
        case .calmBoat: Pose(6 * time, wave(3.1), 3 * wave(4.7))
        case .still: Pose(70, 0, 0)
        case .halfCircle: Pose(100 * wave(10), 0, 0)
        case .wiggle: Pose(70 + 15 * wave(5), 15 * wave(3), 15 * wave(1.9))
        case .nodding: Pose(70, 60 * wave(3), 0)
        }
    }
}
