import Geodesy
import LocationModel

/// One way as Valhalla describes it. Lengths are kilometres.
struct ValhallaTrip: Decodable {
    private struct Location: Decodable {
        private enum CodingKeys: String, CodingKey { case offset = "time_zone_offset" }

        let offset: String?
    }

    private struct Summary: Decodable { let time, length: Double }

    private struct Leg: Decodable {
        let maneuvers: [Maneuver]
        let shape: String
    }

    private struct Maneuver: Decodable {
        private enum CodingKeys: String, CodingKey {
            case instruction, time, length
            case corner = "begin_shape_index"
            case lastCorner = "end_shape_index"
            case streets = "street_names"
            case transit = "transit_info"
        }

        let instruction: String
        let time, length: Double
        let corner: Int
        let lastCorner: Int?
        let streets: [String]?
        let transit: Transit?
    }

    private struct Transit: Decodable {
        private enum CodingKeys: String, CodingKey {
            case headsign
            case shortName = "short_name"
            case longName = "long_name"
            case stops = "transit_stops"
        }

        let shortName, longName, headsign: String?
        let stops: [Stop]
    }

    private struct Stop: Decodable {
        private enum CodingKeys: String, CodingKey {
            case name, lat, lon
            case arrival = "arrival_date_time"
            case departure = "departure_date_time"
        }

        let name: String?
        let lat, lon: Double
        /// Such as `2022-02-22T08:38+02:00`.
        let arrival, departure: String?
    }

    private static let attribution = "Data © OpenStreetMap contributors, ODbL; routed by Valhalla"
    /// In seconds. Past the end of its timetable, Valhalla gives trips that arrive over a century later.
    private static let longestJourney = 3 * 86_400.0
    /// Metres from its last stop at which the line of a ride may end.
    private static let stopTolerance = 150.0

    private let locations: [Location]
    private let summary: Summary
    private let legs: [Leg]

    var utcOffset: Double? {
        let midnight = "1970-01-01T00:00:00"
        return locations.first?.offset.flatMap { Timestamp(midnight + $0) }.map { -$0.secondsSince1970 }
    }

    /// If walking is quicker, or nothing runs, Valhalla walks all the way.
    var isTimetabled: Bool {
        summary.time <= Self.longestJourney && legs.contains { $0.maneuvers.contains { $0.transit != nil } }
    }

    /// Nil if the answer makes no sense.
    var route: Route? {
        guard legs.count == 1, let leg = legs.first, var line = Self.corners(of: leg.shape),
            ([summary.time, summary.length] + leg.maneuvers.flatMap { [$0.time, $0.length] }).allSatisfy(
                (0...largestAmount / 1000).contains)
        else { return nil }
        let strays = leg.maneuvers.compactMap { Self.strayRide($0, on: line) }
        for (corners, stops) in strays { line[corners.upperBound] = stops[stops.count - 1] }
        let steps = leg.maneuvers.compactMap { Self.step($0, on: line) }
        guard steps.count == leg.maneuvers.count,
            zip(strays, strays.dropFirst()).allSatisfy({ $0.corners.upperBound <= $1.corners.lowerBound })
        else { return nil }
        for (corners, stops) in strays.reversed() { line.replaceSubrange(corners, with: stops) }
        let lines = steps.compactMap { $0.transit?.line }
        let mainRoad = leg.maneuvers.filter { $0.streets != nil }.max { $0.length < $1.length }?.streets?.first
        return Route(
            name: isTimetabled ? lines.joined(separator: ", ").nonEmpty : mainRoad, distance: summary.length * 1000,
            expectedTravelTime: summary.time, coordinates: line, steps: steps,
            attribution: Self.attribution + (isTimetabled ? "; timetables from their operators" : ""))
    }

    /// For a timetable without shapes, Valhalla may draw a ride back to its first stop. It is then drawn stop to stop.
    private static func strayRide(_ maneuver: Maneuver, on line: [Coordinate])
        -> (corners: ClosedRange<Int>, stops: [Coordinate])?
    {
        guard let stops = maneuver.transit?.stops.map({ Coordinate(latitude: $0.lat, longitude: $0.lon) }),
            stops.count >= 2, let last = stops.last, let end = maneuver.lastCorner, line.indices.contains(end),
            (0...end).contains(maneuver.corner), line[end].distance(to: last) > stopTolerance
        else { return nil }
        return (maneuver.corner...end, stops)
    }

    private static func step(_ maneuver: Maneuver, on line: [Coordinate]) -> Route.Step? {
        guard line.indices.contains(maneuver.corner) else { return nil }
        let ride = maneuver.transit.flatMap(ride)
        guard (ride == nil) == (maneuver.transit == nil) else { return nil }
        return Route.Step(
            instruction: ride?.instruction
                ?? String(maneuver.instruction.dropLast(maneuver.instruction.last == "." ? 1 : 0)),
            distance: maneuver.length * 1000, expectedTravelTime: maneuver.time, coordinate: line[maneuver.corner],
            transit: ride?.ride)
    }

    /// Its own instruction is not used, since that calls many a bus a tram and has no stops or times.
    private static func ride(_ transit: Transit) -> (ride: Route.Ride, instruction: String)? {
        func time(_ text: String?) -> Timestamp? {
            text.flatMap { Timestamp("\($0.prefix(16)):00\($0.dropFirst(16))") }
        }
        func atClock(_ text: String?) -> String {
            time(text) == nil ? "" : " at \((text ?? "").dropFirst(11).prefix(5))"
        }
        let stops = transit.stops.map { stop in
            Route.Stop(
                name: stop.name ?? "", coordinate: Coordinate(latitude: stop.lat, longitude: stop.lon),
                time: time(stop.departure) ?? time(stop.arrival))
        }
        guard let first = transit.stops.first, let last = transit.stops.last, stops.allSatisfy(\.coordinate.isValid)
        else {
            return nil
        }
        let ride = Route.Ride(
            line: transit.shortName?.nonEmpty ?? transit.longName?.nonEmpty, headsign: transit.headsign?.nonEmpty,
            from: first.name ?? "", to: last.name ?? "", departure: time(first.departure), arrival: time(last.arrival),
            stops: stops)
        let instruction =
            (ride.line.map { "Take line \($0)" } ?? "Ride") + (ride.headsign.map { " toward \($0)" } ?? "")
            + " from \(ride.from)\(atClock(first.departure)), and get off at \(ride.to)\(atClock(last.arrival))"
            + " (\(stops.count - 1) stop\(stops.count == 2 ? "" : "s"))"
        return (ride, instruction)
    }

    /// An encoded polyline: differences in millionths of a degree, five bits to a character, with the sign lowest.
    static func corners(of shape: String) -> [Coordinate]? {
        var (numbers, value, shift) = ([Int](), 0, 0)
        for byte in shape.utf8 {
            guard (63..<127).contains(byte), shift <= 30 else { return nil }
            value |= Int((byte - 63) & 0x1F) << shift
            shift += 5
            guard (byte - 63) & 0x20 == 0 else { continue }
            numbers.append((numbers.dropLast().last ?? 0) + (value & 1 == 0 ? value >> 1 : ~(value >> 1)))
            (value, shift) = (0, 0)
        }
        guard shift == 0, !numbers.isEmpty, numbers.count.isMultiple(of: 2) else { return nil }
        let corners = stride(from: 0, to: numbers.count, by: 2).map {
            Coordinate(latitude: Double(numbers[$0]) / 1e6, longitude: Double(numbers[$0 + 1]) / 1e6)
        }
        return corners.allSatisfy(\.isValid) ? corners : nil
    }
}
