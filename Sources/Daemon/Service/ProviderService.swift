import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import Scheduling

/// Joins the connections that provide to their sources, and tells them the demand.
final class ProviderService {
    private unowned let sources: SourceList
    private let runtime: any Runtime
    /// By the name of the source.
    private var sessions: [String: Session] = [:]
    private var demand = ProviderDemand(wanted: false)

    init(sources: SourceList, on runtime: any Runtime) { (self.sources, self.runtime) = (sources, runtime) }

    /// The newest program wins, so that a test can move a simulated position by starting another.
    func begin(_ name: String, for session: Session, _ address: ReplyAddress) throws(LocationError) {
        let source = SourceAddress.name(ofProvider: name)
        guard sources.providers.has(source) else {
            throw LocationError(
                .notFound,
                "\(source.quoted) is not among the sources; add it with `source =` in locationd.conf, and reload")
        }
        if let other = session.providedSource, other != source {
            throw .invalid("this connection provides \(other) already; open another")
        }
        let earlier = sessions.updateValue(session, forKey: source)
        if let earlier, earlier !== session { dismiss(earlier, because: "another program now provides \(source)") }
        session.providedSource = source
        session.reply(.done, to: address)
        session.send(.demand(demand))
        sources.changeProviders { $0.setConnected(true, source, now: $1) }
    }

    func report(_ report: ProvidedLocation, from session: Session, _ address: ReplyAddress) throws(LocationError) {
        let source = try source(of: session)
        guard session.permission.isEnabled else {
            throw LocationError(.denied, "location services are switched off; run `sudo locationctl enable`")
        }
        let now = runtime.now
        var location = report.location
        if !report.hasTimestamp { location.timestamp = now.wall }
        session.reply(.done, to: address)
        sources.changeProviders { providers, _ in
            providers.note(location, validFor: report.validFor, from: source, now: now)
        }
    }

    func report(problem: String, from session: Session, _ address: ReplyAddress) throws(LocationError) {
        let source = try source(of: session)
        session.reply(.done, to: address)
        sources.changeProviders { providers, _ in providers.note(problem: problem, from: source) }
    }

    func end(_ session: Session, because reason: @autoclosure () -> String) {
        guard let source = session.providedSource else { return }
        sessions[source] = nil
        dismiss(session, because: reason())
        sources.changeProviders { $0.setConnected(false, source, now: $1) }
    }

    /// Call it when the list of sources has changed.
    func followSources() {
        for (source, session) in sessions where !sources.providers.has(source) {
            end(session, because: "\(source) is no longer among the sources")
        }
        sources.changeProviders { $0.setWanted(demand.wanted, now: $1) }
    }

    func follow(_ new: ProviderDemand) {
        guard new != demand else { return }
        demand = new
        for session in sessions.values { session.send(.demand(new)) }
        sources.changeProviders { $0.setWanted(new.wanted, now: $1) }
    }

    /// A request has to wait. Those whose fix would do if it were newer hear the demand again, unless that changes.
    func askAgain(for accuracy: Double?, under new: ProviderDemand) {
        guard new == demand else { return }
        for (source, session) in sessions {
            guard let offered = sources.providers.accuracy(of: source), offered <= accuracy ?? .infinity else {
                continue
            }
            session.send(.demand(demand))
        }
    }

    private func source(of session: Session) throws(LocationError) -> String {
        guard let source = session.providedSource else {
            throw .invalid(#"this connection provides no source; send {"op":"provide","name":NAME} first"#)
        }
        return source
    }

    private func dismiss(_ session: Session, because reason: String) {
        session.providedSource = nil
        session.send(.demand(ProviderDemand(wanted: false, ended: reason)))
    }
}
