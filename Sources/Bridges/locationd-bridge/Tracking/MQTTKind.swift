import Bridging
import CommandOptions
import EventLoop
import FoundationEssentials
import LocationSupport

extension Kind {
    static let mqtt = Kind(
        name: "mqtt", summary: "Report to an MQTT broker, for Home Assistant or OwnTracks.",
        options: [
            OptionSpec("broker", value: "URL", help: "mqtt://[USER@]HOST:PORT, or mqtts:// for TLS"),
            OptionSpec("device", value: "NAME", help: "this device's name (the host's name)"),
            OptionSpec("format", value: "FORMAT", help: "homeassistant (the default) or owntracks"),
            OptionSpec("discovery-prefix", value: "TOPIC", help: "as Home Assistant has it (homeassistant)"),
        ] + TrackerSettings.options,
        example: "--broker mqtts://van@home.example:8883 --password-file secret --device van"
    ) { settings throws(Failure) in
        let broker = try settings.required("broker") { text throws(Failure) in
            let broker = try PeerAddress(text, scheme: "mqtt", port: 1883, tlsPort: 8883)
            guard broker.path.isEmpty else {
                throw Failure("it has a path; the topics follow from --device and --format")
            }
            return broker
        }
        let named = try settings.optional("device") { name throws(Failure) in
            try topicPart(TrackerSettings.device(name), without: "/+#")
        }
        let device = named ?? ProcessInfo.processInfo.hostName
        let prefix = try settings.optional("discovery-prefix") { text throws(Failure) in
            try topicPart(text, without: "+#")
        }
        let formatName =
            try settings.optional("format") { text throws(Failure) in
                let name = text.lowercased().filter(\.isLetter)
                guard ["homeassistant", "owntracks"].contains(name) else {
                    throw Failure("write homeassistant or owntracks")
                }
                return name
            } ?? "homeassistant"
        let format: any BrokerFormat =
            formatName == "owntracks"
            ? OwnTracks(device: device) : HomeAssistant(device: device, discoveryPrefix: prefix ?? "homeassistant")
        let name = "\(formatName)-\(device.slug)"
        let options = MQTTConnection.Options(
            broker: broker, password: try settings.password(of: broker.user), authorities: try settings.authorities(),
            clientID: "locationd-\(name)")
        let tracking = try TrackerSettings(settings, name: name)
        return { loop throws(Failure) in try Tracker(tracking, to: Broker(options, format: format, on: loop), on: loop)
        }
    }
}

private func topicPart(_ text: String, without special: String) throws(Failure) -> String {
    guard !text.utf8.contains(where: special.utf8.contains) else {
        throw Failure(
            "it becomes part of a topic, in which \(special.map(String.init).joined(separator: " ")) have a meaning; leave those out"
        )
    }
    return text
}
