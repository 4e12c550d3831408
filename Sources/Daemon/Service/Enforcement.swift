import Access
import LocationModel
import LocationProtocol

/// Holds every session to its permission, as that changes.
extension LocationService {
    func error(_ refusal: Refusal, for session: Session) -> LocationError {
        if case .lacking(_, _, let permission) = refusal, case .otherUser(let user) = permission.subject {
            return refusal.error(naming: names[user])
        }
        return refusal.error(naming: names[session.principal.user])
    }

    func identify(_ session: Session, as identity: Identity) throws(LocationError) {
        guard session.caller == nil else {
            throw .invalid("this connection has identified itself already; open another")
        }
        let (application, user) = (identity.application, identity.user ?? session.principal.user)
        guard user == session.principal.user || session.permission.isDelegate else {
            throw error(.notNamed(key: "delegates", to: "ask on behalf of another user"), for: session)
        }
        session.caller = Caller(identity)
        session.onLocated = { [applications] in applications.noteLocated(application, of: user) }
        // A user who may see nothing must not be able to fill the disk with names.
        if session.permission.isAuthorized { applications.noteAsked(application, of: user) }
        findUnits(of: session)
        enforce(on: session)
        session.suspend()
        names.resolve(user, then: session.resume)
    }

    func setAccess(_ access: ApplicationAccess, of application: String, _ address: ReplyAddress, _ session: Session)
        throws(LocationError)
    {
        try applications.decide(access, on: application, for: session.principal.user) { error in
            session.reply(Reply(error), to: address)
            session.resume()
        }
        session.suspend()
        enforcePermissions()
        reportAccessChange()
    }

    func setAccess(
        _ authorization: Authorization, isApproximate: Bool, forUnit unit: String, _ address: ReplyAddress,
        _ session: Session
    ) {
        access.decide(authorization, isApproximate: isApproximate, forUnit: unit)
        for open in sessions.values { findUnits(of: open) }
        finishAccessChange(address, session)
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
            access.note(session.principal)
            enforce(on: session)
        }
        if !access.policy.records.isEnabled {
            precise.forgetLastFix()
            lastPlace.forget()
            sources.changeProviders { providers, _ in providers.forgetFixes() }
        }
        regions.apply(access.policy)
    }

    func reportAccessChange() {
        updateDemand()
        summarize()
        statuses.publishChanges()
    }

    /// A unit that is known stays, since the process that connected may have passed the connection on and ended.
    private func findUnits(of session: Session) {
        let units = decidedUnits
        if session.principal.unit == nil { session.principal.unit = session.subscriber?.unit(among: units, of: nil) }
        if let process = session.caller?.identity.process, session.caller?.principal?.unit == nil {
            session.caller?.principal?.unit = session.subscriber?.unit(among: units, of: process)
        }
    }

    private func enforce(on session: Session) {
        let before = session.permission
        let after =
            session.caller.map { access.policy.permission(of: session.principal, for: $0, in: applications.records) }
            ?? access.policy.permission(of: session.principal)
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
        if !after.mayProvide { providers.end(session, because: "the permission has ended") }
        if !after.allowsCalibration { calibrations.cancel(session, because: "the permission has ended") }
        if before.isAlwaysAndPrecise != after.isAlwaysAndPrecise { regions.feed.restartFromNow(session) }
    }
}
