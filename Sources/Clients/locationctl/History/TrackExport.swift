import GeoFiles
import History
import LocationClient
import LocationProtocol

/// Turns points of the history into the text of a file: `opening`, `text` for each, and `closing`.
struct TrackExport {
    enum Format: String, CaseIterable { case gpx, geojson, csv }

    private let format: Format
    private var last: Location?
    private var gpx = GPXWriter(distanceFilter: 0, minimumInterval: .infinity)
    /// The points of the GeoJSON feature that is not yet written.
    private var segment: [Location] = []
    private var hasFeature = false

    init(as format: Format) { self.format = format }

    var opening: String {
        switch format {
        case .gpx: GPXWriter.opening
        case .geojson: #"{"type":"FeatureCollection","features":["#
        case .csv: "time,latitude,longitude,accuracy,altitude,speed,course,quality,satellites\n"
        }
    }

    mutating func text(of point: Location) -> String {
        let followsGap = last.map(point.followsGap) ?? false
        last = point
        switch format {
        case .gpx:
            if followsGap { gpx.interrupt() }
            return gpx.text(of: point) ?? ""
        case .geojson:
            // A line from 179° to -179° would be drawn around the Earth.
            let wraps = segment.last.map { abs($0.longitude - point.longitude) > 180 } ?? false
            defer { segment.append(point) }
            return followsGap || wraps ? feature() : ""
        case .csv:
            let measures = [point.horizontalAccuracy, point.altitude, point.speed, point.course].map { $0?.plain ?? "" }
            let cells =
                ["\(point.timestamp)", point.latitude.fixed(9), point.longitude.fixed(9)] + measures
                + [point.quality?.rawValue.filter(\.isLetter) ?? "", point.satellites?.description ?? ""]
            return cells.joined(separator: ",") + "\n"
        }
    }

    mutating func closing() -> String {
        switch format {
        case .gpx: GPXWriter.closing
        case .geojson: feature() + "\n]}\n"
        case .csv: ""
        }
    }

    private mutating func feature() -> String {
        guard let first = segment.first, let end = segment.last else { return "" }
        func position(_ json: inout JSONWriter, _ point: Location) {
            json.array([point.longitude, point.latitude]) { $0.number($1, decimals: 9) }
        }
        let line = JSONWriter.line { json in
            json.member("type", "Feature")
            json.member("properties") { json in
                json.member("start", first.timestamp)
                json.member("end", end.timestamp)
                json.key("coordTimes")
                json.array(segment) { $0.string($1.timestamp.description) }
            }
            json.member("geometry") { json in
                json.member("type", segment.count == 1 ? "Point" : "LineString")
                json.key("coordinates")
                if segment.count == 1 { position(&json, first) } else { json.array(segment, position) }
            }
        }
        defer { (segment, hasFeature) = ([], true) }
        return (hasFeature ? ",\n" : "\n") + String(decoding: line.dropLast(), as: UTF8.self)
    }
}
