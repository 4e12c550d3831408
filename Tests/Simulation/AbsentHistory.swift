import History
import LocationProtocol
import LocationSupport
import Storage

/// No scenario records a history, so any use of one is a fault.
struct AbsentHistory: HistoryPersistence {
    func load() -> HistoryState { HistoryState() }
    func add(_ writes: [HistoryWrite]) { preconditionFailure("privacy: positions are recorded unasked") }
    func commit() throws(Failure) -> Int64? { throw Failure("there is no history") }
    func erase(_ span: TimeSpan) throws(Failure) { throw Failure("there is no history") }
    func page(_ search: HistorySearch) throws(Failure) -> HistoryPage { throw Failure("there is no history") }
    func close() {}
}
