import EventLoop
import LocationModel
import LocationSupport
import Positioning

package final class SourceContext: ReceiverContext {
    let loop: EventLoop
    package var localGPSD = HostAndPort.localGPSD
    package var wantsSatellites = false
    package var congestion: () -> Bool = { false }
    package var knownBauds: [String: Int] = [:] { didSet { baudFound() } }
    package var baudFound: () -> Void = {}

    package init(loop: EventLoop) { self.loop = loop }

    package var isCongested: Bool { congestion() }
}

package protocol SourceListener: AnyObject {
    func receive(_ fix: Fix, now: Now)
    func receive(_ heading: ReceiverHeading, now: Now)
    func receive(_ satellites: [Satellite])
    /// The statuses, or the problem, may have changed.
    func sourcesChanged()
}

/// The sources in order of preference, as one stream of fixes.
///
/// All are read at once, since a spare that had to be opened first could not take over in time.
package final class SourceList {
    package let context: SourceContext
    package unowned var listener: (any SourceListener)?
    private var sources: [Source] = []
    private var selector = SourceSelector(count: 0, now: .now)
    private var lastPublisher: ObjectIdentifier?
    private var headingSource: (rank: Int, heard: Uptime)?
    package private(set) var isRunning = false

    package init(context: SourceContext) { self.context = context }

    /// A source that stays in the list is not disturbed.
    package func configure(_ addresses: [SourceAddress]) {
        guard addresses != sources.map(\.address) else { return }
        let old = sources
        for source in old where !addresses.contains(source.address) { source.stop() }
        sources = addresses.map { address in old.first { $0.address == address } ?? Source(address, list: self) }
        for (rank, source) in sources.enumerated() { source.rank = rank }
        if isRunning { startAll() }
        listener?.sourcesChanged()
    }

    package func setRunning(_ shouldRun: Bool) {
        guard shouldRun != isRunning else { return }
        isRunning = shouldRun
        if shouldRun { startAll() } else { for source in sources { source.stop() } }
        listener?.sourcesChanged()
    }

    package var statuses: [SourceStatus] {
        sources.map { source in
            var status = source.status
            status.active = isRunning && source.rank == selector.active ? true : nil
            return status
        }
    }

    /// Why no fix comes; nil while one does, and while it is too early to say.
    package var problem: String? {
        let problems = sources.compactMap(\.problem)
        return problems.count == sources.count ? problems.joined(separator: ". ") : nil
    }

    private func startAll() {
        selector = SourceSelector(count: sources.count, now: .now)
        for source in sources { source.start() }
    }

    func offer(_ fix: Fix, from source: Source, isNew: Bool, now: Now) {
        let before = selector.active
        let isAccepted = selector.accepts(fixFrom: source.rank, now: fix.arrival)
        if isAccepted { publish(fix, from: source, now: now) }
        if isNew || selector.active != before { listener?.sourcesChanged() }
    }

    func forward(_ report: ReceiverReport, from source: Source, now: Now) {
        switch report {
        case .heading(let heading):
            // A compass may be on a source that never has a fix, so headings keep their own order of preference.
            if let current = headingSource, current.rank < source.rank, now.uptime - current.heard < 2.5 { return }
            headingSource = (source.rank, now.uptime)
            listener?.receive(heading, now: now)
        case .satellites(let satellites):
            if source.rank == selector.active ?? sources.firstIndex(where: \.link.isOpen) {
                listener?.receive(satellites)
            }
        case .fix, .noFix:
            break
        }
    }

    func sourceChanged(_ source: Source) {
        selector.set(source.rank, isUnavailable: !source.link.isOpen && source.link.problem != nil)
        if source.latest == nil, let successor = selector.lose(source.rank), let fix = sources[successor].latest {
            publish(fix, from: sources[successor], now: .current)
        }
        listener?.sourcesChanged()
    }

    private func publish(_ fix: Fix, from source: Source, now: Now) {
        guard lastPublisher == ObjectIdentifier(source) else {
            lastPublisher = ObjectIdentifier(source)
            Log.info("positions come from \(source.address.name)")
            let first = Fix(location: fix.location, arrival: fix.arrival, continuesPath: false, period: fix.period)
            return publish(first, from: source, now: now)
        }
        listener?.receive(fix, now: now)
    }
}
