import Access
import CSQLite
import FoundationEssentials
import LocationModel
import LocationSupport
import Monitoring
import SQLite
import Testing

@testable import Storage

@Suite struct CommitQueueTests {
    /// Steps are `event`, `value`, `request`, `begin`, `ok`, `fail`, `count`, or a time to move to.
    @Test(arguments: [
        ("event value request begin ok", "commit 3, stored 1, done"),
        ("event begin event request ok begin ok", "commit 1, stored 1, commit 2, stored 2, done"),
        ("event begin 0.99 ok 5", "commit 1, stored 1"),
        ("event begin 0.5 event 1 ok begin ok", "commit 1, problem, late 1 2, well, stored 1, commit 1, stored 2"),
        ("event begin 0.5 event ok 1.49", "commit 1, stored 1"),
        ("event begin 0.5 event ok 1.5", "commit 1, stored 1, problem, late 2"),
        ("event request begin fail 1.9 begin", "commit 2, problem, late 1, refused"),
        ("event request begin fail 2 begin ok", "commit 2, problem, late 1, refused, commit 1, well, stored 1"),
        ("event begin fail event begin fail", "commit 1, problem, late 1, commit 2, late 2"),
        ("value value event value begin fail 2 begin", "commit 4, problem, late 1, commit 2"),
        ("request begin fail 9 begin", "commit 1, problem, refused, well"),
        ("event value begin event request count ok count", "commit 2, 2 wait, stored 1, 1 wait"),
    ])
    func whatFollowsFromCommits(steps: String, expected: String) {
        var (queue, now, told) = (CommitQueue(), Uptime(seconds: 0), [String]())
        for step in steps.split(separator: " ") {
            switch step {
            case "event": queue.record(.append(JournalEntry(.resumed(noon))), now: now)
            case "value": queue.record(.setValue(key: "k", "1"), now: now)
            case "request": _ = queue.request(.region(.delete(row: 1)))
            case "begin": if queue.isCommitDue { told.append("commit \(queue.beginCommit().count)") }
            case "count": told.append("\(queue.eventCount) wait")
            case "ok": told += queue.finishCommit(.success([7, 8]), now: now).map(Self.word)
            case "fail": told += queue.finishCommit(.failure(Failure("full")), now: now).map(Self.word)
            default:
                now.seconds = Double(step) ?? .nan
                if let due = queue.deadline, due <= now { told += queue.expire(now: now).map(Self.word) }
            }
        }
        #expect(told.joined(separator: ", ") == expected)
    }

    @Test func aFailingDiskKeepsTheNewest10000Events() {
        var queue = CommitQueue()
        for _ in 0..<10_003 { queue.record(.append(JournalEntry(.resumed(noon))), now: at(0).uptime) }
        _ = queue.beginCommit()
        _ = queue.finishCommit(.failure(Failure("full")), now: at(0).uptime)
        #expect(queue.lateEntries(after: 0).map(\.ordinal) == Array(4...10_003))
        #expect(queue.lateEntries(after: 10_001).map(\.ordinal) == [10_002, 10_003])
    }

    private static func word(_ effect: CommitQueue.Effect) -> String {
        switch effect {
        case .stored(let entry, _): "stored \(entry.ordinal)"
        case .late(let entries): "late " + entries.map { "\($0.ordinal)" }.joined(separator: " ")
        case .problem(let problem): problem == nil ? "well" : "problem"
        case .finished(_, let failure): failure == nil ? "done" : "refused"
        }
    }
}

@Suite struct StoredFormatTests {
    private func check<Value>(_ key: StoredKey<Value>, _ name: String, _ text: String) {
        #expect(key.name == name)
        #expect(key.decode(text).flatMap(key.encode) == text)
        #expect(StoredKeys.isReadable(text, as: name))
        #expect(!StoredKeys.isReadable(String(text.dropLast()), as: name), "\(name)")
    }

