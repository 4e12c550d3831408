import LocationModel
import LocationProtocol
import LocationSupport
import Motion

/// The lines that the daemon sends unasked.
enum Events {
    static let hello = line("hello") { json in
        json.member("protocol", 1 as Int)
        json.member("version", productVersion)
        json.member("try") { $0.member("op", "subscribe") }
    }

    static func line(_ type: String, _ members: (inout JSONWriter) -> Void) -> [UInt8] {
        JSONWriter.line { json in
            json.member("type", type)
            members(&json)
        }
    }

    static func location(_ location: Location) -> [UInt8] { line("location") { $0.members(of: location) } }

    static func error(_ error: LocationError, topic: Topic) -> [UInt8] {
        line("error") { json in
            json.member("topic", topic.rawValue)
            json.members(of: error)
        }
    }

    static func skipped(_ topic: Topic, count: Int?) -> [UInt8] {
        line("skipped") { json in
            json.member("topic", topic.rawValue)
            json.member("count", count)
        }
    }

    static func satellites(_ satellites: [Satellite]) -> [UInt8] {
        line("satellites") { json in
            json.key("satellites")
            json.array(satellites) { json, satellite in json.object { $0.members(of: satellite) } }
        }
    }

    /// Without a reason, it says that monitoring has resumed.
    static func monitoring(blindBecause reason: String?, at time: Timestamp) -> [UInt8] {
        line("monitoring") { json in
            json.member("event", reason == nil ? "resumed" : "blind")
            json.member("reason", reason)
            json.member("timestamp", time)
        }
    }

    static func significantChange(_ location: Location) -> [UInt8] {
        line("significantChange") { json in
            json.member("timestamp", location.timestamp)
            json.member("location") { $0.members(of: location) }
        }
    }

    static func visit(_ rest: Rest, departure: Timestamp?) -> [UInt8] {
        line("visit") { json in
            json.member("event", departure == nil ? "arrival" : "departure")
            json.member("timestamp", departure ?? rest.arrival)
            json.member("latitude", rest.place.latitude, decimals: 9)
            json.member("longitude", rest.place.longitude, decimals: 9)
            json.member("arrivalDate", rest.arrival)
            json.member("departureDate", departure)
        }
    }
}
