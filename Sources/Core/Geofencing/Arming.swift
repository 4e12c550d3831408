import Motion

/// Finds the side on which a new region starts. One that is in doubt starts inside, so that leaving it is told.
struct Arming {
    enum Verdict { case inside, outside }

    /// Seconds near the region after which it is armed, even if no fix bears out another.
    private static let longestWait = 5.0
    /// Seconds that the entry waits if there were no fixes when the region was added, as after a restart. The place
    /// that the receiver has left meanwhile is then told first.
    private static let firstFixesWait = CrossingEvidence.timeAcross

    private let hasHadFixes: Bool
    /// Whether the receiver is known to have been there, so that it is owed an entry wherever it is by now.
    private(set) var isOwed: Bool
    /// Whether the last fix was inside or near; nil if there has been none.
    private(set) var wasNear: Bool?
    private var nearSince: Double?

    init(isOwed: Bool = false, wasNear: Bool? = nil) {
        (self.isOwed, self.wasNear, hasHadFixes) = (isOwed, wasNear, wasNear != nil)
    }

    /// Metres outside a region within which a fix is near it. A poor one is near too many regions for that to count.
    static func reach(of step: Step) -> Double { step.isUsable ? step.fix.accuracy : 0 }

    /// A fix that lacks the region's `requiredAccuracy` gives no entry, but shows that one is owed.
    mutating func noteIgnored(_ geometry: BoundaryGeometry) {
        if geometry.step.isSound, geometry.past > -Self.reach(of: geometry.step) { isOwed = true }
    }

    /// A fix counts once the next has not shown it to be a stray. `geometry` is seen from outside.
    mutating func judge(_ geometry: BoundaryGeometry) -> Verdict? {
        let step = geometry.step
        if wasNear == true, step.leg?.isJump != true { isOwed = true }
        if !isOwed, wasNear == false, step.isSound { return .outside }
        let isNear = max(geometry.past, geometry.past(without: step.reflection)) > -Self.reach(of: step)
        wasNear = isNear || step.isUsable || -geometry.past > step.fix.accuracy ? isNear : nil
        if isNear {
            let since = nearSince ?? step.elapsed
            nearSince = since
            let (waited, isPrompt) = (step.elapsed - since, geometry.region.confirmTime == 0)
            isOwed = isOwed || isPrompt || waited >= Self.longestWait
            if !hasHadFixes, !isPrompt, waited < Self.firstFixesWait { return nil }
        }
        return isOwed && (step.isUsable || abs(geometry.past) >= geometry.margin) ? .inside : nil
    }
}
