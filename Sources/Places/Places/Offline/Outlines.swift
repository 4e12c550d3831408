import GeoFiles
import Geofencing
import LocationModel
import RegionImport

/// The named areas of one file, such as Natural Earth's countries, seas or lakes.
package struct Outlines {
    struct Outline {
        let name: String
        /// What it might be called in the gazetteer's list of countries, surest first.
        let codes: [String]
        fileprivate let boundary: Boundary
        fileprivate let size: Double
    }

    /// Natural Earth gives France and Norway the `iso_a2` -99.
    private static let codeProperties = ["iso_a2_eh", "iso_a2", "iso_a3", "adm0_a3"]

    private var outlines: [Outline] = []
    /// Named areas whose shape could not be used.
    package private(set) var skipped: [String] = []

    package init() {}

    package init(_ bytes: [UInt8]) throws(FileFault) {
        for feature in try FeatureFile.features(in: bytes) where !feature.polygons.isEmpty || feature.problem != nil {
            guard let name = feature.name.map(Self.tidied) else { continue }
            guard feature.problem == nil, let boundary = Self.boundary(of: feature.polygons) else {
                skipped.append(name)
                continue
            }
            outlines.append(
                Outline(
                    name: name, codes: Self.codeProperties.compactMap { feature.properties[$0] }, boundary: boundary,
                    size: feature.polygons.reduce(0) { $0 + Self.size(of: $1.rings.first ?? []) }))
        }
        guard !outlines.isEmpty else { throw FileFault("it has no polygon with a name; use Natural Earth's GeoJSON") }
        // Smallest first, so that a point in a bay finds the bay and not the ocean around it.
        outlines.sort { $0.size < $1.size }
    }

    func outline(at point: Coordinate) -> Outline? { outlines.first { $0.boundary.depth(at: point, limit: 1) > 0 } }

    private static func boundary(of polygons: [Polygon]) -> Boundary? {
        (try? Boundary(.polygons(polygons))) ?? (try? Boundary(.polygons(Polygon.repaired(polygons))))
    }

    private static func size(of ring: [Coordinate]) -> Double {
        abs(
            zip(ring, ring.dropFirst()).reduce(0) {
                $0 + ($1.1.longitude - $1.0.longitude) * ($1.0.latitude + $1.1.latitude)
            })
    }

    /// The names are map labels, such as "INDIAN OCEAN" and "Ross  Sea".
    private static func tidied(_ name: String) -> String {
        name.split(whereSeparator: \.isWhitespace)
            .map { name == name.uppercased() ? $0.prefix(1) + $0.dropFirst().lowercased() : String($0) }
            .joined(separator: " ")
    }
}
