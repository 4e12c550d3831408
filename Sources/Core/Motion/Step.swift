import Geodesy
import Glibc
import LocationModel
import LocationSupport
import Positioning

/// A fix, and how the receiver got there.
@usableFromInline
package struct Step {
    @usableFromInline package let fix: Fix
    /// The way from the last fix; nil where none may be inferred.
    package let leg: Leg?
    /// Seconds on a clock that follows the fixes, but never steps back, and counts a gap as short.
    package let elapsed: Double
    /// Seconds since the last usable fix. Nil if that is so long ago that whatever happened since was unseen.
    package let timeUnseen: Double?
    /// Metres east and north by which a reflection seems to have moved the fix; mostly zero.
    package let reflection: SIMD2<Double>
    /// The same with wander: the best guess at the fix's error.
    package let error: SIMD2<Double>
    /// The smoothed m/s that all measurements bear out.
    package let speed: Double
    /// Metres travelled so far, jumps and gaps included.
    package let odometer: Double
    /// Whether a gap or a restart has just ended near where it began.
    package let resumesStay: Bool
    /// Whether this is an estimate that fits the place of the last measured fix.
    package let mayBeUnmoved: Bool

    package struct Leg {
        package let path: Geodesic
        package let duration: Double
        /// Metres between the leg's end and where it was predicted to end.
        package let residual: Double
        package let isJump: Bool
    }

    @inlinable package var location: Location { fix.location }
    @usableFromInline package var isUsable: Bool { fix.accuracy <= Usability.worstAccuracy }
    /// Metres that the receiver itself admits to.
    package var statedAccuracy: Double { fix.statedAccuracy ?? WanderMeter.usualAccuracy }
    /// Whether the fix before bears this one out.
    package var isSound: Bool { isUsable && leg?.isJump == false && reflection == .zero }

    /// Where the receiver is if the fix is off by `error`.
    package func place(without error: SIMD2<Double>) -> Coordinate {
        location.coordinate.moved(error.length, toward: atan2(-error.x, -error.y).degrees)
    }

    /// The time at a fraction of the leg.
    package func time(at fraction: Double) -> Timestamp { location.timestamp + (leg?.duration ?? 0) * (fraction - 1) }
}
