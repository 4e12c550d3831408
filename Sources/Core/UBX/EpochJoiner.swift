import Geodesy
import LocationModel
import Positioning

/// Makes one report an epoch out of those that a stream's NMEA and its UBX give.
///
/// The two are one receiver's while they give the same place for the same instant. The joiner then learns which of them
/// describe each epoch, since their rates may differ, and waits for those that are due. Otherwise it passes on one.
struct EpochJoiner {
    private struct Epoch {
        let time: Int
        var nmea: ReceiverReport?
        var ubx: ReceiverReport?
        /// The position in UBX's messages, even where they do not call it a fix.
        var ubxPlace: Coordinate?
    }

    /// One receiver's two protocols differ only by NMEA's rounding, which is less than this.
    private static let samePlaceInMeters = 0.5
    /// The first epochs are held for both protocols, to see whether they agree.
    private static let trialEpochs = 2
    /// So many late epochs in a row show that one protocol is delayed on its way, and cannot be joined to the other.
    private static let mostLateEpochs = 5
    /// After a change of protocol, epochs that lie up to this far before the last one sent are not sent again.
    private static let longestDelayInMilliseconds = 10_000

    /// The indices in the list of reports at which the fixes start to come from another receiver. The caller empties it.
    var pathBreaks: [Int] = []
    private(set) var isHolding = false
    private var current: Epoch?
    private var schedule = EpochSchedule()
    private var chooser = ProtocolChooser()
    private var isOneReceiver = false
    private var (epochs, lateEpochs) = (0, 0)
    private var lastUBX: Int?
    /// The time of day in NMEA's newest position sentence, and the value of `epochs` when it came.
    private var latestSentence: (time: Int, epochs: Int)?
    /// The last epoch of UBX that went out before any NMEA came.
    private var ubxAlone: (time: Timestamp, place: Coordinate?)?
    private var lastSent: (time: Int, origin: Origin)?

    /// For an epoch that went out by itself, because the stream had not shown the other protocol yet.
    mutating func noteSent(at time: Timestamp, from origin: Origin, isFix: Bool, place: Coordinate? = nil) {
        if origin == .ubx { ubxAlone = (time, place) }
        chooser.noteSent(from: origin, at: time.millisecondOfDay, isFix: isFix)
        if isFix { lastSent = (time.millisecondOfDay, origin) }
    }

    mutating func noteSentence(at time: Int) {
        if latestSentence?.time != time { latestSentence = (time, epochs) }
    }

    /// Epochs are matched by their time of day, because NMEA may have no date.
    mutating func add(
        _ report: ReceiverReport, from origin: Origin, place: Coordinate?, to reports: inout [ReceiverReport]
    ) {
        guard let time = report.time?.millisecondOfDay else {
            // One protocol's trouble is none while the other is followed.
            if case .stray = report, origin != chooser.followed ?? origin { return }
            return reports.append(report)
        }
        if let (time, place) = ubxAlone.take() {
            current = Epoch(time: time.millisecondOfDay, ubx: .noFix(time), ubxPlace: place)
        }
        // UBX's epochs come in their own order, so only they can show that the receiver's clock has stepped back.
        let hasSteppedBack = origin == .ubx && lastUBX.map { EpochSequence.isBefore(time, $0) } == true
        if origin == .ubx { lastUBX = time }
        var isPair = false
        if let current, (origin == .ubx ? current.nmea : current.ubx) != nil {
            isPair = abs(millisecondsApart(current.time, time)) <= EpochSequence.toleranceInMilliseconds
            let isLate = EpochSequence.isBefore(time, current.time) && !hasSteppedBack
            if isLate, dropsLateEpoch(from: origin, behind: current) { return }
        }
        if !isPair {
            send(to: &reports)
            (current, isHolding, epochs) = (Epoch(time: time), true, epochs &+ 1)
            schedule.beginEpoch()
        }
        schedule.note(origin.rawValue)
        if origin == .ubx { current?.ubx = report } else { current?.nmea = report }
        if origin == .ubx { current?.ubxPlace = place }
        if isPair {
            compare()
            // The first of the two has gone out. The second matters only if it is another receiver's.
            if !isHolding, !isOneReceiver { offer(report, from: origin, at: time, to: &reports) }
            // Or it was passed over as another receiver's, which it has now proved not to be.
            if isOneReceiver, current?.ubx?.grade != .void, lastSent?.time != current?.time { isHolding = true }
        }
        if isPair || (isOneReceiver ? schedule.isWhole : epochs > Self.trialEpochs) { send(to: &reports) }
    }

