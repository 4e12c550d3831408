import LocationProtocol
import Testing

private func place(_ sequence: Int64, _ runs: String, in journal: String? = "j") -> JournalPlace {
    JournalPlace(sequence: sequence, journal: journal, runs: JournalRuns(runs) ?? JournalRuns())
}

private let moves: [(what: String, bookmark: JournalPlace, end: JournalPlace, expected: Int64)] = [
    ("the same run", place(7, "a:0"), place(9, "a:0"), 7),
    ("restarts since", place(7, "a:0"), place(20, "a:0 b:9 c:12"), 7),
    ("a run that stored nothing", place(7, "a:0 b:7"), place(9, "a:0 c:7"), 7),
    ("more restarts than are kept", place(7, "a:0"), place(90, "x:50 y:70"), 7),
    ("a new journal", place(7, "a:0"), place(20, "b:0", in: "other"), 0),
    ("a backup from within the run", place(9, "a:0"), place(12, "a:0 r:5"), 5),
    ("the same, not yet as long again", place(9, "a:0"), place(6, "a:0 r:5"), 5),
    ("a backup from two runs before", place(9, "a:0 b:6 c:8"), place(14, "a:0 r:4 s:11"), 4),
    ("a backup from after the bookmark", place(3, "a:0"), place(12, "a:0 r:5"), 3),
    ("a backup from before there were runs", place(9, "a:6"), place(12, "r:4"), 4),
    ("a bare sequence", place(7, "", in: nil), place(9, "a:0"), 7),
    ("a bare sequence past the end", place(70, "", in: nil), place(9, "a:0"), 0),
]

@Test(arguments: moves.indices)
func aReaderGoesOnWhereTheJournalsPart(index: Int) {
    let move = moves[index]
    #expect(move.bookmark.located(before: move.end).sequence == move.expected, "\(move.what)")
}

@Test func aReaderRemembersRunsThatTheDaemonHasForgotten() {
    var (runs, backup, reader) = (JournalRuns(), JournalRuns(), JournalPlace(sequence: 0))
    for number in Int64(0)..<100 {
        runs.begin(named: "n\(number)", after: number * 10)
        if number == 30 { backup = runs }
        reader = reader.located(before: JournalPlace(sequence: number * 10, journal: "j", runs: runs))
        reader.sequence = number * 10 + 10
    }
    backup.begin(named: "restored", after: 305)
    #expect(reader.located(before: JournalPlace(sequence: 2000, journal: "j", runs: backup)).sequence == 305)
}
