import LocationModel
import LocationSupport
import Positioning

/// What one receiver's position sentences have been like, and so how well the next one fits it.
///
/// The talker does not name a receiver: one may use several, and two may share one. What sets a receiver apart is that
/// it says one thing about each instant, that its clock steps evenly, and that its positions lie on one path.
struct ReceiverTrace {
    enum Fit {
        case sameEpoch, nextEpoch
        /// It may be this receiver's after a step of its clock, or be another receiver's. Only what follows can tell.
        case doubtful
    }

    /// What speaks against a sentence being this receiver's. Only the order of the sums matters.
    private enum Cost {
        static let agreesWithEpoch = -1.0
        /// Another talker's, which adds nothing, stays with the receiver that it has.
        static let addsNothing = 3.0
        static let repeatsEpoch = 0.9
        static let contradictsEpoch = 1.2
        static let contradictsAsNewType = 3.5
        static let joinsOldEpoch = 2.0
        static let assumedStep = 0.8
        static let missedEpochs = 1.0
        static let unevenFirstStep = 2.0
        static let unevenStep = 4.0
        static let newTalker = 2.0
        static let newType = 0.3
        static let gainsOrLosesFix = 1.5
        /// A position that is far off the path costs this, and one that is `halfOffPathInMeters` off costs half of it.
        static let offPath = 2.5
        static let halfOffPathInMeters = 5.0
        /// An uneven step costs up to 1 more with its length, and half of that at this one.
        static let halfStepInMilliseconds = 5000.0
    }

    private static let assumedPeriodInMilliseconds = 1000
    /// The share of the period by which an even step may be off.
    private static let stepTolerance = 0.05
    private static let mostStepsMissed = 3
    /// A step is borne out by the time of arrival if the two differ by less than both of these.
    private static let arrivalToleranceInSeconds = 0.5
    private static let arrivalToleranceShare = 0.25
    /// One receiver's sentences of one epoch agree to this, beyond their rounding.
    private static let agreementInMeters = 1.5
    private static let agreementOfDilutions = 2.0
    /// A position further off the path than this may be another antenna's.
    private static let offPathInMeters = 3.0
    private static let assumedTopSpeedInMetersPerSecond = 50.0
    /// A receiver counts as sending a type of sentence for this long after it last did.
    private static let typeLifetimeInMilliseconds = 5000

    /// The time of the last epoch, in milliseconds since midnight, and the step that has last come twice in a row.
    private(set) var time: Int?
    private var period: Int?
    private(set) var arrival = Uptime(seconds: 0)
    private(set) var secondsBetweenArrivals = 0.0
    private(set) var epochCount = 0
    private(set) var isChecked = false
    /// The last epoch's position.
    private(set) var position: (coordinate: Coordinate, decimals: Int)?
    private var lastStep: Int?
    private var deniesFix = false
    private var isVoid = false
    private var isReckoned: Bool?
    private(set) var hdop: Double?
    private var motion: GroundVelocity?
    /// The last two positions.
    private var path: (last: (place: Coordinate, time: Int)?, before: (place: Coordinate, time: Int)?)
    /// The last few kinds of sentence, by their `mark`, and a bit for each that the last two epochs have.
    private var parts = SIMD8<UInt32>()
    private var partsInEpoch: UInt8 = 0
    private var partsBefore: UInt8 = 0
    private var nextSlot = 0
    private var opener: UInt32?
    private var lastRMC: Int?
    private var lastGGA: Int?

    /// For the same receiver after a step of its clock.
    var successor: ReceiverTrace {
        var copy = ReceiverTrace()
        (copy.motion, copy.parts, copy.nextSlot) = (motion, parts, nextSlot)
        // A period that did not even fit the second epoch was wrong.
        copy.period = epochCount > 1 ? period : nil
        return copy
    }

    /// How many of the two main sentences it sends. An instrument that repeats a position seldom sends both.
    var completeness: Int {
        (isRecent(lastRMC) ? 1 : 0) + (isRecent(lastGGA) ? 1 : 0)
    }

    var periodInMilliseconds: Int { period ?? lastStep ?? Self.assumedPeriodInMilliseconds }

    func hasSent(_ sentence: Sentence) -> Bool { slot(of: sentence) != nil }
    func hasInEpoch(_ sentence: Sentence) -> Bool { has(sentence, in: partsInEpoch) }

    func uses(_ talker: Talker, inEpoch: Bool = false) -> Bool { uses(talker, in: inEpoch ? partsInEpoch : .max) }

    /// Call it when another receiver has this kind of sentence, which may have been taken for this one's while they agreed.
    mutating func yield(_ sentence: Sentence) {
        guard partsBefore != 0, !has(sentence, in: partsInEpoch | partsBefore) else { return }
        let isOwnTalker = usesLately(sentence.talker)
        for slot in parts.indices where UInt16(truncatingIfNeeded: parts[slot]) == sentence.talker.code {
            if !isOwnTalker || parts[slot] == sentence.mark { parts[slot] = 0 }
        }
    }

