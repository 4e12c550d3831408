import Geodesy
import LocationModel
import LocationSupport
import Positioning

/// Turns a GPX file into simulated fixes: its tracks, else its routes, else its waypoints.
///
/// Tracks come last in a file, so one without any is read a second time. Nothing is held in memory.
package final class GPXPlayer {
    package struct Step {
        package var locations: [Location] = []
        package var fault: FileFault?
        package var needsRewind = false
    }

    /// Metres, for a point without `hdop`. It is good enough to pass the usual accuracy filters and to decide regions.
    private static let accuracy = 5.0
    private static let metresPerHDOP = 4.0
    /// Values outside these ranges are ignored. Altitudes are in metres, and speeds in m/s.
    private static let altitudes = -1e5...1e8
    private static let speeds = 0...1e5
    private static let dilutions = 1e-3...1e6

    private var reader = GPXReader()
    private var playing = GPXPoint.Kind.track
    private var bestSeen: GPXPoint.Kind?
    private let start: Timestamp
    private var previous: (location: Location, hadTime: Bool)?

    /// Points without times follow each other by a second, from `start`.
    package init(start: Timestamp) { self.start = start }

    package static func recognizes(_ start: ArraySlice<UInt8>) -> Bool {
        let text = start.filter { $0 != 0 }
        return ["<?xml", "<gpx"].contains { text.firstRange(of: $0.utf8) != nil }
    }

    /// Nil ends the file.
    package func consume(_ bytes: UnsafeBufferPointer<UInt8>?) -> Step {
        let (points, fault) = reader.consume(bytes)
        var step = Step(fault: fault)
        for point in points {
            bestSeen = max(bestSeen ?? point.kind, point.kind)
            guard point.kind == playing else { continue }
            do { step.locations.append(try location(of: point)) } catch {
                return Step(locations: step.locations, fault: error)
            }
        }
        if bytes == nil, fault == nil, let bestSeen, bestSeen != playing {
            (playing, reader, step.needsRewind) = (bestSeen, GPXReader(), true)
        }
        return step
    }

    private func location(of point: GPXPoint) throws(FileFault) -> Location {
        let time = point.values["time"].flatMap(Timestamp.init)
        guard time != nil || point.values["time"] == nil else {
            throw FileFault(line: point.line, "a point's time must look like 2026-03-14T10:00:01Z")
        }
        var location = Location(
            timestamp: time ?? previous.map { $0.location.timestamp + 1 } ?? start,
            coordinate: try point.coordinate.get())
        location.quality = .simulated
        location.altitude = point.number("ele", in: Self.altitudes)
        let dilution = Dilution(
            horizontal: point.number("hdop", in: Self.dilutions), vertical: point.number("vdop", in: Self.dilutions),
            position: point.number("pdop", in: Self.dilutions))
        location.dilution = dilution.isEmpty ? nil : dilution
        location.horizontalAccuracy = dilution.horizontal.map { $0 * Self.metresPerHDOP } ?? Self.accuracy
        location.correctionAge = point.number("ageofdgpsdata", in: Plausible.correctionAgeInSeconds)
        location.speed = point.number("speed", in: Self.speeds)
        location.course = point.number("course", in: -360...360)?.compassDegrees
        location.satellites = point.values["sat"].flatMap { UInt8($0) }.map(Int.init)
        if let (last, hadTime) = previous, hadTime, time != nil, !point.startsSegment,
            location.timestamp > last.timestamp
        {
            let path = Geodesic(from: last.coordinate, to: location.coordinate)
            location.speed = location.speed ?? path.distance / (location.timestamp - last.timestamp)
            location.course = location.course ?? (path.distance > 0 ? path.bearing : nil)
        }
        previous = (location, time != nil)
        return location
    }
}
