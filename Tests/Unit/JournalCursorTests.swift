import Delivery
import LocationProtocol
import Testing

/// The journal holds 5 events, and 2 more have gone out late.
private func cursor(since: Int64?, readsJournal: Bool = true) -> JournalCursor {
    JournalCursor(since: since, readsJournal: readsJournal, newestSequence: 5, lastAnnounced: 7)
}

@Test(
    arguments: [(nil, .live, 5, false), (5, .live, 5, false), (4, .behind, 4, false), (6, .behind, 0, true)]
        as [(Int64?, JournalCursor.Phase, Int64, Bool)])
func whereACursorStarts(since: Int64?, phase: JournalCursor.Phase, position: Int64, wasPastEnd: Bool) {
    let cursor = cursor(since: since)
    #expect((cursor.phase, cursor.position, cursor.wasPastEnd) == (phase, position, wasPastEnd))
}

/// Events 6 and 7 are late from before the subscription, 8 is late after it, and 9 is stored in time.
@Test(
    arguments: [
        (nil, true, [.notDurable, .sequence(8), .sequence(9)]), (nil, false, [.unmarked, .unmarked]),
        (5, true, [.notDurable, .notDurable, .notDurable, .sequence(6), .sequence(7), .sequence(8), .sequence(9)]),
    ] as [(Int64?, Bool, [Stamp])])
func aLateEventComesAgainOnlyToThoseWhoCanTell(since: Int64?, readsJournal: Bool, expected: [Stamp]) {
    var cursor = cursor(since: since, readsJournal: readsJournal)
    let late = (max(cursor.latePosition, 5) + 1...8).compactMap { cursor.stamp(forLate: $0, unsentBytes: 0) }
    let stored = (6...9).compactMap { cursor.stamp(forStored: Int64($0), ordinal: $0, unsentBytes: 0) }
    #expect(late + stored == expected)
}

@Test(arguments: [(262_144, .sequence(6), .live), (262_145, nil, .behind)] as [(Int, Stamp?, JournalCursor.Phase)])
func aSlowReaderFallsBackToTheDisk(unsentBytes: Int, stamp: Stamp?, phase: JournalCursor.Phase) {
    var cursor = cursor(since: 5)
    #expect(cursor.stamp(forStored: 6, ordinal: 6, unsentBytes: unsentBytes) == stamp)
    #expect(cursor.phase == phase)
    let reads = [unsentBytes, 0, 0].map { cursor.beginReading(unsentBytes: $0) }
    #expect(reads == [false, phase == .behind, false])
}

@Test(arguments: [(false, nil), (true, Stamp.notDurable)])
func aLateEventWaitsForThePastUnlessTheReadIsStuck(isStuck: Bool, expected: Stamp?) {
    var cursor = cursor(since: 0)
    _ = cursor.beginReading(unsentBytes: 0)
    if isStuck { cursor.noteReadTimeout() }
    #expect(cursor.stamp(forLate: 6, unsentBytes: 0) == expected)
    #expect(cursor.stamp(forStored: 6, ordinal: 6, unsentBytes: 0) == nil)
    _ = cursor.finishReading(through: 6, hasGap: false, isLast: true)
    #expect(cursor.stamp(forStored: 7, ordinal: 7, unsentBytes: 0) == .sequence(7))
}

@Test(arguments: [(0, [true, true]), (99, [false, true])] as [(Int64, [Bool])])
func aGapIsToldUnlessItHasJustBeen(since: Int64, expected: [Bool]) {
    var cursor = cursor(since: since)
    #expect([2, 5].map { cursor.finishReading(through: $0, hasGap: true, isLast: $0 == 5) } == expected)
}
