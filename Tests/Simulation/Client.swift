import Access
import Delivery
import LocationModel
import LocationProtocol
import LocationSupport
import Service

/// One connection, in place of the socket server's. It sends requests, and may stop reading.
final class Client {
    struct Question {
        let line: RequestLine
        /// Runs just before the service takes the request.
        let prepare: () -> Void
        let answered: (Reply) -> Void
    }

    /// Each event counts as this many bytes, so that a few of them are a backlog.
    private static let eventBytes = JournalCursor.mostUnsentBytes / 2 + 1

    let name: String
    let principal: Principal
    let session: Session
    unowned let world: World
    var topics: Set<Topic> = []
    var readings: [Reading] = []
    var lastStatus: Status?
    var lastLocation: (source: String, time: Double)?
    var hasTransientRegions = false
    var waitingLocations = 0
    /// Nil while it is stalled.
    var readingSince: Double?
    private(set) var unanswered: [Question] = []
    private var unsent: [Question] = []
    private var lastID = 0
    private var unread = (journaled: 0, others: 0)
    private var awaitsDrain = false
    private var stalledSince: Uptime?

    init(_ name: String, _ principal: Principal, session: Session, in world: World) {
        (self.name, self.principal, self.session, self.world) = (name, principal, session, world)
        readingSince = world.timeline.now
        session.subscriber = self
    }

    var timeline: Timeline { world.timeline }
    var grant: Permissions.Grant { world.permissions.grant(of: principal.user) }
    var isIdle: Bool { unsent.isEmpty && unanswered.isEmpty }

    /// `members` are those of the request's JSON object.
    func ask(_ members: String, prepare: @escaping () -> Void = {}, then answered: @escaping (Reply) -> Void) {
        lastID += 1
        timeline.note("\(name) asks \(members)")
        let line = RequestLine(Array("{\"id\":\(lastID),\(members)}".utf8))
        timeline.require((try? line.request.get()) != nil, "the simulation wrote a bad request")
        unsent.append(Question(line: line, prepare: prepare, answered: answered))
    }

    /// Does one thing that the socket server would do after a callback. False if there was none.
    func serve(_ service: LocationService) -> Bool {
        if readingSince != nil { (unread, stalledSince) = ((0, 0), nil) }
        if awaitsDrain, unread == (0, 0) {
            awaitsDrain = false
            service.drained(session)
            return true
        }
        guard session.isReady, let question = unsent.first else { return false }
        question.prepare()
        unanswered.append(question)
        if service.handle(question.line, from: session) { unsent.removeFirst() } else { unanswered.removeLast() }
        return true
    }
}

extension Client: Subscriber {
    var backlog: Backlog {
        Backlog(
            journaledBytes: unread.journaled * Self.eventBytes, eventBytes: unread.others * Self.eventBytes,
            stalledSince: stalledSince)
    }

    func send(_ shared: SharedEvent) {
        switch Outbox.Kind(shared) {
        case .journaled: unread.journaled += 1
        case .event: unread.others += 1
        default: break
        }
        if readingSince == nil { stalledSince = stalledSince ?? Uptime(seconds: timeline.now) }
        check(shared.event)
    }

    func send(_ reply: Reply, to address: ReplyAddress) {
        guard let index = unanswered.firstIndex(where: { $0.line.address == address }) else {
            return timeline.require(false, "doubled: \(name) got a second answer")
        }
        if let error = reply.error { timeline.note("\(name) is refused: \(error.message)") }
        unanswered.remove(at: index).answered(reply)
    }

    func awaitDrain() {
        if readingSince == nil, !awaitsDrain { timeline.count("readers left behind") }
        awaitsDrain = true
    }

    func sessionBecameReady() {}
}

extension Reply {
    var error: LocationError? { if case .error(let error) = self { error } else { nil } }
}
