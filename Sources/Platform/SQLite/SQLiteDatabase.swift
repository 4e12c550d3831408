import CSQLite

/// An open SQLite database, for one thread at a time.
package final class SQLiteDatabase {
    package enum Value {
        case null
        case integer(Int64)
        case real(Double)
        case text([UInt8])
        case blob([UInt8])

        package init(_ value: Int64?) { self = value.map(Value.integer) ?? .null }
        package init(_ value: Double?) { self = value.map(Value.real) ?? .null }
        package init(_ value: Bool) { self = .integer(value ? 1 : 0) }
        package init(_ value: String?) { self = value.map { .text(Array($0.utf8)) } ?? .null }
    }

    package struct Row {
        fileprivate let statement: OpaquePointer

        package func isNull(_ column: Int32) -> Bool { sqlite3_column_type(statement, column) == SQLITE_NULL }
        package func integer(_ column: Int32) -> Int64 { sqlite3_column_int64(statement, column) }
        package func real(_ column: Int32) -> Double? {
            isNull(column) ? nil : sqlite3_column_double(statement, column)
        }
        package func text(_ column: Int32) -> String { String(decoding: bytes(column), as: UTF8.self) }

        package func bytes(_ column: Int32) -> [UInt8] {
            Array(
                UnsafeRawBufferPointer(
                    start: sqlite3_column_blob(statement, column), count: Int(sqlite3_column_bytes(statement, column))))
        }
    }

    package struct Fault: Error {
        package let code: Int32
        package let message: String

        package init(code: Int32, message: String) { (self.code, self.message) = (code, message) }

        package static func damage(_ message: String) -> Self { Self(code: SQLITE_CORRUPT, message: message) }

        package var isDamage: Bool { [SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_ERROR].contains(code) }
    }

    /// How long a statement waits for another process's lock.
    private static let busyTimeoutInMilliseconds: Int32 = 2000

    private let handle: OpaquePointer
    private var statements: [String: OpaquePointer] = [:]

    package init(path: String, flags: Int32) throws(Fault) {
        var opened: OpaquePointer?
        let status = sqlite3_open_v2(path, &opened, flags | SQLITE_OPEN_NOMUTEX, nil)
        guard let opened else { throw Fault(code: status, message: "out of memory") }
        handle = opened
        try check(status)
        sqlite3_busy_timeout(handle, Self.busyTimeoutInMilliseconds)
    }

    package convenience init(reading path: String) throws(Fault) {
        try self.init(path: path, flags: SQLITE_OPEN_READONLY)
    }

    deinit {
        for statement in statements.values { sqlite3_finalize(statement) }
        sqlite3_close(handle)
    }

    package var lastInsertedRow: Int64 { sqlite3_last_insert_rowid(handle) }

    /// Leaves the files exactly as they are when the database is closed.
    package func setCheckpointsOnClose(_ isOn: Bool) { locationd_checkpoint_on_close(handle, isOn) }

    package func execute(_ script: String) throws(Fault) { try check(sqlite3_exec(handle, script, nil, nil, nil)) }

    package func run(_ sql: String, _ values: Value..., each: (Row) throws(Fault) -> Void = { _ in }) throws(Fault) {
        try run(sql, values: values, each: each)
    }

    private func run(_ sql: String, values: [Value], each: (Row) throws(Fault) -> Void) throws(Fault) {
        var statement = statements[sql]
        if statement == nil { try check(sqlite3_prepare_v2(handle, sql, -1, &statement, nil)) }
        guard let statement else { return }
        statements[sql] = statement
        defer {
            sqlite3_reset(statement)
            sqlite3_clear_bindings(statement)
        }
        for (index, value) in zip(Int32(1)..., values) {
            switch value {
            case .null: break
            case .integer(let number): try check(sqlite3_bind_int64(statement, index, number))
            case .real(let number): try check(sqlite3_bind_double(statement, index, number))
            case .text(let bytes): try check(locationd_bind_text(statement, index, bytes, Int32(bytes.count)))
            case .blob(let bytes): try check(locationd_bind_blob(statement, index, bytes, Int32(bytes.count)))
            }
        }
        while true {
            let status = sqlite3_step(statement)
            guard status == SQLITE_ROW else { return try check(status) }
            try each(Row(statement: statement))
        }
    }

    package func integer(_ sql: String, _ values: Value...) throws(Fault) -> Int64 {
        var result: Int64 = 0
        try run(sql, values: values) { result = $0.integer(0) }
        return result
    }

    private func check(_ status: Int32) throws(Fault) {
        guard status != SQLITE_OK, status != SQLITE_DONE else { return }
        throw Fault(code: status & 0xFF, message: String(cString: sqlite3_errmsg(handle)))
    }
}
