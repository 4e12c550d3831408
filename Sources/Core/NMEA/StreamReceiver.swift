import LocationModel
import LocationSupport
import Positioning

/// One of the receivers in a stream, and the rules by which it takes over from the one that is followed.
struct StreamReceiver {
    /// When an epoch began: its number among all the stream's epochs, its own time of day and its arrival.
    struct Moment {
        let number: Int
        let time: Int
        let arrival: Uptime

        func seconds(to later: Moment) -> Double { Double(millisecondsApart(time, later.time)) / 1000 }
    }

    /// Clocks that differ by more than this show that one receiver's positions are old.
    private static let behindInMilliseconds = 1500
    /// Positions that are behind by more than the first of these are too old to use. A clock that is behind by more
    /// than the second is wrong, as one on local time is.
    private static let staleInMilliseconds = 3500...600_000
    /// A successor is believed once the next epoch by the old clock is this late.
    private static let lateInSeconds = 0.5
    /// After a stall every receiver is late. One that is alive is heard within this time of the others.
    private static let graceInSeconds = 0.75
    /// A receiver must have had this many epochs before another counts as its echo.
    private static let epochsOfOriginal = 3
    /// A receiver whose HDOP is over this is the second choice.
    private static let weakDilution = 3.0
    private static let mostHeld = 256

    var trace: ReceiverTrace
    var epochs: EpochAssembler
    /// The number of its first epoch, which also names it.
    let first: Int
    /// Whether it may be the followed receiver after a step of its clock.
    let isSuccessor: Bool
    var wasFollowed = false
    var isEcho = false
    var rivalry = Rivalry()
    private(set) var travel: Travel?
    private(set) var current: Moment
    private(set) var previousNumber = -1
    /// Its epochs that are not published, in case that it takes over.
    var held: [(report: ReceiverReport, grade: FixGrade, moment: Moment)] = []
    private var previousTime: Int?
    private var lastFix: Moment?
    private var lastUsable: Moment?
    private var usableSince = 0

    init(trace: ReceiverTrace, epochs: EpochAssembler, first: Int, isSuccessor: Bool) {
        (self.trace, self.epochs, self.first, self.isSuccessor) = (trace, epochs, first, isSuccessor)
        current = Moment(number: first, time: 0, arrival: Uptime(seconds: 0))
    }

    mutating func beginEpoch(_ moment: Moment, with sentence: Sentence) {
        if trace.epochCount > 0 { (previousNumber, previousTime) = (current.number, current.time) }
        current = moment
        trace.beginEpoch(at: moment.time, with: sentence, now: moment.arrival)
    }

    /// For each of its epochs that is complete.
    mutating func note(_ grade: FixGrade) {
        if grade > .void { lastFix = current }
        guard grade == .usable else { return }
        if lastUsable.map({ seconds(since: $0.time) > patience }) ?? true { usableSince = current.time }
        lastUsable = current
    }

    /// For one whose sentences were part of the epochs of `followed` until now.
    mutating func part(from followed: StreamReceiver) {
        (travel, rivalry) = (followed.travel, Rivalry(partingFrom: followed.travel))
    }

    /// For each of its usable fixes.
    mutating func note(_ location: Location) {
        if travel == nil { travel = Travel(location, at: current) } else { travel?.add(location, at: current) }
    }

    /// Whether to follow it would hide that `followed` has no fix, or move the vessel to where it is not.
    func isBarred(beside followed: StreamReceiver) -> Bool {
        guard first != followed.first, let travel, let other = followed.travel else { return false }
        // A plotter that has lost its receiver may repeat the last position for ever.
        let mayRepeat = other.isChanging && travel.hasJustRepeated && runsBeside(followed)
        return mayRepeat || rivalry.bars(travel)
    }

    mutating func hold(_ report: ReceiverReport, grade: FixGrade) {
        if held.count == Self.mostHeld { held.removeFirst() }
        held.append((report, grade, current))
    }

    /// Its last epoch of this grade or better.
    func last(_ grade: FixGrade) -> Moment? {
        if grade == .void || (epochs.isOpen && !isEcho && epochs.grade >= grade) { return current }
        return grade == .poor ? lastFix : lastUsable
    }

    /// Whether `other` has gone on since this one appeared, so that they are two receivers.
    func runsBeside(_ other: StreamReceiver) -> Bool { other.current.number > first }

    func isBehind(_ other: StreamReceiver) -> Bool {
        millisecondsApart(current.time, other.current.time) > Self.behindInMilliseconds
    }

