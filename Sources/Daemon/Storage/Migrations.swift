import SQLite

/// The steps from an empty file to today's format, which is their number. A released step never changes: add another,
/// and a fixture of the format before it to the tests. `readState` must go on reading every format, since a disk that
/// cannot be written keeps the old one.
enum Migrations {
    /// "locd"
    static let applicationID: Int64 = 0x6C6F_6364

    static let steps = [
        """
        CREATE TABLE regions (
            id INTEGER PRIMARY KEY, owner INTEGER NOT NULL, identifier TEXT NOT NULL,
            latitude REAL, longitude REAL, radius REAL, polygons BLOB,
            notify_on_entry INTEGER NOT NULL, notify_on_exit INTEGER NOT NULL,
            margin REAL, confirm_time REAL, dwell_time REAL, UNIQUE (owner, identifier));
        CREATE TABLE states (region INTEGER PRIMARY KEY, entered_at INTEGER, has_dwelt INTEGER NOT NULL);
        CREATE TRIGGER forget_state AFTER DELETE ON regions BEGIN DELETE FROM states WHERE region = old.id; END;
        CREATE TABLE journal (
            sequence INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, owner INTEGER NOT NULL, line TEXT NOT NULL);
        CREATE INDEX journal_by_stream ON journal (topic, owner, sequence);
        CREATE TABLE journal_streams (
            topic TEXT, owner INTEGER, length INTEGER NOT NULL, dropped_through INTEGER NOT NULL DEFAULT 0,
            PRIMARY KEY (topic, owner)) WITHOUT ROWID;
        CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
        PRAGMA application_id = \(applicationID);
        """,
        """
        ALTER TABLE regions ADD required_accuracy REAL;
        ALTER TABLE regions ADD blind_time REAL;
        CREATE TABLE degradations (
            owner INTEGER, identifier TEXT, reason TEXT NOT NULL, since INTEGER NOT NULL, sequence INTEGER NOT NULL,
            PRIMARY KEY (owner, identifier)) WITHOUT ROWID;
        """,
        """
        ALTER TABLE regions ADD alarm TEXT;
        ALTER TABLE regions ADD snooze_time REAL;
        CREATE TABLE alarms (
            owner INTEGER, identifier TEXT, cause TEXT NOT NULL, state TEXT NOT NULL, reason TEXT, since INTEGER NOT NULL,
            PRIMARY KEY (owner, identifier)) WITHOUT ROWID;
        """,
    ]

    static var format: Int64 { Int64(steps.count) }
}

extension SQLiteDatabase {
    package func migrate() throws(Fault) { try migrate(through: Migrations.steps) }
}
