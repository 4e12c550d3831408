import CommandOptions
import Glibc
import LocationClient
import LocationProtocol
import LocationSupport

extension OptionSpec {
    static let timeSpan = [
        OptionSpec("from", value: "TIME", help: "such as yesterday, 2026-03-14, '2026-03-14 18:30' or '3 hours ago'"),
        OptionSpec("to", value: "TIME", help: "the same; a day counts to its end"),
    ]
}

extension ParsedOptions {
    func timeSpan(now: Timestamp = .now) throws -> TimeSpan {
        func time(_ name: String) throws(UsageError) -> ClosedRange<Timestamp>? {
            guard let text = value(name) else { return nil }
            guard let span = WrittenTime.span(of: text, now: now) else {
                throw UsageError(
                    message: "--\(name) must be today, yesterday, a date with the year first such as 2026-03-14, "
                        + "'2026-03-14 18:30', or a time ago such as 3h or '2 days ago'; not \(text.quoted)")
            }
            return span
        }
        return try TimeSpan(from: time("from")?.lowerBound, to: time("to")?.upperBound)
    }

    /// A time of day, with or without its date. "10m" is refused, since here it would mean ten minutes ago.
    func moment(_ name: String, now: Timestamp = .now) throws(UsageError) -> Timestamp? {
        guard let text = value(name) else { return nil }
        guard text.contains(":") || text == "now", let span = WrittenTime.span(of: text, now: now) else {
            throw UsageError(
                message: "--\(name) must be a time such as 18:30, 'tomorrow 08:15' or '2026-03-14 18:30', "
                    + "not \(text.quoted)")
        }
        return span.lowerBound
    }
}

/// A time as people type it, in the local zone unless it names another.
private enum WrittenTime {
    private static let units: [(names: [String], seconds: Double)] = [
        (["s", "sec", "second"], 1), (["m", "min", "minute"], 60), (["h", "hour"], 3600), (["d", "day"], 86_400),
        (["w", "week"], 604_800),
    ]

    /// A day gives all of its milliseconds, and a moment only itself.
    static func span(of written: String, now: Timestamp) -> ClosedRange<Timestamp>? {
        let text = written.trimmed.lowercased()
        if let moment = text == "now" ? now : timeAgo(text).map({ now + -$0 }) ?? zoned(text) { return moment...moment }
        let words = text.replacing(/(\d)t(\d)/) { "\($0.1) \($0.2)" }.split(separator: " ")
        let clock = words.last?.contains(":") == true ? words.last : nil
        let dayWords = words.dropLast(clock == nil ? 0 : 1)
        guard !words.isEmpty, dayWords.count <= 1, let day = day(dayWords.first ?? "today", now: now) else {
            return nil
        }
        guard let clock else { return local(day, [0, 0, 0])...local(day, [24, 0, 0]) + -0.001 }
        let parts = clock.split(separator: ":", omittingEmptySubsequences: false).map { Int32($0) ?? -1 }
        guard (2...3).contains(parts.count), zip(parts, [24, 60, 60]).allSatisfy({ (0..<$1).contains($0) }) else {
            return nil
        }
        let moment = local(day, parts + [0])
        return moment...moment
    }

    private static func timeAgo(_ text: String) -> Double? {
        guard let match = text.wholeMatch(of: /-?([0-9.]+) ?([a-z]+?)s?( ago)?/), let count = Double(match.1) else {
            return nil
        }
        return units.first { $0.names.contains(String(match.2)) }.map { $0.seconds * count }
    }

    /// RFC 3339, with or without its seconds.
    private static func zoned(_ text: String) -> Timestamp? {
        guard let match = text.wholeMatch(of: /(.{11}\d\d:\d\d)(:[0-9.,]+)? ?(z|utc|[+-][0-9:]+)/) else { return nil }
        return Timestamp("\(match.1)\(match.2 ?? ":00")\(match.3 == "utc" ? "z" : match.3)")
    }

    private static func day(_ word: Substring, now: Timestamp) -> tm? {
        var day = now.localParts
        if let days = ["yesterday": -1, "today": 0, "tomorrow": 1][word] {
            day.tm_mday += Int32(days)
            return day
        }
        let parts = word.split(omittingEmptySubsequences: false, whereSeparator: "-/.".contains).map { Int($0) ?? 0 }
        guard parts.count == 3, parts[0] >= 1000, Timestamp(year: parts[0], month: parts[1], day: parts[2]) != nil
        else { return nil }
        (day.tm_year, day.tm_mon, day.tm_mday) = (Int32(parts[0] - 1900), Int32(parts[1] - 1), Int32(parts[2]))
        return day
    }

    private static func local(_ day: tm, _ clock: [Int32]) -> Timestamp {
        var parts = day
        (parts.tm_hour, parts.tm_min, parts.tm_sec, parts.tm_isdst) = (clock[0], clock[1], clock[2], -1)
        return Timestamp(milliseconds: Int64(mktime(&parts)) * 1000)
    }
}

extension Timestamp {
    fileprivate var localParts: tm {
        var (seconds, parts) = (time_t(milliseconds / 1000), tm())
        localtime_r(&seconds, &parts)
        return parts
    }

    /// To the minute, in the local zone.
    var localText: String {
        var (parts, text) = (localParts, [CChar](repeating: 0, count: 32))
        strftime(&text, 32, "%Y-%m-%d %H:%M", &parts)
        return String(cBuffer: text)
    }
}
