import LocationSupport
import Positioning

/// Sorts a stream's sentences by the receiver that they come from, and passes on the epochs of one.
///
/// A sentence goes to the receiver that it fits best. One that fits none starts a new receiver, whose epochs are held.
/// If the followed receiver goes on, they were another's and are not published. If it does not, they are published
/// late, so a step of the only receiver's clock loses nothing.
struct StreamSeparator {
    private static let mostReceivers = 8
    /// So many successors in a row are one receiver whose clock jumps about.
    private static let mostSuccessors = 4
    /// A receiver is forgotten when the stream has had this many epochs without it.
    private static let lifetimeInEpochs = PositionHistory.capacity
    /// A ZDA belongs to a receiver whose clock is within this of it.
    private static let dateReachInMilliseconds = 2000

    /// The indices in the list of reports at which another receiver took over. The caller empties it.
    var pathBreaks: [Int] = []
    /// Never empty.
    private var receivers: [StreamReceiver]
    /// The receivers that are followed and that sent the last position sentence, each by its first epoch's number.
    private var followed: Int?
    private var speaker = 0
    private var epochNumber = 0
    private(set) var lastTime: Int?
    private var zeros = ZeroPositionFilter()
    private var history = PositionHistory()
    private let isLive: Bool

    init(isLive: Bool) {
        self.isLive = isLive
        let epochs = EpochAssembler(calendar: StreamCalendar(isLive: isLive))
        receivers = [StreamReceiver(trace: ReceiverTrace(), epochs: epochs, first: 0, isSuccessor: false)]
    }

    var awaitsSilence: Bool {
        receivers.indices.contains {
            receivers[$0].epochs.isOpen || receivers[$0].epochs.hasEarlyParts || !receivers[$0].held.isEmpty
        }
    }

    mutating func addPosition(_ sentence: Sentence, now: Now, to reports: inout [ReceiverReport]) {
        var report = PositionReport(sentence, after: lastTime)
        report.dropPlaceholder(by: &zeros)
        if let time = report.time {
            lastTime = time
            place(report, of: sentence, at: time, now: now, to: &reports)
        }
        let index = index(of: speaker) ?? 0
        if report.time != nil { receivers[index].trace.add(report, of: sentence) }
        assemble(at: index, now: now, to: &reports) { $0.addPosition(report, part: sentence.part, now: now, to: &$1) }
    }

    mutating func addErrorEstimate(_ sentence: Sentence, now: Now, to reports: inout [ReceiverReport]) {
        var fields = sentence.fields
        guard let time = fields.timeOfDay(after: lastTime) else { return }
        let owner = receivers.count == 1 ? 0 : find { $0.isAt(time) } ?? find { $0.isNext(time) }
        guard let owner else { return }
        assemble(at: owner, now: now, to: &reports) { $0.addErrorEstimate(sentence, time: time, now: now, to: &$1) }
    }

    mutating func addUntimed(_ sentence: Sentence, now: Now, to reports: inout [ReceiverReport]) {
        let owner = receivers.count == 1 ? 0 : find { $0.uses(sentence.talker) } ?? index(of: speaker) ?? 0
        assemble(at: owner, now: now, to: &reports) { $0.addUntimed(sentence, now: now, to: &$1) }
    }

    mutating func addDate(_ sentence: Sentence, now: Now) {
        var fields = sentence.fields
        guard let time = fields.timeOfDay() else { return }
        let owner = find { $0.time.map { abs(millisecondsApart($0, time)) <= Self.dateReachInMilliseconds } ?? false }
        receivers[owner ?? index(of: speaker) ?? 0].epochs.calendar.read(zda: sentence, now: now)
    }

    /// Ends the only receiver's open epoch if it lies shortly before `time`.
    mutating func close(before time: Int, now: Now, to reports: inout [ReceiverReport]) {
        guard receivers.count == 1, let lastTime, EpochSequence.isShortlyBefore(lastTime, time) else { return }
        assemble(at: 0, now: now, to: &reports) { $0.close(before: time, now: now, to: &$1) }
    }

    mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) {
        for name in receivers.map(\.first) {
            guard let index = index(of: name) else { continue }
            assemble(at: index, now: now, to: &reports) { $0.pause(now: now, to: &$1) }
        }
        for name in receivers.map(\.first).reversed() {
            guard let index = index(of: name) else { continue }
            contest(by: index, hasEnded: isFinal, now: now, to: &reports)
        }
    }

    private func index(of name: Int?) -> Int? { receivers.indices.first { receivers[$0].first == name } }

    /// The speaker if it matches, else the receiver that matches and was heard last.
    private func find(where matches: (ReceiverTrace) -> Bool) -> Int? {
        if let index = index(of: speaker), matches(receivers[index].trace) { return index }
        return receivers.indices.lazy.filter { receivers[$0].first != speaker }.reduce(nil) { best, index in
            let isLater = best.map { receivers[index].current.number > receivers[$0].current.number } ?? true
            return isLater && matches(receivers[index].trace) ? index : best
        }
    }

    /// Makes the sentence's receiver the speaker, in the sentence's epoch.
    private mutating func place(
        _ report: PositionReport, of sentence: Sentence, at time: Int, now: Now, to reports: inout [ReceiverReport]
    ) {
        let best = bestFit(report, of: sentence, at: time, now: now.uptime)
        if best?.fit != .nextEpoch, receivers[leader].trace.hasInEpoch(sentence), receivers[leader].trace.isAt(time) {
            reports.append(.stray(report.isFix ? .frozen : report.cause))
        }
        if let (index, fit) = best, fit != .doubtful || isUntried(index, for: sentence) {
            speaker = receivers[index].first
            guard fit != .sameEpoch else { return }
            assemble(at: index, now: now, to: &reports) { $0.close(before: time, now: now, to: &$1) }
        } else {
            speaker = addReceiver(for: sentence, at: time)
        }
        let moment = StreamReceiver.Moment(number: epochNumber, time: time, arrival: now.uptime)
        if let index = index(of: speaker) { receivers[index].beginEpoch(moment, with: sentence) }
        epochNumber += 1
        guard receivers.count > 1 else { return }
        for other in receivers.indices where receivers[other].first != speaker {
            receivers[other].trace.yield(sentence)
        }
        let (oldest, kept) = (epochNumber - Self.lifetimeInEpochs, followed)
        receivers.removeAll { $0.current.number < oldest && $0.first != kept }
    }

    /// Of receivers that fit equally well, it is the turn of the one that has waited longest.
    private func bestFit(_ report: PositionReport, of sentence: Sentence, at time: Int, now: Uptime)
        -> (index: Int, fit: ReceiverTrace.Fit)?
    {
        // A talker that is a whole receiver of its own does not become part of another by agreeing with it.
        let home =
            receivers.count == 1
            ? nil : find { $0.completeness == 2 && $0.usesLately(sentence.talker) && $0.isNext(time) }
        var best: (index: Int, fit: ReceiverTrace.Fit, cost: Double, number: Int)?
        for index in receivers.indices where !isOvertaken(index, for: sentence, at: time) {
            if let home, home != index, receivers[index].trace.isAt(time),
                !receivers[index].trace.usesLately(sentence.talker)
            {
                continue
            }
            let number = receivers[index].current.number
            let isOld = epochNumber - number > 2 * receivers.count
            guard
                let (fit, cost) = receivers[index].trace.fit(
                    report, of: sentence, at: time, isOld: isOld, isOpen: receivers[index].epochs.isOpen, now: now)
            else { continue }
            if best.map({ (cost, number) < ($0.cost, $0.number) }) ?? true { best = (index, fit, cost, number) }
        }
        return best.map { ($0.index, $0.fit) }
    }

    private func isOvertaken(_ index: Int, for sentence: Sentence, at time: Int) -> Bool {
        receivers.count > 1 && receivers.contains { $0.carriesOn(from: receivers[index], to: sentence, at: time) }
    }

    /// A successor with one epoch has no pace yet from which a step could differ.
    private func isUntried(_ index: Int, for sentence: Sentence) -> Bool {
        receivers[index].isSuccessor && receivers[index].trace.epochCount == 1 && receivers[index].first != followed
            && receivers[index].trace.hasSent(sentence) && !receivers[index].runsBeside(receivers[leader])
    }

    /// The followed receiver or, before there is one, the first.
    private var leader: Int { index(of: followed) ?? 0 }

    private mutating func addReceiver(for sentence: Sentence, at time: Int) -> Int {
        let model = receivers[leader]
        let isSuccessor = model.trace.hasSent(sentence) && !model.trace.isAt(time)
        let forerunner = find { $0.usesLately(sentence.talker) && !$0.isAt(time) }.map { receivers[$0] }
        if receivers.count == Self.mostReceivers {
            let others = receivers.indices.filter { $0 != leader }
            if let stalest = others.min(by: { receivers[$0].current.number < receivers[$1].current.number }) {
                receivers.remove(at: stalest)
            }
        }
        receivers.append(
            StreamReceiver(
                trace: isSuccessor ? model.trace.successor : ReceiverTrace(),
                epochs: isSuccessor ? model.epochs.successor : EpochAssembler(calendar: model.epochs.calendar),
                first: epochNumber, isSuccessor: isSuccessor))
        if model.trace.hasSent(sentence), model.trace.isAt(time), !model.trace.hasInEpoch(sentence) {
            receivers[receivers.count - 1].part(from: model)
        } else if let forerunner, forerunner.first != model.first {
            // One that has missed some epochs is not trusted anew.
            receivers[receivers.count - 1].rivalry = forerunner.rivalry.withoutStart
        }
        return epochNumber
    }

    /// Runs a receiver's assembler. Its epochs stay in `reports` if it is followed, and are held otherwise.
    private mutating func assemble(
        at index: Int, now: Now, to reports: inout [ReceiverReport],
        _ step: (inout EpochAssembler, inout [ReceiverReport]) -> Void
    ) {
        var next = reports.count
        step(&receivers[index].epochs, &reports)
        guard next < reports.count else { return }
        var verdict = Rivalry.Verdict.none
        while next < reports.count {
            guard let grade = reports[next].grade else {
                next += 1
                continue
            }
            if receivers.count == 1 { (followed, receivers[0].wasFollowed) = (receivers[0].first, true) }
            if grade > .void { remember(index) }
            if grade > .void, receivers[index].isEcho {
                reports.remove(at: next)
                continue
            }
            receivers[index].note(grade)
            if grade == .usable, case .fix(let location) = reports[next] {
                receivers[index].note(location)
                verdict = compareWithFollowed(index)
            }
            if receivers[index].first == followed {
                if receivers.count > 1 { dropHeld(upTo: grade, before: receivers[index].current.number) }
                next += 1
            } else {
                receivers[index].hold(reports.remove(at: next), grade: grade)
            }
        }
        if verdict == .disputes { reports.append(.dispute) }
        guard verdict == .leads else { return contest(by: index, hasEnded: false, now: now, to: &reports) }
        receivers[leader].rivalry = Rivalry(hasTrailed: true)
        follow(index, after: nil, now: now, to: &reports)
    }

    private mutating func compareWithFollowed(_ index: Int) -> Rivalry.Verdict {
        guard let followed, receivers[index].first != followed, receivers[index].runsBeside(receivers[leader]),
            let own = receivers[index].travel, let other = receivers[leader].travel
        else { return .none }
        return receivers[index].rivalry.compare(own, with: other)
    }

    private mutating func dropHeld(upTo grade: FixGrade, before number: Int) {
        for index in receivers.indices {
            receivers[index].held.removeAll { $0.grade <= grade && $0.moment.number < number }
        }
    }

    /// Notes a receiver's fix, and whether it only repeats one that a receiver beside it gave earlier.
    private mutating func remember(_ index: Int) {
        guard let position = receivers[index].trace.position else { return }
        let time = receivers[index].current.time
        receivers[index].isEcho =
            receivers.count > 1
            && receivers.indices.contains { other in
                other != index && receivers[index].mayEcho(receivers[other])
                    && history.contains(position, at: time, from: receivers[other].first)
            }
        if receivers[index].isEcho {
            receivers[index].held.removeAll()
        } else {
            history.add(position, at: time, from: receivers[index].first)
        }
    }

    /// Lets the receiver at `index` take over if it should. `hasEnded` says that the stream is over or silent.
    private mutating func contest(by index: Int, hasEnded: Bool, now: Now, to reports: inout [ReceiverReport]) {
        guard !receivers[index].held.isEmpty, !receivers[index].isBarred(beside: receivers[leader]) else { return }
        let (challenger, incumbent) = (receivers[index], receivers[leader])
        let successors = receivers.filter { $0.isSuccessor && $0.first != followed && !$0.runsBeside(incumbent) }
        let isSuccessor = successors.contains { $0.first == challenger.first }
        let isErratic = isSuccessor && ((hasEnded && !isLive) || successors.count >= Self.mostSuccessors)
        if isErratic { return follow(index, after: successors.map(\.first), now: now, to: &reports) }
        let isLeading = followed == nil && index == leader
        let isLastHeard =
            hasEnded && challenger.trace.epochCount > 1 && !challenger.runsBeside(incumbent)
            && !challenger.isStale(beside: incumbent)
        guard
            isLeading || isLastHeard || challenger.replaces(incumbent, now: now.uptime)
                || challenger.outclasses(incumbent)
                || (followed == nil && !isSuccessor)
        else { return }
        let hasBetter = receivers.contains {
            $0.first != challenger.first && $0.first != followed && $0.current.number > challenger.previousNumber
                && (!isSuccessor || (challenger.runsBeside($0) && $0.runsBeside(challenger)))
                && !$0.isBarred(beside: incumbent) && $0.isBetter(than: challenger)
        }
        guard !hasBetter else { return }
        follow(index, after: isSuccessor ? successors.map(\.first) : nil, now: now, to: &reports)
    }

    /// `successors` is nil for another receiver, and otherwise names those that came after the followed one ended.
    private mutating func follow(_ index: Int, after successors: [Int]?, now: Now, to reports: inout [ReceiverReport]) {
        let (name, old) = (receivers[index].first, leader)
        let held = receivers[index].held
        if old != index, followed != nil || successors != nil {
            reports += receivers[old].held.map(\.report)
            receivers[old].epochs.close(now: now, to: &reports)
        }
        if let successors {
            // Those that are older than this one and have not gone on since were its own earlier epochs.
            let ended = receivers.indices.filter {
                successors.contains(receivers[$0].first) && receivers[$0].current.number < name
            }
            for earlier in ended {
                reports += receivers[earlier].held.map(\.report)
                receivers[earlier].epochs.close(now: now, to: &reports)
            }
            reports += held.map(\.report)
            let gone = (ended + [old]).map { receivers[$0].first }
            receivers.removeAll { $0.first != name && gone.contains($0.first) }
        } else if followed == nil {
            reports += held.map(\.report)
        } else {
            // What it had since the last fix that was published fills the gap.
            let mark = receivers[old].last(.poor)
            let fresh = held.dropLast().filter { epoch in
                guard let mark else { return epoch.grade > .void }
                return epoch.moment.number > mark.number && millisecondsApart(mark.time, epoch.moment.time) > 0
            }
            pathBreaks.append(reports.count)
            reports += (fresh + held.suffix(1)).map(\.report)
        }
        followed = name
        for other in receivers.indices {
            receivers[other].held.removeAll()
            receivers[other].rivalry = receivers[other].rivalry.withoutStart
        }
        if let index = self.index(of: name) {
            (receivers[index].wasFollowed, receivers[index].rivalry) = (true, Rivalry())
        }
    }
}

extension ReceiverReport {
    /// Nil for a report that is no epoch.
    fileprivate var grade: FixGrade? {
        switch self {
        case .fix(let location): FixGrade(location)
        case .noFix: .void
        case .stray, .dispute, .heading, .satellites: nil
        }
    }
}
