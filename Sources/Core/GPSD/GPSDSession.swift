import LocationSupport
import NMEA
import Positioning

/// Follows one of the receivers behind a gpsd, and another only when that one has a better grade of fix.
package struct GPSDSession {
    private struct Receiver {
        var epochs = GPSDEpochs()
        var cadence = FixCadence(isLive: true)
        var usableUntil: Uptime?

        func grade(at now: Uptime) -> FixGrade {
            usableUntil.map { now < $0 } == true ? .usable : cadence.isTracking(at: now) ? .poor : .void
        }

        mutating func note(_ report: ReceiverReport, at now: Uptime) {
            switch report {
            case .fix(let location):
                cadence.note(location.timestamp, at: now)
                if FixGrade(location) == .usable { usableUntil = cadence.lostAt }
            case .noFix(let time, _): cadence.noteEpoch(time, at: now)
            case .stray(let cause): if cause != .frozen { cadence.noteStray(at: now) }
            case .dispute, .heading, .satellites: break
            }
        }
    }

    private static let mostReceivers = 32

    private let wantedDevice: String?
    private var receivers: [String: Receiver] = [:]
    /// Nil until gpsd has listed them.
    private(set) var devices: Set<String>?
    private(set) var followed: String?
    var voided = VoidedEpochs()
    /// The indices in the list of reports at which `followed` changed. The caller empties it.
    var pathBreaks: [Int] = []
    /// One receiver's reports, before they are forwarded. It is kept to reuse its memory.
    private var pending: [ReceiverReport] = []

    package init(device: String?) { wantedDevice = device }

    var hasDevice: Bool { devices?.isEmpty == false }
    var awaitsSilence: Bool { receivers.values.contains(where: \.epochs.isOpen) }

    package mutating func add(_ message: GPSDMessage, from path: String, now: Now, to reports: inout [ReceiverReport]) {
        switch message {
        case .devices(let listed):
            devices = []
            for device in listed { note(device) }
        case .device(let device):
            note(device)
        case .other:
            break
        default:
            guard admit(path) else { return }
            receivers[path]?.epochs.add(message, now: now, to: &pending)
            forwardPending(from: path, now: now.uptime, to: &reports)
        }
    }

    mutating func pause(now: Uptime, to reports: inout [ReceiverReport]) {
        for path in receivers.keys.sorted() {
            receivers[path]?.epochs.close(to: &pending)
            forwardPending(from: path, now: now, to: &reports)
        }
    }

    private mutating func admit(_ path: String) -> Bool {
        guard wantedDevice == nil || wantedDevice == path || path.isEmpty else { return false }
        if receivers[path] == nil, receivers.count < Self.mostReceivers { receivers[path] = Receiver() }
        guard receivers[path] != nil else { return false }
        if devices?.contains(path) != true { devices = (devices ?? []).union([path]) }
        return true
    }

    private mutating func note(_ device: GPSDMessage.Device) {
        guard let path = device.path else { return }
        if device.isRemoved {
            devices?.remove(path)
            receivers[path] = nil
        } else if admit(path) {
            receivers[path]?.epochs.driver = device.driver
        }
    }

    /// Empties `pending`, which came from the receiver at `path`, and passes on what the stream should hold.
    private mutating func forwardPending(from path: String, now: Uptime, to reports: inout [ReceiverReport]) {
        guard !pending.isEmpty else { return }
        for var report in pending {
            if case .fix(let location) = report, voided.contains(location, isOnlyReceiver: receivers.count == 1) {
                report = .noFix(location.timestamp)
            }
            receivers[path]?.note(report, at: now)
            if followed != path, case .fix(let location) = report,
                FixGrade(location) > followed.flatMap({ receivers[$0]?.grade(at: now) }) ?? .void
            {
                followed = path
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