    /// These texts are on users' disks. Never change one to make this pass.
    @Test func everyValueKeepsItsNameAndItsKeys() {
        let place = #"{"latitude":47.5,"longitude":8.25}"#
        let matrix = #"{"x":[1,0,0],"y":[0,1,0],"z":[0,0,1]}"#
        let calibration =
            #"{"axis":[0,0,1],"dip":60,"earthDip":63,"earthStrength":48,"error":0.5,"matrix":\#(matrix),"#
            + #""offset":[1,2,3],"radius":21}"#
        check(
            StoredKeys.access, "access",
            #"{"decisions":[7,{"authorization":"authorizedWhenInUse","isApproximate":true}],"isEnabled":false}"#)
        check(StoredKeys.authorizationRequests, "accessWishes", #"[7,{"level":"always","purpose":"anchor"}]"#)
        check(StoredKeys.membersOfUnknownGroup, "accessMembers", "[7,8]")
        check(StoredKeys.memberGroups, "memberGroups", "[7,[50,60]]")
        check(StoredKeys.journal, "journal", #""5f3a""#)
        check(StoredKeys.hiddenUsers, "hiddenUsers", "[7]")
        check(StoredKeys.bauds, "bauds", #"{"a":4800}"#)
        check(StoredKeys.blindness, "blindness", #"{"after":3,"reason":"r","since":"2026-03-14T12:00:00.000Z"}"#)
        check(StoredKeys.rest, "rest", #"{"arrival":"2026-03-14T12:00:00.000Z","isVisit":true,"place":\#(place)}"#)
        check(StoredKeys.significantChangeOrigin, "significantChangeOrigin", place)
        check(StoredKeys.compassPlace, "compassPlace", place)
        check(
            StoredKeys.calibration(of: "lsm"), "calibration lsm",
            #"{"calibration":\#(calibration),"mountMatrix":\#(matrix)}"#)
    }

    @Test(arguments: [
        ("access", #"{"decisions":[7,{"authorization":"deniet","isApproximate":false}],"isEnabled":true}"#, false),
        ("access", #"{"decisions":[]}"#, false), ("compassPlace", #"{"latitude":91,"longitude":0}"#, false),
        ("bauds", #"{"a":0}"#, false), ("a key of a later release", "anything", true),
    ])
    func aValueThatCannotBeMeantIsDamage(name: String, text: String, isReadable: Bool) {
        #expect(StoredKeys.isReadable(text, as: name) == isReadable)
    }

    @Test(arguments: [("ALTER TABLE t ADD b DEFAULT 2", Int64(2)), ("ALTER TABLE t ADD b; ALTER TABLE none ADD c", 1)])
    func migrationsRunOnceAndWhollyOrNotAtAll(second: String, format: Int64) throws {
        let sql = try SQLiteDatabase(path: ":memory:", flags: SQLITE_OPEN_READWRITE)
        let first = "CREATE TABLE t (a); INSERT INTO t VALUES (1)"
        try sql.migrate(through: [first])
        for _ in 0..<2 { try? sql.migrate(through: [first, second]) }
        #expect(try sql.integer("PRAGMA user_version") == format)
        #expect(try sql.integer("SELECT count(*) FROM pragma_table_info('t')") == format)
        #expect(try sql.integer("SELECT sum(a) FROM t") == 1)
    }
}

@Test(arguments: [(47.301_666_666_666_67, 9.684_1), (-90, 180), (1e-9, -0.0)])
func theOriginIsStoredAsJSONEncoderWouldWriteIt(latitude: Double, longitude: Double) throws {
    let (place, encoder) = (Coordinate(latitude: latitude, longitude: longitude), JSONEncoder())
    encoder.outputFormatting = .sortedKeys
    let expected = String(decoding: try encoder.encode(place), as: UTF8.self)
    #expect(StoredKeys.significantChangeOrigin.encode(place) == expected)
}
