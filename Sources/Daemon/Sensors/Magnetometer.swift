import Compass
import EventLoop
import Glibc
import LocationSupport
import Scheduling

/// Reads the sensors, off the loop and only while they are wanted.
package final class Magnetometer: CompassSensor {
    /// Seconds between reads, between looks for sensors that come and go, and after a read that failed for good.
    private static let period = 0.05
    private static let surveyInterval = 1.0
    private static let failurePause = 0.25
    /// Seconds that finding the sensors may take.
    private static let surveyTimeout = 2.0
    /// Past the first number, each further thread waits twice as long as the last.
    private static let promptStuckThreads = 3
    private static let mostStuckThreads = 12
    /// A bus loses a transfer now and then, which is not worth an alarm.
    private static let retries = 2
    /// Seconds for which an accelerometer may read something other than gravity, as it does in a brisk hand.
    private static let longestShake = 1.0

    package weak var owner: (any CompassSensorOwner)?
    package private(set) var sensor: SensorDescription?
    package private(set) var problem: String?

    private let loop: EventLoop
    private var worker: Worker?
    /// Threads in a read that has not returned. Nothing can interrupt one.
    private var stuck: [Worker] = []
    private var lastStuck = Uptime.now
    private var failedReads = 0
    private var shakenSince: Uptime?
    private var rig: SensorRig?
    private var surveyed: (at: Uptime, devices: [IIODevice])?
    private lazy var timer = Timer(on: loop) { [unowned self] in if isWanted { work(reading: true) } }
    private lazy var overdue = Timer(on: loop) { [unowned self] in abandonRead() }

    package init(on loop: EventLoop) { self.loop = loop }

    package var settings = SensorSettings() {
        didSet { if settings != oldValue { (rig, surveyed) = (nil, nil) } }
    }

    package var isWanted = false {
        didSet {
            guard isWanted != oldValue else { return }
            rig = nil
            // What was wrong for the last listener may have been mended since.
            if isWanted, stuck.isEmpty { problem = nil }
            if isWanted { timer.start(after: 0) } else { timer.cancel() }
        }
    }

    /// Looks at the folders, which never blocks. If they have changed, `sensor` follows shortly.
    package func isPresent() -> Bool {
        let devices = IIODevice.all(in: settings.root).filter(\.isCompass)
        let isNews = devices != surveyed?.devices
        if isNews, !isWanted, worker?.isBusy != true {
            surveyed = (.now, devices)
            if devices.isEmpty, settings.device == nil { (sensor, problem) = (nil, nil) } else { work(reading: false) }
        }
        guard settings.device != nil else { return !devices.isEmpty }
        return sensor != nil || (!devices.isEmpty && problem == nil && settings.device?.lowercased() != "none")
    }

    private func work(reading: Bool) {
        let started = Uptime.now
        stuck.removeAll { !$0.isBusy }
        guard worker?.isBusy != true else { return timer.start(after: Self.period) }
        if rig == nil || surveyed.map({ started - $0.at >= Self.surveyInterval }) ?? true {
            let devices = IIODevice.all(in: settings.root)
            if devices != rig?.devices { rig = nil }
            surveyed = (started, devices.filter(\.isCompass))
        }
        // Each try may cost another thread, so they become rarer.
        if worker == nil, stuck.count < Self.mostStuckThreads,
            stuck.count < Self.promptStuckThreads
                || started - lastStuck >= Double(2 << (stuck.count - Self.promptStuckThreads)),
            surveyed?.devices.isEmpty == false || settings.device != nil
        {
            worker = try? Worker(on: loop)
        }
        guard let worker else {
            if stuck.isEmpty { report(sensor: nil, problem: nil) }
            return timer.start(after: Self.surveyInterval)
        }
        overdue.deadline = started + (rig?.readTimeout ?? Self.surveyTimeout)
        worker.run { [rig, settings] in
            Result { () throws(Failure) -> (SensorRig?, SensorRig.Reading?) in
                // Finding and reading are separate jobs, since only the first tells how long the second may take.
                guard let rig else { return (try SensorRig(settings, isDryRun: !reading), nil) }
                return (rig, try rig.read())
            }
        } then: { [unowned self, unowned worker, settings] result in
            guard worker === self.worker else { return }
            overdue.deadline = nil
            if settings == self.settings {
                finish(result.flatMap { judge($0, at: started) }, started: started, isKept: reading)
            } else {
                timer.start(after: 0)
            }
        }
    }

    private func judge(_ result: (SensorRig?, SensorRig.Reading?), at now: Uptime)
        -> Result<(SensorRig?, SensorRig.Reading?), Failure>
    {
        guard let reading = result.1 else { return .success(result) }
        shakenSince = reading.gravityFault == nil ? nil : shakenSince ?? now
        guard let fault = reading.gravityFault, let shakenSince, now - shakenSince > Self.longestShake else {
            return .success(result)
        }
        return .failure(fault)
    }

    private func finish(_ result: Result<(SensorRig?, SensorRig.Reading?), Failure>, started: Uptime, isKept: Bool) {
        switch result {
        case .success(let (found, reading)):
            rig = isKept && isWanted ? found : nil
            // Finding a sensor again does not show that it can be read again.
            var description = found?.description
            if let note = reading?.busyNote { description?.notes.append(note) }
            report(sensor: description, problem: reading == nil && found != nil && isKept ? problem : nil)
            if isWanted {
                timer.deadline = started + (found == nil ? Self.surveyInterval : reading == nil ? 0 : Self.period)
            }
            if reading != nil { failedReads = 0 }
            if isWanted, let reading { owner?.receive(reading.value) }
        case .failure where rig != nil && failedReads < Self.retries:
            failedReads += 1
            timer.start(after: Self.period / 5)
        case .failure(let failure):
            let cure = failure.code == EBUSY ? SensorRig.busyCause : "check the sensor, its wiring and its driver"
            report(sensor: rig.take()?.description, problem: "the compass cannot be read: \(failure); \(cure)")
            if isWanted { timer.start(after: Self.failurePause) }
        }
    }

    private func abandonRead() {
        if let busy = worker.take() { stuck.append(busy) }
        lastStuck = .now
        rig = nil
        report(
            sensor: sensor,
            problem:
                "the compass does not answer: reading \(sensor?.identity ?? "it") blocks; check its wiring and its driver"
        )
        timer.start(after: Self.surveyInterval)
    }

    private func report(sensor: SensorDescription?, problem: String?) {
        guard sensor != self.sensor || problem != self.problem else { return }
        if let problem, problem != self.problem { Log.warning(problem) }
        for note in sensor?.notes ?? [] where self.sensor?.notes.contains(note) != true { Log.warning(note) }
        (self.sensor, self.problem) = (sensor, problem)
        owner?.sensorChanged()
    }
}
