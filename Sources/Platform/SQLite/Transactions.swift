extension SQLiteDatabase {
    /// Takes the steps that the file has not had, all or none.
    package func migrate(through steps: [String]) throws(Fault) {
        let format = Int(try integer("PRAGMA user_version"))
        guard (0..<steps.count).contains(format) else { return }
        try transaction { () throws(Fault) in
            for step in steps[format...] { try execute(step) }
            try execute("PRAGMA user_version = \(steps.count)")
        }
    }

    package func transaction<Value>(_ work: () throws(Fault) -> Value) throws(Fault) -> Value {
        try execute("BEGIN IMMEDIATE")
        do {
            let result = try work()
            try execute("COMMIT")
            return result
        } catch {
            // After some errors SQLite has rolled back already.
            try? execute("ROLLBACK")
            throw error
        }
    }
}
