import Geodesy
import LocationModel
import LocationSupport
import Positioning

/// Turns fixes into the text of one GPX 1.1 track: `opening`, any number of points, `closing`.
package struct GPXWriter {
    package static let opening = root + trackOpening
    private static let trackOpening = "<trk>\n<trkseg>\n"
    private static let root = """
        <?xml version="1.0" encoding="UTF-8"?>
        <gpx version="1.1" creator="locationd \(productVersion)" xmlns="http://www.topografix.com/GPX/1/1" \
        xmlns:gpxtpx="http://www.garmin.com/xmlschemas/TrackPointExtension/v2">

        """
    private static let segmentBreak = "</trkseg>\n<trkseg>\n"
    package static let closing = "</trkseg>\n</trk>\n</gpx>\n"
    /// Seconds of age up to which a cached fix is recorded.
    private static let oldestCachedFix = 2.0
    /// Seconds beyond `minimumInterval` after which a pause may start a new segment.
    private static let longestPause = 10.0
    /// A value from this size is left out, so that its billionths fit in 64 bits.
    private static let largestValue = 1e9

    private let distanceFilter: Double
    private let minimumInterval: Double
    private var cadence = FixCadence()
    private var last: Location?
    private var isInterrupted = false

    /// The filters are those that thin the fixes. The pauses that they cause are not gaps.
    package init(distanceFilter: Double, minimumInterval: Double) {
        self.distanceFilter = distanceFilter
        self.minimumInterval = minimumInterval
    }

    /// A whole file that plays the route at its expected pace, with the credit for its data.
    package static func document(of route: Route, leavingAt start: Timestamp) -> String {
        let credit = route.attribution.replacing("&", with: "&amp;").replacing("<", with: "&lt;")
        return root + "<metadata><desc>\(credit)</desc></metadata>\n" + trackOpening
            + route.fixes(leavingAt: start).map(point).joined() + closing
    }

    /// For the start and the end of a file: where in `tail` its closing tags begin, and what to write there before
    /// more points. Nil unless the file is one of ours.
    package static func continuation(head: [UInt8], tail: [UInt8]) -> (offset: Int, text: String)? {
        let end = tail.lastIndex { $0 != UInt8(ascii: " ") }.map { tail[...$0] } ?? []
        guard head.firstRange(of: Array(#" creator="locationd "#.utf8)) != nil,
            end.suffix(closing.utf8.count).elementsEqual(closing.utf8)
        else { return nil }
        let points = end.dropLast(closing.utf8.count)
        return (points.count, points.suffix(9).elementsEqual("<trkseg>\n".utf8) ? "" : segmentBreak)
    }

    /// The next point starts a segment.
    package mutating func interrupt() { isInterrupted = true }

    /// Nil for a cached fix that is stale or already in the track.
    package mutating func text(of location: Location) -> String? {
        if let age = location.age, age > Self.oldestCachedFix || location.timestamp == last?.timestamp { return nil }
        // Only the fixes' own time counts, so that a replay gives the same track at any speed.
        let keepsPace = cadence.note(location.timestamp, at: Uptime(seconds: 0))
        let startsSegment = last.map { isInterrupted || isBreak(from: $0, to: location, keepsPace: keepsPace) } ?? false
        (last, isInterrupted) = (location, false)
        return (startsSegment ? Self.segmentBreak : "") + Self.point(location)
    }

    private func isBreak(from last: Location, to next: Location, keepsPace: Bool) -> Bool {
        if next.source != last.source || next.timestamp < last.timestamp { return true }
        guard !keepsPace, next.timestamp - last.timestamp > minimumInterval + Self.longestPause else { return false }
        // The distance filter also causes pauses, but then the next fix lies only just past that distance.
        return Geodesic(from: last.coordinate, to: next.coordinate).distance >= 2 * distanceFilter
    }

    /// In the schema's order. GPX 1.1 has no speed or course, and Garmin's extension is where readers look for them.
    private static func point(_ location: Location) -> String {
        let separation = location.altitude.flatMap { altitude in location.ellipsoidalAltitude.map { $0 - altitude } }
        let motion = element("gpxtpx:speed", location.speed) + element("gpxtpx:course", location.course)
        let longitude = location.longitude == 180 ? -180 : location.longitude
        return [
            "<trkpt lat=\"\(decimal(location.latitude))\" lon=\"\(decimal(longitude))\">",
            element("ele", location.altitude), "<time>\(location.timestamp)</time>",
            element("geoidheight", separation), element("sat", location.satellites.map(Double.init)),
            motion.isEmpty
                ? "" : "<extensions><gpxtpx:TrackPointExtension>\(motion)</gpxtpx:TrackPointExtension></extensions>",
            "</trkpt>\n",
        ].joined()
    }

    private static func element(_ name: String, _ value: Double?) -> String {
        value.flatMap { abs($0) < largestValue ? "<\(name)>\(decimal($0))</\(name)>" : nil } ?? ""
    }

    /// Up to nine decimals, and never the exponent that GPX forbids.
    private static func decimal(_ value: Double) -> String {
        let billionths = Int64(exactly: (abs(value) * 1e9).rounded()) ?? 0
        var fraction = String(1_000_000_000 + billionths % 1_000_000_000).dropFirst()
        while fraction.last == "0" { fraction.removeLast() }
        let sign = value < 0 && billionths > 0 ? "-" : ""
        return "\(sign)\(billionths / 1_000_000_000)" + (fraction.isEmpty ? "" : ".\(fraction)")
    }
}
