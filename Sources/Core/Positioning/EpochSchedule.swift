/// Learns which parts make up a receiver's epochs, so that one can be sent as soon as it is whole.
///
/// It learns a set and not an order, so a shuffled epoch loses nothing. It also learns parts that come
/// only every few epochs.
package struct EpochSchedule: Sendable {
    package typealias Part = UInt32

    private struct Habit {
        let part: Part
        var lastEpoch: Int
        var interval = 0
        var repeats = 0

        func isDue(in epoch: Int) -> Bool {
            let absence = epoch - lastEpoch
            guard absence > 0 else { return false }
            guard repeats >= EpochSchedule.repeatsOfRegularPart else {
                return absence <= EpochSchedule.irregularPartWaitInEpochs
            }
            return absence % interval == 0 && absence <= EpochSchedule.regularPartWaitInIntervals * interval
        }
    }

    /// A part counts as regular once the interval between its appearances has repeated this often.
    private static let repeatsOfRegularPart = 2
    /// An irregular part is awaited in this many epochs after it was last seen. They go out late, but complete.
    private static let irregularPartWaitInEpochs = 12
    /// A regular part is no longer awaited after it has been missed this often.
    private static let regularPartWaitInIntervals = 3
    /// The stream may have been joined in the middle of its first epoch, so the second is needed to learn the parts.
    private static let learningEpochs = 2
    private static let mostParts = 32

    private var habits: [Habit] = []
    private var epoch = 0

    package init() {}

    /// Whether every part that is expected in the current epoch has come.
    package var isWhole: Bool { epoch > Self.learningEpochs && !habits.contains { $0.isDue(in: epoch) } }

    package mutating func beginEpoch() { epoch += 1 }

    package func hasSeen(_ part: Part) -> Bool { habits.contains { $0.part == part && $0.lastEpoch == epoch } }

    package func isAwaiting(_ part: Part) -> Bool { habits.contains { $0.part == part && $0.isDue(in: epoch) } }

    package mutating func note(_ part: Part) {
        guard let index = habits.firstIndex(where: { $0.part == part }) else {
            if habits.count == Self.mostParts { habits.removeFirst() }
            return habits.append(Habit(part: part, lastEpoch: epoch))
        }
        let interval = epoch - habits[index].lastEpoch
        guard interval > 0 else { return }
        habits[index].repeats =
            interval == habits[index].interval ? min(habits[index].repeats + 1, Self.repeatsOfRegularPart) : 0
        habits[index].interval = interval
        habits[index].lastEpoch = epoch
    }
}
