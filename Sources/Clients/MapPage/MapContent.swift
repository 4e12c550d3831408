import LocationModel
import LocationProtocol

/// What the command line has the page show.
package struct MapContent: Sendable {
    package struct Stop: Sendable {
        let title: String
        let caveat: String?
        let placemark: Placemark

        package init(_ placemark: Placemark, title: String, caveat: String?) {
            (self.placemark, self.title, self.caveat) = (placemark, title, caveat)
        }
    }

    package var tiles: [TileSource] = []
    package var attribution: String?
    package var files: [ShownFile] = []
    /// Where the map opens.
    package var place: Stop?
    /// For directions to the place, which without a start begin at the position.
    package var travelMode: TravelMode?
    package var start: Stop?

    package init() {}

    /// For the user's own page.
    var setup: [UInt8] {
        JSONWriter.line { json in
            describeTiles(to: &json)
            json.key("files")
            json.array(files) { json, file in json.object { file.describe(to: &$0) } }
            json.member("largestFile", ShownFile.largestUpload)
            json.key("kinds")
            json.array(PlaceKind.known) { $0.string($1.rawValue) }
            json.member("travelMode", travelMode?.rawValue)
            if let place { json.member("place", object: place.describe) }
            if let start { json.member("start", object: start.describe) }
        }
    }

    /// Another site's page gets none of the user's files and places.
    func setup(embeddedBy origins: [EmbeddingOrigin]) -> [UInt8] {
        JSONWriter.line { json in
            describeTiles(to: &json)
            json.key("origins")
            json.array(origins) { $0.string($1.text) }
        }
    }

    private func describeTiles(to json: inout JSONWriter) {
        json.member("attribution", attribution)
        json.key("tiles")
        json.array(tiles) { json, source in json.object { source.describe(to: &$0) } }
    }
}

extension MapContent.Stop {
    fileprivate func describe(to json: inout JSONWriter) {
        json.members(of: placemark.coordinate)
        json.member("title", title)
        json.member("subtitle", caveat)
        json.member("credit", placemark.attribution)
        json.member("radius", placemark.region?.radius)
    }
}