    /// Whether its last epoch lies between that of `other` and `sentence`, in the stream and by the clock, and all three
    /// are of one kind. They are then one receiver's, however its pace has changed. Two receivers show by taking turns
    /// at uneven fractions of a second.
    func carriesOn(from other: StreamReceiver, to sentence: Sentence, at time: Int) -> Bool {
        guard current.number > other.current.number, trace.hasSent(sentence), other.trace.hasSent(sentence) else {
            return false
        }
        let (before, after) = (
            millisecondsApart(other.current.time, current.time), millisecondsApart(current.time, time)
        )
        guard before > 0, !other.trace.isAt(current.time), after > 0 || trace.isAt(time) else { return false }
        // One receiver has one epoch for each instant.
        if let previousTime, other.trace.isAt(previousTime) { return false }
        let takesTurns = previousNumber < other.current.number && other.trace.isNext(time)
        return !(takesTurns && before % 1000 != 0 && abs(before - after) > EpochSequence.toleranceInMilliseconds)
    }

    /// Whether its positions are old by the clock of `other`, which has had a fix and so knows the time. To follow them
    /// would hide that `other` has none now.
    func isStale(beside other: StreamReceiver) -> Bool {
        other.last(.poor) != nil && trace.completeness <= other.trace.completeness
            && Self.staleInMilliseconds.contains(millisecondsApart(current.time, other.current.time))
    }

    /// Whether it comes after `original` with a time that has passed there, and with no more to say.
    func mayEcho(_ original: StreamReceiver) -> Bool {
        let isLater =
            original.current.number < current.number && millisecondsApart(current.time, original.current.time) > 0
            && !original.trace.isAt(current.time)
        return runsBeside(original) && (isEcho || isLater || isBehind(original))
            && original.trace.epochCount >= Self.epochsOfOriginal && trace.completeness <= original.trace.completeness
    }

    /// Which of two receivers to start with: by grade, completeness, dilution, the later clock and then checksums.
    func isBetter(than other: StreamReceiver) -> Bool {
        let (grade, otherGrade) = (isEcho ? .void : epochs.grade, other.epochs.grade)
        if grade != otherGrade { return grade > otherGrade }
        if trace.completeness != other.trace.completeness { return trace.completeness > other.trace.completeness }
        if isWeak != other.isWeak { return other.isWeak }
        if isBehind(other) || other.isBehind(self) { return other.isBehind(self) }
        return trace.isChecked && !other.trace.isChecked
    }

    /// Whether `followed` has been without an epoch as good as this one's last for so long that this one takes over.
    func replaces(_ followed: StreamReceiver, now: Uptime) -> Bool {
        guard let grade = held.last?.grade else { return false }
        let (maySucceed, isOld) = (isSuccessor && !runsBeside(followed), isStale(beside: followed))
        if isOld, !maySucceed { return false }
        if grade == .usable, runsBeside(followed), followed.runsBeside(self), followed.isStale(beside: self) {
            return true
        }
        guard let mark = followed.last(isOld ? .void : grade) else { return true }
        guard let oldest = held.first(where: { $0.moment.number > mark.number && $0.grade >= grade })?.moment,
            mark.time != current.time
        else { return false }
        let (ownSeconds, waited) = (seconds(since: oldest.time), now - mark.arrival)
        let hasHadGrace = now - oldest.arrival >= Self.graceInSeconds
        let pace = max(followed.trace.secondsBetweenArrivals, 1)
        if maySucceed {
            return ownSeconds >= followed.periodInSeconds || (hasHadGrace && waited > pace + Self.lateInSeconds)
        }
        // The framer holds a talker's first sentences without a checksum, and they then come all at once.
        let mayBeHeldBack = !trace.isChecked && trace.epochCount <= SentenceFramer.proofOfNoChecksums + 1
        return (ownSeconds > followed.patience && !mayBeHeldBack)
            || followed.seconds(since: mark.time) > followed.patience
            || (hasHadGrace && waited > followed.patience)
    }

    /// Whether it has been steady, and `followed`, although that works, looks like an instrument that repeats it.
    func outclasses(_ followed: StreamReceiver) -> Bool {
        guard lastUsable?.number == current.number, seconds(since: usableSince) >= SourceArbiter.steadyTime else {
            return false
        }
        if wasFollowed, travel?.isChanging == true, followed.travel?.isHeld == true { return true }
        let (own, other) = (trace.completeness, followed.trace.completeness)
        return own == other
            ? wasFollowed && followed.isBehind(self) : own > other && (wasFollowed || !isBehind(followed))
    }

    private var isWeak: Bool { trace.hdop ?? 0 > Self.weakDilution }
    private var periodInSeconds: Double { Double(trace.periodInMilliseconds) / 1000 }
    /// Seconds without a fix after which it has lost it.
    private var patience: Double { FixCadence.lossInPeriods * max(periodInSeconds, 1) }

    private func seconds(since time: Int) -> Double { Double(millisecondsApart(time, current.time)) / 1000 }
}
