import CommandOptions
import LocationClient
import LocationSupport

/// A place on the command line: coordinates, or a name to look up.
enum Place {
    case point(Coordinate)
    case name(String)

    init(_ text: String) throws(UsageError) {
        guard !text.trimmed.isEmpty else { throw UsageError(message: "a place is empty; give a name or LAT,LON") }
        guard Self.isMeantAsCoordinates(text) else {
            self = .name(text)
            return
        }
        let points = try coordinates(in: [text])
        guard points.count == 1 else {
            throw UsageError(message: "\(text.quoted) is not one point; give LAT,LON with decimal points")
        }
        self = .point(points[0])
    }

    /// Mistyped coordinates must not be sent off as a name, but a postcode must.
    static func isMeantAsCoordinates(_ text: String) -> Bool {
        // A script with no fix prints "nan,nan". Looked up as a name, that would find Nan in Thailand.
        Coordinate(written: text) != nil || ["nan,nan", "NaN,NaN"].contains(text.filter { $0 != " " })
            || (text.contains(where: \.isNumber) && text.contains(where: ".,°º".contains)
                && text.allSatisfy { !$0.isLetter || "NSEWnsewxº".contains($0) })
    }
}
