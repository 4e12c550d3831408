import LocationModel
import Positioning
import Testing

/// Each epoch has its second in the recording and the second at which it is played. Nil starts the recording again.
@Test(
    arguments: [
        ([(0, 0), (1, 1.02), (2, 1.99)], [0, 1, 2]), ([(0, 0), (1, 0), (2, 0)], [0, 1, 2]),
        ([(0, 0), (9000, 60)], [0, 60]), ([(5, 0), (0, 1)], [0, 1]), ([(0, 0), (1, 500), (2, 501)], [0, 500, 501]),
        ([(0, 0), nil, (0, 1)], [0, 1]),
    ] as [([(Double, Double)?], [Double])])
func aRestampedReplayKeepsItsSpacingAndIsNeverStale(epochs: [(recorded: Double, played: Double)?], expected: [Double]) {
    var clock = ReplayClock()
    let stamps = epochs.compactMap { epoch -> Double? in
        guard let epoch else {
            clock.rewind()
            return nil
        }
        let report = ReceiverReport.noFix(Timestamp(milliseconds: 0) + epoch.recorded)
        return clock.restamped(report, now: noon + epoch.played).time.map { $0 - noon }
    }
    #expect(stamps == expected)
}
