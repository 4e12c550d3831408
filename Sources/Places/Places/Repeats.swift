import Geodesy
import LocationModel

extension Sequence<Placemark> {
    /// Leaves out what reads like an earlier entry and lies near it, such as a city that is also a state, or another
    /// stretch of a street.
    func withoutRepeats(limit: Int, within range: Double = 5000) -> [Placemark] {
        var kept: [Placemark] = []
        for place in self {
            let isRepeat = kept.contains { earlier in
                let isArea = earlier.largestTown != nil || place.largestTown != nil
                return earlier.name == place.name && (isArea || earlier.formattedAddress == place.formattedAddress)
                    && earlier.coordinate.distance(to: place.coordinate) <= range
            }
            if !isRepeat { kept.append(place) }
            if kept.count == limit { break }
        }
        return kept
    }
}
