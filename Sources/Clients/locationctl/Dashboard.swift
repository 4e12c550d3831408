import LocationClient
import LocationSupport

/// What `status --watch` shows. It does no I/O.
struct Dashboard {
    /// Seconds for which satellites are shown. Some receivers list their satellites only every 10 s.
    private static let skyLifetime = 15.0
    /// In dB-Hz; an open sky gives about this much.
    private static let fullSignal = 50.0
    /// Widths are in terminal columns.
    private static let labelWidth = 12
    private static let narrowestBarCell = 24
    private static let widestBar = 25
    private static let systemWidth = 8
    private static let idWidth = 4
    private static let signalWidth = 3
    /// What a cell takes beside its bar: those three, and the two spaces between cells.
    private static let barCellOverhead = 17

    private var sources: [SourceStatus] = []
    private var compassNotes: [String] = []
    private var fix: (location: Location, arrival: Uptime)?
    private var sky: (satellites: [Satellite], arrival: Uptime)?
    private var outage: String?
    private var blindness: String?
    private let speeds: SpeedUnit

    init(speeds: SpeedUnit) { self.speeds = speeds }

    mutating func note(_ update: Update<Message>, at now: Uptime) throws(ConnectionError) {
        switch update {
        case .notice(let notice):
            if notice.kind == .connected { outage = nil }
            if notice.kind == .disconnected { (outage, sources, fix, sky) = (notice.message, [], nil, nil) }
        case .value(let message):
            switch message.type {
            case "status":
                let status: Status = try message.decode()
                (sources, compassNotes) = (status.sources ?? [], status.compass?.notes ?? [])
                blindness = status.blindness
            case "satellites": sky = (try message.satellites(), now)
            case "location":
                let location: Location = try message.decode()
                fix = (location, now + -(location.age ?? 0))
            default: break
            }
        }
    }

    /// What matters most comes first, since a short window loses the end. A pipe has no width or height.
    func lines(at now: Uptime, width: Int?, height: Int?) -> [String] {
        let satellites = sky.flatMap { now - $0.arrival < Self.skyLifetime ? $0.satellites : nil } ?? []
        var facts = facts(at: now)
        if !satellites.isEmpty {
            facts.append(("Satellites", "\(satellites.count(where: \.used)) used (#) of \(satellites.count)"))
        }
        let text = facts.flatMap { label, value in
            let parts = width.map { value.printable.wrapped(to: $0 - Self.labelWidth) } ?? [value]
            return parts.enumerated().map { ($0 == 0 ? label : "").padded(to: Self.labelWidth) + $1 }
        }
        let room = height.map { $0 - text.count } ?? satellites.count
        return text + Self.bars(satellites, width: width ?? Screen.usualSize.columns, height: room)
    }

    private func facts(at now: Uptime) -> [(String, String)] {
        let isTracking = sources.contains { $0.state == .tracking }
        let location = fix?.location
        let state = location.map { isTracking ? $0.quality?.rawValue ?? "yes" : "lost" } ?? "none"
        let motion = [location?.speed.map(speeds.text), location?.course?.directionText].compactMap(\.self)
        let ofFix: [(String, String?)] = [
            ("Position", location?.coordinate.text),
            ("Age", fix.map { "\((now - $0.arrival).fixed(1)) s" }),
            ("Accuracy", location.map { $0.horizontalAccuracy.map { "±\($0.metersText)" } ?? "unknown" }),
            ("Corrections", location?.correctionAge.map { "\($0.plain) s old" }),
            ("Altitude", location?.altitude?.metersText),
            ("Motion", motion.isEmpty ? nil : motion.joined(separator: ", ")),
        ]
        let ofSources: [(String, String?)] = sources.flatMap {
            [("Source", "\($0.source) (\($0.stateText))"), ("Reason", $0.reason)]
        }
        let all =
            [("Fix", state), ("Daemon", outage), ("Blind", outage == nil ? blindness : nil)]
            + (isTracking ? ofFix + ofSources : ofSources + ofFix)
        return all.compactMap { label, value in value.map { (label, $0) } }
            + (outage == nil ? compassNotes : []).map { ("Compass", $0) }
    }

    /// In as few columns as the height allows. If some must go, the weakest do.
    private static func bars(_ satellites: [Satellite], width: Int, height: Int) -> [String] {
        guard height > 0, !satellites.isEmpty else { return [] }
        let columns = max(1, min((satellites.count + height - 1) / height, width / narrowestBarCell))
        let barWidth = min(max(width / columns - barCellOverhead, 1), widestBar)
        let cells = satellites.sorted { $0.snr ?? 0 > $1.snr ?? 0 }.prefix(columns * height)
            .sorted { ($0.system.rawValue, $0.id) < ($1.system.rawValue, $1.id) }
            .map { satellite in
                let share = min(max(satellite.snr ?? 0, 0) / fullSignal, 1)
                let bar = String(repeating: satellite.used ? "#" : "-", count: Int(share * Double(barWidth) + 0.5))
                return satellite.system.rawValue.padded(to: systemWidth) + "\(satellite.id)".padded(to: idWidth)
                    + (satellite.snr?.fixed(0) ?? "").padded(to: signalWidth) + bar.padded(to: barWidth)
            }
        let rows = (cells.count + columns - 1) / columns
        return aligned((0..<rows).map { row in stride(from: row, to: cells.count, by: rows).map { cells[$0] } })
    }
}
