/// Slots by identifier, in order, so that a page of them costs no more than its length.
///
/// They are kept in short sorted runs, so that one more or one less moves few others.
package struct SortedSlotMap {
    package typealias Entry = (identifier: String, slot: Int)

    private static let longestRun = 256

    /// None is empty.
    private var runs: [[Entry]] = []

    package init() {}

    package var isEmpty: Bool { runs.isEmpty }
    package var entries: some Sequence<Entry> { runs.joined() }

    package subscript(identifier: String) -> Int? {
        let place = place(of: identifier)
        return place.isTaken ? runs[place.run][place.index].slot : nil
    }

    package mutating func put(_ slot: Int, as identifier: String) {
        guard !isEmpty else { return runs.append([(identifier, slot)]) }
        let (run, index, isTaken) = place(of: identifier)
        if isTaken { runs[run].remove(at: index) }
        runs[run].insert((identifier, slot), at: index)
        guard runs[run].count >= Self.longestRun else { return }
        let (whole, half) = (runs[run], Self.longestRun / 2)
        runs.replaceSubrange(run...run, with: [Array(whole[..<half]), Array(whole[half...])])
    }

    @discardableResult
    package mutating func remove(_ identifier: String) -> Int? {
        let (run, index, isTaken) = place(of: identifier)
        guard isTaken else { return nil }
        defer { if runs[run].isEmpty { runs.remove(at: run) } }
        return runs[run].remove(at: index).slot
    }

    /// Removes a few, and returns none once it is empty.
    package mutating func removeSome() -> [Entry] { runs.popLast() ?? [] }

    package func first(_ count: Int, after identifier: String?) -> [Entry] {
        guard let identifier, !isEmpty else { return Array(entries.prefix(count)) }
        let (run, index, isTaken) = place(of: identifier)
        return Array(runs[run...].joined().dropFirst(index + (isTaken ? 1 : 0)).prefix(count))
    }

    /// Where an identifier stands, or would.
    private func place(of identifier: String) -> (run: Int, index: Int, isTaken: Bool) {
        guard !isEmpty else { return (0, 0, false) }
        let run = max(runs.countOfLeading { $0[0].identifier <= identifier } - 1, 0)
        let index = runs[run].countOfLeading { $0.identifier < identifier }
        return (run, index, index < runs[run].count && runs[run][index].identifier == identifier)
    }
}

extension Array {
    /// By bisection, so all that match must come before all that do not.
    fileprivate func countOfLeading(_ matches: (Element) -> Bool) -> Int {
        var (low, high) = (0, count)
        while low < high {
            let middle = (low + high) / 2
            if matches(self[middle]) { low = middle + 1 } else { high = middle }
        }
        return low
    }
}
