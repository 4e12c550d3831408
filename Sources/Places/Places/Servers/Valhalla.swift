import LocationModel
import LocationProtocol

/// Questions for a Valhalla server.
package enum Valhalla {
    /// A `failure` is a valid answer, such as that no road is near. A fault of the server is thrown instead.
    package typealias Question = ServerQuestion<Result<Answer, LocationError>>

    package struct Answer: Sendable {
        package let routes: [Route]
        /// Seconds by which the time at the start is ahead of UTC, if a time was given and there is a way.
        package let utcOffset: Double?
    }

    /// Valhalla takes the time that the clocks show at the start, and no offset.
    package struct Departure {
        let time: Timestamp
        package let utcOffset: Double

        package init(_ time: Timestamp, utcOffset: Double) { (self.time, self.utcOffset) = (time, utcOffset) }

        /// Rounded up to the minute, so that no ride has left already.
        var localText: String { String((time + (utcOffset + 59.999)).description.prefix(16)) }
    }

    private static let costings: [TravelMode: String] = [
        .driving: "auto", .walking: "pedestrian", .cycling: "bicycle", .transit: "multimodal",
    ]
    /// How many times worse a second of walking counts than one of riding. With less, it walks where a bus would do.
    private static let walkingReluctance = 5

    /// `reach` is how many metres from a road a point may lie.
    package static func route(
        from start: Coordinate, to end: Coordinate, mode: TravelMode, alternatives: Bool, reach: Double,
        departure: Departure? = nil
    ) -> Question {
        let request = JSONWriter.line { json in
            json.key("locations")
            json.array([start, end]) { json, point in
                json.object { json in
                    json.member("lat", point.latitude, decimals: coordinateDecimals)
                    json.member("lon", point.longitude, decimals: coordinateDecimals)
                    json.member("search_cutoff", Int(reach))
                }
            }
            json.member("costing", costings[mode])
            json.member("alternates", alternatives && mode != .transit ? 2 : nil)
            if let departure {
                json.member("date_time") { json in
                    json.member("type", 1)
                    json.member("value", departure.localText)
                }
            }
            guard mode == .transit else { return }
            json.member("costing_options") { json in
                json.member("pedestrian") { $0.member("mode_factor", walkingReluctance) }
                json.member("transit") { json in
                    json.member("use_bus", 1)
                    json.member("use_rail", 1)
                }
            }
        }
        return Question(path: "/route", parameters: [("json", String(decoding: request.dropLast(), as: UTF8.self))]) {
            status, body throws(Question.Nonsense) in
            guard let reply: Reply = Question.decode(body) else { throw Question.refusal(status: status, message: nil) }
            if let outcome = reply.code.flatMap({ outcome(ofError: $0, mode: mode, reach: reach) }) { return outcome }
            guard status == 200, let best = reply.trip else {
                throw Question.refusal(status: status, message: reply.error)
            }
            let trips = [best] + (reply.alternates ?? []).map(\.trip)
            let routes = try trips.filter { mode != .transit || $0.isTimetabled }.map {
                trip throws(Question.Nonsense) in
                guard let route = trip.route else { throw Question.refusal(status: status, message: nil) }
                return route
            }
            return .success(Answer(routes: routes, utcOffset: best.utcOffset))
        }
    }

    /// A walk of no length, whose answer tells the time at that point. The guess by longitude settles the day.
    package static func clock(at point: Coordinate, around time: Timestamp, reach: Double) -> Question {
        let hour = Timestamp(milliseconds: time.milliseconds - time.milliseconds % 3_600_000)
        return route(
            from: point, to: point, mode: .walking, alternatives: false, reach: reach,
            departure: Departure(hour, utcOffset: (point.longitude / 15).rounded() * 3600))
    }

    private static func outcome(ofError code: Int, mode: TravelMode, reach: Double) -> Result<Answer, LocationError>? {
        func notFound(_ message: String) -> Result<Answer, LocationError> {
            .failure(LocationError(.notFound, message))
        }
        return switch code {
        case 170, 440, 441, 442: .success(Answer(routes: [], utcOffset: nil))
        case 171:
            notFound(
                "the start or the destination is more than \(reach.text(decimals: 0)) m from any road that the server "
                    + "knows; choose a point nearer to one, and check that the server's map covers it")
        case 154: notFound("these places are farther apart than the server allows for \(mode); try another mode")
        default: nil
        }
    }

    private struct Reply: Decodable {
        private enum CodingKeys: String, CodingKey {
            case trip, alternates, error
            case code = "error_code"
        }

        struct Alternate: Decodable { let trip: ValhallaTrip }

        let trip: ValhallaTrip?
        let alternates: [Alternate]?
        let error: String?
        let code: Int?
    }
}
