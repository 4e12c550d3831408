import Bridging
import EventLoop
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport

/// Carries `ReportFeed`'s questions to the daemon and its reports to a destination, and keeps the confirmed place.
final class Tracker: Bridge {
    private let destination: any Destination
    private let file: PlaceFile
    private let loop: EventLoop
    private let sockets: [String]
    private var filter: ReportFilter
    private var feed = ReportFeed()
    /// Taken from the feed. The first `sentCount` are with the destination, and are nil if they no longer count.
    private var unconfirmed: [Report?] = []
    private var refusals = RefusalRun()
    /// The permission under which the waiting reports were read.
    private var permitted: Status?
    private var sentCount = 0
    private var session: Int?
    /// The topics whose page is of another journal than the one that was meant.
    private var strayPages: Set<Topic> = []
    private let limits = Condition(recovery: "an outage will be filled in from the history and the journal")
    private let overflow = Condition(recovery: "no more positions are dropped")
    private let reading = Condition(recovery: "the past can be read again")
    private lazy var link = DaemonLink(sockets, on: loop) { [unowned self] in handle($0) }
    private lazy var snapshots = destination.wantsSnapshots ? SnapshotReader(link, on: loop) : nil

    init(_ settings: TrackerSettings, to destination: any Destination, on loop: EventLoop) throws(Failure) {
        (self.destination, self.loop, sockets, filter) = (destination, loop, settings.sockets, settings.filter)
        file = try PlaceFile(path: settings.placePath, on: loop)
        destination.announcedRegions = file.place?.announcedRegions ?? []
        (link.watchesForHang, link.isWanted) = (true, true)
        let user = Accounts.name(ofUser: geteuid()) ?? String(geteuid())
        Log.info("the regions and alarms that are reported are the configuration's, and those of the user \(user)")
        loop.afterEachEvent { [unowned self] in advance() }
    }

    func finish() {
        file.store()
        destination.close()
    }

    private func handle(_ event: DaemonLink.Event) {
        switch event {
        case .ready(let status):
            feed.end()
            if let permitted, !status.allows(allOf: permitted) { forgetReports() }
            permitted = status
            destination.isAvailable = status.allowsLocation
            noteLimits(under: status)
            if status.allowsJournal, file.place == nil {
                findFirstPlace()
            } else if status.allowsLocation {
                begin(under: status)
            }
        case .lost:
            feed.end()
            filter.takeLastFix().map(hold)
            destination.isAvailable = false
        case .message(.status(let status)):
            noteLimits(under: status)
            snapshots?.note(status)
        case .message(.location(let fix)):
            // The last fix of an earlier run has been sent, or is in the history.
            guard fix.cached != true || fix.timestamp >= file.place?.position ?? fix.timestamp else { return }
            if fix.cached != true { feed.note(liveTime: fix.timestamp) }
            snapshots?.locationProblem = nil
            if filter.passes(fix) { hold(fix) }
        case .message(.problem(let error, .location?)):
            filter.takeLastFix().map(hold)
            snapshots?.locationProblem = error.message
        case .message(.journaled(let event)) where !strayPages.contains(event.topic):
            feed.receive(event)
            snapshots?.discard()
        case .message(.journalGap):
            Log.warning(
                "the journal no longer holds the place of this bridge, so all that it does hold is sent; raise journal-limit"
            )
        case .message:
            break
        }
    }

    /// What the server has not confirmed is still in the history and the journal, to be read from the stored place.
    private func forgetReports() {
        (feed, unconfirmed) = (ReportFeed(), [Report?](repeating: nil, count: sentCount))
        _ = filter.takeLastFix()
        snapshots?.discard()
    }

    private func noteLimits(under status: Status) {
        guard status.allowsLocation else { return }
        let lost =
            "the positions from while this bridge is stopped, and all but the last \(ReportFeed.mostHeldFixes) of an outage"
        if !status.allowsJournal {
            limits.note(
                "without authorizedAlways and the exact location no events are sent, and a gap will lose \(lost); run `sudo locationctl access allow` for this bridge's user"
            )
        } else {
            limits.note(
                status.history?.enabled == true
                    ? nil
                    : "the history is off, so a gap will lose \(lost), though no events; run `sudo locationctl history on`"
            )
        }
    }

    private func hold(_ fix: Location) {
        let isKept = feed.hold(fix) || link.status?.history?.enabled == true
        overflow.note(isKept ? nil : "the oldest unsent positions are being dropped; run `sudo locationctl history on`")
    }

    /// The first start is where the journal and the history end, whatever the clocks say.
    private func findFirstPlace() {
        link.subscribe(
            .alarm,
            then: { [unowned self] answer in
                guard let end = JournalPlace(reply: answer) else { return }
                findNewestPoint(NewestPointSearch(), journalEnd: end)
            })
        link.ask(.unsubscribe(.alarm))
    }

