import Geodesy
import Glibc
import LocationModel
import LocationSupport

/// A position with its 68% radius in metres.
package struct Spot: Equatable, Sendable {
    package var coordinate: Coordinate
    package var accuracy: Double
    package var floor: Int?

    package init(_ coordinate: Coordinate, accuracy: Double, floor: Int? = nil) {
        (self.coordinate, self.accuracy, self.floor) = (coordinate, accuracy, floor)
    }

    package func location(at time: Timestamp, quality: Location.Quality) -> Location {
        var location = Location(timestamp: time, coordinate: coordinate)
        (location.horizontalAccuracy, location.floor, location.quality) = (accuracy, floor, quality)
        return location
    }
}

/// Places a scan among the learned ones that are most like it.
///
/// **The measure.** Each level becomes a weight that grows with its square above the noise, since strong signals tell
/// most of the place. Two scans differ by the share of their weight that they do not have in common (Sørensen's
/// distance), after half of the difference between the two radios' gains is taken out.
///
/// **The place** is the mean of the nearest scans' places, and the floor is their vote.
///
/// **The accuracy** joins four errors: the scatter of the similar scans, the distance that the remaining difference
/// stands for, the gaps between few scans, and the error of the learned places themselves.
///
/// The numbers were tuned on UJIIndoorLoc; `scripts/benchmark wifi` scores them.
package struct ScanMatcher {
    package struct Match: Sendable {
        package let spot: Spot
        /// From 0 for the same scan to 1 for one with nothing in common.
        package let difference: Double
    }

    /// In dBm: where a weight is 0, and above which a level says no more.
    private static let noiseLevel = -105.0
    private static let fullLevel = -30.0
    /// An access point that was never learned may be new, or a sign of another place.
    private static let unknownShare = 0.5
    /// Scans from the next building differ by more than this.
    private static let largestDifference = 0.6
    /// Of the access points that two scans have on average, this share must be common. One router, which is about this
    /// many addresses, does not count: it may have travelled with us.
    private static let leastCommonShare = 0.25
    private static let addressesOfOneRouter = 1.5
    /// So many known addresses among as many new ones may be a vehicle's own, at a new place.
    private static let addressesOfOneVehicle = 4
    /// How many scans give the place, and the power by which the more similar count more. Then the same for the scatter.
    private static let placing = (count: 12, power: 8.0)
    private static let scattering = (count: 40, power: 2.0)
    private static let differenceFloor = 0.01
    private static let scatterShare = 0.55
    private static let metresPerDifference = 19.0
    private static let metresOfLoneScan = 13.0
    /// The share of the weight that must name a floor.
    private static let leastFloorShare = 0.3

    /// In order of address.
    private let heard: [(address: MACAddress, weight: Double)]
    private let weight: Double
    private let isMostlyNew: Bool
    private var matches: [Match] = []

    package init(_ scan: Scan, isKnown: (MACAddress) -> Bool) {
        heard = scan.hearings.map { ($0.address, Self.weight(of: $0.level)) }.sorted { $0.0 < $1.0 }
        weight = heard.reduce(0) { $0 + $1.weight * (isKnown($1.address) ? 1 : Self.unknownShare) }
        let known = heard.count { isKnown($0.address) }
        isMostlyNew = known <= Self.addressesOfOneVehicle && 2 * known <= heard.count
    }

    /// `learned` is in order of address.
    package mutating func compare(with learned: [Hearing], at spot: Spot) {
        let total = learned.reduce(0) { $0 + Self.weight(of: $1.level) }
        guard total > 0, weight > 0 else { return }
        let gain = (weight / total).squareRoot()
        var (index, common, commonWeight) = (0, 0, 0.0)
        for hearing in learned {
            while index < heard.count, heard[index].address < hearing.address { index += 1 }
            guard index < heard.count, heard[index].address == hearing.address else { continue }
            common += 1
            commonWeight += min(heard[index].weight, gain * Self.weight(of: hearing.level))
        }
        let usual = Double(heard.count + learned.count) / 2
        guard common >= Scan.fewestHearings,
            Double(common) - Self.addressesOfOneRouter >= Self.leastCommonShare * (usual - Self.addressesOfOneRouter)
        else { return }
        matches.append(Match(spot: spot, difference: max(1 - 2 * commonWeight / (gain * total + weight), 0)))
    }

    /// Nil for a place that is not known.
    package var best: Match? {
        let nearest = matches.sorted { $0.difference < $1.difference }
        guard !isMostlyNew, let first = nearest.first, first.difference <= Self.largestDifference else { return nil }
        let origin = first.spot.coordinate
        let (placing, scattering) = (Self.weighted(nearest, Self.placing), Self.weighted(nearest, Self.scattering))
        func offset(_ spot: Spot) -> SIMD2<Double> { Geodesic(from: origin, to: spot.coordinate).offset }
        let mean = placing.reduce(SIMD2<Double>.zero) { $0 + offset($1.spot) * $1.share }
        let variance = scattering.reduce(0) { $0 + pow((offset($1.spot) - mean).length, 2) * $1.share }
        let errors = [
            Self.scatterShare * variance.squareRoot(), Self.metresPerDifference * first.difference,
            Self.metresOfLoneScan / Double(nearest.count).squareRoot(),
            placing.reduce(0) { $0 + $1.spot.accuracy * $1.share },
        ]
        let spot = Spot(
            origin.moved(mean.length, toward: atan2(mean.x, mean.y).degrees),
            accuracy: errors.reduce(0, hypot), floor: Self.floor(of: placing))
        return Match(spot: spot, difference: first.difference)
    }

    private static func weight(of level: Int) -> Double {
        let height = max(min(Double(level), fullLevel) - noiseLevel, 0)
        return height * height
    }

    private static func weighted(_ nearest: [Match], _ rule: (count: Int, power: Double)) -> [(
        spot: Spot, share: Double
    )] {
        let weights = nearest.prefix(rule.count).map { pow($0.difference + differenceFloor, -rule.power) }
        let total = weights.reduce(0, +)
        return zip(nearest, weights).map { ($0.spot, $1 / total) }
    }

    private static func floor(of voters: [(spot: Spot, share: Double)]) -> Int? {
        var votes: [Int: Double] = [:]
        for (spot, share) in voters { if let floor = spot.floor { votes[floor, default: 0] += share } }
        guard votes.values.reduce(0, +) >= leastFloorShare else { return nil }
        return votes.max { ($0.value, $1.key) < ($1.value, $0.key) }?.key
    }
}
