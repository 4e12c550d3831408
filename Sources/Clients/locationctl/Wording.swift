import Glibc
import LocationClient
import LocationSupport

/// How values are written for people.
extension Double {
    func fixed(_ decimals: Int) -> String {
        var text = [CChar](repeating: 0, count: 64)
        _ = withVaList([Int32(decimals), self]) { vsnprintf(&text, text.count, "%.*f", $0) }
        return String(decoding: text.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
    }

    /// As somebody would have typed it: 40, not 40.0.
    var plain: String { description.hasSuffix(".0") ? String(description.dropLast(2)) : description }

    /// With centimetres where an RTK receiver has them to show.
    var metersText: String { fixed(abs(self) < 1 ? 2 : 1) + " m" }
    var speedText: String { fixed(1) + " m/s" }
    var directionText: String { ((self * 10).rounded() / 10).compassDegrees.fixed(1) + "°" }
}

extension Coordinate {
    /// To the centimetre, and in the form that commands read.
    var text: String { "\(latitude.fixed(7)),\(longitude.fixed(7))" }
}

extension Region {
    var shapeText: String {
        if let circle { return "\(circle.radius.plain) m around \(circle.center.text)" }
        let polygons = polygons ?? []
        let corners = polygons.flatMap(\.rings).map { $0.count - 1 }.reduce(0, +)
        return "\(polygons.count == 1 ? "polygon" : "\(polygons.count) polygons") with \(corners) corners"
    }
}
