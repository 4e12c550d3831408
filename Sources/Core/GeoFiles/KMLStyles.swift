/// The colours of a KML document's styles, under the names that GeoJSON's simplestyle gives them.
struct KMLStyles {
    private static let names = ["iconstyle": "marker-color", "linestyle": "stroke", "polystyle": "fill"]

    private var colours: [String: [String: String]] = [:]
    /// From a StyleMap to its normal style.
    private var aliases: [String: String] = [:]

    /// KML writes alpha, blue, green, red.
    static func property(colour text: String, of element: String) -> (name: String, value: String)? {
        let digits = Array(text.trimmingPrefix("#"))
        guard let name = names[element], digits.count == 8, digits.allSatisfy(\.isHexDigit) else { return nil }
        return (name, "#" + String([6, 7, 4, 5, 2, 3].map { digits[$0] }))
    }

    mutating func set(_ property: (name: String, value: String), of style: String) {
        colours["#" + style, default: [:]][property.name] = property.value
    }

    mutating func alias(_ style: String, to url: String) { aliases["#" + style] = url }

    /// Adds the colours of the placemark's shared style, except those that it sets itself.
    func applied(to feature: Feature) -> Feature {
        guard let url = feature.properties["styleurl"], let shared = colours[aliases[url] ?? url] else {
            return feature
        }
        var feature = feature
        feature.properties.merge(shared) { own, _ in own }
        return feature
    }
}
