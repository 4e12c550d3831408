import LocationModel
import LocationSupport
import Positioning
import Testing

@Suite struct FixCadenceTests {
    /// The fixes are stamped one second apart, whenever they arrive.
    private func cadence(arrivals: [Double]) -> FixCadence {
        var cadence = FixCadence()
        for (index, arrival) in arrivals.enumerated() {
            cadence.note(noon + Double(index), at: Uptime(seconds: arrival))
        }
        return cadence
    }

    @Test(
        arguments: [
            ([0], 1), ([0, 5], 1), ([0, 5, 10], 5), ([0, 2, 4, 64], 2), ([0, 2, 4, 4], 2), ([0, 0.25, 0.5], 0.25),
        ]
            as [([Double], Double)])
    func thePeriodIsTheMedianOfThreeIntervals(arrivals: [Double], period: Double) {
        #expect(cadence(arrivals: arrivals).period == period)
    }

    @Test(
        arguments: [
            ([], 0, false), ([0, 1, 2], 4.24, true), ([0, 1, 2], 4.25, false), ([0, 0.25, 0.5], 2.74, true),
            ([0, 0.25, 0.5], 2.75, false), ([0, 4, 8], 16.9, true), ([0, 4, 8], 17, false),
        ] as [([Double], Double, Bool)])
    func theFixIsLostAfterTwoMissedOnesAndNoSoonerThanAt1Hz(arrivals: [Double], seconds: Double, isTracking: Bool) {
        #expect(cadence(arrivals: arrivals).isTracking(at: Uptime(seconds: seconds)) == isTracking)
    }

    /// A letter for each second: a fix, a void epoch, a sentence that gives no epoch, or nothing.
    @Test(arguments: [
        ("F....F", 5.0, true), ("F....F....F", 5, true), ("F...........F...........F", 12, true),
        ("F...........F", 12, false), ("F....FF", 1, true), ("V....V....F", 5, false),
        ("FFFVVVVVVVVVFVVVVVVVVVF", 1, true), ("FFFVVVVVVVVVVFVVVVVVVVVVFVVVVVVVVVVF", 1, false),
        ("FFF??????????F??????????F??????????F", 1, false), ("FFF?..F?..F?..F", 1, true),
        ("FFFFF...........F...........F...........F", 1, false), ("FFFFF....F....F", 5, true),
    ])
    func thePeriodIsThatOfAllEpochs(seconds: String, period: Double, continuesPath: Bool) {
        var (cadence, continued) = (FixCadence(isLive: true), false)
        for (second, letter) in seconds.enumerated() {
            let now = at(Double(second))
            if letter == "F" { continued = cadence.note(now.wall, at: now.uptime) }
            if letter == "V" { cadence.noteEpoch(now.wall, at: now.uptime) }
            if letter == "?" { cadence.noteStray(at: now.uptime) }
        }
        #expect(cadence.period == period && continued == continuesPath)
    }

    @Test(
        arguments: [
            ([0, 1, 2.8], 0), ([0, 1, 22], 20), ([0, 1, 22, 22, 22], 18), ([0, 1, 4, 4, 4, 4], 0), ([0, 1, 22, 23], 0),
            ([0, 1, 22, 22.25, 22.5, 22.75, 23], 0), ([0, 0, 0], 0),
        ] as [([Double], Double)])
    func aLateEpochLagsWhileTheNextOnesCatchUp(arrivals: [Double], lag: Double) {
        #expect(cadence(arrivals: arrivals).lag == lag)
    }

    @Test(arguments: [false, true])
    func forgettingTheLastFixBreaksThePathAndKeepsThePeriod(forgets: Bool) {
        var cadence = cadence(arrivals: [0, 4, 8])
        if forgets { cadence.forgetLastFix() }
        #expect((cadence.lostAt == nil) == forgets)
        #expect(cadence.note(noon + 3, at: Uptime(seconds: 12)) == !forgets)
        #expect(cadence.period == 4)
    }
}