    /// Sends the epoch that is held, as far as it has come.
    mutating func send(to reports: inout [ReceiverReport]) {
        guard isHolding, let epoch = current else { return }
        isHolding = false
        guard !isOneReceiver else {
            guard let report = Self.best(nmea: epoch.nmea, ubx: epoch.ubx) else { return }
            let origin: Origin = epoch.ubx?.grade ?? .void > .void ? .ubx : .nmea
            chooser.noteSent(from: origin, at: epoch.time, isFix: report.grade > .void)
            lastSent = (epoch.time, origin)
            return reports.append(report)
        }
        if let ubx = epoch.ubx { offer(ubx, from: .ubx, at: epoch.time, to: &reports) }
        if let nmea = epoch.nmea { offer(nmea, from: .nmea, at: epoch.time, to: &reports) }
    }

    /// Whether an epoch that the other protocol has passed is left out.
    private mutating func dropsLateEpoch(from origin: Origin, behind current: Epoch) -> Bool {
        let isCovered = isOneReceiver || (chooser.followed == .ubx && current.ubx?.grade != .void)
        if origin == .nmea, isCovered, wasHeld(until: current) { return true }
        guard isOneReceiver else { return false }
        lateEpochs += 1
        isOneReceiver = lateEpochs < Self.mostLateEpochs
        return true
    }

    /// Whether an earlier epoch of NMEA is late only because its decoder held it, and not by its clock or on its way.
    private func wasHeld(until current: Epoch) -> Bool {
        latestSentence.map { $0.epochs != epochs || !EpochSequence.isBefore($0.time, current.time) } ?? false
    }

    private mutating func compare() {
        lateEpochs = 0
        guard case .fix(let text) = current?.nmea else { return }
        isOneReceiver = current?.ubxPlace.map { $0.distance(to: text.coordinate) <= Self.samePlaceInMeters } ?? false
    }

    private mutating func offer(
        _ report: ReceiverReport, from origin: Origin, at time: Int, to reports: inout [ReceiverReport]
    ) {
        guard chooser.admits(report.grade, from: origin, at: time) else { return }
        if let lastSent, lastSent.origin != origin, report.grade > .void {
            let repeats = -EpochSequence.toleranceInMilliseconds...Self.longestDelayInMilliseconds
            guard !repeats.contains(millisecondsApart(time, lastSent.time)) else { return }
            pathBreaks.append(reports.count)
        }
        if report.grade > .void { lastSent = (time, origin) }
        if let usable = origin == .ubx ? Self.best(nmea: nil, ubx: report) : report { reports.append(usable) }
    }

    /// UBX's word on a fix stands. Where it gives a position and no word on it, NMEA's does.
    private static func best(nmea: ReceiverReport?, ubx: ReceiverReport?) -> ReceiverReport? {
        guard case .fix(let binary) = ubx else { return ubx ?? nmea }
        if case .fix(let text) = nmea { return .fix(binary.completed(from: text)) }
        return binary.quality != nil ? .fix(binary) : nmea ?? .stray(.unflagged)
    }
}

extension ReceiverReport {
    fileprivate var grade: FixGrade {
        if case .fix(let location) = self, location.quality != nil { FixGrade(location) } else { .void }
    }
}
