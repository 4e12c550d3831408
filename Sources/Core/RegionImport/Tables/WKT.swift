import CGEOS
import GeoFiles
import LocationModel
import LocationSupport

/// Well-known text, through GEOS.
enum WKT {
    private static let types = ["POINT", "LINESTRING", "POLYGON", "MULTI", "GEOMETRYCOLLECTION", "SRID="]
    /// GEOS reads nested collections by recursion.
    private static let deepestNesting = 16

    /// "Point Reyes" does not.
    static func begins(_ cell: String) -> Bool {
        let start = cell.prefix(48).trimmed.uppercased()
        let type = start.prefix { $0 != "(" }.split(separator: " ")
        return types.contains(where: start.hasPrefix) && start.contains("(")
            && type.dropFirst().allSatisfy { $0 == "Z" || $0 == "M" || $0 == "ZM" }
    }

    static func isArea(_ cell: String) -> Bool { cell.prefix(48).uppercased().firstRange(of: "POLYGON") != nil }

    static func read(_ cell: String, into feature: inout Feature) throws(FeatureFault) {
        let system = cell.prefix(5).uppercased() == "SRID=" ? cell.prefix { $0 != ";" } : ""
        guard system.isEmpty || system.dropFirst(5) == "4326" else {
            throw FeatureFault("its \(String(system).quoted) is not WGS84; convert it to SRID 4326")
        }
        let text = String(cell.dropFirst(system.isEmpty ? 0 : system.count + 1))
        guard isOneShallowGeometry(text), let context = GEOS_init_r() else { throw broken }
        defer { GEOS_finish_r(context) }
        let reader = GEOSWKTReader_create_r(context)
        defer { GEOSWKTReader_destroy_r(context, reader) }
        guard let geometry = GEOSWKTReader_read_r(context, reader, text) else { throw broken }
        defer { GEOSGeom_destroy_r(context, geometry) }
        add(geometry, in: context, to: &feature)
    }

    private static let broken = FeatureFault(
        "its WKT is broken or cut short; write it like POLYGON ((LON LAT, LON LAT, …)), with each ring closed")

    /// Some versions of GEOS pass over what follows the first geometry.
    private static func isOneShallowGeometry(_ text: String) -> Bool {
        var (depth, hasEnded) = (0, false)
        for byte in text.utf8 {
            depth += byte == UInt8(ascii: "(") ? 1 : byte == UInt8(ascii: ")") ? -1 : 0
            guard depth <= deepestNesting, !hasEnded else { return false }
            hasEnded = depth == 0 && byte == UInt8(ascii: ")")
        }
        return hasEnded
    }

    private static func add(_ geometry: OpaquePointer?, in context: OpaquePointer, to feature: inout Feature) {
        guard let geometry, GEOSisEmpty_r(context, geometry) == 0 else { return }
        func path(_ line: OpaquePointer?) -> [Coordinate] {
            guard let line, let sequence = GEOSGeom_getCoordSeq_r(context, line) else { return [] }
            var (count, longitude, latitude) = (UInt32(0), 0.0, 0.0)
            GEOSCoordSeq_getSize_r(context, sequence, &count)
            return (0..<count).map { index in
                GEOSCoordSeq_getXY_r(context, sequence, index, &longitude, &latitude)
                return feature.coordinate(longitude: longitude, latitude: latitude)
            }
        }
        switch GEOSGeomTypes(UInt32(truncatingIfNeeded: GEOSGeomTypeId_r(context, geometry))) {
        case GEOS_POINT: feature.points += path(geometry)
        case GEOS_LINESTRING, GEOS_LINEARRING: feature.lines += [path(geometry)]
        case GEOS_POLYGON:
            let holes = (0..<max(GEOSGetNumInteriorRings_r(context, geometry), 0)).map {
                GEOSGetInteriorRingN_r(context, geometry, $0)
            }
            feature.addPolygon(([GEOSGetExteriorRing_r(context, geometry)] + holes).map(path))
        case GEOS_MULTIPOINT, GEOS_MULTILINESTRING, GEOS_MULTIPOLYGON, GEOS_GEOMETRYCOLLECTION:
            for index in 0..<max(GEOSGetNumGeometries_r(context, geometry), 0) {
                add(GEOSGetGeometryN_r(context, geometry, index), in: context, to: &feature)
            }
        default: feature.problem = "its WKT has curves; turn them into polygons"
        }
    }
}
