import CommandOptions
import LocationProtocol
import LocationSupport

/// Where one layer's tiles come from.
package struct TileSource: Sendable {
    package enum Layer: Sendable, Equatable {
        case standard, satellite, labels
        case overlay(name: String, number: Int)
    }

    package static let openStreetMap = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"

    /// The layer's name in addresses.
    let route: String
    /// An overlay's, on its button.
    private let name: String?
    let file: MBTiles?
    /// As a content security policy names the server. Nil for a file.
    let origin: String?
    private let template: String

    package init(_ text: String, for layer: Layer) throws(MapFailure) {
        switch layer {
        case .standard: (route, name) = ("standard", nil)
        case .satellite: (route, name) = ("satellite", nil)
        case .labels: (route, name) = ("labels", nil)
        case .overlay(let given, let number): (route, name) = ("overlay-\(number)", given)
        }
        guard let scheme = ["http://", "https://"].first(where: text.hasPrefix) else {
            (file, origin, template) = (try MBTiles(path: text), nil, "tiles/\(route)/{z}/{x}/{y}")
            return
        }
        let rest = ["{z}", "{x}", "{y}", "{-y}", "{s}", "{r}"].reduce(text) { $0.replacing($1, with: "") }
        guard text.contains("{z}"), text.contains("{x}"), text.contains("{y}") || text.contains("{-y}"),
            !rest.contains("{")
        else {
            throw MapFailure(
                "a tile address needs {z}, {x} and {y} or {-y}, and may have {s} and {r}, as in \(Self.openStreetMap)")
        }
        let host = text.dropFirst(scheme.count).prefix { !"/?".contains($0) }
        let varies = host.hasPrefix("{s}.")
        let domain = host.dropFirst(varies ? 4 : 0)
        guard !domain.isEmpty, domain.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || ".-:".contains($0)) })
        else {
            throw MapFailure("\(String(host).quoted) cannot be a tile server; give a host name or an IPv4 address")
        }
        (file, origin, template) = (nil, scheme + (varies ? "*." : "") + domain, text)
    }

    func describe(to json: inout JSONWriter) {
        json.member("layer", route)
        json.member("name", name)
        json.member("template", template)
        json.member("origin", origin)
        json.member("minZoom", file?.zooms.lowerBound)
        json.member("maxZoom", file?.zooms.upperBound)
        json.member("bounds", file?.metadata["bounds"])
        json.member("attribution", file.flatMap { $0.metadata["attribution"] ?? $0.metadata["name"] })
    }
}
