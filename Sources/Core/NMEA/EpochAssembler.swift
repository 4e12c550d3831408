import LocationModel
import LocationSupport
import Positioning

/// Joins one receiver's sentences into one report for each epoch.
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

    private static let vtgPart = EpochSchedule.Part(Sentence.Kind.vtg.rawValue) << 16
    private static let gsaPart = EpochSchedule.Part(Sentence.Kind.gsa.rawValue) << 16

    init(calendar: StreamCalendar) { self.calendar = calendar }

    /// For the same receiver after a step of its clock. It keeps what has been learned, and leaves the open epoch here.
    var successor: EpochAssembler {
        var copy = self
        if epoch?.position != nil || epoch?.cause != nil { copy.epoch?.isClosed = true }
        return copy
    }

    /// The grade of the last epoch, as far as it has come.
    var grade: FixGrade { epoch?.location(at: Timestamp(milliseconds: 0)).map { FixGrade($0) } ?? .void }

    var isOpen: Bool { epoch?.isClosed == false }

    mutating func addPosition(
        _ report: PositionReport, part: EpochSchedule.Part, now: Now, to reports: inout [ReceiverReport]
    ) {
        hasPositionSentences = true
        if let time = report.time {
            guard enter(time, now: now, to: &reports) else { return reports.append(.stray(.frozen)) }
        } else {
            // Beside timed sentences, one without a time cannot be placed.
            guard report.isFix else { return reports.append(.stray(report.cause)) }
            guard !hasTimedSentences else { return reports.append(.stray(.unreadable)) }
            if epoch == nil || schedule.hasSeen(part) {
                untimedEpochs += 1
                begin(nil, now: now, to: &reports)
            }
        }
        epoch?.add(report)
        if let motion = vtg.early.take() { apply(motion) }
        if let dilution = gsa.early.take() { apply(dilution) }
        schedule.note(part)
        if epoch?.hasTimedMotion == true, schedule.isAwaiting(Self.vtgPart) { schedule.note(Self.vtgPart) }
        closeIfWhole(now: now, to: &reports)
    }

    mutating func addErrorEstimate(_ sentence: Sentence, time: Int, now: Now, to reports: inout [ReceiverReport]) {
        var fields = sentence.fields
        fields.skip()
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

    /// Ends the open epoch, unless it is that of `time`.
    mutating func close(before time: Int, now: Now, to reports: inout [ReceiverReport]) {
        guard isOpen, let open = epoch?.time, abs(millisecondsApart(open, time)) > EpochSequence.toleranceInMilliseconds
        else { return }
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

    mutating func close(now: Now, to reports: inout [ReceiverReport]) {
        guard var closing = epoch, !closing.isClosed else { return }
        // One sentence without a time may be the tail of a timed epoch.
        guard closing.time != nil || untimedEpochs > 1 else { return }
        epoch?.isClosed = true
        recent.complete(&closing)
        let timestamp = closing.time.map { calendar.timestamp(time: $0, date: closing.date, now: now) } ?? now.wall
        if var location = closing.location(at: timestamp) {
            if closing.time == nil || !calendar.hasOwnDate { location.dateAssumed = true }
            reports.append(.fix(location))
        } else if let cause = closing.cause {
            reports.append(.noFix(timestamp, closing.isVoid ? .searching : cause))
        }
    }
}
