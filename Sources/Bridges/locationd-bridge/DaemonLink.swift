import Bridging
import EventLoop
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport
import Scheduling

/// A bridge's connection to the daemon. It connects again after a loss, and after a change of its permission.
final class DaemonLink {
    enum Event {
        /// The connection is new: it has no subscriptions but `status`, and earlier requests will not be answered.
        case ready(Status)
        case lost
        case message(DaemonMessage)
    }

    typealias Answer = Result<[UInt8], LocationError>

    private static let retryIntervalInSeconds = 0.5
    /// With `watchesForHang`: seconds between the daemon's signs of life, and without one until it counts as lost.
    private static let heartbeatInterval = 10.0
    private static let hangTimeout = 30.0
    private static let readBytes = 65_536

    /// While it is false, a lost connection stays lost, and nothing wakes the bridge.
    var isWanted = false {
        didSet { if isWanted, !oldValue, socket == nil { retry.start(after: 0) } }
    }
    var identity: Identity?
    var watchesForHang = false
    /// Nil unless the link is ready.
    private(set) var status: Status?
    /// After this the link stays lost.
    private(set) var identityRefusal: LocationError?

    private var paths: [String]
    private let loop: EventLoop
    private let condition: Condition
    private let handler: (Event) -> Void
    private var socket: BufferedSocket?
    private var lines = LineBuffer()
    private var waiting: [Int: (Answer) -> Void] = [:]
    private var lastID = 0
    private var farewell: String?
    private lazy var retry = Timer(on: loop) { [unowned self] in connect() }
    private lazy var hang = Timer(on: loop) { [unowned self] in lose("locationd does not answer; restart it") }

    /// `handler` is never called from one of these methods, only from the loop.
    init(_ paths: [String], condition: Condition? = nil, on loop: EventLoop, handler: @escaping (Event) -> Void) {
        (self.paths, self.loop, self.handler) = (paths, loop, handler)
        self.condition = condition ?? Condition(recovery: "locationd answers again")
        retry.start(after: 0)
    }

    var unanswered: Int { waiting.count }
    /// The socket of the daemon that is meant.
    var path: String { paths.first(where: Files.exists) ?? paths[0] }

    /// Without `answer`, a refusal is logged.
    func ask(_ request: Request, then answer: ((Answer) -> Void)? = nil) {
        lastID += 1
        guard let socket, let line = try? request.line(id: lastID) else { return }
        waiting[lastID] =
            answer ?? { [condition] in if case .failure(let error) = $0 { condition.note(error.message) } }
        socket.send(line)
    }

    func subscribe(
        _ topic: Topic, _ change: (inout SubscriptionOptions) -> Void = { _ in }, then answer: ((Answer) -> Void)? = nil
    ) {
        var options = SubscriptionOptions()
        change(&options)
        ask(.subscribe(topic, options), then: answer)
    }

    /// `ready` follows, or `lost`.
    func reconnect() {
        close()
        retry.start(after: 0)
    }

    private func connect() {
        var failure = Failure("")
        for path in paths {
            do throws(Failure) {
                let (connected, code) = try UnixSocket.attach(path, with: Glibc.connect)
                guard code == 0 else {
                    throw Failure("cannot reach locationd at \(path)", code: code, cure: "start it, or give --socket")
                }
                socket = try BufferedSocket(connected, on: loop) { [weak self] _ in self?.read() }
                // Another daemon would have other regions and another journal.
                paths = [path]
                if let identity { ask(.identify(identity)) { [unowned self] in noteIdentified($0) } }
                if watchesForHang { hang.start(after: Self.hangTimeout) }
                return subscribe(.status) { $0.interval = watchesForHang ? Self.heartbeatInterval : nil }
            } catch {
                failure = error
            }
        }
        lose(failure.description)
    }

    private func noteIdentified(_ answer: Answer) {
        guard case .failure(let error) = answer else { return }
        (identityRefusal, isWanted) = (error, false)
        lose(error.message)
    }

    private func close() {
        (socket, status, lines, waiting, farewell) = (nil, nil, LineBuffer(), [:], nil)
        hang.cancel()
    }

    private func lose(_ reason: String) {
        close()
        condition.note(reason)
        if isWanted { retry.start(after: Self.retryIntervalInSeconds) }
        handler(.lost)
    }

    private func read() {
        guard let current = socket else { return }
        var hasEnded = false
        current.descriptor.read(upTo: Self.readBytes) { result in
            switch result {
            case .bytes(let bytes): lines.append(bytes)
            case .nothingYet: break
            case .end, .failed: hasEnded = true
            }
        }
        if watchesForHang { hang.start(after: Self.hangTimeout) }
        while socket === current, let line = lines.next() { dispatch(line) }
        if hasEnded, socket === current {
            lose(farewell ?? "locationd has closed the connection; see `systemctl status locationd`")
        }
    }

    private func dispatch(_ line: [UInt8]) {
        switch DaemonMessage(line) {
        case .answer(let id, let error): waiting.removeValue(forKey: id)?(error.map(Answer.failure) ?? .success(line))
        case .status(let new): note(new)
        case .problem(let error, nil): farewell = error.message
        case let message?: if status != nil { handler(.message(message)) }
        case nil: lose("\(paths[0]) does not speak locationd's protocol; give the daemon's --socket")
        }
    }

    private func note(_ new: Status) {
        let old = status
        status = new
        guard let old else {
            // A caller's refusal is the caller's to hear.
            condition.note(identity == nil ? Self.refusal(under: new) : nil)
            return handler(.ready(new))
        }
        guard !new.hasPermission(of: old) else { return handler(.message(.status(new))) }
        reconnect()
    }

    private static func refusal(under status: Status) -> String? {
        guard !status.allowsLocation else { return nil }
        guard status.locationServicesEnabled else {
            return "location services are switched off; run `sudo locationctl enable`"
        }
        let user = Accounts.name(ofUser: geteuid()) ?? String(geteuid())
        return
            "this bridge may not see the location (\(status.authorization)); run `sudo locationctl access allow \(user)`"
    }
}
