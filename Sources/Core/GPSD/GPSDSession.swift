import LocationSupport
import Positioning

/// Follows one of the receivers behind a gpsd, and another only when that one has a better grade of fix.
struct GPSDSession {
    private var receivers: [String: GPSDReceiver] = [:]
    var devices: GPSDDevices
    private(set) var followed: String?
    var readsSatellites = false
    /// The indices in the list of reports at which `followed` changed. The caller empties it.
    var pathBreaks: [Int] = []
    /// One receiver's reports, before they are forwarded. It is kept to reuse its memory.
    private var pending: [ReceiverReport] = []

    init(device: String?) { devices = GPSDDevices(wanted: device) }

    var awaitsSilence: Bool { receivers.values.contains(where: \.awaitsSilence) }

    /// Whether gpsd's TPV, SKY and GST can go unread: those of one device or, with none, on the main connection.
    func needsNoEpochs(of device: String?, at now: Uptime) -> Bool {
        guard let device else { return !devices.tapped.isEmpty && devices.tapped.count == receivers.count }
        return receivers[device]?.needsNoEpochs(at: now) == true
    }

    mutating func add(packet: [UInt8], from path: String, now: Now, to reports: inout [ReceiverReport]) {
        receivers[path]?.packets.readsSatellites = readsSatellites
        let breaks = receivers[path]?.add(packet: packet, now: now, to: &pending) ?? []
        forwardPending(from: path, breakingAt: breaks, now: now.uptime, to: &reports)
    }

    mutating func add(_ message: GPSDMessage, from named: String, now: Now, to reports: inout [ReceiverReport]) {
        switch message {
        case .devices(let listed):
            // gpsd passes on the JSON that a device sends, and a list in that is another gpsd's.
            guard !receivers.values.contains(where: \.sendsJSON) else { return }
            devices.removeAll()
            for device in listed { note(device) }
            for path in receivers.keys where !devices.contains(path) { forget(path) }
        case .device(let device):
            note(device)
        case .watch, .other:
            break
        default:
            let path = named.isEmpty ? devices.only ?? named : named
            guard admit(path, hasSent: true) else { return }
            receivers[path]?.add(message, now: now, to: &pending)
            forwardPending(from: path, breakingAt: [], now: now.uptime, to: &reports)
        }
    }

    mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) {
        for path in receivers.keys.sorted() {
            let breaks = receivers[path]?.pause(isFinal: isFinal, now: now, to: &pending) ?? []
            forwardPending(from: path, breakingAt: breaks, now: now.uptime, to: &reports)
        }
    }

    private mutating func admit(_ path: String, hasSent: Bool) -> Bool {
        guard devices.insert(path, hasSent: hasSent), devices.isWanted(path) else { return false }
        if receivers.index(forKey: path) == nil { receivers[path] = GPSDReceiver() }
        return true
    }

    private mutating func note(_ device: GPSDMessage.Device) {
        guard let path = device.path else { return }
        if device.isRemoved {
            devices.remove(path)
            forget(path)
        } else if admit(path, hasSent: device.driver != nil) {
            receivers[path]?.driver = device.driver
        }
    }

    private mutating func forget(_ path: String) {
        receivers[path] = nil
        if followed == path { followed = nil }
    }

    /// Empties `pending`, which came from the receiver at `path`, and passes on what the stream should hold.
    private mutating func forwardPending(
        from path: String, breakingAt breaks: [Int], now: Uptime, to reports: inout [ReceiverReport]
    ) {
        guard !pending.isEmpty else { return }
        for (index, report) in pending.enumerated() {
            receivers[path]?.note(report, at: now)
            if followed != path, case .fix(let location) = report,
                FixGrade(location) > followed.flatMap({ receivers[$0]?.grade(at: now) }) ?? .void
            {
                followed = path
                pathBreaks.append(reports.count)
            } else if followed == path, breaks.contains(index) {
                pathBreaks.append(reports.count)
            }
            // Headings pass from every device, because a compass is often a device of its own.
            if case .heading = report {
                reports.append(report)
            } else if path == followed ?? path {
                reports.append(report)
            }
        }
        pending.removeAll(keepingCapacity: true)
    }
}
