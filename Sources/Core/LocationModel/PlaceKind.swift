/// What to look for nearby. Any tag of OpenStreetMap is one too, as in `PlaceKind(rawValue: "shop=chandlery")`.
public struct PlaceKind: ProtocolWord {
    public let rawValue: String
    public init(rawValue: String) { self.rawValue = rawValue }

    public static let fuel = Self(rawValue: "fuel")
    public static let charging = Self(rawValue: "charging")
    public static let parking = Self(rawValue: "parking")
    public static let marina = Self(rawValue: "marina")
    public static let campsite = Self(rawValue: "campsite")
    public static let hotel = Self(rawValue: "hotel")
    public static let restaurant = Self(rawValue: "restaurant")
    public static let cafe = Self(rawValue: "cafe")
    public static let supermarket = Self(rawValue: "supermarket")
    public static let pharmacy = Self(rawValue: "pharmacy")
    public static let hospital = Self(rawValue: "hospital")
    public static let police = Self(rawValue: "police")
    public static let atm = Self(rawValue: "atm")
    public static let toilets = Self(rawValue: "toilets")
    public static let water = Self(rawValue: "water")

    private static let tags: [(kind: PlaceKind, tag: String)] = [
        (fuel, "amenity=fuel"), (charging, "amenity=charging_station"), (parking, "amenity=parking"),
        (marina, "leisure=marina"), (campsite, "tourism=camp_site"), (hotel, "tourism=hotel"),
        (restaurant, "amenity=restaurant"), (cafe, "amenity=cafe"), (supermarket, "shop=supermarket"),
        (pharmacy, "amenity=pharmacy"), (hospital, "amenity=hospital"), (police, "amenity=police"),
        (atm, "amenity=atm"), (toilets, "amenity=toilets"), (water, "amenity=drinking_water"),
    ]
    package static let known = tags.map(\.kind)
    package static let choices =
        known.map(\.rawValue).joined(separator: ", ") + ", or a tag of OpenStreetMap such as shop=bakery"

    /// Nil unless it is a known kind or a tag.
    package var tag: String? {
        let parts = rawValue.split(separator: "=", omittingEmptySubsequences: false)
        let isTag =
            parts.count == 2
            && parts.allSatisfy {
                (1...64).contains($0.count) && $0.allSatisfy { ("a"..."z").contains($0) || $0 == "_" }
            }
        return isTag ? rawValue : Self.tags.first { $0.kind == self }?.tag
    }
}
