import LocationModel
import LocationProtocol
import LocationSupport

/// One device for Home Assistant's MQTT discovery: a tracker, and binary sensors for alarms, blindness and each region.
///
/// States are retained, and published only when they change.
package struct HomeAssistant: BrokerFormat {
    package static let mostRegions = 500

    private let name: String
    private let discoveryPrefix: String
    private let base: String
    private var published: [String: [UInt8]] = [:]
    private var regions: Set<String> = []
    private var takesNewRegions = true
    /// Until then, other alarms may stand than those that events have told of.
    private var hasSnapshot = false
    private var raised: [String: Alarm.Cause] = [:]
    /// By region, and under nil for the whole daemon.
    private var blindness: [String?: String] = [:]

    package init(device name: String, discoveryPrefix: String) {
        (self.name, self.discoveryPrefix, base) = (name, discoveryPrefix, "locationd/\(name)")
    }

    package var will: Publication? { Publication("\(base)/availability", "offline".utf8) }
    package var wantsSnapshots: Bool { true }

    package var announcedRegions: [String] {
        get { regions.sorted() }
        set { regions = Set(newValue) }
    }

    package mutating func greet() -> [Publication] {
        published = [:]
        let tracker = discovery("device_tracker", "position", name: nil) { json in
            json.member("json_attributes_topic", "\(base)/position")
            json.member("source_type", "gps")
        }
        return changes([tracker, problemSensor("alarm", name: "Alarm"), problemSensor("blind", name: "Blind")])
    }

    package mutating func publications(forAvailability isAvailable: Bool) -> [Publication] {
        changes([Publication("\(base)/availability", (isAvailable ? "online" : "offline").utf8)])
    }

    package mutating func publications(for report: Report) -> [Publication] {
        switch report {
        case .position(let fix): [Publication("\(base)/position", Self.attributes(of: fix))]
        case .event(let event):
            changes(states(after: event)) + [Publication("\(base)/event", event.line, isRetained: false)]
        case .snapshot(let snapshot): changes(states(of: snapshot))
        }
    }

    private mutating func states(after event: JournaledEvent) -> [Publication] {
        switch (event.type, event.identifier) {
        case ("region", let identifier?):
            if takesNewRegions, regions.count < Self.mostRegions { regions.insert(identifier) }
            return regions.contains(identifier) ? region(identifier, event.event == "exit" ? .outside : .inside) : []
        case ("alarm", let identifier?):
            raised[identifier] = event.event == "raised" ? event.cause : nil
            return hasSnapshot || !raised.isEmpty ? alarmState : []
        case ("monitoring", let identifier):
            blindness[identifier] = ["blind", "degraded"].contains(event.event) ? event.reason ?? "" : nil
            return hasSnapshot || !blindness.isEmpty ? blindState : []
        default:
            return []
        }
    }

    private mutating func states(of snapshot: Snapshot) -> [Publication] {
        var all: [Publication] = []
        (blindness, hasSnapshot) = ([:], true)
        blindness[nil] = snapshot.blindness
        if let listed = snapshot.regions {
            let present = Set(listed.map(\.identifier))
            // An empty message takes the sensor out of Home Assistant, and what is retained out of the broker.
            all += regions.subtracting(present).sorted().flatMap { region($0, .unknown) }.map {
                Publication($0.topic, [])
            }
            (regions, takesNewRegions) = (present, !snapshot.isPartial)
            for entry in listed {
                all += region(entry.identifier, entry.state)
                if snapshot.blindness == nil { blindness[entry.identifier] = entry.blindness }
            }
        } else {
            all += regions.sorted().flatMap { region($0, .unknown) }
        }
        guard let alarms = snapshot.alarms else {
            return all + [Publication("\(base)/alarm", "None".utf8)] + blindState
        }
        raised = [:]
        for alarm in alarms where alarm.state == .raised { raised[alarm.identifier] = alarm.cause }
        return all + alarmState + blindState
    }

    private func region(_ identifier: String, _ state: Region.State) -> [Publication] {
        let topic = "\(base)/region/\(identifier.slug)"
        let sensor = discovery("binary_sensor", "region-\(identifier.slug)", name: identifier) { json in
            json.member("state_topic", topic)
            json.member("icon", "mdi:map-marker-radius")
        }
        return [sensor, Publication(topic, (state == .inside ? "ON" : state == .outside ? "OFF" : "None").utf8)]
    }

    private var alarmState: [Publication] {
        problem("alarm", isOn: !raised.isEmpty) { json in
            json.key("alarms")
            json.array(raised.sorted { $0.key < $1.key }) { json, alarm in
                json.object { json in
                    json.member("identifier", alarm.key)
                    json.member("cause", alarm.value.rawValue)
                }
            }
        }
    }

    private var blindState: [Publication] {
        let first = blindness.min { $0.key ?? "" < $1.key ?? "" }
        return problem("blind", isOn: first != nil) { json in
            json.member("identifier", first?.key)
            json.member("reason", first?.value)
        }
    }

    /// The attributes come first, so that an automation on the state finds them.
    private func problem(_ key: String, isOn: Bool, attributes: (inout JSONWriter) -> Void) -> [Publication] {
        [
            Publication("\(base)/\(key)/attributes", JSONWriter.payload(attributes)),
            Publication("\(base)/\(key)", (isOn ? "ON" : "OFF").utf8),
        ]
    }

    private func problemSensor(_ key: String, name: String) -> Publication {
        discovery("binary_sensor", key, name: name) { json in
            json.member("state_topic", "\(base)/\(key)")
            json.member("json_attributes_topic", "\(base)/\(key)/attributes")
            json.member("device_class", "problem")
        }
    }

    /// An entity without a name takes the device's.
    private func discovery(
        _ component: String, _ key: String, name entity: String?, _ members: (inout JSONWriter) -> Void
    ) -> Publication {
        let device = "locationd_\(name.slug)"
        // A slug has no two underscores together, so no other device and key give this id.
        let id = "\(device)__\(key)"
        let payload = JSONWriter.payload { json in
            json.member("name", orNull: entity)
            json.member("unique_id", id)
            members(&json)
            json.member("availability_topic", "\(base)/availability")
            json.member("device") { json in
                json.key("identifiers")
                json.array([device]) { $0.string($1) }
                json.member("name", name)
                json.member("model", "locationd")
                json.member("sw_version", productVersion)
            }
        }
        return Publication("\(discoveryPrefix)/\(component)/\(id)/config", payload)
    }

    private mutating func changes(_ all: [Publication]) -> [Publication] {
        all.filter { publication in
            defer { published[publication.topic] = publication.payload.isEmpty ? nil : publication.payload }
            return published[publication.topic] != publication.payload
        }
    }

    private static func attributes(of fix: Location) -> [UInt8] {
        JSONWriter.payload { json in
            json.member("latitude", fix.latitude, decimals: 9)
            json.member("longitude", fix.longitude, decimals: 9)
            json.member("gps_accuracy", fix.assumedAccuracy, decimals: 3)
            json.member("altitude", fix.altitude, decimals: 2)
            json.member("speed", fix.speed, decimals: 2)
            json.member("course", direction: fix.course, decimals: 1)
            json.member("timestamp", fix.timestamp)
        }
    }
}
