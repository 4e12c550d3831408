import LocationModel

/// Gives each time of week its moment in UTC, from whichever messages tell the week and the leap seconds.
struct GPSCalendar {
    /// 6 January 1980, when week 0 began.
    private static let origin = 315_964_800_000
    /// GPS time has been this far ahead of UTC since 2017. It holds until a receiver says otherwise.
    private static let usualLeapSeconds = 18
    private static let plausibleLeapSeconds = 0...60

    private var leapSeconds = usualLeapSeconds
    /// A recent moment in GPS time, in milliseconds since 1970.
    private var recent: Int?
    private var stated: (timeOfWeek: Int, time: Timestamp)?

    var isSet: Bool { recent != nil }

    mutating func read(_ frame: Frame) {
        switch frame.kind {
        case .pvt where frame[11] & 0b11 == 0b11:
            readUTC(frame, date: 4, nanoseconds: 16)
        case .timeUTC where frame.flag(19, bit: 2):
            readUTC(frame, date: 12, nanoseconds: 8)
        case .sol where frame.flag(11, bit: 2):
            readWeek(frame)
        case .timeGPS:
            if frame.flag(11, bit: 1) { readWeek(frame) }
            if frame.flag(11, bit: 2) { note(leapSeconds: Int(frame[10, as: Int8.self])) }
        default:
            break
        }
    }

    /// A receiver that has not told its week is taken to be in the nearest one to the system's time.
    mutating func timestamp(at timeOfWeek: Int, systemTime: Timestamp) -> Timestamp {
        if let stated, stated.timeOfWeek == timeOfWeek { return stated.time }
        let time = Self.moment(at: timeOfWeek, near: recent ?? Int(systemTime.milliseconds))
        if isSet { recent = time }
        return Timestamp(milliseconds: Int64(time - leapSeconds * 1000))
    }

    private mutating func readWeek(_ frame: Frame) {
        recent = Self.origin + Int(frame[8, as: UInt16.self]) * Frame.millisecondsPerWeek + frame.timeOfWeek
    }

    private mutating func readUTC(_ frame: Frame, date: Int, nanoseconds: Int) {
        let (hour, minute, second) = (Int(frame[date + 4]), Int(frame[date + 5]), Int(frame[date + 6]))
        let year = Int(frame[date, as: UInt16.self])
        guard year >= 1980, hour < 24, minute < 60, second <= 60,
            let midnight = Timestamp(year: year, month: Int(frame[date + 2]), day: Int(frame[date + 3]))
        else { return }
        // The seconds are rounded, so the fraction is often negative.
        var inMinute = second * 1000 + Int((frame.signed(nanoseconds) / 1e6).rounded())
        // As in NMEA, a leap second is the last millisecond before it.
        if second == 60 { inMinute = min(inMinute, 59_999) }
        let time = Int(midnight.milliseconds) + (hour * 60 + minute) * 60_000 + inMinute
        let moment = Self.moment(at: frame.timeOfWeek, near: time)
        (stated, recent) = ((frame.timeOfWeek, Timestamp(milliseconds: Int64(time))), moment)
        note(leapSeconds: (moment - time + 500) / 1000)
    }

    private mutating func note(leapSeconds count: Int) {
        if Self.plausibleLeapSeconds.contains(count) { leapSeconds = count }
    }

    private static func moment(at timeOfWeek: Int, near time: Int) -> Int {
        let week = Frame.millisecondsPerWeek
        return time + Frame.step(from: ((time - origin) % week + week) % week, to: timeOfWeek)
    }
}
