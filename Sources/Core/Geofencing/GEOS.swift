import CGEOS
import LocationSupport

/// A planar area in GEOS. It may move between threads, but only one may use it at a time.
final class GEOSArea {
    private let context: OpaquePointer
    private var geometry: OpaquePointer
    private var prepared: OpaquePointer?

    /// Nil if GEOS refuses the rings.
    init?(_ polygons: [PlanarPolygon]) {
        guard let context = GEOS_init_r() else { return nil }
        guard let geometry = Self.make(polygons, in: context) else {
            GEOS_finish_r(context)
            return nil
        }
        (self.context, self.geometry) = (context, geometry)
    }

    deinit {
        if let prepared { GEOSPreparedGeom_destroy_r(context, prepared) }
        GEOSGeom_destroy_r(context, geometry)
        GEOS_finish_r(context)
    }

    /// What is wrong and where, in GEOS's words.
    var flaw: String? {
        guard let reason = GEOSisValidReason_r(context, geometry) else { return "cannot be checked" }
        defer { GEOSFree_r(context, reason) }
        let text = String(cString: reason)
        return text == "Valid Geometry" ? nil : text
    }

    /// Merges parts that touch or overlap.
    func dissolve() -> Bool { replace(with: GEOSUnaryUnion_r(context, geometry)) }

    /// Keeps all that any outline encloses, less the holes.
    func repair() -> Bool { replace(with: locationd_geos_repaired(context, geometry)) }

    /// Keeps what lies between two meridians.
    func clip(west: Double, east: Double) -> Bool {
        guard let band = GEOSGeom_createRectangle_r(context, west, -90, east, 90) else { return false }
        defer { GEOSGeom_destroy_r(context, band) }
        return replace(with: GEOSIntersection_r(context, geometry, band))
    }

    /// In square degrees.
    var area: Double {
        var area = 0.0
        GEOSArea_r(context, geometry, &area)
        return area
    }

    var polygons: [PlanarPolygon] {
        (0..<max(GEOSGetNumGeometries_r(context, geometry), 0)).compactMap { index in
            guard let part = GEOSGetGeometryN_r(context, geometry, index),
                locationd_geos_is_filled_polygon(context, part)
            else { return nil }
            let holes = (0..<max(GEOSGetNumInteriorRings_r(context, part), 0)).map {
                GEOSGetInteriorRingN_r(context, part, $0)
            }
            return ([GEOSGetExteriorRing_r(context, part)] + holes).map(points)
        }
    }

    /// The boundary counts as inside.
    func covers(_ point: SIMD2<Double>) -> Bool {
        if prepared == nil { prepared = GEOSPrepare_r(context, geometry) }
        guard let prepared, let probe = GEOSGeom_createPointFromXY_r(context, point.x, point.y) else { return false }
        defer { GEOSGeom_destroy_r(context, probe) }
        return GEOSPreparedIntersects_r(context, prepared, probe) == 1
    }

    private static func make(_ polygons: [PlanarPolygon], in context: OpaquePointer) -> OpaquePointer? {
        var parts = polygons.map { rings -> OpaquePointer? in
            var made = rings.map { ring -> OpaquePointer? in
                let numbers = ring.flatMap { [$0.x, $0.y] }
                guard let sequence = GEOSCoordSeq_copyFromBuffer_r(context, numbers, UInt32(ring.count), 0, 0) else {
                    return nil
                }
                return GEOSGeom_createLinearRing_r(context, sequence)
            }
            guard !made.isEmpty, !made.contains(nil), let outline = made.removeFirst() else { return nil }
            return GEOSGeom_createPolygon_r(context, outline, &made, UInt32(made.count))
        }
        return parts.contains(nil) ? nil : locationd_geos_multipolygon(context, &parts, UInt32(parts.count))
    }

    private func points(of ring: OpaquePointer?) -> [SIMD2<Double>] {
        guard let ring, let sequence = GEOSGeom_getCoordSeq_r(context, ring) else { return [] }
        var count: UInt32 = 0
        GEOSCoordSeq_getSize_r(context, sequence, &count)
        return (0..<count).map { index in
            var (x, y) = (0.0, 0.0)
            GEOSCoordSeq_getXY_r(context, sequence, index, &x, &y)
            return SIMD2(x, y)
        }
    }

    private func replace(with result: OpaquePointer?) -> Bool {
        guard let result else { return false }
        GEOSGeom_destroy_r(context, geometry)
        geometry = result
        return true
    }
}
