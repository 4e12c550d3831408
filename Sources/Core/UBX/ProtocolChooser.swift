import Positioning

enum Origin: EpochSchedule.Part { case nmea, ubx }

/// Follows one protocol of a stream whose NMEA and UBX are not known to come from one receiver.
///
/// UBX is preferred. The other protocol takes over when the followed one has had no epoch as good for a while. Each is
/// timed by its own clock, in milliseconds of the day.
struct ProtocolChooser {
    /// A longer interval between epochs is a dropout, and not the period.
    private static let longestPeriodInMilliseconds = 8000

    private(set) var followed: Origin?
    private var last: (time: Int, period: Int)?
    private var rival: (grade: FixGrade, betterSince: Int?, usableSince: Int?) = (.void, nil, nil)
    private var hasFollowedUBX = false

    /// For an epoch that went out without being judged here.
    mutating func noteSent(from origin: Origin, at time: Int, isFix: Bool) {
        guard isFix else { return }
        (followed, last, rival) = (origin, (time, 0), (.void, nil, nil))
        hasFollowedUBX = hasFollowedUBX || origin == .ubx
    }

    /// Whether this epoch counts.
    mutating func admits(_ grade: FixGrade, from origin: Origin, at time: Int) -> Bool {
        guard let followed, let last else {
            noteSent(from: origin, at: time, isFix: grade > .void)
            return true
        }
        let step = millisecondsApart(last.time, time)
        guard origin != followed else {
            self.last = (time, (1...Self.longestPeriodInMilliseconds).contains(step) ? step : last.period)
            if grade >= rival.grade { rival.betterSince = nil }
            return true
        }
        rival = (
            grade, grade > .void ? rival.betterSince ?? time : nil, grade == .usable ? rival.usableSince ?? time : nil
        )
        func seconds(since start: Int?) -> Double {
            start.map { Double(abs(millisecondsApart($0, time))) / 1000 } ?? -1
        }
        let hasFailed =
            seconds(since: rival.betterSince) > FixCadence.lossInPeriods * max(Double(last.period) / 1000, 1)
        let isPreferred =
            origin == .ubx && seconds(since: rival.usableSince) >= (hasFollowedUBX ? SourceArbiter.steadyTime : 0)
        guard hasFailed || isPreferred else { return false }
        noteSent(from: origin, at: time, isFix: true)
        return true
    }
}
