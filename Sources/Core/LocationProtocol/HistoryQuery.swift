import LocationModel

/// From one time to another, both included. Nil is open.
package struct TimeSpan: Sendable, Equatable {
    package let from: Timestamp?
    package let to: Timestamp?

    package static let always = TimeSpan(unchecked: nil, nil)

    private init(unchecked from: Timestamp?, _ to: Timestamp?) { (self.from, self.to) = (from, to) }

    package init(from: Timestamp?, to: Timestamp?) throws(LocationError) {
        if let from, let to, from > to { throw .invalid("\"from\" lies after \"to\"; swap them") }
        self.init(unchecked: from, to)
    }

    init(_ fields: Fields) throws(LocationError) {
        let form = "a time in RFC 3339, such as 2026-03-14T10:00:00Z"
        try self.init(from: fields.value("from", form), to: fields.value("to", form))
    }

    package var milliseconds: ClosedRange<Int64> { (from?.milliseconds ?? .min)...(to?.milliseconds ?? .max) }
}

/// A point's place in the history. Clients see it as opaque text.
package struct HistoryCursor: Sendable, Comparable, LosslessStringConvertible {
    package let time: Int64
    package let age: Int64

    package init(time: Int64, age: Int64) { (self.time, self.age) = (time, age) }

    package init?(_ description: String) {
        let parts = description.split(separator: "/")
        guard parts.count == 2, let time = Int64(parts[0]), let age = Int64(parts[1]) else { return nil }
        self.init(time: time, age: age)
    }

    package var description: String { "\(time)/\(age)" }

    package static func < (left: Self, right: Self) -> Bool { (left.time, left.age) < (right.time, right.age) }
}

/// The fields of `getHistory`.
package struct HistoryQuery: Sendable, Equatable {
    static let fieldNames = ["from", "to", "after", "limit", "identifier"]

    package var span: TimeSpan
    package var after: HistoryCursor?
    package var limit = 1000
    /// Only since this region got its alarm.
    package var identifier: String?

    package init(_ span: TimeSpan) { self.span = span }

    init(_ fields: Fields) throws(LocationError) {
        span = try TimeSpan(fields)
        let next: String? = try fields.value("after", "the \"next\" of an earlier reply") { HistoryCursor($0) != nil }
        after = next.flatMap(HistoryCursor.init)
        limit = min(try fields.value("limit", "a whole number above 0") { $0 > 0 } ?? limit, Limits.locationsPerPage)
        if fields.has("identifier") { identifier = try fields.identifier() }
    }
}

package struct HistoryPage: Sendable, Equatable {
    package let locations: [Location]
    package let next: HistoryCursor?

    package init(locations: [Location], next: HistoryCursor?) { (self.locations, self.next) = (locations, next) }
}
