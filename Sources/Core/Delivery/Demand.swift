import LocationProtocol
import LocationSupport
import Positioning

/// What is asked of the sources. It is worked out afresh after each request and each callback.
package struct Demand: Equatable {
    package var isEnabled = true
    /// By the configuration, or for the history.
    package var keepsSourcesOn = false
    package var hasWatchedRegions = false
    package var hasRegionSubscribers = false
    /// A subscriber to any other topic but `status`, `alarm` and `proximity`, or a request that waits for a fix.
    package var hasOtherListeners = false
    /// The metres that the most demanding of those asks for; 0 is the best that there is.
    package var desiredAccuracy = 0.0
    /// Since when the oldest request has been waiting.
    package var waitingSince: Uptime?

    package init() {}

    /// Whether anybody relies on regions being watched, and so must hear of blindness.
    package var watchesRegions: Bool { isEnabled && (hasWatchedRegions || hasRegionSubscribers) }
    package var needsSources: Bool { watchesRegions || (isEnabled && (keepsSourcesOn || hasOtherListeners)) }

    package var ofProviders: ProviderDemand {
        let needsBest = watchesRegions || keepsSourcesOn || desiredAccuracy == 0
        return ProviderDemand(wanted: needsSources, desiredAccuracy: needsSources && !needsBest ? desiredAccuracy : nil)
    }

    /// When a request has waited so long that the receivers must try, whatever the providers have.
    package var providersOverdue: Uptime? { waitingSince.map { $0 + ProviderArbiter.answerTime } }

    /// What is left for the receivers, given the accuracy of the providers' fix, and whether one may be about to come.
    package func ofReceivers(providedAccuracy: Double?, isAwaitingAnswer: Bool, now: Uptime) -> Demand {
        guard let desired = ofProviders.desiredAccuracy, providersOverdue.map({ now < $0 }) ?? true,
            isAwaitingAnswer || providedAccuracy ?? .infinity <= desired
        else { return self }
        var rest = self
        rest.hasOtherListeners = false
        return rest
    }
}

/// Runs the sources while they are needed, and for a while after, so that the next client finds a warm fix.
package struct SourceSchedule {
    private enum State {
        case stopped, needed
        case lingering(until: Uptime)
    }

    private var state = State.stopped

    package init() {}

    package var isRunning: Bool { if case .stopped = state { false } else { true } }

    /// When to call `update` again, even if the demand stays the same.
    package var deadline: Uptime? { if case .lingering(let end) = state { end } else { nil } }

    package mutating func update(_ demand: Demand, lingerSeconds: Double, now: Uptime) {
        switch state {
        case _ where demand.needsSources: state = .needed
        case _ where !demand.isEnabled: state = .stopped
        case .needed: state = .lingering(until: now + lingerSeconds)
        case .lingering(let end) where end <= now: state = .stopped
        case .lingering, .stopped: break
        }
    }

    /// A client that polls is using the sources, even while the last fix will do. Lingering starts anew.
    package mutating func noteUse() { if isRunning { state = .needed } }

    /// The same, for one that was given a provider's fix and wants better. Sources that are closed open for it.
    package mutating func noteWish() { state = .needed }
}
