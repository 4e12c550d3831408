import Access
import LocationModel
import LocationProtocol

/// Holds every session to its permission, as that changes.
extension LocationService {
    func error(_ refusal: Refusal, for session: Session) -> LocationError {
        refusal.error(naming: names[session.principal.user])
    }

    func setAccess(
        _ authorization: Authorization, isApproximate: Bool, for user: UInt32, _ address: ReplyAddress,
        _ session: Session
    ) {
        do {
            try access.decide(authorization, isApproximate: isApproximate, for: user)
            finishAccessChange(address, session)
        } catch {
            session.suspend()
            names.resolve(user) { [self] in
                session.reply(.error(error.error(naming: names[user])), to: address)
                session.resume()
            }
        }
    }

    /// Enforces the change at once, and replies once it is on disk.
    func finishAccessChange(_ address: ReplyAddress, _ session: Session) {
        session.suspend()
        access.storeDecisions { error in
            session.reply(Reply(error), to: address)
            session.resume()
        }
        enforcePermissions()
        reportAccessChange()
    }

    func enforcePermissions() {
        for (_, session) in sessions.sorted(by: { $0.key < $1.key }) {
            access.noteGroups(of: session.principal)
            enforce(on: session)
        }
        if !access.policy.records.isEnabled { precise.forgetLastFix() }
        regions.apply(access.policy)
    }

    func reportAccessChange() {
        updateDemand()
        summarize()
        statuses.publishChanges()
    }

    private func enforce(on session: Session) {
        let (before, after) = (session.permission, access.policy.permission(of: session.principal))
        guard after != before else { return }
        let oldFeed = locationFeed(for: session)
        session.permission = after
        for topic in Topic.allCases where session.topics.contains(topic) {
            guard let refusal = after.refusal(of: topic) else { continue }
            unsubscribe(session, from: topic)
            session.send(.error(error(refusal, for: session), topic: topic))
        }
        if !after.allows(.location) || (after.isApproximate && !before.isApproximate) {
            let refusal = Refusal.lacking("the exact location", code: .denied, after)
            for feed in [precise, approximate] { feed.cancelRequests(of: session, with: error(refusal, for: session)) }
        }
        if oldFeed !== locationFeed(for: session), let options = oldFeed.unsubscribe(session) {
            locationFeed(for: session).subscribe(session, options: options)
        }
        if !after.isPrecise { regions.endTransientRegions(of: session) }
        if !after.allowsCalibration { calibrations.cancel(session, because: "the permission has ended") }
        if before.isAlwaysAndPrecise != after.isAlwaysAndPrecise { regions.feed.restartFromNow(session) }
    }
}
