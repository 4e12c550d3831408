import Geodesy
import LocationModel

/// Where an access point was first heard, by which one that travels is noticed.
package struct Whereabouts: Equatable, Sendable {
    /// Metres between two places at which one access point can be heard.
    package static let reach = 500.0
    /// Seconds for which one that has moved must stay, to be trusted again. A router also moves house.
    private static let settlingTime = 30 * 86_400.0

    package let spot: Spot
    /// Nil unless it is taken to travel.
    package let movedAt: Timestamp?

    package init(_ spot: Spot, movedAt: Timestamp? = nil) { (self.spot, self.movedAt) = (spot, movedAt) }

    /// What is known once it has been heard at this place too.
    package func heard(at place: Spot, time: Timestamp) -> Whereabouts {
        guard spot.coordinate.distance(to: place.coordinate) <= Self.reach + 2 * (spot.accuracy + place.accuracy) else {
            return Whereabouts(Spot(place.coordinate, accuracy: place.accuracy), movedAt: time)
        }
        return movedAt.map { time - $0 >= Self.settlingTime } == true ? Whereabouts(spot) : self
    }
}
