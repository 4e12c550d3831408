import LocationClient
import LocationProtocol

/// All that is known of one region just now.
struct RegionReport {
    /// How long a new region may take to have a state, and how often it is asked for.
    private static let stateTimeout = Duration.seconds(10)
    private static let statePollPeriod = Duration.milliseconds(100)

    let entry: MonitoredRegion
    /// Nil while location services are off.
    let proximity: Proximity?
    let status: Status
    /// Nil unless the region has an alarm.
    let alarms: AlarmList?

    /// With `awaitsState` it waits for the few fixes that decide a new region's state, unless none is to be expected.
    init(of identifier: String, from daemon: LocationManager, awaitsState: Bool = false) async throws {
        let deadline = ContinuousClock.now + Self.stateTimeout
        while awaitsState, .now < deadline, case let now = try await daemon.proximity(identifier),
            now.state == .unknown || now.timestamp == nil, !now.blind
        {
            try await Task.sleep(for: Self.statePollPeriod)
        }
        entry = try await daemon.region(identifier)
        status = try await daemon.status()
        proximity = status.locationServicesEnabled ? try await daemon.proximity(identifier) : nil
        alarms = entry.region.alarm == nil ? nil : try await daemon.alarms()
    }

    var region: Region { entry.region }
    var state: Region.State { proximity?.state ?? entry.state }
    var blindness: String? { proximity?.reason ?? entry.blindness }
    var alarm: Alarm? { alarms?.alarms.first { $0.identifier == region.identifier } }

    var stateText: String { state.rawValue + (blindness.map { ", but BLIND: \($0)" } ?? "") }
    var alarmText: String? {
        alarms.map { _ in
            alarm.map { "\($0.state.rawValue.uppercased()), \($0.cause), since \($0.timestamp)" } ?? "none stands"
        }
    }
    var wayText: String? {
        let age = blindness == nil ? nil : proximity?.timestamp.map { ", as of \($0)" }
        return proximity?.distance.map {
            "\($0.metersText), bearing \(proximity?.bearing?.directionText ?? "")\(age ?? "")"
        }
    }

    /// The region's own `margin` keeps its name, so the one in force is `currentMargin`.
    func write(to json: inout JSONWriter) {
        json.members(of: region)
        json.member("configured", entry.isConfigured ? true : nil)
        var measures = proximity ?? Proximity(identifier: region.identifier, state: state)
        (measures.blind, measures.reason, measures.margin) = (blindness != nil, blindness, nil)
        json.measures(of: measures)
        json.member("currentMargin", proximity?.margin)
        json.member("horizontalAccuracy", status.horizontalAccuracy)
        json.member("quality", status.quality?.rawValue)
        if let alarm { json.member("standingAlarm") { $0.members(of: alarm) } }
        json.member("listeners", alarms?.listeners)
    }
}

extension Status {
    /// Nil while no source is tracking.
    var fixText: String? {
        guard sources?.contains(where: { $0.state == .tracking }) == true else { return nil }
        return [horizontalAccuracy.map { "±\($0.metersText)" } ?? "accuracy unknown", quality?.rawValue].compactMap(
            \.self
        )
        .joined(separator: ", ")
    }
}
