import Access
import Geodesy
import LocationModel
import LocationProtocol
import Positioning

/// Carries out requests.
extension LocationService {
    /// Seconds: how old a fix may be for a distance from here, and how long to wait for one.
    private static let distanceMaximumAge = 5.0
    private static let distanceTimeout = 10.0

    /// False if the request must wait for earlier ones. Offer it again once the session is ready.
    package func handle(_ line: RequestLine, from session: Session) -> Bool {
        do throws(LocationError) {
            let request = try line.request.get()
            if let refusal = session.permission.refusal(of: request) { throw error(refusal, for: session) }
            guard !mustWait(request, from: session) else {
                session.suspend()
                regions.afterNextChange(session.resume)
                return false
            }
            try perform(request, line.address, session)
        } catch {
            session.reply(.error(error), to: line.address)
        }
        updateDemand()
        return true
    }

    func unsubscribe(_ session: Session, from topic: Topic) {
        switch topic {
        case .location: for feed in [precise, approximate] { feed.unsubscribe(session) }
        case .heading: headings.unsubscribe(session)
        case .region, .significantChange, .visit, .alarm: journal(of: topic).subscriptions.remove(session)
        case .proximity: regions.proximities.subscriptions.remove(session)
        case .satellites: satellites.remove(session)
        case .status: statuses.subscriptions.remove(session)
        }
    }

    private func perform(_ request: Request, _ address: ReplyAddress, _ session: Session) throws(LocationError) {
        func reply(_ reply: Reply) { session.reply(reply, to: address) }
        switch request {
        case .subscribe(let topic, let options):
            let topics = topic.map { [$0] } ?? Topic.usual.filter(session.permission.allows)
            if let identifier = options.identifier { _ = try regions.catalog.slot(of: identifier, for: session.client) }
            reply(.subscribed(topics, end: session.permission.isAlwaysAndPrecise ? store.revealJournalEnd() : nil))
            for each in topics { subscribe(session, to: each, options: options, isExplicit: topic != nil) }
        case .unsubscribe(let topic):
            for each in topic.map({ [$0] }) ?? Topic.allCases { unsubscribe(session, from: each) }
            reply(.done)
        case .getLocation(let accuracy, let maximumAge, let timeout):
            try locate(.init(session: session, address: address), accuracy, maximumAge: maximumAge, timeout: timeout)
        case .distance(let start?, let end):
            reply(Reply(Geodesic(from: start, to: end)))
        case .distance(nil, let end):
            try locate(
                .init(session: session, address: address, destination: end), nil, maximumAge: Self.distanceMaximumAge,
                timeout: Self.distanceTimeout)
        case .calibrateHeading:
            try calibrations.start(for: session, address: address)
        case .requestAuthorization(let level, let purpose):
            access.note(AuthorizationRequest(level: level, purpose: purpose), of: session.principal.user)
            reply(.authorization(session.permission.authorization))
        case .listAccess:
            let users = access.entries(connected: sessions.values.map(\.principal.user))
            reply(.access(users: users, units: access.policy.unitEntries))
        case .setUnitAccess(let unit, let authorization, let isApproximate):
            setAccess(authorization, isApproximate: isApproximate, forUnit: unit, address, session)
        case .identify(let identity):
            guard session.topics.isEmpty, session.unanswered == 0 else {
                throw .invalid("\"identify\" must come before any subscription; send it first")
            }
            try identify(session, as: identity)
            reply(.authorization(session.permission.authorization))
        case .listApplications:
            reply(.applications(applications.records.entries(of: session.principal.user)))
        case .setApplicationAccess(let application, let allowed):
            try setAccess(allowed, of: application, address, session)
        case .sendCorrections(let bytes):
            try sendCorrections(bytes)
            reply(.done)
        case .provide(let name):
            try providers.begin(name, for: session, address)
        case .reportLocation(let report):
            try providers.report(report, from: session, address)
        case .reportProblem(let reason):
            try providers.report(problem: reason, from: session, address)
        case .setAccess(let user, let authorization, let isApproximate):
            setAccess(authorization, isApproximate: isApproximate, for: user, address, session)
        case .setLocationServicesEnabled(let isEnabled):
            access.setEnabled(isEnabled)
            finishAccessChange(address, session)
        case .getStatus:
            reply(.status(status(for: session.permission)))
        case .addRegion(let region):
            try addRegion(region, address, session)
        case .removeRegion(let identifier):
            try regions.change(for: session, address) { catalog throws(LocationError) in
                try catalog.remove(identifier, for: session.client)
            }
        case .listRegions(let after, let limit):
            reply(listRegions(after: after, limit: limit, for: session))
        case .getRegionState(let identifier):
            reply(.regionState(try regions.proximity(of: identifier, for: session)))
        case .getHistory(let query):
            try history.get(query, address, session)
        case .setHistory(let isEnabled, let keepDays):
            history.set(isEnabled: isEnabled, keepDays: keepDays, address, session)
        case .eraseHistory(let span):
            if span == .always { lastPlace.forget() }
            history.erase(span, address, session)
        case .listAlarms:
            reply(regions.alarms.list(for: session))
        case .acknowledgeAlarm(let identifier):
            try regions.alarms.acknowledge(identifier, address, session)
        }
    }

    private func sendCorrections(_ bytes: [UInt8]) throws(LocationError) {
        var framer = RTCMFramer()
        let frames = framer.frames(in: bytes)
        guard frames.reduce(0, { $0 + $1.count }) == bytes.count else {
            throw .invalid("\"data\" must be whole RTCM 3 frames, each with a right CRC; nothing was written")
        }
        if let problem = sources.write(corrections: frames) { throw LocationError(.correctionFailure, problem) }
    }

    private func locate(_ question: LocationFeed.Question, _ accuracy: Double?, maximumAge: Double, timeout: Double)
        throws(LocationError)
    {
        let isWaiting = try locationFeed(for: question.session)
            .ask(question, desiredAccuracy: accuracy, maximumAge: maximumAge, timeout: timeout)
        if isWaiting { providers.askAgain(for: accuracy, under: demand.ofProviders) }
        let provided = sources.providers.accuracyWithoutReceivers(at: runtime.uptime)
        guard let provided else { return schedule.noteUse() }
        if provided > accuracy ?? 0, !question.session.permission.isApproximate { schedule.noteWish() }
    }

    private func subscribe(_ session: Session, to topic: Topic, options: SubscriptionOptions, isExplicit: Bool) {
        switch topic {
        case .location: locationFeed(for: session).subscribe(session, options: options)
        case .heading: headings.subscribe(session, options: options, isExplicit: isExplicit)
        case .proximity: regions.proximities.subscribe(session, to: options.identifier ?? "")
        case .region, .significantChange, .visit, .alarm:
            journal(of: topic).subscribe(session, since: options.since, identifiers: options.identifiers)
        case .satellites: satellites.add(session, state: ())
        case .status: statuses.subscribe(session, interval: options.interval)
        }
    }
}
