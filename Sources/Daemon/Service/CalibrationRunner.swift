import Compass
import LocationModel
import LocationProtocol
import LocationSupport
import Scheduling
import Synchronization

/// Runs `calibrateHeading` for one client at a time.
final class CalibrationRunner {
    /// Fitting takes long enough on a small board to delay a fix, so it has a thread.
    private final class Fitter: Sendable {
        let fit: Mutex<CalibrationSession>

        init(now: Uptime) { fit = Mutex(CalibrationSession(now: now)) }
    }

    /// Seconds without a sample after which it fails.
    private static let sampleTimeout = 10.0

    private let runtime: any Runtime
    private let compass: CompassService
    private var session: Session?
    /// Nil while the result is being stored.
    private var fitter: Fitter?
    private var worker: (any WorkQueue)?
    private var toldCoverage = 0.0
    private lazy var silence = Timer(on: runtime) { [unowned self] in
        end(.failed(reason: compass.sensor.problem ?? "the magnetometer gives no samples; see `locationctl status`"))
    }

    init(compass: CompassService, on runtime: any Runtime) { (self.compass, self.runtime) = (compass, runtime) }

    func start(for asker: Session, address: ReplyAddress) throws(LocationError) {
        guard session == nil else {
            throw LocationError(.headingFailure, "the compass is already being calibrated; wait until that has ended")
        }
        guard compass.sensor.isPresent() else {
            throw LocationError(
                .headingFailure,
                compass.problem ?? "there is no magnetometer to calibrate; check that its IIO driver is loaded")
        }
        guard compass.sensor.sensor?.isHub != true else {
            throw LocationError(
                .headingFailure, "this sensor hub calibrates itself; just move the device in a figure of eight")
        }
        do throws(Failure) {
            if worker == nil { worker = try runtime.makeWorkQueue() }
        } catch {
            throw LocationError(.headingFailure, "\(error)")
        }
        asker.reply(.done, to: address)
        asker.unanswered += 1
        (session, fitter) = (asker, Fitter(now: runtime.uptime))
        tell(coverage: 0)
        silence.start(after: Self.sampleTimeout)
        compass.setCalibrating(true)
    }

    func cancel(_ asker: Session, because reason: String) {
        if asker === session, fitter != nil { end(.failed(reason: reason)) }
    }

    func add(_ sample: CompassSample) {
        guard let current = fitter else { return }
        silence.start(after: Self.sampleTimeout)
        worker?.run { [now = runtime.uptime] in
            current.fit.withLock { $0.add(sample, now: now) }
        } then: { [unowned self] outcome in
            if current === fitter, let outcome { act(on: outcome) }
        }
    }

    private func act(on outcome: CalibrationSession.Outcome) {
        switch outcome {
        case .collecting(let coverage):
            if coverage != toldCoverage { tell(coverage: coverage) }
        case .failed(let reason):
            end(.failed(reason: reason))
        case .done(let calibration):
            fitter = nil
            silence.cancel()
            compass.adopt(calibration) { [self] failure in
                guard let failure else { return end(.done(isLevel: calibration.isLevel)) }
                end(.failed(reason: "the calibration could not be stored: \(failure)"))
            }
        }
    }

    private func tell(coverage: Double) {
        toldCoverage = coverage
        session?.send(.calibration(.collecting(coverage: coverage)))
    }

    private func end(_ result: CalibrationProgress) {
        session?.send(.calibration(result))
        session?.unanswered -= 1
        (session, fitter) = (nil, nil)
        silence.cancel()
        compass.setCalibrating(false)
    }
}
