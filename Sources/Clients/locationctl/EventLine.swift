import LocationClient

private let timeColumns = 24
private let typeColumns = 10

/// One event as one line for people: its time, its type, and what it says.
enum EventLine {
    /// Nil for what a later daemon has added.
    static func text(of message: Message, speeds: SpeedUnit) throws(ConnectionError) -> String? {
        switch message.type {
        case "location":
            let location: Location = try message.decode()
            return line(location.timestamp, "location", details(of: location, speeds: speeds))
        case "heading":
            let heading: Heading = try message.decode()
            return line(heading.timestamp, "heading", details(of: heading))
        case "region":
            return try message.regionEvent().map { line($0.timestamp, $0.event.rawValue, details(of: $0)) }
        case "alarm":
            return try message.alarmEvent().map { alarm in
                line(
                    alarm.timestamp, "alarm",
                    [alarm.event.rawValue, alarm.text, alarm.sequence.map { "sequence \($0)" }])
            }
        case "proximity":
            let near: Proximity = try message.decode()
            return line(
                near.timestamp, "proximity",
                [
                    near.identifier, near.state.rawValue, near.depthText,
                    near.distance.map { "centre \($0.metersText) at \(near.bearing?.directionText ?? "")" },
                    near.reason.map { "BLIND: \($0)" },
                ])
        case "significantChange":
            let change: SignificantChange = try message.decode()
            return line(
                change.location.timestamp, "moved",
                ["to \(change.location.coordinate.text)", change.sequence.map { "sequence \($0)" }])
        case "visit":
            return try message.visit().map { visit in
                line(
                    visit.departureDate ?? visit.arrivalDate, visit.event.rawValue,
                    ["at \(visit.coordinate.text)", visit.sequence.map { "sequence \($0)" }])
            }
        case "satellites":
            let satellites = try message.satellites()
            let strongest = satellites.compactMap(\.snr).max().map { "strongest \($0.fixed(0)) dB-Hz" }
            return line(
                nil, "satellites", ["\(satellites.count(where: \.used)) used of \(satellites.count)", strongest])
        case "status":
            let status: Status = try message.decode()
            let sources = status.sources?.map { "\($0.source) \($0.state)" + ($0.reason.map { " (\($0))" } ?? "") }
            return line(nil, "status", (sources ?? [status.authorization.rawValue]) + (status.compass?.notes ?? []))
        default:
            return nil
        }
    }

    static func text(of notice: Notice) -> String {
        line(notice.timestamp, notice.kind.rawValue, [notice.identifier, notice.message.withFlags])
    }

    private static func line(_ time: Timestamp?, _ type: String, _ details: [String?]) -> String {
        ([(time?.description ?? "-").padded(to: timeColumns), type.padded(to: typeColumns)] + details.compactMap(\.self))
            .joined(
                separator: "  ")
    }

    private static func details(of location: Location, speeds: SpeedUnit) -> [String?] {
        [
            location.coordinate.text, location.horizontalAccuracy.map { "±\($0.metersText)" },
            location.altitude.map { "altitude \($0.metersText)" }, location.speed.map(speeds.text),
            location.course.map { "course \($0.directionText)" }, location.floor.map { "floor \($0)" },
            location.quality?.rawValue,
            location.correctionAge.map { "corrections \($0.plain) s old" },
            location.age.map { "(\($0.fixed(1)) s old)" },
        ]
    }

    private static func details(of heading: Heading) -> [String?] {
        [
            heading.trueHeading.map { "\($0.directionText) true" },
            heading.magneticHeading.map { "\($0.directionText) magnetic" },
            heading.headingAccuracy.map { "±\($0.fixed(0))°" }, "from \(heading.source)",
            heading.calibrated == false ? "(uncalibrated)" : nil,
        ]
    }

    private static func details(of event: RegionEvent) -> [String?] {
        [
            event.identifier, "at \(event.location.coordinate.text)", event.sequence.map { "sequence \($0)" },
            event.initial == true ? "(already inside)" : nil, event.durable == false ? "(not stored)" : nil,
        ]
    }
}
