import LocationModel
import LocationProtocol
import LocationSupport

/// A question to a server of Ichnaea's Geolocate API, such as BeaconDB.
package struct GeolocateQuery: Sendable {
    /// The API's radius holds 95% of a round error, and ours 68%.
    private static let radiusShare = 0.617

    package let body: [UInt8]
    let names: Set<String>

    package init(_ scan: Scan) {
        names = Set(scan.hearings.map(\.address.description))
        body = Self.body { json in
            json.key("wifiAccessPoints")
            json.array(scan.hearings) { json, hearing in
                json.object {
                    $0.member("macAddress", hearing.address.description)
                    $0.member("signalStrength", hearing.level)
                }
            }
        }
    }

    package init(_ cell: Cell, radioType: String) {
        names = [cell.name]
        body = Self.body { json in
            json.key("cellTowers")
            json.array([cell]) { json, cell in
                json.object {
                    $0.member("radioType", radioType)
                    $0.member("mobileCountryCode", cell.country)
                    $0.member("mobileNetworkCode", cell.network)
                    $0.member("locationAreaCode", cell.area)
                    $0.member("cellId", cell.identity)
                }
            }
        }
    }

    /// Nil if the server does not know the place. A guess from our address or from the wider area is no answer.
    package static func spot(inAnswer body: [UInt8], status: Int) throws(Failure) -> Spot? {
        struct Answer: Decodable {
            struct Point: Decodable { let lat, lng: Double }
            let location: Point
            let accuracy: Double
            let fallback: String?
        }
        guard status != 404 else { return nil }
        guard status == 200 else { throw Failure("answers with status \(status); check the URL and its key") }
        let unreadable = Failure("does not answer as the Geolocate API does; check the URL")
        guard let answer = try? decodeJSON(Answer.self, from: body) else { throw unreadable }
        guard answer.fallback == nil, answer.location.lat != 0 || answer.location.lng != 0 else { return nil }
        let place = Coordinate(latitude: answer.location.lat, longitude: answer.location.lng)
        guard place.isValid, (0.01...1e6).contains(answer.accuracy) else { throw unreadable }
        return Spot(place, accuracy: answer.accuracy * radiusShare)
    }

    private static func body(_ members: (inout JSONWriter) -> Void) -> [UInt8] {
        JSONWriter.line { json in
            json.member("considerIp", false)
            json.member("fallbacks") {
                $0.member("ipf", false)
                $0.member("lacf", false)
            }
            members(&json)
        }
    }
}

/// A server's recent answers, so that it hears of one place only once. They are never stored.
package struct GeolocateCache {
    private static let capacity = 32
    /// Seconds for which a position, and the lack of one, is kept.
    private static let hitLifetime = 3600.0
    private static let missLifetime = 600.0
    /// The share of their transmitters that two questions about one place have in common.
    private static let sameShare = 0.6

    private var entries: [(names: Set<String>, spot: Spot?, expiry: Uptime)] = []

    package init() {}

    /// Nil if the server must be asked, and `.some(nil)` if it did not know.
    package func answer(to query: GeolocateQuery, now: Uptime) -> Spot?? {
        entries.last { entry in
            let common = Double(entry.names.intersection(query.names).count)
            return now < entry.expiry && common >= Self.sameShare * Double(entry.names.union(query.names).count)
        }.map(\.spot)
    }

    package mutating func note(_ spot: Spot?, for query: GeolocateQuery, now: Uptime) {
        entries.append((query.names, spot, now + (spot == nil ? Self.missLifetime : Self.hitLifetime)))
        entries = entries.suffix(Self.capacity)
    }
}
