import LocationModel
import Positioning
import Testing

@testable import Compass

private func sensor(_ identity: String = "a", matrix: Matrix = .identity, isHub: Bool = false) -> SensorDescription {
    SensorDescription(identity: identity, accelerometer: nil, matrix: matrix, isHub: isHub, notes: [])
}

/// Steps are `listen`, `leave`, a sensor `hub`'s reading, its `fault`, a `gyro`'s heading, or a fix so many km east.
@Test(arguments: [
    ("0", ""), ("listen 0 9 11", "place, course, course, place, course"),
    ("listen hub 0", "magnetometer, place"), ("listen hub fault 0", "magnetometer, place, course"),
    ("listen hub leave listen 0", "magnetometer, place, course"),
    ("listen gyro hub 0 gyro", "receiver, changed, place, receiver"),
])
func oneSourceOfHeadingSpeaksAtATime(steps: String, expected: String) {
    var (pipeline, outputs) = (
        HeadingPipeline(storedPlace: nil, lastKnownPlace: nil, now: at(0)), [HeadingPipeline.Output]()
    )
    for step in steps.split(separator: " ") {
        switch step {
        case "listen", "leave": pipeline.setDemand(isListenedTo: step == "listen", isCalibrating: false)
        case "fault": pipeline.setSensor(sensor(isHub: true), problem: "gone") { _ in nil }
        case "gyro": pipeline.receive(ReceiverHeading(trueHeading: 10), now: at(0), to: &outputs)
        case "hub":
            pipeline.setSensor(sensor(isHub: true), problem: nil) { _ in nil }
            pipeline.receive(.hub(degrees: 30, isTrue: false, isTiltCompensated: true), now: at(0), to: &outputs)
        default:
            var location = fix(at: 0, east: (Double(step) ?? .nan) * 1000).location
            (location.speed, location.course) = (5, 90)
            pipeline.receive(
                Fix(location: location, arrival: at(0).uptime, continuesPath: true), now: at(0), to: &outputs)
        }
    }
    let told = outputs.map { output in
        switch output {
        case .heading(let heading): heading.source.rawValue
        case .storePlace: "place"
        default: "\(output)"
        }
    }
    #expect(told.joined(separator: ", ") == expected)
}

@Test(arguments: [
    (sensor(), true), (sensor("b"), false),
    (sensor(matrix: Matrix(rows: Vector(0, 1, 0), Vector(-1, 0, 0), Vector(0, 0, 1))), false),
])
func aCalibrationHoldsForOneSensorAlongOneSetOfAxes(found: SensorDescription, isCalibrated: Bool) {
    let calibration = Calibration(offset: .zero, matrix: .identity, radius: 48, axis: nil, error: 0.01, dip: nil)
    let stored = ["a": StoredCalibration(mountMatrix: .identity, calibration: calibration)]
    var pipeline = HeadingPipeline(storedPlace: nil, lastKnownPlace: nil, now: at(0))
    for each in [sensor(), found] { pipeline.setSensor(each, problem: nil) { stored[$0] } }
    #expect(pipeline.status?.calibrated == isCalibrated)
}
