import LocationSupport
import Positioning
import Testing

@Suite struct BaudSearchTests {
    @Test(
        arguments: [
            (nil, [9600, 4800, 115_200, 38_400, 57_600, 19_200, 230_400, 460_800, 921_600, 9600]),
            (57_600, [57_600, 9600, 4800, 115_200, 38_400, 19_200, 230_400, 460_800, 921_600, 57_600]),
            (300, [9600, 4800, 115_200, 38_400, 57_600, 19_200, 230_400, 460_800, 921_600, 9600]),
        ] as [(Int?, [Int])])
    func everyRateIsTriedOnceInARoundAndAKnownOneFirst(first: Int?, expected: [Int]) {
        var search = BaudSearch(first: first, now: Uptime(seconds: 0))
        for (attempt, baud) in expected.enumerated() {
            #expect(search.baud == baud)
            #expect(search.hasTriedAll == (attempt == 9))
            search.advance(now: search.deadline)
        }
    }

    /// The rate is set at second 0, after `attempts` others.
    @Test(arguments: [
        (0, 0, 0.1, 1.25), (0, 600, 0.1, 1.25), (0, 601, 0.1, 0), (0, 601, 0.05, 1.25), (0, 601, 0.051, 0),
        (8, 601, 0.1, 0), (9, 601, 0.1, 2.5), (9, 0, 0.1, 2.5),
    ])
    func muchNoiseEndsATurnOfTheFirstRound(attempts: Int, noise: Int, heardAt: Double, deadline: Double) {
        var search = BaudSearch(first: nil, now: Uptime(seconds: 0))
        for _ in 0..<attempts { search.advance(now: Uptime(seconds: 0)) }
        search.heard(noise: noise, now: Uptime(seconds: heardAt))
        #expect(search.deadline.seconds == deadline)
    }

    @Test(arguments: [
        ([0, 0, 0], 38_400), ([0, 0, 1], 9600), ([1], 4800), ([1, 0, 1], 38_400), ([0, 1, 1, 1], 115_200),
    ])
    func theFirstNoiseAfterSilenceRestartsTheSearch(noiseInEachTurn: [Int], next: Int) {
        var search = BaudSearch(first: nil, now: Uptime(seconds: 0))
        for (turn, noise) in noiseInEachTurn.enumerated() {
            search.heard(noise: noise, now: Uptime(seconds: Double(turn) + 0.5))
            search.advance(now: Uptime(seconds: Double(turn) + 1))
        }
        #expect(search.baud == next)
    }
}
