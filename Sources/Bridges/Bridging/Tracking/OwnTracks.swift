import LocationModel
import LocationProtocol

/// OwnTracks' messages: locations, and transitions on the subtopic `event`. Their numbers are whole.
package struct OwnTracks: BrokerFormat {
    private let topic: String
    /// The two letters that a map shows.
    private let trackerID: String
    package var announcedRegions: [String] = []

    package init(device name: String) { (topic, trackerID) = ("owntracks/locationd/\(name)", String(name.suffix(2))) }

    package var will: Publication? { nil }
    package var wantsSnapshots: Bool { false }

    package func greet() -> [Publication] { [] }
    package func publications(forAvailability isAvailable: Bool) -> [Publication] { [] }

    package func publications(for report: Report) -> [Publication] {
        switch report {
        case .position(let fix):
            let payload = message("location", fix, at: fix.timestamp) { json in
                json.member("alt", fix.altitude, decimals: 0)
                json.member("vac", fix.verticalAccuracy?.rounded(.up), decimals: 0)
                json.member("vel", fix.speed?.kilometersPerHour, decimals: 0)
                json.member("cog", direction: fix.course, decimals: 0)
            }
            return [Publication(topic, payload)]
        case .event(let event):
            guard event.isCrossing, let fix = event.location else { return [] }
            let payload = message("transition", fix, at: event.timestamp) { json in
                json.member("event", event.event == "enter" ? "enter" : "leave")
                json.member("desc", event.identifier)
                // The time at which the region was made is not kept.
                json.member("wtst", event.timestamp.unixSeconds)
                json.member("t", "c")
            }
            return [Publication("\(topic)/event", payload, isRetained: false)]
        case .snapshot:
            return []
        }
    }

    private func message(_ type: String, _ fix: Location, at time: Timestamp, _ members: (inout JSONWriter) -> Void)
        -> [UInt8]
    {
        JSONWriter.payload { json in
            json.member("_type", type)
            json.member("tid", trackerID)
            json.member("tst", time.unixSeconds)
            json.member("lat", fix.latitude, decimals: 9)
            json.member("lon", fix.longitude, decimals: 9)
            // Home Assistant discards an accuracy of zero.
            json.member("acc", max(fix.assumedAccuracy.rounded(.up), 1), decimals: 0)
            members(&json)
        }
    }
}
