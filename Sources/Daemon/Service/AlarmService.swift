import Access
import LocationModel
import LocationProtocol
import LocationSupport
import Monitoring
import Positioning
import Scheduling
import Storage

/// Joins `AlarmKeeper` to its timer, the store and the `alarm` topic.
final class AlarmService {
    let feed: JournalFeed
    private unowned let service: LocationService
    private let store: Store
    private let runtime: any Runtime
    private var keeper: AlarmKeeper
    /// The ordinal of each alarm's `raised`, if that is of this run. A subscriber who hears it needs no greeting.
    private var raisedOrdinals: [RegionKey: Int] = [:]
    /// Replies to acknowledgements, each of which waits until the entry with this ordinal is about to go out.
    private var replies: [(ordinal: Int, send: () -> Void)] = []
    private lazy var timer = Timer(on: runtime) { [unowned self] in update { $0.review(now: $1) } }

    init(of service: LocationService, store: Store, on runtime: any Runtime) {
        (self.service, self.store, self.runtime) = (service, store, runtime)
        keeper = AlarmKeeper(restoring: store.takeAlarms())
        feed = JournalFeed(.alarm, store: store, on: runtime)
        feed.alarms = self
    }

    var isWatchingAny: Bool { keeper.isWatchingAny }

    func apply(_ policy: AccessPolicy) { follow(keeper.apply(policy)) }

    func follow(_ keys: [RegionKey]) {
        let regions: RegionService = service.regions
        update { keeper, now in
            for key in keys {
                keeper.follow(key, in: regions.catalog, degradation: regions.degradations.reason(for: key), now: now)
            }
        }
        service.history.follow(keys, isWatchingAny: keeper.isWatchingAny)
    }

    func note(_ state: Region.State, of key: RegionKey) { update { $0.note(state, of: key, now: $1) } }
    func note(degradation: String?, of key: RegionKey) {
        update { $0.note(degradation: degradation, of: key, now: $1) }
    }
    func note(blindness: String?, for seconds: Double) {
        update { $0.note(blindness: blindness, for: seconds, now: $1) }
    }

    func note(_ fix: Fix) {
        if !keeper.isEmpty { update { [service] in $0.note(fix, in: service.regions.catalog, now: $1) } }
    }

    func list(for session: Session) -> Reply {
        let listeners = feed.subscriptions.all.count { $0.session.principal.user == session.principal.user }
        return .alarms(keeper.standing(for: session.principal).map(\.alarm), listeners: listeners)
    }

    /// Replies once that is on disk, or the disk is late with it.
    func acknowledge(_ identifier: String, _ address: ReplyAddress, _ session: Session) throws(LocationError) {
        let keys = [session.principal.owner, .everyone].map { RegionKey(identifier, of: .owner($0)) }
        let (next, now) = (store.lastOrdinal + 1, runtime.now)
        guard !keys.filter({ keeper.acknowledge($0, now: now) }).isEmpty else {
            throw LocationError(
                .notFound, "no alarm stands for \(identifier.quoted); listAlarms or `locationctl alarm list` shows them"
            )
        }
        update { _, _ in }
        guard store.lastOrdinal >= next else { return session.reply(.done, to: address) }
        session.unanswered += 1
        replies.append(
            (
                next,
                {
                    session.unanswered -= 1
                    session.reply(.done, to: address)
                }
            ))
    }

    /// Call it before the entries up to this ordinal go out.
    func willAnnounce(through ordinal: Int) {
        while let first = replies.first, first.ordinal <= ordinal { replies.removeFirst().send() }
    }

    /// The regions whose alarms a new subscriber may have to be told of, last first.
    func alarmedRegions(of session: Session) -> [RegionKey] {
        keeper.standing(for: session.principal).map(\.key).reversed()
    }

    /// Sends as much of the greeting as the subscriber can take now.
    func greet(_ subscription: Subscription<JournalFeed.State>) {
        let session = subscription.session
        while !subscription.state.alarms.isEmpty, session.hasRoomOrAwaitsDrain() {
            let key = subscription.state.alarms.removeLast()
            guard let alarm = keeper[key], alarm.state == .raised,
                raisedOrdinals[key] ?? 0 <= subscription.state.lastAnnounced
            else { continue }
            session.send(.journal(.alarm(AlarmEvent(.raised, of: alarm)), .unmarked))
        }
    }

    private func update(_ change: (inout AlarmKeeper, Now) -> Void) {
        change(&keeper, runtime.now)
        for entry in keeper.takeEntries() {
            store.record(.append(entry))
            guard case .alarm(let alarm) = entry.event else { continue }
            let key = RegionKey(alarm.identifier, of: .owner(entry.owner))
            raisedOrdinals[key] = alarm.event == .raised ? store.lastOrdinal : nil
        }
        timer.follow(keeper.deadline)
    }
}
