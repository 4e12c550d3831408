import Geodesy
import LocationModel
import LocationSupport

/// A source's fix, as it is weighed against another's.
///
/// Its error is its accuracy, plus the way that the device may have gone since. A source that reports rarely counts as
/// old throughout, or the choice would change with each of its reports.
struct Contender {
    /// A source takes over from one earlier in the list if its error is this many times smaller, and from a later one
    /// unless it is this many times larger. The room between the two keeps the choice still.
    private static let advantageToOvertake = 2.0
    private static let handicapToReturn = 1.25
    /// The m/s by which a fix ages if no source knows the speed, and at least.
    private static let walkingSpeed = 1.5
    private static let leastSpeed = 0.5
    /// Seconds for which a fix is new.
    private static let freshTime = 1.0
    /// Metres: for a receiver that states no accuracy, and at best for dead reckoning.
    private static let unstatedAccuracy = 10.0
    private static let reckonedAccuracy = 100.0

    /// Seconds of age up to which a measured fix overrules estimates.
    private static let overrulingAge = 10.0

    let fix: Fix
    let rank: Int
    private let accuracy: Double
    private let age: Double

    init(_ fix: Fix, rank: Int, pace: Double, now: Uptime) {
        (self.fix, self.rank) = (fix, rank)
        // Whoever simulates a place means it to be used.
        let isExact = fix.origin == .provider && fix.location.quality == .simulated
        let stated = fix.location.horizontalAccuracy ?? Self.unstatedAccuracy
        accuracy = isExact ? 0 : fix.location.isMeasured ? stated : max(stated, Self.reckonedAccuracy)
        age = isExact ? 0 : max(max(fix.age(at: now), pace) - Self.freshTime, 0)
    }

    /// `all` are in the order of the list. With `distrustsEstimates`, those that a measured fix overrules are left out.
    static func winner(of all: [Contender], incumbent: Contender?, distrustsEstimates: Bool) -> Contender? {
        let contenders = distrustsEstimates ? all.filter { own in !all.contains { $0.overrules(own) } } : all
        let incumbent = contenders.first { $0.rank == incumbent?.rank }
        let speed = max(contenders.compactMap(\.fix.location.speed).max() ?? walkingSpeed, leastSpeed)
        guard let first = incumbent ?? contenders.first else { return nil }
        return contenders.reduce(first) { $1.beats($0, at: speed) ? $1 : $0 }
    }

    func standing(against winner: Contender) -> SourceArbiter.Standing {
        if winner.precedes(self), accuracy <= winner.accuracy * Self.handicapToReturn {
            if fix.origin == .estimate, winner.fix.origin != .estimate { return .estimated }
            guard accuracy * Self.advantageToOvertake >= winner.accuracy else { return .older }
            return .outranked
        }
        return accuracy > winner.accuracy * Self.handicapToReturn ? .lessAccurate : .older
    }

    /// A boat's own access points put it at its anchor however far it drags, so a receiver that says otherwise is believed.
    private func overrules(_ other: Contender) -> Bool {
        guard other.fix.origin == .estimate, fix.origin != .estimate, fix.location.isMeasured, age <= Self.overrulingAge
        else { return false }
        let (here, there) = (fix.location.coordinate, other.fix.location.coordinate)
        return FixGrade(fix.location) == .usable || here.distance(to: there) > accuracy + other.accuracy
    }

    /// An estimate is now and then far worse than it states, so it comes after every measured fix, whatever the list says.
    private func precedes(_ other: Contender) -> Bool {
        let (isEstimate, isOtherEstimate) = (fix.origin == .estimate, other.fix.origin == .estimate)
        return isEstimate == isOtherEstimate ? rank < other.rank : isOtherEstimate
    }

    private func beats(_ other: Contender, at speed: Double) -> Bool {
        let (own, others) = (accuracy + speed * age, other.accuracy + speed * other.age)
        return precedes(other) ? own <= others * Self.handicapToReturn : own * Self.advantageToOvertake < others
    }
}