    func isAt(_ other: Int) -> Bool {
        let isFast = periodInMilliseconds <= EpochSequence.fastPeriodInMilliseconds
        let tolerance = isFast ? EpochSequence.fastToleranceInMilliseconds : EpochSequence.toleranceInMilliseconds
        return time.map { abs(millisecondsApart($0, other)) <= tolerance } ?? false
    }

    func isNext(_ other: Int) -> Bool { time.map { stepsIn(millisecondsApart($0, other)) == 1 } ?? false }

    /// Nil if the sentence, whose time is `stated`, cannot be this receiver's. `isOld` says that other receivers have
    /// had several epochs since this one's last, and `isOpen` that this one's last has not been reported yet.
    func fit(_ report: PositionReport, of sentence: Sentence, at stated: Int, isOld: Bool, isOpen: Bool, now: Uptime)
        -> (fit: Fit, cost: Double)?
    {
        guard let time else { return (.nextEpoch, 0) }
        guard !isAt(stated) else {
            return costOfJoining(report, of: sentence, isOld: isOld, isOpen: isOpen).map { (.sameEpoch, $0) }
        }
        let step = millisecondsApart(time, stated)
        guard step > 0 else { return nil }
        let (steps, isFamiliar) = (stepsIn(step), hasSent(sentence))
        let miss = metersOffPath(report, at: stated, isLikely: isFamiliar || (steps == 1 && uses(sentence.talker)))
        let changesFix = deniesFix ? report.isFix : report.deniesFix
        var cost = changesFix ? Cost.gainsOrLosesFix : 0
        cost += Cost.offPath * miss / (miss + Cost.halfOffPathInMeters)
        if !isFamiliar { cost += uses(sentence.talker) ? Cost.newType : Cost.newTalker }
        let isOnPath = miss <= Self.offPathInMeters
        let seconds = Double(step) / 1000
        if steps == 1 {
            let comesEarly = now - arrival < seconds / 2 && secondsBetweenArrivals > seconds / 2
            let isPlain = isOnPath || (isFamiliar && !comesEarly)
            return (isPlain ? .nextEpoch : .doubtful, cost + (period == nil ? Cost.assumedStep : 0))
        }
        if steps != nil, period != nil {
            cost += Cost.missedEpochs
        } else {
            cost += period == nil ? Cost.unevenFirstStep : Cost.unevenStep
            cost += Double(step) / (Double(step) + Cost.halfStepInMilliseconds)
        }
        guard step >= periodInMilliseconds else {
            return (isOnPath && !changesFix ? .nextEpoch : .doubtful, cost)
        }
        let tolerance = min(Self.arrivalToleranceInSeconds, seconds * Self.arrivalToleranceShare)
        let isWhole = Self.count(periodInMilliseconds, in: step) != nil
        let tookAsLong = abs(now - arrival - seconds) < tolerance && (isOnPath || (isFamiliar && isWhole))
        let missedEpochs = steps != nil && period != nil && isOnPath && sentence.mark == opener
        return (tookAsLong || missedEpochs ? .nextEpoch : .doubtful, cost)
    }

    mutating func beginEpoch(at stated: Int, with sentence: Sentence, now: Uptime) {
        if let time {
            let step = millisecondsApart(time, stated)
            if let lastStep, Self.count(lastStep, in: step) == 1 { period = step }
            (lastStep, secondsBetweenArrivals) = (step, now - arrival)
        }
        (time, arrival, opener, partsBefore, partsInEpoch) = (stated, now, sentence.mark, partsInEpoch, 0)
        (position, deniesFix, isVoid, isReckoned, hdop) = (nil, false, false, nil, nil)
        epochCount += 1
    }

    mutating func add(_ report: PositionReport, of sentence: Sentence) {
        guard let time else { return }
        let slot = slot(of: sentence) ?? nextSlot
        if parts[slot] != sentence.mark {
            (parts[slot], nextSlot) = (sentence.mark, (nextSlot + 1) % parts.scalarCount)
        }
        partsInEpoch |= 1 << slot
        isChecked = sentence.isChecked
        if sentence.kind == .rmc { lastRMC = time } else if sentence.kind != .gll { lastGGA = time }
        if position == nil, let stated = report.position {
            position = stated
            if !report.isVoid { path = ((stated.coordinate, time), path.last) }
        }
        isVoid = isVoid || report.isVoid
        deniesFix = isVoid || (position == nil && (deniesFix || report.deniesFix))
        isReckoned = isReckoned ?? report.quality.map { $0 == .deadReckoning }
        hdop = hdop ?? report.hdop
        if report.motion?.speed != nil { motion = report.motion }
    }

    private func uses(_ talker: Talker, in bits: UInt8) -> Bool {
        parts.indices.contains { UInt16(truncatingIfNeeded: parts[$0]) == talker.code && bits >> $0 & 1 == 1 }
    }

    func usesLately(_ talker: Talker) -> Bool { uses(talker, in: partsInEpoch | partsBefore) }

