import LocationModel
import LocationSupport

/// Reads the placemarks of a KML document.
package final class KMLReader {
    private let xml: XMLReader
    private let limit: Int
    private var features: [Feature] = []
    private var feature: Feature?
    private var outline: [Coordinate] = []
    private var holes: [[Coordinate]] = []
    private var dataName: String?
    private var styles = KMLStyles()
    private var styleName = ""
    private var pair: [String: String] = [:]

    private init(size: Int, limit: Int) { (xml, self.limit) = (XMLReader(longestText: size), limit) }

    package static func features(in bytes: [UInt8], limit: Int) throws(FileFault) -> [Feature] {
        // One byte in the file's own encoding can become up to three in UTF-8.
        let reader = KMLReader(size: 3 * bytes.count, limit: limit)
        let fault: FileFault? = bytes.withUnsafeBufferPointer { whole in
            do throws(FileFault) {
                for piece in [whole, nil] { try reader.xml.consume(piece, reader.handle) }
                return nil
            } catch {
                return error
            }
        }
        if let fault { throw fault }
        return reader.features.map(reader.styles.applied)
    }

    private func handle(_ event: XMLReader.Event) throws(FileFault) {
        switch event {
        case .start(let name, _) where xml.ancestors.isEmpty && !["kml", "document", "folder"].contains(name):
            throw FileFault(line: xml.line, "this XML is neither KML nor GPX; convert it, for example with ogr2ogr")
        case .start("placemark", _):
            feature = Feature(place: "line \(xml.line)")
        case .end("href", let text) where xml.ancestors.dropLast().last == "networklink":
            var link = Feature(place: "line \(xml.line)")
            (link.link, link.mayStandForAny) = (text, true)
            link.problem = "it is only a link to \(text.quoted), which is not followed; save that file and use it"
            try add(link)
        case .start("polygon", _):
            (outline, holes) = ([], [])
        case .start("track", _):
            feature?.lines.append([])
        case .start(let name, let attributes) where name == "data" || name == "simpledata":
            dataName = attributes["name"]?.lowercased()
        case .start(let name, let attributes) where ["style", "stylemap", "cascadingstyle"].contains(name):
            // Google Earth's CascadingStyle names the Style inside it.
            if !["cascadingstyle", "pair"].contains(xml.ancestors.last) { styleName = attributes["id"] ?? "" }
        case .end("color", let text) where xml.ancestors.last != "placemark" && pair["key"] != "highlight":
            guard let colour = KMLStyles.property(colour: text, of: xml.ancestors.last ?? "") else { return }
            if feature == nil { styles.set(colour, of: styleName) }
            feature?.properties[colour.name] = colour.value
        case .end(let name, let text) where xml.ancestors.last == "pair":
            pair[name] = text
        case .end("pair", _):
            if pair["key"] == "normal", let url = pair["styleurl"] { styles.alias(styleName, to: url) }
            pair = [:]
        case .end("placemark", _):
            if let finished = feature.take() { try add(finished) }
        case .end("polygon", _):
            feature?.addPolygon([outline] + holes)
        case .end("coordinates", let text):
            addGeometry(positions(in: text))
        case .end("coord", let text) where feature?.lines.isEmpty == false:
            let point = positions(in: text.split(whereSeparator: \.isWhitespace).joined(separator: ","))
            if let last = feature?.lines.indices.last { feature?.lines[last] += point }
        case .end("name", let text) where xml.ancestors.last == "placemark":
            feature?.name = text
        case .end("displayname", let text) where dataName == "radius":
            // It may name the unit.
            if text.lowercased().hasPrefix("radius") { dataName = text.lowercased() }
        case .end(let name, let text) where name == "value" || name == "simpledata":
            if let key = dataName.take() { feature?.properties[key] = text }
        case .end(let name, let text) where xml.ancestors.last == "placemark" && !text.isEmpty:
            feature?.properties[name] = text
        default:
            break
        }
    }

    private func add(_ finished: Feature) throws(FileFault) {
        features.append(finished)
        try Feature.check(count: features.count, limit: limit)
    }

    private func addGeometry(_ positions: [Coordinate]) {
        if xml.ancestors.contains("innerboundaryis") {
            holes.append(positions)
        } else if xml.ancestors.contains("polygon") {
            outline = positions
        } else if xml.ancestors.last == "point" {
            feature?.points += positions
        } else {
            feature?.lines.append(positions)
        }
    }

    /// `longitude,latitude[,height]`, apart by white space. Google Earth also takes spaces around the commas.
    private func positions(in text: String) -> [Coordinate] {
        var tuples: [String] = []
        for word in text.utf8.split(whereSeparator: { $0 <= 0x20 }).map({ String(decoding: $0, as: UTF8.self) }) {
            if tuples.last?.hasSuffix(",") == true || (word.hasPrefix(",") && !tuples.isEmpty) {
                tuples[tuples.count - 1] += word
            } else {
                tuples.append(word)
            }
        }
        return tuples.compactMap { tuple in
            let numbers = tuple.split(separator: ",").map { Double($0) }
            guard (2...3).contains(numbers.count), let longitude = numbers[0], let latitude = numbers[1] else {
                feature?.problem = "a position must be longitude,latitude with decimal points"
                return nil
            }
            return feature?.coordinate(longitude: longitude, latitude: latitude)
        }
    }
}
