import LocationModel
import LocationProtocol
import Monitoring

/// Root's choice. This is stored.
package struct HistorySettings: Sendable, Equatable, Codable {
    package var isEnabled = false
    package var keepDays = 30.0

    private enum CodingKeys: String, CodingKey {
        case isEnabled = "enabled"
        case keepDays = "keepDays"
    }

    package init() {}

    package var isValid: Bool { keepDays > 0 && keepDays <= Limits.historyDays }
}

package struct HistoryPoint: Sendable, Equatable {
    /// The reading of `AgeClock` when it was recorded, which no other point has.
    package let age: Int64
    package let location: Location
    /// It is there only for an alarm, and goes with the last one.
    package let isTemporary: Bool

    /// It keeps only what the file does.
    package init(age: Int64, location fix: Location, isTemporary: Bool) {
        var kept = Location(timestamp: fix.timestamp, coordinate: fix.coordinate)
        (kept.horizontalAccuracy, kept.altitude) = (fix.horizontalAccuracy, fix.altitude)
        (kept.speed, kept.course, kept.quality, kept.satellites) = (fix.speed, fix.course, fix.quality, fix.satellites)
        (self.age, location, self.isTemporary) = (age, kept, isTemporary)
    }

    package var cursor: HistoryCursor { HistoryCursor(time: location.timestamp.milliseconds, age: age) }
}

/// Which points to erase.
package enum HistoryErasure: Sendable, Equatable {
    case temporary
    case older(than: Int64)
    case dated(TimeSpan)

    package func covers(_ point: HistoryPoint) -> Bool {
        switch self {
        case .temporary: point.isTemporary
        case .older(let age): point.age < age
        case .dated(let span): span.milliseconds.contains(point.location.timestamp.milliseconds)
        }
    }
}

package enum HistoryWrite: Sendable, Equatable {
    case add(HistoryPoint)
    /// The age at which a region got its alarm; nil once it has none.
    case setWatch(RegionKey, Int64?)
    case setMark(AgeClock.Mark)
    case keepTemporary
    case erase(HistoryErasure)
}

/// What is read at the start.
package struct HistoryState: Sendable {
    package var mark = AgeClock.Mark()
    package var watches: [RegionKey: Int64] = [:]
    package var oldestAge: Int64?
    package var hasTemporary = false

    package init() {}
}

/// One page of points to find.
package struct HistorySearch: Sendable {
    package let query: HistoryQuery
    /// Points from before this age are left out.
    package let leastAge: Int64
    /// The last fix, which may never be stored.
    package let tail: HistoryPoint?

    /// `stored` are the first points on disk that match, one more than the limit if there are so many.
    package func page(of stored: [HistoryPoint], waiting: [HistoryPoint]) -> HistoryPage {
        let found = (stored + (waiting + (tail.map { [$0] } ?? [])).filter(matches)).sorted { $0.cursor < $1.cursor }
        return HistoryPage(
            locations: found.prefix(query.limit).map(\.location),
            next: found.count > query.limit ? found[query.limit - 1].cursor : nil)
    }

    private func matches(_ point: HistoryPoint) -> Bool {
        point.age >= leastAge && query.span.milliseconds.contains(point.cursor.time)
            && query.after.map { $0 < point.cursor } ?? true
    }
}
