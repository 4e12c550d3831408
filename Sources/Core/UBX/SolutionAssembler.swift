import Geodesy
import LocationModel
import LocationSupport
import Positioning

/// Joins NAV messages into one report for each epoch.
struct SolutionAssembler {
    /// A fast receiver may send NAV-STATUS only once a second. Its verdict holds until the next is due.
    private static let verdictLifetimeInMilliseconds = 990

    /// Whether a position that no message has flagged comes out, as a fix without a quality, for NMEA to vouch for.
    var passesUnflagged = false
    /// A message with a verdict was damaged. It may have said that the fix is lost, so the one before holds no longer.
    var hasMissedVerdict = false
    /// The last epoch that was reported. The caller takes it.
    var reported: (time: Timestamp, isFix: Bool)?
    /// The position in the last epoch's messages, with a fix or without.
    private(set) var lastPlace: Coordinate?
    private(set) var isOpen = false
    private var timeOfWeek: Int?
    private var solution = Solution()
    private var lastVerdict: (verdict: Solution.Verdict, timeOfWeek: Int)?
    private var calendar = GPSCalendar()
    private var schedule = EpochSchedule()
    private var sequence = EpochSequence()
    private var zeros = ZeroPositionFilter()

    mutating func add(_ frame: Frame, now: Now, to reports: inout [ReceiverReport]) {
        let part = EpochSchedule.Part(frame.kind.rawValue)
        let placement = timeOfWeek.map { sequence.place(step: Frame.step(from: $0, to: frame.timeOfWeek)) } ?? .new
        if placement == .new {
            close(now: now, to: &reports)
            (timeOfWeek, solution, isOpen) = (frame.timeOfWeek, Solution(), true)
            schedule.beginEpoch()
        } else if placement == .past || schedule.hasSeen(part) {
            guard frame.kind.hasPosition else { return }
            reports.append(placement == .current && isDisputed(by: frame) ? .dispute : .stray(.frozen))
            return
        }
        calendar.read(frame)
        solution.add(frame)
        if frame.kind.hasVerdict { hasMissedVerdict = false }
        schedule.note(part)
        if frame.kind == .eoe || (solution.hasPosition && schedule.isWhole) { close(now: now, to: &reports) }
    }

    /// UBX does not name its sender, so a second receiver shows only as a second message for the same epoch.
    private func isDisputed(by frame: Frame) -> Bool {
        var other = Solution()
        other.add(frame)
        guard case .good = solution.verdict, case .good = other.verdict, let first = solution.coordinate,
            let second = other.coordinate
        else { return false }
        return first.distance(to: second) > FixGrade.worstUsableAccuracyInMeters
    }

    /// Ends the open epoch if it lies before a time of day that another protocol has reached. One that is far
    /// ahead may be another receiver's clock, and ends only an epoch that can do without further messages.
    mutating func close(before time: Int, now: Now, to reports: inout [ReceiverReport]) {
        guard isOpen, let timeOfWeek else { return }
        let open = calendar.timestamp(at: timeOfWeek, systemTime: now.wall).millisecondOfDay
        let isEnough = solution.hasPosition && solution.verdict != nil
        let isOver = isEnough ? EpochSequence.isBefore(open, time) : EpochSequence.isShortlyBefore(open, time)
        if isOver { close(now: now, to: &reports) }
    }

    mutating func close(now: Now, to reports: inout [ReceiverReport]) {
        guard isOpen, let timeOfWeek else { return }
        isOpen = false
        if let verdict = solution.verdict {
            lastVerdict = (verdict, timeOfWeek)
        } else if !hasMissedVerdict, let (verdict, then) = lastVerdict,
            (0...Self.verdictLifetimeInMilliseconds).contains(Frame.step(from: then, to: timeOfWeek))
        {
            solution.verdict = verdict
        }
        guard solution.hasPosition else { return }
        let time = calendar.timestamp(at: timeOfWeek, systemTime: now.wall)
        guard solution.verdict != nil || passesUnflagged else { return reports.append(.stray(.unflagged)) }
        reported = (time, false)
        let found = solution.location(at: time)
        lastPlace = found?.coordinate
        if case .void = solution.verdict { return reports.append(calendar.isSet ? .noFix(time) : .stray(.searching)) }
        guard let location = found else {
            return reports.append(solution.verdict == nil ? .stray(.unflagged) : .noFix(time, .unreadable))
        }
        guard zeros.believes(location.coordinate) else { return reports.append(.noFix(time, .zeroPosition)) }
        reported = (time, true)
        reports.append(.fix(location))
    }
}
