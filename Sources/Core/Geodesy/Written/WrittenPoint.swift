import LocationModel
import LocationSupport

/// What somebody typed or pasted for a place. Everything that takes coordinates as text reads them through this.
package enum WrittenPoint: Equatable, Sendable {
    case point(Coordinate)
    /// It names a point only together with a place nearby. `locality` may be empty.
    case shortPlusCode(PlusCode, locality: String)
    /// It is meant as coordinates, so it must not be looked up as a name. `cure` can follow a semicolon.
    case unreadable(cure: String)
    /// A name, an address or a postcode.
    case words

    package static let usualForms =
        "give LAT,LON in degrees with a decimal point, such as -33.857,151.215, or 33°51.4'S 151°12.9'E"
    private static let longestInBytes = 4096
    private static let wrappers: [Character: Character] = [
        "(": ")", "[": "]", "{": "}", "<": ">", "\"": "\"", "'": "'", "“": "”",
    ]

    package init(_ written: String) {
        guard written.utf8.count <= Self.longestInBytes else {
            self = .words
            return
        }
        var text = written.trimmed
        while text.count > 2, text.first.flatMap({ Self.wrappers[$0] }) == text.last {
            text = text.dropFirst().dropLast().trimmed
        }
        self =
            MapLink.reading(of: text) ?? PlusCode.reading(of: text) ?? GridReference.reading(of: text)
            ?? Self.labelled(text) ?? Self.degrees(text)
    }

    package var coordinate: Coordinate? { if case .point(let point) = self { point } else { nil } }

    init(checking point: Coordinate) {
        if point.isValid {
            self = .point(point)
        } else {
            let part =
                abs(point.latitude) <= 90
                ? "longitude \(point.longitude) is not within ±180" : "latitude \(point.latitude) is not within ±90"
            self = .unreadable(cure: "\(part); \(Self.usualForms)")
        }
    }

    private static func degrees(_ text: String) -> WrittenPoint {
        let point = Coordinate(written: text)
        if let point, point.isValid { return .point(point) }
        // A script with no fix prints "nan,nan". Looked up as a name, that would find Nan in Thailand.
        let isMeant =
            text.lowercased().filter { $0 != " " } == "nan,nan"
            || (text.contains(where: \.isNumber) && text.contains(where: ".,°º".contains)
                && text.allSatisfy { !$0.isLetter || "NSEWOnsewoxº".contains($0) })
        return isMeant ? point.map(WrittenPoint.init(checking:)) ?? .unreadable(cure: usualForms) : .words
    }

    /// `lat: 43.65, lon: 7.5`, in either order, and the same as JSON.
    private static func labelled(_ text: String) -> WrittenPoint? {
        let words = text.lowercased().split { $0.isWhitespace || "\"':=,;&".contains($0) }
        guard words.count == 4 else { return nil }
        return labelled([String(words[0]): String(words[1])].merging([String(words[2]): String(words[3])]) { $1 })
    }

    static func labelled(_ values: [String: String]) -> WrittenPoint? {
        func degrees(_ names: [String], _ axis: WrittenDegrees.Axis) -> Double? {
            names.lazy.compactMap { values[$0].flatMap(WrittenDegrees.init) }.first { $0.axis ?? axis == axis }?.value
        }
        guard let north = degrees(["mlat", "lat", "latitude"], .latitude),
            let east = degrees(["mlon", "lon", "lng", "long", "longitude"], .longitude)
        else { return nil }
        return WrittenPoint(checking: Coordinate(latitude: north, longitude: east))
    }
}
