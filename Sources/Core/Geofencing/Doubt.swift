import Geodesy
import LocationModel
import Motion

/// Keeps the guarantee for one region: fixes far past its boundary give an event in time, or else a blindness.
///
/// It knows nothing of the rule for crossings, so no fault in that rule can make an alarm silent.
struct Doubt {
    /// Metres past the boundary, or past the region's own margin, that must not go untold.
    static let distance = 130.0
    /// Seconds, besides the region's `confirmTime`. It leaves one of the promised ten for telling.
    private static let time = 9.0
    /// The receiver may be this many accuracies further than its fix.
    private static let accuracyMultiple = 2.0
    /// Seconds of nearer fixes that end the doubt. Fewer would let far and near ones take turns for ever.
    private static let timeToClear = 3.0
    /// Strays scatter. A far fix that comes back to within these metres of where the last one was going, in these
    /// seconds and with nearer ones between, shows that the stream holds two positions. The doubt then outlasts as many
    /// seconds of nearer fixes.
    private static let returnDistance = 100.0
    private static let returnTime = 30.0

    private struct Span {
        /// `Step.elapsed` of the last fix that ruled it out, and of the last that did not.
        var start: Double
        let end: Double
        let place: Coordinate
        var isInterrupted = false
        var isCleared = false
        var hasReturned = false
    }

    private var span: Span?

    /// Whether the region's own `requiredAccuracy` has kept fixes from deciding meanwhile.
    private(set) var isSelfInflicted = false

    var isEmpty: Bool { span == nil }
    private var stands: Bool { span?.isCleared == false }

    mutating func note(_ geometry: BoundaryGeometry, isIgnored: Bool = false) {
        let step = geometry.step
        defer { isSelfInflicted = stands && (isSelfInflicted || isIgnored) }
        let furthest = geometry.past + (step.isUsable ? Self.accuracyMultiple * step.fix.accuracy : 0)
        if furthest >= Self.distance + (geometry.region.margin ?? 0) {
            noteFarFix(at: step)
        } else if let last = span, step.isUsable {
            let seconds = step.elapsed - last.end
            span?.isInterrupted = true
            if seconds >= Self.timeToClear, !last.hasReturned { span?.isCleared = true }
            if seconds >= Self.returnTime { span = nil }
        }
    }

    private mutating func noteFarFix(at step: Step) {
        let place = step.location.coordinate
        var next = Span(start: step.elapsed - (step.timeUnseen ?? 0), end: step.elapsed, place: place)
        if let last = span {
            let reach = Self.returnDistance + (step.location.speed ?? 0) * (step.elapsed - last.end)
            next.hasReturned = last.hasReturned || (last.isInterrupted && last.place.distance(to: place) <= reach)
            if next.hasReturned || !last.isCleared { next.start = last.start }
            // The nearer fixes before the first far one ruled nothing out either.
            if next.hasReturned, !last.hasReturned { next.start -= step.elapsed - last.end }
        }
        span = next
    }

    /// Seconds until somebody must be told; nil if there is no doubt.
    func timeLeft(at step: Step, for region: Region) -> Double? {
        span.flatMap { $0.isCleared ? nil : $0.start + Self.time + (region.confirmTime ?? 0) - step.elapsed }
    }
}
