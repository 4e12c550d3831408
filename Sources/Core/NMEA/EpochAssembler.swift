import LocationModel
import LocationSupport
import Positioning

/// Joins sentences into one report for each epoch.
struct EpochAssembler {
    /// VTG and GSA have no time. Between two epochs they belong to the one before, unless they are seen to lead.
    private struct Untimed<Value> {
        var leads = false
        var early: Value?
    }

    var calendar: StreamCalendar
    private var epoch: Epoch?
    private var schedule = EpochSchedule()
    private var sequence = EpochSequence()
    private var hasPositionSentences = false
    private var hasTimedSentences = false
    private var untimedEpochs = 0
    private var vtg = Untimed<GroundVelocity>()
    private var gsa = Untimed<Dilution>()
    private var overdueParts: [EpochSchedule.Part] = []
    private var recent = RecentAccuracy()
    private var lastPosition: Coordinate?

    private static let vtgPart = EpochSchedule.Part(Sentence.Kind.vtg.rawValue) << 16
    private static let gsaPart = EpochSchedule.Part(Sentence.Kind.gsa.rawValue) << 16
    /// A fix at 0°, 0° is believed if the last one was within this of it.
    private static let nearZeroInDegrees = 0.01

    init(isLive: Bool) { calendar = StreamCalendar(isLive: isLive) }

    var isOpen: Bool { epoch?.isClosed == false }

    mutating func addPosition(_ sentence: Sentence, now: Now, to reports: inout [ReceiverReport]) {
        let report = PositionReport(sentence)
        hasPositionSentences = true
        if let time = report.time {
            guard enter(time, now: now, to: &reports) else { return }
        } else {
            // Beside timed sentences, one without a time cannot be placed.
            guard !hasTimedSentences, !report.isVoid, report.position != nil else { return }
            if epoch == nil || schedule.hasSeen(sentence.part) {
                untimedEpochs += 1
                begin(nil, now: now, to: &reports)
            }
        }
        epoch?.add(report)
        if let motion = vtg.early.take() { apply(motion) }
        if let dilution = gsa.early.take() { apply(dilution) }
        schedule.note(sentence.part)
        if epoch?.hasTimedMotion == true, schedule.isAwaiting(Self.vtgPart) { schedule.note(Self.vtgPart) }
        closeIfWhole(now: now, to: &reports)
    }

    mutating func addErrorEstimate(_ sentence: Sentence, now: Now, to reports: inout [ReceiverReport]) {
        var fields = sentence.fields
        guard let time = fields.timeOfDay() else { return }
        // A GST of an epoch that is over is used for the current one.
        _ = enter(time, now: now, to: &reports)
        let estimate = ErrorEstimate(gst: &fields)
        if epoch?.estimate?.horizontal == nil { epoch?.estimate = estimate }
        schedule.note(sentence.part)
        closeIfWhole(now: now, to: &reports)
    }

    mutating func addUntimed(_ sentence: Sentence, now: Now, to reports: inout [ReceiverReport]) {
        let leads = !hasPositionSentences || overdueParts.contains(sentence.part)
        if sentence.kind == .vtg {
            let motion = GroundVelocity(vtg: sentence) ?? GroundVelocity(knots: nil, course: nil)
            vtg.leads = vtg.leads || leads
            if vtg.leads { vtg.early = motion } else { apply(motion) }
        } else {
            let dilution = Dilution(gsa: sentence)
            gsa.leads = gsa.leads || leads
            if !gsa.leads { apply(dilution) } else { gsa.early = dilution.filling(from: gsa.early ?? dilution) }
        }
        closeIfWhole(now: now, to: &reports)
    }

    /// Ends the epoch. A VTG or GSA that was held for the next epoch came before the silence, so it belongs to this
    /// one: it only seemed to lead because the stream was joined in the middle of an epoch.
    mutating func pause(now: Now, to reports: inout [ReceiverReport]) {
        if epoch != nil {
            if let motion = vtg.early.take() {
                vtg.leads = false
                apply(motion)
            }
            if let dilution = gsa.early.take() {
                gsa.leads = false
                apply(dilution)
            }
            overdueParts = [Self.vtgPart, Self.gsaPart].filter { !schedule.hasSeen($0) }
        }
        close(now: now, to: &reports)
    }

    var hasEarlyParts: Bool { epoch != nil && (vtg.early != nil || gsa.early != nil) }

    private mutating func apply(_ motion: GroundVelocity) {
        // RMC's speed and course are preferred to VTG's, which has no time and may be from another epoch.
        guard let open = epoch, !open.hasTimedMotion else { return }
        epoch?.motion = open.motion?.filling(from: motion) ?? motion
        schedule.note(Self.vtgPart)
    }

    private mutating func apply(_ dilution: Dilution) {
        guard let open = epoch else { return }
        epoch?.dilution = open.dilution.filling(from: dilution)
        if let time = open.time, dilution.horizontal != nil { recent.gsa = (dilution, time) }
        schedule.note(Self.gsaPart)
    }

    /// Makes the epoch of `time` the current one, unless it has already gone by.
    private mutating func enter(_ time: Int, now: Now, to reports: inout [ReceiverReport]) -> Bool {
        if !hasTimedSentences, epoch != nil, untimedEpochs < 2 { epoch = nil }
        hasTimedSentences = true
        if let current = epoch?.time {
            let placement = sequence.place(step: millisecondsApart(current, time))
            guard placement == .new else { return placement == .current }
        }
        begin(time, now: now, to: &reports)
        return true
    }

    private mutating func begin(_ time: Int?, now: Now, to reports: inout [ReceiverReport]) {
        close(now: now, to: &reports)
        epoch = Epoch(time: time)
        schedule.beginEpoch()
        if !overdueParts.isEmpty { overdueParts = [] }
    }

    private mutating func closeIfWhole(now: Now, to reports: inout [ReceiverReport]) {
        if isOpen, epoch?.position != nil || epoch?.isVoid == true, schedule.isWhole { close(now: now, to: &reports) }
    }

    private mutating func close(now: Now, to reports: inout [ReceiverReport]) {
        guard var closing = epoch, !closing.isClosed else { return }
        // One sentence without a time may be the tail of a timed epoch.
        guard closing.time != nil || untimedEpochs > 1 else { return }
        epoch?.isClosed = true
        recent.complete(&closing)
        let timestamp = closing.time.map { calendar.timestamp(time: $0, date: closing.date, now: now) } ?? now.wall
        guard let location = closing.location(at: timestamp), !isPlaceholder(location) else {
            return reports.append(.noFix(timestamp))
        }
        lastPosition = location.coordinate
        reports.append(.fix(location))
    }

    /// Some receivers fill an unknown position with zeros and still call it valid.
    private func isPlaceholder(_ location: Location) -> Bool {
        guard location.latitude == 0, location.longitude == 0, location.satellites == nil else { return false }
        return lastPosition.map { max(abs($0.latitude), abs($0.longitude)) > Self.nearZeroInDegrees } ?? true
    }
}

/// From one time of day to another, the shorter way round midnight.
func millisecondsApart(_ start: Int, _ end: Int) -> Int {
    let day = max(start, end) >= 86_400_000 ? 86_401_000 : 86_400_000
    let apart = end - start
    return abs(apart) > day / 2 ? apart - apart.signum() * day : apart
}
