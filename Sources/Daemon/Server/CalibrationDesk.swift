import Compass
import EventLoop
import LocationModel
import LocationProtocol
import LocationSupport
import Synchronization

/// Runs `calibrateHeading` for one client at a time.
final class CalibrationDesk {
    /// Fitting takes long enough on a small board to delay a fix, so it has a thread.
    private final class Fitter: Sendable {
        let session = Mutex(CalibrationSession(now: .now))
    }

    private let loop: EventLoop
    private let compass: CompassService
    private var client: Connection?
    private var session: Fitter?
    private var worker: Worker?
    private var toldCoverage = 0.0
    private lazy var silence = Timer(on: loop) { [unowned self] in
        fail(compass.magnetometer.problem ?? "the magnetometer gives no samples; see `locationctl status`")
    }

    init(compass: CompassService, on loop: EventLoop) {
        self.loop = loop
        self.compass = compass
    }

    func start(for connection: Connection, address: ReplyAddress) throws(LocationError) {
        guard client == nil else {
            throw LocationError(.headingFailure, "the compass is already being calibrated; wait until that has ended")
        }
        guard compass.magnetometer.isPresent() else {
            throw LocationError(
                .headingFailure,
                compass.problem ?? "there is no magnetometer to calibrate; check that its IIO driver is loaded")
        }
        guard compass.magnetometer.sensor?.isHub != true else {
            throw LocationError(
                .headingFailure, "this sensor hub calibrates itself; just move the device in a figure of eight")
        }
        do {
            worker = try worker ?? Worker(on: loop)
        } catch {
            throw LocationError(.headingFailure, "\(error)")
        }
        connection.reply(address.reply())
        connection.unanswered += 1
        (client, session) = (connection, Fitter())
        tell(coverage: 0)
        silence.start(after: 10)
        compass.calibrator = { [unowned self] in add($0) }
        compass.onChange()
    }

    func cancel(_ connection: Connection, because reason: String) {
        if connection === client, session != nil { fail(reason) }
    }

    private func add(_ sample: CompassSample) {
        silence.start(after: 10)
        guard let fitter = session else { return }
        worker?.run { [now = Uptime.now] in
            fitter.session.withLock { $0.add(sample, now: now) }
        } then: { [unowned self] outcome in
            if fitter === session { act(on: outcome) }
        }
    }

    private func act(on outcome: CalibrationSession.Outcome?) {
        switch outcome {
        case .collecting(let coverage):
            if coverage != toldCoverage { tell(coverage: coverage) }
        case .failed(let reason):
            fail(reason)
        case .done(let calibration):
            session = nil
            compass.adopt(calibration) { [self] failure in
                if let failure { return fail("the calibration could not be stored: \(failure)") }
                end(state: "done") { json in
                    json.member("coverage", 1 as Int)
                    json.member("fit", calibration.isLevel ? "level" : "tumbled")
                }
            }
        case nil:
            break
        }
    }

    private func tell(coverage: Double) {
        toldCoverage = coverage
        send(state: "collecting") { $0.member("coverage", coverage, decimals: 2) }
    }

    private func fail(_ reason: String) { end(state: "failed") { $0.member("reason", reason) } }

    private func end(state: String, _ members: (inout JSONWriter) -> Void) {
        send(state: state, members)
        client?.unanswered -= 1
        (client, session, compass.calibrator) = (nil, nil, nil)
        silence.cancel()
        compass.onChange()
    }

    private func send(state: String, _ members: (inout JSONWriter) -> Void) {
        let line = Events.line("calibration") { json in
            json.member("state", state)
            members(&json)
        }
        client?.send(line, as: .event)
    }
}
