import Access
import LocationModel
import LocationSupport
import Monitoring
import SQLite

/// The table of the alarms that stand. It changes only with the journal, so the two agree.
extension SQLiteDatabase {
    func updateAlarms(for entry: JournalEntry) throws(Fault) {
        guard case .alarm(let alarm) = entry.event else { return }
        let (owner, identifier) = (Value(entry.owner.number), Value(alarm.identifier))
        guard alarm.event != .cleared else {
            return try run("DELETE FROM alarms WHERE owner = ? AND identifier = ?", owner, identifier)
        }
        try run(
            "REPLACE INTO alarms VALUES (?, ?, ?, ?, ?, ?)", owner, identifier, Value(alarm.cause.rawValue),
            Value(alarm.event.rawValue), Value(alarm.reason), Value(alarm.timestamp.milliseconds))
    }

    func alarms() throws(Fault) -> [StoredAlarm] {
        var all: [StoredAlarm] = []
        try run(
            """
            SELECT owner, identifier, cause, state, reason, since,
                typeof(owner) = 'integer' AND typeof(since) = 'integer' AND cause IN ('outside', 'inside', 'blind')
                    AND state IN ('raised', 'acknowledged')
            FROM alarms
            """
        ) { row throws(Fault) in
            guard row.integer(6) != 0, let owner = Owner(stored: row.integer(0)) else {
                throw .damage("the alarm of \(row.text(1).quoted) is unreadable")
            }
            let alarm = Alarm(
                identifier: row.text(1), cause: Alarm.Cause(rawValue: row.text(2)),
                state: Alarm.State(rawValue: row.text(3)), reason: row.isNull(4) ? nil : row.text(4),
                timestamp: Timestamp(milliseconds: row.integer(5)))
            all.append(StoredAlarm(alarm, of: owner))
        }
        return all
    }
}
