import Compass
import LocationModel
import LocationSupport
import Positioning
import Scheduling
import Storage

/// Joins `HeadingPipeline` to the sensor and the store.
final class CompassService: CompassSensorOwner {
    let sensor: any CompassSensor
    private unowned let service: LocationService
    private let runtime: any Runtime
    private let store: Store
    private var pipeline: HeadingPipeline
    private var outputs: [HeadingPipeline.Output] = []
    private lazy var receiverQuiet = Timer(on: runtime) { [unowned self] in service.compassChanged() }

    init(of service: LocationService, sensor: any CompassSensor, store: Store, on runtime: any Runtime) {
        (self.service, self.sensor, self.store, self.runtime) = (service, sensor, store, runtime)
        pipeline = HeadingPipeline(
            storedPlace: store[StoredKeys.compassPlace], lastKnownPlace: store[StoredKeys.significantChangeOrigin],
            now: runtime.now)
        sensor.owner = self
    }

    var hasReceiverHeading: Bool { pipeline.hasReceiverHeading(at: runtime.uptime) }
    var problem: String? { pipeline.problem }
    var status: CompassStatus? { pipeline.status }

    func configure(mountingAngle: Double) {
        pipeline.mountingAngle = mountingAngle
        // This starts a look at the sensors, so that the first status can describe them.
        _ = sensor.isPresent()
    }

    func setListenedTo(_ isListenedTo: Bool) { setDemand(isListenedTo, pipeline.isCalibrating) }

    /// While it is, the raw samples go to the calibration and give no heading.
    func setCalibrating(_ isCalibrating: Bool) {
        setDemand(pipeline.isListenedTo, isCalibrating)
        service.compassChanged()
    }

    func receive(_ fix: Fix, now: Now) {
        pipeline.receive(fix, now: now, to: &outputs)
        act()
    }

    func receive(_ heading: ReceiverHeading, now: Now) {
        pipeline.receive(heading, now: now, to: &outputs)
        receiverQuiet.deadline = now.uptime + HeadingChooser.staleAfter
        act()
    }

    func receive(_ reading: SensorReading) {
        if pipeline.isCalibrating, case .sample(let sample) = reading { return service.calibrations.add(sample) }
        pipeline.receive(reading, now: runtime.now, to: &outputs)
        act()
    }

    func sensorChanged() {
        readSensor()
        service.compassChanged()
    }

    /// The old calibration stays unless the new one can be stored.
    func adopt(_ new: Calibration, then completion: @escaping (Failure?) -> Void) {
        guard let identity = pipeline.sensor?.identity, let stored = pipeline.prepare(new) else {
            return completion(Failure("the magnetometer has gone"))
        }
        store.request(StoredKeys.calibration(of: identity), toBe: stored) { [self] failure in
            if failure == nil, pipeline.sensor?.identity == identity { pipeline.use(stored) }
            completion(failure)
        }
    }

    private func setDemand(_ isListenedTo: Bool, _ isCalibrating: Bool) {
        pipeline.setDemand(isListenedTo: isListenedTo, isCalibrating: isCalibrating)
        sensor.isWanted = pipeline.wantsSensor
        readSensor()
    }

    private func readSensor() {
        pipeline.setSensor(sensor.sensor, problem: sensor.problem) { [store] in store[StoredKeys.calibration(of: $0)] }
    }

    private func act() {
        guard !outputs.isEmpty else { return }
        for output in outputs {
            switch output {
            case .heading(let heading): service.headings.publish(heading)
            case .changed: service.compassChanged()
            case .storePlace(let place): store[StoredKeys.compassPlace] = place
            case .storeCalibration(let stored, let sensor): store[StoredKeys.calibration(of: sensor)] = stored
            case .warning(let message): runtime.log(.warning, message)
            }
        }
        outputs.removeAll(keepingCapacity: true)
    }
}