    private func lacksType(of sentence: Sentence) -> Bool {
        sentence.kind != .gll && !isRecent(sentence.kind == .rmc ? lastRMC : lastGGA)
    }

    private func isRecent(_ last: Int?) -> Bool {
        guard let time, let last else { return false }
        return millisecondsApart(last, time) <= Self.typeLifetimeInMilliseconds
    }

    private func slot(of sentence: Sentence) -> Int? {
        let mark = sentence.mark
        return parts.indices.first { parts[$0] == mark }
    }

    private func has(_ sentence: Sentence, in bits: UInt8) -> Bool {
        slot(of: sentence).map { bits >> $0 & 1 == 1 } ?? false
    }

    /// How many periods make this step; nil unless it is a few whole ones.
    private func stepsIn(_ step: Int) -> Int? {
        if period == nil, Self.count(Self.assumedPeriodInMilliseconds, in: step) == 1 { return 1 }
        return Self.count(periodInMilliseconds, in: step).flatMap { $0 <= Self.mostStepsMissed ? $0 : nil }
    }

    private static func count(_ period: Int, in step: Int) -> Int? {
        let count = (step + period / 2) / max(period, 1)
        return count >= 1 && Double(abs(step - count * period)) <= Double(period) * stepTolerance ? count : nil
    }

    /// A sentence that contradicts the epoch belongs to it only as one more type from a talker that is in it, or as a
    /// usual one where one side has lost its position and neither voids the other.
    private func costOfJoining(_ report: PositionReport, of sentence: Sentence, isOld: Bool, isOpen: Bool) -> Double? {
        let isRepeat = hasInEpoch(sentence)
        if agrees(with: report) {
            if !usesLately(sentence.talker), !lacksType(of: sentence) { return Cost.addsNothing }
            return isRepeat ? Cost.repeatsEpoch : isOld ? Cost.joinsOldEpoch : Cost.agreesWithEpoch
        }
        guard !liesFarFromEpoch(report) else { return nil }
        let isUsual = has(sentence, in: partsBefore)
        let lacksPosition = !isVoid && !report.isVoid && (position == nil || report.position == nil)
        guard !isRepeat, isOpen || !report.isFix, uses(sentence.talker, inEpoch: true) || (isUsual && lacksPosition)
        else { return nil }
        guard isUsual else { return Cost.contradictsAsNewType }
        return isOld ? Cost.joinsOldEpoch : Cost.contradictsEpoch
    }

    /// Such a sentence is another instrument's, whatever its talker, and must not be lost in this one's epoch.
    private func liesFarFromEpoch(_ report: PositionReport) -> Bool {
        guard !isVoid, report.isFix, let position, let stated = report.position else { return false }
        let rounding = Coordinate.metersInLastDigit(of: min(stated.decimals, position.decimals))
        return stated.coordinate.roughDistance(to: position.coordinate) > Rivalry.apartInMeters + rounding
    }

    private func agrees(with report: PositionReport) -> Bool {
        guard let position, let stated = report.position, !(deniesFix && report.isVoid) else {
            return report.deniesFix ? deniesFix || position == nil : !(deniesFix && report.isFix)
        }
        if !report.isVoid {
            if let isReckoned, let quality = report.quality, isReckoned != (quality == .deadReckoning) { return false }
            if let hdop, let other = report.hdop, max(hdop, other) > Self.agreementOfDilutions * min(hdop, other) {
                return false
            }
        }
        return stated.coordinate == position.coordinate
            || stated.coordinate.roughDistance(to: position.coordinate)
                <= Self.agreementInMeters + Coordinate.metersInLastDigit(of: min(stated.decimals, position.decimals))
    }

    /// From where the last two positions lead or, with only one, its velocity. If that is unknown too, a sentence that
    /// `isLikely` this receiver's may have come any way.
    private func metersOffPath(_ report: PositionReport, at stated: Int, isLikely: Bool) -> Double {
        guard !report.isVoid, let place = report.position?.coordinate, let last = path.last else { return 0 }
        let step = Double(millisecondsApart(last.time, stated))
        guard let before = path.before else {
            let distance = last.place.roughDistance(to: place)
            let reach = (motion?.speed ?? (isLikely ? Self.assumedTopSpeedInMetersPerSecond : 0)) * step / 1000
            guard let course = motion?.course else { return max(distance - reach, 0) }
            return min(distance, last.place.roughlyMoved(reach, toward: course).roughDistance(to: place))
        }
        let share = step / Double(max(millisecondsApart(before.time, last.time), 1))
        let expected = Coordinate(
            latitude: last.place.latitude + share * (last.place.latitude - before.place.latitude),
            longitude: last.place.longitude + share * (last.place.longitude - before.place.longitude).signedDegrees)
        return place.roughDistance(to: expected)
    }
}

extension Sentence {
    /// Its talker, its type and whether it has a checksum, in a number that is never zero.
    fileprivate var mark: UInt32 { part | (isChecked ? 1 : 2) << 24 }
}
