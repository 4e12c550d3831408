import Geodesy
import LocationModel

/// Compares a receiver that is not followed with the one that is, so that no position in a stream goes unheeded.
///
/// Both are on one vessel. If they lie far apart, one is stuck, lags or has a large error, and neither clocks nor
/// sentence types tell which. Movement does: one that is stuck or lags stays behind, so the gap is opened by the true
/// one, at the velocity that it reports. A gap that this receiver has opened in any other way is a dispute.
struct Rivalry {
    enum Verdict {
        case none
        /// It is right, and the followed one is not.
        case leads
        /// Either may be right.
        case disputes
    }

    private static let agreementInMeters = 15.0
    /// Positions are apart beyond this and their accuracies.
    static let apartInMeters = 75.0
    /// A smaller or shorter gap than this cannot break the guarantee, so it is not worth a blindness.
    private static let disputeInMeters = 120.0
    private static let disputeInSeconds = 3.0
    /// Under way, the gap may also be what they travel in this time, since their epochs do not coincide.
    private static let skewInSeconds = 3.5
    /// A gap counts once it has lasted this long, which a stray fix does not.
    private static let strayInSeconds = 1.5
    /// It ends after this long. Less would let far and near fixes take turns for ever.
    private static let reunionInSeconds = 3.0
    /// A position that changes is preferred to one that is held once their gap has outlasted a large reflection.
    private static let reflectionInSeconds = 12.0
    /// The share of a gap's growth that the velocities must bear out.
    private static let explainedShare = 0.5
    /// A clock that is behind by this much shows old positions. One that is further behind is on another time zone's.
    private static let lagInSeconds = 3.5...1700
    /// How long after the last comparison one that has trailed may stand in again, if its position changes.
    private static let memoryInSeconds = 600.0

    /// Both receivers, when they last agreed or were nearest since the last verdict.
    private var start: (own: Travel, followed: Travel, gap: Double)?
    private var last: StreamReceiver.Moment?
    private var apart: (since: StreamReceiver.Moment, last: StreamReceiver.Moment)?
    /// Whether it stayed behind while another moved on.
    private var hasTrailed: Bool

    init(hasTrailed: Bool = false) { self.hasTrailed = hasTrailed }

    /// For one whose own travel has so far been the followed receiver's.
    init(partingFrom followed: Travel?) { (start, hasTrailed) = (followed.map { ($0, $0, 0) }, false) }

    /// Whether it has proved too wrong to stand in.
    func bars(_ own: Travel) -> Bool {
        guard !own.isHeld else { return hasTrailed || apart != nil }
        return hasTrailed && last.map { $0.seconds(to: own.moment) < Self.memoryInSeconds } ?? true
    }

    /// For when either receiver gives way to another, whose reckoning starts from another zero.
    var withoutStart: Rivalry {
        var copy = self
        copy.start = nil
        return copy
    }

    /// Call it for each of this receiver's usable fixes.
    mutating func compare(_ own: Travel, with followed: Travel) -> Verdict {
        guard followed.moment.number > last?.number ?? -1 else { return .none }
        last = own.moment
        let offset = followed.place.roughOffset(to: own.place)
        let gap = max(offset.length - Self.skewInSeconds * min(own.speed, followed.speed), 0)
        let lag = own.moment.seconds(to: followed.moment)
        let (lags, agrees) = (Self.lagInSeconds.contains(lag), gap < Self.agreementInMeters)
        if agrees, own.hasJustMoved, !lags { hasTrailed = false }
        if agrees || gap < start?.gap ?? .infinity { start = (own, followed, gap) }
        let isApart = gap > min(Self.apartInMeters + own.accuracy + followed.accuracy, Self.disputeInMeters)
        if isApart {
            apart = (apart?.since ?? own.moment, own.moment)
        } else if let end = apart?.last, abs(end.seconds(to: own.moment)) >= Self.reunionInSeconds {
            apart = nil
        }
        guard !agrees, !(hasTrailed && lags), let start else { return .none }

        let direction = offset / offset.length
        let ownPart = (start.own.place.roughOffset(to: own.place) * direction).sum()
        let followedPart = -(start.followed.place.roughOffset(to: followed.place) * direction).sum()
        let reckoned = own.reckoning - start.own.reckoning - (followed.reckoning - start.followed.reckoning)
        let isExplained = (reckoned * direction).sum() >= Self.explainedShare * (ownPart + followedPart)
        // Barring a receiver can only cause a blindness, so it takes less than following one.
        if isExplained, followedPart > ownPart, gap - start.gap >= Self.agreementInMeters {
            return trail(own, behind: followed, by: gap)
        }
        guard isApart, let lasted = apart?.since.seconds(to: own.moment) else { return .none }
        let hasOpened = ownPart > followedPart && gap - start.gap >= Self.apartInMeters / 2
        if hasOpened, isExplained { return .leads }
        guard lasted >= Self.strayInSeconds else { return .none }
        if own.isUnderWay, followed.isUnderWay, Self.lagInSeconds.contains(abs(lag)) {
            return lags ? trail(own, behind: followed, by: gap) : .leads
        }
        if followed.isHeld, own.hasJustMoved, !hasTrailed, !lags, own.isUnderWay || lasted >= Self.reflectionInSeconds {
            return .leads
        }
        let isLarge = gap >= Self.disputeInMeters && lasted >= Self.disputeInSeconds
        return hasOpened && isLarge && (followed.isHeld || !own.isHeld) ? .disputes : .none
    }

    private mutating func trail(_ own: Travel, behind followed: Travel, by gap: Double) -> Verdict {
        (hasTrailed, start) = (true, (own, followed, gap))
        return .none
    }
}
