import LocationModel
import LocationSupport

/// Weighs the providers against each other, and against the receiver that `SourceArbiter` has chosen.
package struct ProviderArbiter {
    package typealias Output = SourceArbiter.Output

    package static let answerTime = ProviderState.answerTime

    /// Set it while regions are watched.
    package var distrustsEstimates = false
    private var names: [String] = []
    private var providers: [ProviderState] = []
    private var receiverFix: Fix?
    /// The last fix of the source in use, which may not have been published.
    private var chosen: Fix?
    private var published: Fix?
    /// Whether the path starts anew with the next fix.
    private var isPathBroken = true
    private var hasChanged = false

    package init() {}

    package var isEmpty: Bool { providers.isEmpty }

    /// When to call `weigh`.
    package var deadline: Uptime? { providers.compactMap(\.deadline).min() }

    /// Whether one has been asked, and may still answer in time.
    package var isAwaitingAnswer: Bool { providers.contains(where: \.isAwaited) }

    package func has(_ name: String) -> Bool { providers.contains { $0.name == name } }

    package func accuracy(of name: String) -> Double? {
        providers.first { $0.name == name }?.latest?.location.assumedAccuracy
    }

    /// Of the fix that would be published if no receiver ran.
    package func accuracyWithoutReceivers(at now: Uptime) -> Double? {
        let fix = winner(of: contenders(at: now).filter { $0.fix.origin != .receiver })?.fix
        return fix?.lag == nil ? fix?.location.assumedAccuracy : nil
    }

    /// Why no fix comes; nil while one does, and while it is too early to say.
    package func problem(beside receivers: SourceArbiter) -> String? {
        let problems = providers.compactMap(\.problem)
        guard let others = receivers.problem, problems.count == providers.count else { return nil }
        return (problems + [others].filter { !$0.isEmpty }).joined(separator: ". ")
    }

    /// Of all sources, in the order of the list.
    package func statuses(beside receivers: SourceArbiter, now: Uptime) -> [SourceStatus] {
        let all = receivers.statuses(at: now) + providers.map(\.status)
        let contenders = contenders(at: now)
        let inUse = incumbent(among: contenders)
        return names.compactMap { name in
            guard var status = all.first(where: { $0.source == name }) else { return nil }
            if let inUse, let own = contenders.first(where: { $0.fix.location.source == name }) {
                status.active = own.rank == inUse.rank ? true : nil
                status.standing = own.rank == inUse.rank ? nil : own.standing(against: inUse).rawValue
            } else if inUse != nil, !receivers.isRunning, !has(name) {
                status.standing = SourceArbiter.Standing.resting.rawValue
            }
            return status
        }
    }

    /// A provider that stays in the list keeps its program and its fix.
    package mutating func configure(_ addresses: [SourceAddress]) {
        names = addresses.map(\.name)
        providers = addresses.filter(\.isProvider).map { address in
            providers.first { $0.name == address.name } ?? ProviderState(name: address.name)
        }
        hasChanged = true
    }

    package mutating func setConnected(_ isConnected: Bool, _ name: String, now: Uptime) {
        change(name) { $0.setConnected(isConnected, now: now) }
    }

    package mutating func setWanted(_ isWanted: Bool, now: Uptime) { change(nil) { $0.setWanted(isWanted, now: now) } }

    package mutating func note(_ location: Location, validFor: Double, from name: String, now: Now) {
        change(name) { $0.note(location, validFor: validFor, now: now) }
    }

    package mutating func note(problem: String, from name: String) { change(name) { $0.note(problem: problem) } }

    package mutating func forgetFixes() {
        change(nil) { $0.forgetFix() }
        (chosen, published) = (nil, nil)
    }

    /// Call it after each change here or in `receivers`, whose outputs it amends.
    package mutating func weigh(against receivers: SourceArbiter, now: Uptime, in outputs: inout [Output]) {
        for provider in providers where provider.deadline.map({ $0 <= now }) == true {
            change(provider.name) { $0.forgetFix() }
        }
        outputs.removeAll { output in
            switch output {
            case .fix, .switched: true
            case .heading, .satellites, .changed, .problem: false
            }
        }
        let before = chosen
        receiverFix = receivers.activeFix
        chosen = winner(of: contenders(at: now))?.fix
        if chosen?.location.source != before?.location.source { (hasChanged, isPathBroken) = (true, true) }
        // A receiver that was closed has not failed, and its last fix is newer than what a provider has.
        let wasClosed = before?.origin == .receiver && !receivers.isRunning
        if let chosen, chosen !== before, !wasClosed {
            outputs.insert(contentsOf: publish(chosen, beside: receivers, now: now), at: 0)
        }
        if hasChanged { outputs.append(.changed) }
        hasChanged = false
    }

    private mutating func publish(_ fix: Fix, beside receivers: SourceArbiter, now: Uptime) -> [Output] {
        var outputs: [Output] = []
        if let source = fix.location.source, source != published?.location.source {
            let reasons = statuses(beside: receivers, now: now).filter { $0.state == .tracking }
                .compactMap { status in status.standing.map { "; \(status.source) \($0)" } }
            outputs.append(.switched("positions come from \(source)" + reasons.joined()))
        }
        var sent = isPathBroken ? fix.with(continuesPath: false) : fix
        isPathBroken = fix.isHeldOver(at: now)
        if fix.isHeldOver(at: now), let speed = published?.location.speed {
            sent = sent.widened(to: fix.location.assumedAccuracy + speed * (now - fix.arrival))
        }
        published = sent
        return outputs + [.fix(sent)]
    }

    /// With no name, it changes all.
    private mutating func change(_ name: String?, _ work: (inout ProviderState) -> Void) {
        for index in providers.indices where name == nil || providers[index].name == name {
            let before = providers[index].status
            work(&providers[index])
            hasChanged = hasChanged || providers[index].status != before
        }
    }

    private func contenders(at now: Uptime) -> [Contender] {
        names.enumerated().compactMap { rank, name in
            if let receiverFix, receiverFix.location.source == name {
                return Contender(receiverFix, rank: rank, pace: receiverFix.period, now: now)
            }
            guard let provider = providers.first(where: { $0.name == name }), let fix = provider.latest else {
                return nil
            }
            return Contender(fix, rank: rank, pace: provider.pace, now: now)
        }
    }

    /// The receivers count as one, since their own arbiter chooses among them.
    private func incumbent(among contenders: [Contender]) -> Contender? {
        contenders.first {
            chosen?.origin == .receiver
                ? $0.fix.origin == .receiver : $0.fix.location.source == chosen?.location.source
        }
    }

    private func winner(of contenders: [Contender]) -> Contender? {
        Contender.winner(
            of: contenders, incumbent: incumbent(among: contenders), distrustsEstimates: distrustsEstimates)
    }
}
