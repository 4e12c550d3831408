import Glibc
import LocationClient
import LocationSupport

/// How values are written for people.
extension Double {
    func fixed(_ decimals: Int) -> String {
        var text = [CChar](repeating: 0, count: 64)
        _ = withVaList([Int32(decimals), self]) { vsnprintf(&text, text.count, "%.*f", $0) }
        return String(cBuffer: text)
    }

    /// As somebody would have typed it: 40, not 40.0.
    var plain: String { description.hasSuffix(".0") ? String(description.dropLast(2)) : description }

    /// With centimetres where an RTK receiver has them to show.
    var metersText: String { fixed(abs(self) < 1 ? 2 : 1) + " m" }
    /// Of a length that somebody chose.
    var lengthText: String { plain + " m" }
    var directionText: String { ((self * 10).rounded() / 10).compassDegrees.fixed(1) + "°" }
}

extension Coordinate {
    /// To the centimetre, and in the form that commands read.
    var text: String { "\(latitude.fixed(7)),\(longitude.fixed(7))" }
}

extension Proximity {
    var depthText: String? { depth.map { "\(abs($0).metersText) \($0 < 0 ? "outside" : "inside")" } }
}

extension String {
    /// A message of the daemon's, with its fields and requests named as the command line has them. An error has no
    /// parts but its code and its text, so this goes by the daemon's phrases, and must change with them.
    var withFlags: String {
        let phrases = [
            (#"raise "desiredAccuracy""#, "raise --accuracy"), (#"raise "timeout""#, "raise --timeout"),
            (#""identifier" must be a string of"#, "a region's name must have"), (#""identifier" ""#, #"the name ""#),
            (#""user" "#, "the user "), (#" ("persistent":false would do)"#, ""), ("listRegions or ", ""),
            ("listAlarms or ", ""), (#""from" lies after "to""#, "--from lies after --to"),
        ]
        return phrases.reduce(self) { $0.replacing($1.0, with: $1.1) }
    }
}

extension Region {
    var shapeText: String {
        if let circle { return "\(circle.radius.lengthText) around \(circle.center.text)" }
        let polygons = polygons ?? []
        let corners = polygons.flatMap(\.rings).map { $0.count - 1 }.reduce(0, +)
        return "\(polygons.count == 1 ? "polygon" : "\(polygons.count) polygons") with \(corners) corners"
    }
}
