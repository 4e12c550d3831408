import Glibc
import LocationModel
import Testing

/// The share of a resting receiver's fixes that hold the truth within their accuracy, and the last accuracy.
private func rest(wander: Double, stated: Double?, seed: Int) throws -> (share: Double, accuracy: Double?) {
    var (random, drive, hits) = (Seeded(seed), try Drive(), 0)
    var (error, drift) = (SIMD2<Double>.zero, SIMD2<Double>.zero)
    for _ in 0..<3000 {
        // Two lags of 30 s in a row, since real wander is smooth.
        drift += (SIMD2(random.normal(), random.normal()) * wander * 11 - drift) / 30
        error += (drift - error) / 30
        drive.fix(error: error, velocity: SIMD2(0.01, 0), accuracy: stated)
        if hypot(error.x, error.y) <= drive.accuracy ?? 0 { hits += 1 }
    }
    return (Double(hits) / 3000, drive.accuracy)
}

@Suite struct AccuracyTests {
    @Test(arguments: [4.0, nil])
    func itWidensToTheWanderThatIsMeasured(stated: Double?) throws {
        let share = try (0..<4).map { try rest(wander: 10, stated: stated, seed: $0).share }.reduce(0, +) / 4
        #expect(share > 0.55 && share < 0.85)
    }

    @Test func aSteadyReceiverKeepsItsOwn() throws { #expect(try rest(wander: 0.3, stated: 3, seed: 1).accuracy == 3) }

    @Test(arguments: [(25, nil), (35, 4)] as [(Int, Double?)])
    func aReceiverThatStatesNoneGetsOneOnceItIsKnown(seconds: Int, accuracy: Double?) throws {
        var drive = try Drive()
        drive.stay(seconds, accuracy: nil)
        #expect(drive.accuracy == accuracy)
    }

    @Test(arguments: [(true, 3.6...3.7), (false, 10...100)])
    func aSwingIsWanderOnlyIfDopplerDeniesIt(isReal: Bool, accuracy: ClosedRange<Double>) throws {
        var drive = try Drive()
        for second in 0..<900 {
            let angle = Double(second) / 30
            drive.fix(error: SIMD2(15 * sin(angle), 0), velocity: SIMD2(isReal ? cos(angle) / 2 : 0.01, 0))
        }
        #expect(accuracy.contains(try #require(drive.accuracy)))
    }
}
