import Delivery
import LocationModel
import LocationProtocol
import Testing

@Test(arguments: 0..<10)
func aSlowReaderGetsWholeLinesAndCountsThatAddUp(seed: Int) {
    var (random, outbox, received) = (Seeded(seed), Outbox(), [UInt8]())
    for number in 0..<6000 {
        outbox.add(
            Array("\(number % 100 == 0 ? "kept" : "fix") \(number)\n".utf8),
            as: number % 100 == 0 ? .journaled : .perishable(.location))
        #expect(outbox.perishables <= Limits.waitingEvents)
        guard Int.random(in: 0..<700, using: &random) == 0 || number == 5999 else { continue }
        var room = number == 5999 ? .max : Int.random(in: 0...3000, using: &random)
        _ = outbox.drain { bytes in
            let taken = min(room, bytes.count)
            received += bytes.prefix(taken)
            room -= taken
            return taken
        }
    }
    let lines = String(decoding: received, as: UTF8.self).split(separator: "\n")
    let skipped = lines.filter { $0.hasPrefix("{") }.compactMap { Int($0.filter(\.isNumber)) }.reduce(0, +)
    #expect(skipped > 0)
    #expect(lines.count { $0.hasPrefix("fix") } + skipped == 5940)
    #expect(lines.filter { $0.hasPrefix("kept") } == stride(from: 0, to: 6000, by: 100).map { "kept \($0)" })
    #expect(lines.last == "fix 5999")
}

@Test func theIntervalRestartsAfterAStepBackButTheDistanceDoesNot() {
    var options = SubscriptionOptions()
    (options.minimumInterval, options.distanceFilter) = (10, 5)
    var filter = LocationFilter(options)
    let fixes: [(Double, Double, Bool)] = [
        (0, 0, true), (9, 50, true), (9.995, 50, true), (-99, 52, false), (-98, 60, true),
    ]
    let verdicts = fixes.map {
        filter.judge(fix(at: $0, east: $1, continuesPath: $2))
    }
    #expect(verdicts == [.pass, .withhold, .pass, .withhold, .pass])
}

@Test func theHeadingFilterMeasuresRoundTheCircle() {
    var filter = HeadingFilter(degrees: 5)
    let passed = [358.0, 2, 3, 359, 358].map { degrees in
        var heading = Heading(timestamp: noon, source: .receiver)
        heading.trueHeading = degrees
        return filter.passes(heading)
    }
    #expect(passed == [true, false, true, false, true])
}