    private func findNewestPoint(_ search: NewestPointSearch, journalEnd: JournalPlace) {
        guard let query = search.query else {
            file.begin(at: TrackerPlace(journalEnd: journalEnd, newestPoint: search.newest))
            return link.status.map(begin) ?? ()
        }
        readHistory(query) { [unowned self] points, _ in
            var narrowed = search
            narrowed.note(points.first?.timestamp)
            findNewestPoint(narrowed, journalEnd: journalEnd)
        }
    }

    private func begin(under status: Status) {
        struct Reply: Decodable { let location: Location }
        link.ask(.getLocation(desiredAccuracy: nil, maximumAge: 1e9, timeout: 0)) { [unowned self] answer in
            let lastFix = try? decodeJSON(Reply.self, from: answer.get()).location
            feed.begin(at: status.allowsJournal ? file.place : nil, newest: lastFix?.timestamp ?? Now.current.wall)
            strayPages = []
            filter.reset()
            snapshots?.restart()
            link.subscribe(.location) { $0.minimumInterval = 1 }
        }
    }

    /// A history that cannot be read must not hold up the present.
    private func readHistory(_ query: HistoryQuery, then use: @escaping ([Location], _ hasMore: Bool) -> Void) {
        struct Page: Decodable {
            let locations: [Location]
            let next: String?
        }
        link.ask(.getHistory(query)) { [unowned self] answer in
            if case .failure(let error) = answer {
                reading.note("a gap cannot be filled in: \(error)")
            } else {
                reading.note(nil)
            }
            let page = try? decodeJSON(Page.self, from: answer.get())
            use(page?.locations ?? [], page?.next != nil)
        }
    }

    private func ask(_ question: ReportFeed.Question) {
        switch question {
        case .history(let query):
            readHistory(query) { [unowned self] in feed.receive(points: $0, hasMore: $1) }
        case .page(let topic, let since):
            link.subscribe(topic) {
                $0.since = since
            } then: { [unowned self] answer in
                guard let end = JournalPlace(reply: answer) else { return }
                if !feed.receive(journalEnd: end, of: topic) { strayPages.insert(topic) }
                file.change(isUrgent: true) { $0.locate(topic, before: end) }
            }
            ask(.unfollow(topic))
        case .follow(let topic, let since):
            link.subscribe(topic) { $0.since = since }
        case .unfollow(let topic):
            link.ask(.unsubscribe(topic)) { [unowned self] _ in
                strayPages.remove(topic)
                feed.finishPage(of: topic)
            }
        }
    }

    private func advance() {
        repeat {
            settle(destination.takeSettled())
            if destination.session != session { changeSession() }
        } while sendNext()
        for question in feed.takeQuestions() { ask(question) }
        if session != nil, !feed.hasWaitingEvents { snapshots?.readIfDue() }
    }

    private func settle(_ outcomes: [Bool]) {
        for wasTaken in outcomes {
            sentCount -= 1
            guard let report = unconfirmed.removeFirst() else { continue }
            if case .snapshot = report {
                file.change(isUrgent: true) { $0.announcedRegions = destination.announcedRegions }
            }
            switch refusals.note(report, wasTaken: wasTaken) {
            case .advance(let reports):
                reports.forEach(store)
            case .rewind:
                Log.info("the server takes reports now, so those that it refused are sent again")
                forgetReports()
                link.reconnect()
            }
        }
    }

    private func store(_ report: Report) {
        if case .position = report { return file.change(isUrgent: false) { $0.advance(past: report) } }
        file.change(isUrgent: true) { place in
            place.advance(past: report)
            place.announcedRegions = destination.announcedRegions
        }
    }

    private func changeSession() {
        (session, sentCount) = (destination.session, 0)
        unconfirmed.removeAll { $0 == nil }
        guard session != nil else { return }
        feed.rereadHistory()
        file.storeOften()
        snapshots?.restart()
        // A broker that has restarted may have forgotten the last position.
        if destination.retainsPosition { filter.reset() }
    }

    private func sendNext() -> Bool {
        guard session != nil, sentCount < destination.window else { return false }
        if sentCount == unconfirmed.count {
            guard let report = snapshots?.take().map(Report.snapshot) ?? feed.takeReport() else { return false }
            unconfirmed.append(report)
        }
        sentCount += 1
        unconfirmed[sentCount - 1].map(destination.send)
        return true
    }
}

extension JournalPlace {
    /// From the reply to `subscribe`.
    fileprivate init?(reply: DaemonLink.Answer) {
        struct End: Decodable {
            let sequence: Int64
            let journal: String?
            let runs: JournalRuns?
        }
        guard let end = try? decodeJSON(End.self, from: reply.get()) else { return nil }
        self.init(sequence: end.sequence, journal: end.journal, runs: end.runs ?? JournalRuns())
    }
}
