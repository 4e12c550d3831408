import Geodesy
import LocationModel

/// The cell of a mobile network that a modem is registered with.
package struct Cell: Equatable, Sendable {
    package let country: Int
    package let network: Int
    /// The tracking area on LTE and later, else the location area.
    package let area: Int
    package let identity: Int64

    /// ModemManager's `MCC,MNC,LAC,CI,TAC`, the last three in hexadecimal. Versions before 1.10 have no TAC.
    package init?(modemManager text: String) {
        let parts = text.split(separator: ",", omittingEmptySubsequences: false)
        guard (4...5).contains(parts.count), let country = Int(parts[0]), let network = Int(parts[1]),
            let locationArea = Int(parts[2], radix: 16), let identity = Int64(parts[3], radix: 16),
            let trackingArea = parts.count == 5 ? Int(parts[4], radix: 16) : 0
        else { return nil }
        (self.country, self.network, self.identity) = (country, network, identity)
        area = trackingArea != 0 ? trackingArea : locationArea
        guard (1...999).contains(country), (0...999).contains(network), (1..<1 << 24).contains(area),
            (1..<1 << 36).contains(identity), identity != 0xFFFF_FFFF
        else { return nil }
    }

    package var name: String { "\(country)-\(network)-\(area)-\(identity)" }

    /// The Geolocate API's word for ModemManager's bits of access technology. It has none for 5G alone.
    package static func radioType(accessTechnologies bits: UInt32) -> String? {
        let kinds: KeyValuePairs<String, UInt32> = [
            "lte": 1 << 14 | 0b11 << 16, "wcdma": 0b11111 << 5, "gsm": 0b1111 << 1,
        ]
        return kinds.first { bits & $0.value != 0 }?.key
    }
}

/// The places at which a cell has served, as their mean and their scatter.
package struct CellCoverage: Equatable, Sendable {
    /// A place counts once it is this many metres from the last, so that a long stay weighs no more than a passage.
    private static let spacing = 200.0
    /// Metres beyond which it must be another cell under the same name.
    private static let reach = 100_000.0
    /// A cell is larger than the part that we have seen: this many metres at least, and this many more when new.
    private static let leastRadius = 1000.0
    private static let unseenRadius = 2000.0
    private static let scatterMultiple = 1.3

    package private(set) var center: Coordinate
    /// The mean square of the metres from the centre.
    package private(set) var variance = 0.0
    package private(set) var samples = 1
    package private(set) var last: Coordinate

    package init(_ place: Coordinate) { (center, last) = (place, place) }

    init(center: Coordinate, variance: Double, samples: Int, last: Coordinate) {
        (self.center, self.variance, self.samples, self.last) = (center, variance, samples, last)
    }

    package var spot: Spot {
        let least = Self.leastRadius + Self.unseenRadius / Double(samples)
        return Spot(center, accuracy: max(Self.scatterMultiple * variance.squareRoot(), least))
    }

    package func adding(_ place: Coordinate) -> CellCoverage {
        let way = Geodesic(from: center, to: place)
        guard way.distance <= Self.reach else { return CellCoverage(place) }
        guard last.distance(to: place) >= Self.spacing else { return self }
        let share = 1 / Double(samples + 1)
        return CellCoverage(
            center: way.point(at: share), variance: (1 - share) * (variance + share * way.distance * way.distance),
            samples: samples + 1, last: place)
    }
}
