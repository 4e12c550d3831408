import LocationModel
import LocationSupport

/// A point of a GPX 1.0 or 1.1 file, as written.
package struct GPXPoint {
    package enum Kind: String, Comparable {
        case waypoint = "wpt"
        case route = "rtept"
        case track = "trkpt"

        private var rank: Int { self == .waypoint ? 0 : self == .route ? 1 : 2 }
        package static func < (left: Kind, right: Kind) -> Bool { left.rank < right.rank }
    }

    package let kind: Kind
    package let line: Int
    package let coordinate: Result<Coordinate, FileFault>
    /// Whether it is the first of its segment or route.
    package let startsSegment: Bool
    /// The text of its children, extensions included, by their plain names.
    package var values: [String: String] = [:]

    package func number(_ name: String) -> Double? { values[name].flatMap(Double.init(written:)) }

    func number(_ name: String, in range: ClosedRange<Double>) -> Double? {
        number(name).flatMap { range.contains($0) ? $0 : nil }
    }
}

/// Streams the points out of a GPX file.
package final class GPXReader {
    /// Children of one point that are kept, which bounds the memory that a file can take.
    private static let mostValues = 64

    private let xml = XMLReader()
    private var point: GPXPoint?
    private var startsSegment = true
    private var finished: [GPXPoint] = []

    package init() {}

    /// The points that these bytes complete, and the fault that ended the file. Nil ends the file.
    package func consume(_ bytes: UnsafeBufferPointer<UInt8>?) -> (points: [GPXPoint], fault: FileFault?) {
        defer { finished = [] }
        do {
            try xml.consume(bytes) { [unowned self] event throws(FileFault) in try handle(event) }
            return (finished, nil)
        } catch {
            return (finished, error)
        }
    }

    private func handle(_ event: XMLReader.Event) throws(FileFault) {
        switch event {
        case .start(let name, let attributes):
            guard !xml.ancestors.isEmpty || name == "gpx" else {
                throw FileFault(line: xml.line, "this is not GPX; convert it, for example with gpsbabel")
            }
            if name == "trkseg" || name == "rte" { startsSegment = true }
            guard point == nil, let kind = GPXPoint.Kind(rawValue: name) else { return }
            point = GPXPoint(
                kind: kind, line: xml.line, coordinate: coordinate(attributes), startsSegment: startsSegment)
            startsSegment = false
        case .end(let name, let text):
            if name == point?.kind.rawValue, let done = point.take() {
                finished.append(done)
            } else if !text.isEmpty, let values = point?.values.count, values < Self.mostValues,
                point?.values[name] == nil
            {
                point?.values[name] = text
            }
        }
    }

    private func coordinate(_ attributes: [String: String]) -> Result<Coordinate, FileFault> {
        guard let latitude = attributes["lat"].flatMap(Double.init(written:)),
            let longitude = attributes["lon"].flatMap(Double.init(written:)),
            Coordinate(latitude: latitude, longitude: longitude).isValid
        else {
            return .failure(
                FileFault(
                    line: xml.line, "a point needs lat from -90 to 90 and lon from -180 to 180, in decimal degrees"))
        }
        return .success(Coordinate(latitude: latitude, longitude: longitude))
    }
}

extension Double {
    /// A number in XML, where programs run in some languages write a decimal comma.
    init?(written text: String) {
        guard let value = Double(String(text.trimmed.map { $0 == "," ? "." : $0 })), value.isFinite else { return nil }
        self = value
    }
}
