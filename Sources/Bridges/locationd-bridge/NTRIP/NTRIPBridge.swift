import Bridging
import CommandOptions
import EventLoop
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import Scheduling

extension Kind {
    static let ntrip = Kind(
        name: "ntrip", summary: "Bring RTK corrections from a caster to the source that takes them.",
        options: [
            OptionSpec("caster", value: "URL", help: "ntrip://[USER@]HOST:PORT/MOUNT, or ntrips:// for TLS"),
            .passwordFile, .authorities,
            OptionSpec("ntrip-version", value: "VERSION", help: "2 (the default), which old casters answer too, or 1"),
            OptionSpec("list", help: "print the caster's mounts, nearest first, and end"),
        ], example: "--caster ntrip://caster.example:2101 --list"
    ) { settings throws(Failure) in
        let wantsList = settings.options.has("list")
        let address = try settings.required("caster") { text throws(Failure) in
            let address = try PeerAddress(text, scheme: "ntrip", port: 2101, tlsPort: 443)
            guard wantsList || !address.path.isEmpty else {
                throw Failure("the mount is missing; add /MOUNT, and see --list for those that there are")
            }
            return address
        }
        let isVersion2 = try settings.optional("ntrip-version") { text throws(Failure) in
            guard let version = Double(text), version == 1 || version == 2 else { throw Failure("write 1 or 2") }
            return version == 2
        }
        let caster = Caster(
            address: address, password: try settings.password(of: address.user),
            authorities: try settings.authorities(), isVersion2: isVersion2 ?? true)
        let sockets = try settings.sockets()
        return { loop throws(Failure) in
            if wantsList { return try MountLister(caster, sockets: sockets, on: loop) }
            return NTRIPBridge(caster, sockets: sockets, on: loop)
        }
    }
}

/// Passes a caster's frames to the daemon, and the daemon's position to the caster.
private final class NTRIPBridge: Bridge {
    private static let ggaIntervalInSeconds = 10.0
    /// A receiver drops corrections that are about a minute old, so a silent stream is given up before that.
    private static let silenceTimeoutInSeconds = 30.0
    /// A stream that has lasted this long resets the back-off.
    private static let steadyTimeInSeconds = 10.0
    /// Beyond this many, the daemon is not keeping up, and corrections would only be stale.
    private static let mostUnansweredRequests = 256

    private let caster: Caster
    private let sockets: [String]
    private let loop: EventLoop
    private var connection: CasterConnection?
    private var framer = RTCMFramer()
    private var streamingSince: Uptime?
    private var hasStreamed = false
    private var hasNoise = false
    private var fix: Location?
    private var backoff = Backoff(seconds: 1...60)
    /// Public casters ban clients that keep trying a wrong password or mount.
    private var refusalBackoff = Backoff(seconds: 10...300)
    private let casterCondition = Condition(recovery: "corrections come from the caster")
    private let portCondition = Condition(recovery: "corrections reach the receiver")
    private lazy var link = DaemonLink(sockets, on: loop) { [unowned self] in handle($0) }
    private lazy var retry = Timer(on: loop) { [unowned self] in connect() }
    private lazy var silence = Timer(on: loop) { [unowned self] in noteSilence() }
    private lazy var nextGGA = Timer(on: loop) { [unowned self] in sendGGA() }

    init(_ caster: Caster, sockets: [String], on loop: EventLoop) {
        (self.caster, self.sockets, self.loop) = (caster, sockets, loop)
        (link.watchesForHang, link.isWanted) = (true, true)
    }

    /// The caster is left alone while there is no daemon to take its data, which may be paid for.
    private func handle(_ event: DaemonLink.Event) {
        switch event {
        case .ready(let status) where status.allowsLocation:
            link.subscribe(.location) { $0.minimumInterval = 1 }
            link.ask(.sendCorrections([])) { [unowned self] in noteDelivery($0) }
            if connection == nil, retry.deadline == nil { connect() }
        case .ready, .lost:
            fix = nil
            disconnect()
            retry.cancel()
        case .message(.location(let new)) where link.status.map(new.isCurrent) == true:
            fix = new
            if nextGGA.deadline == nil { sendGGA() }
        case .message:
            break
        }
    }

    private func connect() {
        do throws(Failure) {
            connection = try CasterConnection(
                to: caster, mount: caster.address.path, gga: fix.map(NMEAWriter.gga), on: loop
            ) { [unowned self] in handle($0) }
            silence.start(after: Self.silenceTimeoutInSeconds)
        } catch {
            fail(error.description, retryAfter: backoff.next())
        }
    }

    private func handle(_ event: CasterConnection.Event) {
        switch event {
        case .ended(let reason):
            fail(reason, retryAfter: backoff.next())
        case .received(let verdict, let body):
            if let refusal = caster.refusal(by: verdict) {
                // A mount is unknown while its base station restarts.
                let mayPass = hasStreamed && verdict != .unauthorized
                return fail(refusal, retryAfter: mayPass ? backoff.next() : refusalBackoff.next())
            }
            if streamingSince == nil {
                (streamingSince, hasStreamed) = (.now, true)
                Log.info("connected to \(caster.address.path.quoted) at \(caster.address.server)")
                sendGGA()
            }
            hasNoise = hasNoise || !body.isEmpty
            forward(framer.frames(in: body))
        }
    }

    private func forward(_ frames: [[UInt8]]) {
        guard !frames.isEmpty else { return }
        hasNoise = false
        casterCondition.note(nil)
        silence.start(after: Self.silenceTimeoutInSeconds)
        if let streamingSince, Uptime.now - streamingSince >= Self.steadyTimeInSeconds {
            backoff.reset()
            refusalBackoff.reset()
        }
        var batches: [[UInt8]] = [[]]
        for frame in frames {
            if batches[batches.count - 1].count + frame.count > Limits.correctionBytes { batches.append([]) }
            batches[batches.count - 1] += frame
        }
        for batch in batches where link.unanswered < Self.mostUnansweredRequests {
            link.ask(.sendCorrections(batch)) { [unowned self] in noteDelivery($0) }
        }
    }

    private func noteDelivery(_ answer: DaemonLink.Answer) {
        if case .failure(let error) = answer { portCondition.note(error.message) } else { portCondition.note(nil) }
    }

    /// The last fix is repeated under a bridge or a roof, since a network's caster stops without one.
    private func sendGGA() {
        guard streamingSince != nil, let fix else { return }
        guard connection?.send(NMEAWriter.gga(fix)) == true else {
            return fail("it does not take the position", retryAfter: backoff.next())
        }
        nextGGA.start(after: Self.ggaIntervalInSeconds)
    }

    private func noteSilence() {
        let reason =
            streamingSince == nil
            ? "it does not answer; check the address, and whether it needs ntrips://"
            : hasNoise
                ? "what it sends is not RTCM 3; choose a stream of that format from --list"
                : fix == nil
                    ? "it sends nothing, and may be waiting for the receiver's first fix"
                    : "it sends nothing; its base station may be off"
        fail(reason, retryAfter: backoff.next())
    }

    private func fail(_ reason: String, retryAfter seconds: Double) {
        casterCondition.note("no corrections from \(caster.address.server): \(reason)")
        disconnect()
        retry.start(after: seconds)
    }

    private func disconnect() {
        connection?.close()
        (connection, streamingSince, hasNoise, framer) = (nil, nil, false, RTCMFramer())
        silence.cancel()
        nextGGA.cancel()
    }
}
