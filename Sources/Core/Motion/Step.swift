import Geodesy
import Glibc
import LocationModel
import LocationSupport
import Positioning

/// A fix, and how the receiver got there.
package struct Step {
    package let fix: Fix
    /// The way from the last fix; nil where none may be inferred.
    package let leg: Leg?
    /// A recent jump that no motion explains, such as a reflected signal causes, in metres east and north.
    package let jump: SIMD2<Double>
    /// Metres travelled so far, jumps and gaps included.
    package let odometer: Double
    /// Whether a gap or a restart has just ended near where it began.
    package let resumesStay: Bool

    package struct Leg {
        package let path: Geodesic
        package let start: Timestamp
        /// Metres between the leg's end and where it was predicted to end.
        package let residual: Double
        package let isJump: Bool
    }

    package var location: Location { fix.location }
    package var jumpDistance: Double { jump.length }

    /// Where the receiver is if the jump was false.
    package var placeWithoutJump: Coordinate {
        location.coordinate.moved(jumpDistance, toward: atan2(-jump.x, -jump.y).degrees)
    }

    /// The time at a fraction of the leg.
    package func time(at fraction: Double) -> Timestamp {
        leg.map { $0.start + (location.timestamp - $0.start) * fraction } ?? location.timestamp
    }
}
