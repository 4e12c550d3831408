import FoundationEssentials
import Geodesy
import LocationModel
import LocationSupport
import Testing

@testable import Compass

/// The strengths last a second each. The result has `!` for each second that ends disturbed.
@Test(
    arguments: [
        ([0.83, 0.83], ".."), ([1, 0.83, 0.83], "..."), ([0.72, 0.76, 0.87, 0.9], "...."), ([0.65, 0.65, 0.65], "!!!"),
        ([1, 0.75, 1], ".!."), ([1, 0.95, 0.88, 0.8, 0.76, 0.76, 0.82, 0.95], "...!!!.."),
        ([1, 0.75, 0.75, 0.75, 0.75, 0.75, 0.75, 0.75, 0.75], ".!!!!!!.."), ([0.72, 0.72, 1.14, 0.8], "..!."),
        ([0.8, 0.8, 1], "..."),
        ([1, 1.1, 1.14], "..."), (Array(repeating: 1.2, count: 20), String(repeating: "!", count: 20)),
    ] as [([Double], String)])
func aSteadyFieldIsTheRoomsAndASuddenOneAMagnets(strengths: [Double], expected: String) {
    var tracker = StrengthTracker()
    let marks = strengths.enumerated().map { second, strength in
        let problems = (0..<10).map { tenth in
            let now = Uptime(seconds: Double(second) + Double(tenth) / 10)
            return tracker.problem(about: strength, isOtherwiseNormal: true, now: now)
        }
        return problems[9] == nil ? "." : "!"
    }
    #expect(marks.joined() == expected)
}

/// The field dips by 63° at 47° north, and by -5° at 8° north.
@Test(
    arguments: [
        (1, 63, 47, false, .fine), (-1, -63, 47, false, .reversed), (-1, 63, 47, false, .fine),
        (-1, 10, 47, false, .doubtful), (-1, -63, nil, false, .doubtful), (-1, 5, 8, false, .doubtful),
        (1, -63, 47, false, .fine), (1, -63, 47, true, .reversed),
    ] as [(Double, Double, Double?, Bool, GravityCheck)])
func reversedGravityShowsInTheDip(up: Double, dip: Double, latitude: Double?, isTrusted: Bool, expected: GravityCheck) {
    let earth = latitude.map { MagneticField(at: Coordinate(latitude: $0, longitude: 8), year: 2026) }
    let sample = CompassSample(field: .up, acceleration: Vector(0, 0, 9.81 * up))
    #expect(GravityCheck(sample, dip: dip, earth: earth, isFieldTrusted: isTrusted) == expected)
}

@Test(arguments: [
    ("0, 1, 0; -1, 0, 0; 0, 0, 1", true), ("0.71, 0, 0.71; 0, 1, 0; -0.71, 0, 0.71", true),
    ("0, 1, 0; 1, 0, 0; 0, 0, 1", false), ("2, 0, 0; 0, 1, 0; 0, 0, 2", false),
])
func aBoardCanOnlyBeTurned(text: String, isRotation: Bool) {
    #expect(Matrix(text)?.isRotation == isRotation)
    #expect(Matrix(text)?.description == text)
}

/// The first is as releases stored it that took the BNO055's scale as the kernel states it.
@Test(arguments: [("", 10.0), (#","isInTrueUnits":true"#, 1)])
func aStoredCalibrationOutlivesTheCorrectionOfItsSensorsScale(mark: String, scale: Double) throws {
    let identity = #"{"x":[1,0,0],"y":[0,1,0],"z":[0,0,1]}"#
    let fit = #"{"offset":[\#(30 * scale),0,0],"matrix":\#(identity),"radius":\#(50 * scale),"error":0.01}"#
    let text = #"{"mountMatrix":\#(identity),"calibration":\#(fit)\#(mark)}"#
    let stored = try JSONDecoder().decode(StoredCalibration.self, from: Data(text.utf8))
    var sensor = SensorDescription(identity: "bno055", accelerometer: nil, matrix: .identity, isHub: false, notes: [])
    sensor.scaleCorrection = 0.1
    var pipeline = HeadingPipeline(storedPlace: nil, lastKnownPlace: nil, now: at(0))
    var outputs: [HeadingPipeline.Output] = []
    pipeline.setSensor(sensor, problem: nil) { _ in stored }
    pipeline.receive(.sample(CompassSample(field: Vector(0, 0, -40))), now: at(0), to: &outputs)
    guard case .heading(let heading) = outputs.first else { throw CancellationError() }
    #expect(abs((heading.magneticHeading ?? 0) - 90) < 1e-6)
}

@Test(arguments: [false, true])
func aMagnetThatReversesTheDipIsNotBlamedOnAnAccelerometerThatWorked(hasWorked: Bool) {
    let earth = MagneticField(at: Coordinate(latitude: 47.25, longitude: 8.5), year: 2026)
    var compass = MagneticCompass(
        calibration: Calibration(offset: .zero, matrix: .identity, radius: 48, axis: nil, error: 0.01, dip: nil))
    let verdicts = (0..<20).map { (step: Int) -> MagneticCompass.Verdict in
        let field = Vector(0, 21, hasWorked && step < 5 ? -43.5 : 43.5)
        return compass.read(
            CompassSample(field: field, acceleration: .up * 9.81), earth: earth, now: at(Double(step) / 20))
    }
    #expect((verdicts.last == .mirrored) == !hasWorked)
}
