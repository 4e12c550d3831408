import LocationModel
import LocationSupport

/// What a client asks of locationd-places, validated.
package enum PlacesRequest: Sendable, Equatable {
    case geocode(query: String, near: Coordinate?, language: String?, limit: Int)
    case reverseGeocode(Coordinate, language: String?)
    case directions(from: Coordinate, to: Coordinate, mode: TravelMode, alternatives: Bool, departure: Timestamp? = nil)
    case searchNearby(PlaceKind, near: Coordinate, radius: Double, language: String?, limit: Int)

    private enum Operation: String, CaseIterable { case geocode, reverseGeocode, directions, searchNearby }

    package static let queryBytes = 1024
    package static let usualLimit = 10
    /// In metres.
    package static let usualRadius = 5000.0
    package static let radii = 1.0...200_000
    /// As many as Nominatim gives.
    package static let mostPlacemarks = 40

    /// `address` is filled in as far as the line can be read.
    package init(line: [UInt8], address: inout ReplyAddress) throws(LocationError) {
        let (operation, fields): (Operation, Fields) = try address.open(
            line, example: #"{"op":"geocode","query":"Perth, Scotland"}"#)
        switch operation {
        case .geocode:
            try fields.allow(only: ["op", "id", "query", "near", "language", "limit"])
            let query: String = try fields.required("query", "a name or an address of up to \(Self.queryBytes) bytes") {
                $0.utf8.count <= Self.queryBytes && !$0.trimmed.isEmpty
            }
            self = .geocode(
                query: query, near: fields.has("near") ? try fields.place("near") : nil,
                language: try fields.language(), limit: try fields.limit())
        case .reverseGeocode:
            try fields.allow(only: ["op", "id", "latitude", "longitude", "language"])
            self = .reverseGeocode(try fields.coordinate(), language: try fields.language())
        case .directions:
            try fields.allow(only: ["op", "id", "from", "to", "mode", "alternatives", "departure"])
            let mode = try fields.value("mode", "one of \(TravelMode.choices)", where: TravelMode.all.contains)
            guard mode == .transit || !fields.has("departure") else {
                throw .invalid("only the mode transit takes a departure; choose that, or leave the departure out")
            }
            self = .directions(
                from: try fields.place("from"), to: try fields.place("to"), mode: mode ?? .driving,
                alternatives: try fields.flag("alternatives") ?? false,
                departure: try fields.value("departure", "a time such as 2026-03-14T10:00:00+01:00"))
        case .searchNearby:
            try fields.allow(only: ["op", "id", "kind", "near", "radius", "language", "limit"])
            self = .searchNearby(
                try fields.required("kind", "one of \(PlaceKind.choices)") { $0.tag != nil },
                near: try fields.place("near"),
                radius: try fields.value("radius", "a number of metres from 1 to 200000", where: Self.radii.contains)
                    ?? Self.usualRadius,
                language: try fields.language(), limit: try fields.limit())
        }
    }

    package func line() throws(LocationError) -> [UInt8] {
        var isValid = true
        func write(_ point: Coordinate, to json: inout JSONWriter) {
            isValid = isValid && point.isValid
            json.members(of: point)
        }
        let line = JSONWriter.line { json in
            switch self {
            case .geocode(let query, let near, let language, let limit):
                json.member("op", Operation.geocode.rawValue)
                json.member("query", query)
                if let near { json.member("near") { write(near, to: &$0) } }
                json.member("language", language)
                json.member("limit", limit)
            case .reverseGeocode(let point, let language):
                json.member("op", Operation.reverseGeocode.rawValue)
                write(point, to: &json)
                json.member("language", language)
            case .directions(let start, let end, let mode, let alternatives, let departure):
                json.member("op", Operation.directions.rawValue)
                json.member("from") { write(start, to: &$0) }
                json.member("to") { write(end, to: &$0) }
                json.member("mode", mode.rawValue)
                json.member("alternatives", alternatives)
                json.member("departure", departure)
            case .searchNearby(let kind, let near, let radius, let language, let limit):
                json.member("op", Operation.searchNearby.rawValue)
                json.member("kind", kind.rawValue)
                json.member("near") { write(near, to: &$0) }
                json.member("radius", radius.isFinite ? radius : -1)
                json.member("language", language)
                json.member("limit", limit)
            }
        }
        guard isValid else { throw .invalid("a latitude must lie within ±90, and a longitude within ±180") }
        return line
    }
}

extension Fields {
    fileprivate func place(_ name: String) throws(LocationError) -> Coordinate {
        let point = try object(name, #"an object with "latitude" and "longitude""#)
        try point.allow(only: ["latitude", "longitude"])
        return try point.coordinate()
    }

    fileprivate func limit() throws(LocationError) -> Int {
        let limit: Int? = try value("limit", "a whole number above 0") { $0 > 0 }
        return min(limit ?? PlacesRequest.usualLimit, PlacesRequest.mostPlacemarks)
    }

    fileprivate func language() throws(LocationError) -> String? {
        try value("language", #"a language tag, such as "de" or "pt-BR""#) { (tag: String) in
            (1...64).contains(tag.utf8.count)
                && tag.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "-_,".contains($0)) }
        }
    }
}
