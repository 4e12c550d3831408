import LocationModel
import LocationSupport

/// Gives each time of day its date.
struct StreamCalendar {
    private static var day: Int64 { Timestamp.millisecondsPerDay }
    /// A time of day is placed within 12 h of the expected time, so a larger difference means that the clock was set.
    private static let clockStepInSeconds = 13.0 * 3600
    /// A date that is one day off is ignored this close to midnight, if the time is this close to the expected one.
    private static let midnightWindowInMilliseconds: Int64 = 2000
    private static let midnightToleranceInMilliseconds: Int64 = 10_000

    private var latest: (time: Timestamp, arrival: Uptime)?
    private(set) var hasOwnDate = false
    private let isLive: Bool

    init(isLive: Bool) { self.isLive = isLive }

    /// ZDA often belongs to the epoch before or after, so it only sets the calendar.
    mutating func read(zda sentence: Sentence, now: Now) {
        var fields = sentence.fields
        guard let time = fields.timeOfDay(), let day = fields.integer(), let month = fields.integer(),
            let year = fields.integer(), year < 100 || year >= 1980,
            let date = Timestamp(year: year >= 100 ? year : year + (year < 80 ? 2000 : 1900), month: month, day: day)
        else { return }
        _ = timestamp(time: time, date: date, now: now)
    }

    mutating func timestamp(time: Int, date: Timestamp?, now: Now) -> Timestamp {
        let time = min(Int64(time), Self.day - 1)
        var expected = latest.map { $0.time + (isLive ? now.uptime - $0.arrival : 0) } ?? now.wall
        // A stream with no date follows the system's clock when that is set.
        if isLive, !hasOwnDate, abs(expected - now.wall) > Self.clockStepInSeconds { expected = now.wall }
        var ahead = time - Int64(expected.millisecondOfDay)
        if abs(ahead) > Self.day / 2 { ahead -= ahead.signum() * Self.day }
        var result = Timestamp(milliseconds: expected.milliseconds + ahead)
        if let date {
            let stated = Timestamp(milliseconds: date.milliseconds + time)
            // Some receivers turn the date a moment before or after the time.
            let isSlipAtMidnight =
                hasOwnDate && abs(stated - result) == 86_400 && abs(ahead) < Self.midnightToleranceInMilliseconds
                && min(time, Self.day - time) <= Self.midnightWindowInMilliseconds
            if !isSlipAtMidnight { result = stated }
            hasOwnDate = true
        }
        latest = (result, now.uptime)
        return result
    }
}
