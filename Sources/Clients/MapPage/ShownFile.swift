import CommandOptions
import GeoFiles
import LocationModel
import LocationProtocol
import RegionImport

/// Decimals of a degree that the page gets: about a millimetre.
private let coordinateDecimals = 8

/// A file of the user's, to be drawn.
package struct ShownFile: Sendable {
    /// Bytes of a file that is opened on the page.
    static let largestUpload = 32 << 20

    let name: String
    let features: [Feature]

    package init(name: String, features: [Feature]) {
        self.name = name
        self.features = features
    }

    /// Reads a file that is opened on the page, which knows its name. Nothing of it is kept.
    static func response(to bytes: [UInt8]) -> HTTPResponse {
        do {
            let file = ShownFile(name: "", features: try FeatureFile.features(in: bytes))
            return HTTPResponse(json: JSONWriter.line(file.describe))
        } catch {
            return HTTPResponse(400, (error.line.map { "line \($0): " } ?? "") + error.message)
        }
    }

    func describe(to json: inout JSONWriter) {
        json.member("name", name)
        json.key("features")
        json.array(features) { json, feature in
            json.object { json in
                json.member("name", feature.name)
                json.member("problem", feature.problem.map { "\(feature.place): \($0)" })
                guard feature.problem == nil else { return }
                json.key("properties")
                json.array(feature.properties) { json, pair in json.array([pair.key, pair.value]) { $0.string($1) } }
                json.key("points")
                json.path(feature.points)
                json.key("lines")
                json.array(feature.lines) { $0.path($1) }
                json.key("polygons")
                json.array(feature.polygons) { json, polygon in json.array(polygon.rings) { $0.path($1) } }
            }
        }
    }
}

extension JSONWriter {
    fileprivate mutating func path(_ points: [Coordinate]) {
        array(points) { json, point in
            json.array([point.longitude, point.latitude]) { $0.number($1, decimals: coordinateDecimals) }
        }
    }
}
