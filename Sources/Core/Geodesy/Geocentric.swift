import CGeographic
import Glibc
import LocationModel
import LocationSupport

extension Coordinate {
    /// The place and the height above the ellipsoid of a point in metres from the Earth's centre.
    package static func from(geocentric point: SIMD3<Double>) -> (coordinate: Coordinate, height: Double) {
        var (latitude, longitude, height) = (0.0, 0.0, 0.0)
        locationd_geocentric_reverse(point.x, point.y, point.z, &latitude, &longitude, &height)
        return (Coordinate(latitude: latitude, longitude: longitude), height)
    }

    /// The parts east and north, here, of a vector along the Earth's own axes.
    package func horizontalParts(ofGeocentric vector: SIMD3<Double>) -> SIMD2<Double> {
        let (sine, cosine) = (sin(longitude.radians), cos(longitude.radians))
        let outward = cosine * vector.x + sine * vector.y
        return SIMD2(
            cosine * vector.y - sine * vector.x, cos(latitude.radians) * vector.z - sin(latitude.radians) * outward)
    }
}
