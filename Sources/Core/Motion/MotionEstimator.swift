import Geodesy
import Glibc
import LocationModel
import Positioning

/// Tells how far a fix can be trusted, and how much of its movement is real. Positions are never smoothed.
///
/// **The model.** A fix is the true position plus three errors: scatter, which is new with each fix; wander, which
/// drifts over minutes; and now and then a reflection, which moves the position by tens of metres and later moves it
/// back. The Doppler velocity is measured apart from the position, and shares none of them. So movement that the
/// velocity does not explain is error, and a boat's swing, which it does explain, is not.
///
/// **The state** is the last fix and four parts, each in a file of its own.
/// - `StepPredictor`: where the next fix is expected. A step that misses that by far is a jump.
/// - `VelocityFilter`: the velocity by the positions and by Doppler, smoothed alike.
/// - `WanderMeter`: the size of scatter and wander.
/// - `SuspectOffset`: the sum of recent unexplained movement, which is the best guess at the present error.
///
/// **The noise** is measured, since HDOP knows only where the satellites are, and not how well they are heard. The
/// accuracy is the larger of what is stated and what is measured.
///
/// **The assumptions.**
/// - Errors end: the larger one is, the sooner. A position that outlasts that is true.
/// - An error that never changes cannot be seen, and nor can one that the velocity shares.
/// - A speed that has never been anything but zero is a placeholder.
/// - Dead reckoning says nothing, and nor does a fix far poorer than one just before it. The path leads on from the
///   last good fix to the next, unless they are far apart in time.
package struct MotionEstimator {
    /// Metres within which two fixes count as the same place.
    static let nearby = 100.0
    /// Below this many m/s a receiver stands still.
    package static let standingSpeed = 1.0
    /// Seconds after a gap in which a fix near the old place resumes the stay. The first fixes may be strays.
    private static let timeToReturn = 5.0
    /// Seconds that a step is taken to last at least, so that it has a velocity.
    private static let shortestStep = 0.001
    /// The most seconds between two fixes for a path to lead past the ones between, and the most that a gap counts as.
    private static let longestBridge = 10.0
    /// The longest gap, in seconds, across which a receiver that stands at both ends is taken to have stood.
    private static let longestStandingGap = 60.0
    /// A fix is passed over if its accuracy is worse than this many metres, and this many times that of a fix at most
    /// this many seconds before.
    private static let poorAccuracy = 10.0
    private static let poorAccuracyMultiple = 3.0
    private static let poorAccuracyTime = 3.0
    /// Seconds for which a poor stated accuracy also holds for the fixes that state none.
    private static let statedAccuracyTime = 5.0

    private var last: Fix?
    private var lastStated: (accuracy: Double, elapsed: Double)?
    private var lastPlace: Coordinate?
    /// Of the last usable fix that was no estimate.
    private var lastMeasuredPlace: Coordinate?
    private var lastBreak: (place: Coordinate, end: Double)?
    /// What has become of the path since `last`.
    private var (isBroken, hasPassedOver) = (false, false)
    private var lastDuration = 0.0
    /// Seconds since the last usable fix, gaps at their full length.
    private var timeUnseen = Double.infinity
    private var (elapsed, odometer) = (0.0, 0.0)
    private var predictor = StepPredictor()
    private var velocity = VelocityFilter()
    private var wander = WanderMeter()
    private var offset = SuspectOffset()

    package init(restingAt place: Coordinate? = nil) { (lastPlace, lastMeasuredPlace) = (place, place) }

    /// The fix with the accuracy that has been measured, if that is worse than it states. Give this one to `step`.
    package func rated(_ fix: Fix) -> Fix {
        guard Self.isStandalone(fix), fix.continuesPath || fix.location.source == last?.location.source else {
            return fix
        }
        var stated = fix.statedAccuracy
        // An epoch that has lost the sentence with its HDOP is no better for that.
        if stated == nil, let lastStated, elapsed - lastStated.elapsed < Self.statedAccuracyTime,
            lastStated.accuracy > Usability.unknownAccuracy
        {
            stated = lastStated.accuracy
        }
        guard let accuracy = wander.accuracy(stated: stated) ?? stated, accuracy != fix.statedAccuracy else {
            return fix
        }
        return fix.widened(to: accuracy)
    }

    /// Call it when the sources stop. Whatever happens until the next fix is unseen.
    package mutating func interrupt() { (last, timeUnseen) = (nil, .infinity) }

    /// Nil for a fix on which nothing may be decided.
    package mutating func step(to fix: Fix) -> Step? {
        let interval = last.map { Interval(from: $0, to: fix) }
        isBroken = isBroken || !(fix.continuesPath || interval?.onlyChangesDate == true)
        guard fix.location.isMeasured, !isOutdone(fix, after: interval) else {
            hasPassedOver = true
            return nil
        }
        let path = Geodesic(from: lastPlace ?? fix.location.coordinate, to: fix.location.coordinate)
        let leg = advance(to: fix, along: path, after: interval)
        let seconds = interval?.seconds ?? 0
        elapsed += leg == nil ? min(seconds, Self.longestBridge) : seconds
        odometer += path.distance
        if let stated = fix.statedAccuracy { lastStated = (stated, elapsed) }
        if leg == nil { lastBreak = (path.start, elapsed) }
        timeUnseen += max(seconds, interval?.waited ?? 0)
        let isWatched = timeUnseen <= Usability.timeout(period: max(fix.period, leg == nil ? 0 : lastDuration))
        let step = Step(
            fix: fix, leg: leg, elapsed: elapsed, timeUnseen: isWatched ? timeUnseen : nil,
            reflection: offset.isHeld ? offset.metres : .zero, error: offset.likelyError(accuracy: fix.accuracy),
            speed: velocity.speed, odometer: odometer, resumesStay: resumesStay(at: fix),
            mayBeUnmoved: mayBeUnmoved(fix))
        if step.isUsable { timeUnseen = 0 }
        if step.isUsable, fix.origin != .estimate { lastMeasuredPlace = fix.location.coordinate }
        (last, lastPlace, lastDuration) = (fix, fix.location.coordinate, leg?.duration ?? 0)
        (isBroken, hasPassedOver) = (false, false)
        return step
    }

    private mutating func advance(to fix: Fix, along path: Geodesic, after interval: Interval?) -> Step.Leg? {
        guard let last, let interval, !isBroken || fix.location.source == last.location.source else {
            (predictor, velocity, wander, offset) = (StepPredictor(), VelocityFilter(), WanderMeter(), SuspectOffset())
            return nil
        }
        let movement = Movement(from: last, to: fix, path: path, duration: max(interval.seconds, Self.shortestStep))
        let isLeg = !isBroken && !(hasPassedOver && movement.duration > Self.longestBridge)
        guard isLeg || (movement.isStanding && movement.duration <= Self.longestStandingGap) else {
            predictor.forgetVelocity()
            velocity.forget()
            offset = SuspectOffset()
            return nil
        }
        let miss = predictor.judge(movement, hasDoppler: velocity.hasDoppler)
        let sample = velocity.add(movement, isJump: miss.isJump)
        if isLeg, !miss.isJump, Self.isStandalone(fix) { wander.add(sample, of: movement) }
        offset.add(movement, miss: miss, sample: sample)
        guard isLeg else { return nil }
        return Step.Leg(path: path, duration: movement.duration, residual: miss.residual.length, isJump: miss.isJump)
    }

    private func isOutdone(_ fix: Fix, after interval: Interval?) -> Bool {
        guard let stated = fix.statedAccuracy, stated > Self.poorAccuracy, !isBroken, let better = last?.statedAccuracy,
            let interval
        else { return false }
        return stated > Self.poorAccuracyMultiple * better && interval.seconds < Self.poorAccuracyTime
    }

    private func resumesStay(at fix: Fix) -> Bool {
        guard let lastBreak, elapsed - lastBreak.end <= Self.timeToReturn else { return false }
        return lastBreak.place.distance(to: fix.location.coordinate) <= Self.nearby + fix.leeway
    }

    private func mayBeUnmoved(_ fix: Fix) -> Bool {
        guard fix.origin == .estimate, let lastMeasuredPlace else { return false }
        return lastMeasuredPlace.distance(to: fix.location.coordinate) <= fix.leeway
    }

    /// An RTK position is better than any velocity that could check it, and a simulated one has no error.
    private static func isStandalone(_ fix: Fix) -> Bool {
        let quality = fix.location.quality?.rawValue
        return quality == Location.Quality.standard.rawValue || quality == Location.Quality.differential.rawValue
    }
}
