/// A sentence's talker and type.
struct Address: Equatable {
    let talker: Talker
    private let type: (UInt8, UInt8, UInt8)

    init(of body: [UInt8]) { (talker, type) = (Talker(of: body), (body[2], body[3], body[4])) }

    static func == (left: Address, right: Address) -> Bool { left.talker == right.talker && left.type == right.type }
}

/// Learns which talkers send checksums. From one that does, a sentence without is damaged.
///
/// A second device may use the same talker and send none. Damage strikes here and there, but that device's sentences
/// come in every epoch, so a long run of them is believed.
struct ChecksumHabits {
    enum Habit { case present, absent }

    /// Sentences of one address without a checksum. Two in a row with one end the run.
    private struct Run {
        let address: Address
        var length = 0
        var wasLastChecked = false
    }

    private static let believedRunLength = 8
    private static let mostEntries = 64

    private var talkers: [(talker: Talker, habit: Habit)] = []
    private var runs: [Run] = []

    var hasChecksums: Bool { talkers.contains { $0.habit == .present } }
    /// Whether some sentences are believed without a checksum.
    var hasNone: Bool { runs.contains { isBelieved($0) } }

    func habit(of talker: Talker) -> Habit? { talkers.first { $0.talker == talker }?.habit }

    mutating func noteChecksum(from address: Address) {
        set(.present, for: address.talker)
        guard let index = runs.firstIndex(where: { $0.address == address }) else { return }
        if runs[index].wasLastChecked { runs.remove(at: index) } else { runs[index].wasLastChecked = true }
    }

    /// Returns the habit by which this sentence is to be judged; nil while that is not known.
    mutating func noteNoChecksum(from address: Address) -> Habit? {
        var run = runs.firstIndex { $0.address == address }.map { runs.remove(at: $0) } ?? Run(address: address)
        (run.length, run.wasLastChecked) = (min(run.length + 1, Self.believedRunLength), false)
        if runs.count == Self.mostEntries { runs.removeFirst() }
        runs.append(run)
        if !talkers.isEmpty, !hasChecksums { set(.absent, for: address.talker) }
        return habit(of: address.talker).map { isBelieved(run) ? .absent : $0 }
    }

    mutating func trustWithoutChecksums(_ talker: Talker) { set(.absent, for: talker) }

    private func isBelieved(_ run: Run) -> Bool {
        run.length == Self.believedRunLength || habit(of: run.address.talker) == .absent
    }

    private mutating func set(_ habit: Habit, for talker: Talker) {
        if let index = talkers.firstIndex(where: { $0.talker == talker }) {
            talkers[index].habit = habit
            return
        }
        if talkers.count == Self.mostEntries { talkers.removeFirst() }
        talkers.append((talker, habit))
    }
}
