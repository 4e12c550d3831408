import Positioning
import Testing

/// Each row has the steps between the epochs so far, and the step to place, in milliseconds.
@Test(
    arguments: [
        ([], 10, .current), ([], 11, .new), ([], -10, .current), ([], -11, .new),
        ([1000], -1000, .past), ([1000], -1010, .past), ([1000], -1011, .new), ([1000], -990, .past),
        ([1000], -989, .new),
        ([1000, 1000, 1000, 1000], -4000, .past), ([1000, 1000, 1000, 1000, 1000], -5000, .new),
        ([-5000], 5000, .past),
        ([20], 4, .current), ([20], 5, .new), ([21], 10, .current), ([20, 1000], 10, .current),
    ] as [([Int], Int, EpochSequence.Placement)])
func aTimeIsPlacedAmongTheLastFiveEpochs(earlier: [Int], step: Int, expected: EpochSequence.Placement) {
    var sequence = EpochSequence()
    for step in earlier { #expect(sequence.place(step: step) == .new) }
    #expect(sequence.place(step: step) == expected)
}
