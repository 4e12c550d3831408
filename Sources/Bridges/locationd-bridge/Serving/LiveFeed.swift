import Bridging
import EventLoop
import LocationModel
import LocationProtocol
import LocationSupport
import Scheduling

/// What a receiver would send: fixes, satellites and headings while somebody listens, and each second that it has no fix.
final class LiveFeed {
    enum Update {
        /// Nil says that there is none.
        case fix(Location?)
        case sky([Satellite])
        case heading(Heading)
    }

    private static let repeatIntervalInSeconds = 1.0
    /// The daemon tells of a lost fix within seconds. This is for one that hangs.
    private static let fixLifetimeInSeconds = 15.0
    private static let coarseLifetimeInSeconds = 900.0
    private static let longestBatch = 8

    var isWanted = false {
        didSet { if isWanted != oldValue { followDemand() } }
    }
    /// Called with the daemon's status whenever that changes.
    var onStatus: (Status) -> Void = { _ in }
    private(set) var fix: Location?
    private(set) var sky: [Satellite] = []
    private(set) var variation: Double?

    private let handler: ([Update]) -> Void
    private var batch: [Update] = []
    private let loop: EventLoop
    private let sockets: [String]
    private(set) lazy var link = DaemonLink(sockets, on: loop) { [unowned self] in handle($0) }
    private var expiry = Uptime.now
    private lazy var nextRepeat = Timer(on: loop) { [unowned self] in repeatState() }

    init(_ sockets: [String], on loop: EventLoop, handler: @escaping ([Update]) -> Void) {
        (self.sockets, self.loop, self.handler) = (sockets, loop, handler)
        followDemand()
        loop.afterEachEvent { [unowned self] in flush() }
    }

    /// What the daemon sent together leaves together, which halves the system calls for an epoch.
    private func add(_ update: Update) {
        batch.append(update)
        if batch.count >= Self.longestBatch { flush() }
    }

    private func flush() {
        guard !batch.isEmpty else { return }
        handler(batch)
        batch.removeAll(keepingCapacity: true)
    }

    private func followDemand() {
        link.isWanted = isWanted
        (fix, sky) = (nil, [])
        nextRepeat.follow(isWanted ? .now + Self.repeatIntervalInSeconds : nil)
        guard let status = link.status, status.allowsLocation else { return }
        for topic in status.allowsDetails ? [Topic.location, .satellites, .heading] : [.location] {
            if isWanted { link.subscribe(topic) { $0.headingFilter = 0 } } else { link.ask(.unsubscribe(topic)) }
        }
    }

    private func handle(_ event: DaemonLink.Event) {
        switch event {
        case .ready(let status):
            onStatus(status)
            if isWanted { followDemand() }
        case .message(.status(let status)):
            onStatus(status)
        case .lost:
            sky = []
            if fix != nil { loseFix() }
        case .message(let message):
            if isWanted { take(message) }
        }
    }

    private func take(_ message: DaemonMessage) {
        switch message {
        case .location(let new) where link.status.map(new.isCurrent) == true:
            fix = new
            add(.fix(new))
            let isCoarse = link.status?.approximate == true
            expiry = .now + Self.fixLifetimeInSeconds + (isCoarse ? Self.coarseLifetimeInSeconds - (new.age ?? 0) : 0)
            nextRepeat.deadline = isCoarse ? .now + Self.repeatIntervalInSeconds : expiry
        case .satellites(let satellites):
            sky = satellites
            add(.sky(satellites))
        case .heading(let heading):
            variation = heading.variation
            if heading.isMeasured { add(.heading(heading)) }
        case .problem(_, .location?) where fix != nil:
            loseFix()
        default:
            break
        }
    }

    private func loseFix() {
        fix = nil
        repeatState()
    }

    /// The coarse location comes four times an hour, and clients expect a report each second.
    private func repeatState() {
        if Uptime.now >= expiry { fix = nil }
        nextRepeat.start(after: Self.repeatIntervalInSeconds)
        add(.fix(fix))
    }

    func sentences(for update: Update) -> [UInt8] {
        switch update {
        case .fix(let fix): fix.map { NMEAWriter.epoch($0, sky: sky, variation: variation) } ?? NMEAWriter.noFix
        case .sky(let satellites): NMEAWriter.sky(satellites)
        case .heading(let heading): NMEAWriter.heading(heading)
        }
    }
}
