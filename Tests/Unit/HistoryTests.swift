import Geodesy
import History
import LocationModel
import LocationSupport
import Positioning
import Testing

/// Stops, creeping, turns and jumps at one of several rates, with noise. Some seeds cross the antimeridian.
private func wander(seed: Int) -> [Location] {
    var random = Seeded(seed)
    let period = [0.1, 1, 1, 5][seed % 4]
    var place = Coordinate(latitude: random.uniform(-80...80), longitude: seed % 3 == 0 ? 179.999 : 9)
    var (speed, course, turn, noise) = (0.0, 90.0, 0.0, 0.0)
    return (0..<1500).map { index in
        if random.uniform(0...1) < 0.01 {
            speed = [0, 0.05, 1.5, 30, 250][Int.random(in: 0..<5, using: &random)]
            (turn, noise) = (random.normal() * random.uniform(0...3), random.uniform(0...2))
        }
        course += turn * period
        place = place.moved(speed * period + (random.uniform(0...1) < 0.002 ? 80 : 0), toward: course)
        var fix = Location(
            timestamp: noon + Double(index) * period,
            coordinate: place.offset(east: random.normal() * noise, north: random.normal() * noise))
        fix.speed = speed
        return fix
    }
}

@Test(arguments: 1...60)
func everyFixLiesWithinFiveMetresOfTheThinnedPathAtItsTime(seed: Int) {
    var (thinner, kept) = (PathThinner(), [Location]())
    let fixes = wander(seed: seed)
    for fix in fixes { thinner.add(fix, continuesPath: true, longestInterval: nil) { kept.append($0) } }
    thinner.finishLine { kept.append($0) }
    #expect(kept.first == fixes.first && kept.last == fixes.last)
    var (next, worst, longestUnderWay) = (1, 0.0, 0.0)
    for fix in fixes.dropFirst() {
        if kept[next].timestamp < fix.timestamp { next += 1 }
        let (start, end) = (kept[next - 1], kept[next])
        let share = (fix.timestamp - start.timestamp) / (end.timestamp - start.timestamp)
        let onPath = Geodesic(from: start.coordinate, to: end.coordinate).point(at: share)
        worst = max(worst, onPath.distance(to: fix.coordinate))
        if fix.speed ?? 0 > 1 { longestUnderWay = max(longestUnderWay, end.timestamp - start.timestamp) }
    }
    #expect(worst <= 5)
    #expect(longestUnderWay <= 60)
    #expect(!zip(kept.dropFirst(), kept).contains { $0.followsGap(after: $1) })
}

/// Each is how far the system's clock and the receiver's have gone on, in hours, while the power was off.
@Test(
    arguments: [
        (10, 10, 10), (0, 10, 0), (10, 0, 0), (9000, 10, 0), (9000, 9000, 0), (-10, -10, 0), (360, 360, 360),
    ] as [(Double, Double, Double)])
func timeWithThePowerOffCountsOnlyIfBothClocksAgree(system: Double, receiver: Double, hours: Double) {
    var before = AgeClock(AgeClock.Mark(), now: Uptime(seconds: 0))
    before.note(fixTime: noon, now: at(0), longestGap: 15 * 86_400)
    var after = AgeClock(before.mark(at: Uptime(seconds: 0)), now: Uptime(seconds: 7))
    let now = Now(uptime: Uptime(seconds: 7), wall: noon + system * 3600)
    for _ in 0..<2 { after.note(fixTime: noon + receiver * 3600, now: now, longestGap: 15 * 86_400) }
    #expect(after.age(at: now.uptime) == Int64(hours * 3_600_000))
}

@Test(arguments: 1...12)
func commitsAreAMinuteApartAndHoldEveryFixUnderWayThatIsAMinuteOld(seed: Int) {
    var settings = HistorySettings()
    settings.isEnabled = true
    var recorder = HistoryRecorder(HistoryState(), settings: settings, now: Uptime(seconds: 0))
    var (commits, storedThrough, firstUnstored) = ([Double](), noon + -1, Double?.none)
    for location in wander(seed: seed) {
        let now = at(location.timestamp - noon)
        if let due = recorder.deadline, due <= now.uptime {
            for case .add(let point) in recorder.commit(now: due) { storedThrough = point.location.timestamp }
            commits.append(due.seconds)
            if let first = firstUnstored, storedThrough - noon >= first { firstUnstored = nil }
        }
        #expect(now.uptime.seconds - (firstUnstored ?? .infinity) < 60.001)
        recorder.note(Fix(location: location, arrival: now.uptime, continuesPath: true), now: now)
        if location.speed ?? 0 > 1 { firstUnstored = firstUnstored ?? now.uptime.seconds }
    }
    #expect(!commits.isEmpty && zip(commits.dropFirst(), commits).allSatisfy { $0 - $1 > 59.999 })
}

/// Points are "minute:metres east". A trip is "start-end distance stops".
@Test(
    arguments: [
        ("", ""), ("0:0", ""), ("0:0 10:3 20:0", ""), ("0:0 1:600 2:1200", "0-2 1200 0"),
        ("0:0 10:2 11:602 12:1202 22:1200", "10-12 1200 0"), ("0:0 1:600 6:600 7:1200", "0-7 1200 1"),
        ("0:0 1:600 3:600 4:1200", "0-4 1200 0"), ("0:0 1:600 11:600 21:600 22:0", "0-1 600 0, 21-22 600 0"),
        // A wild fix at rest, and one on the way.
        ("0:0 1:0 1.02:900 1.04:0 2:0", ""), ("0:0 1:600 1.02:2000 1.04:624 2:1200", "0-2 1200 0"),
        // A tunnel, then a start with the first fix down the road, then a swing at anchor.
        ("0:0 1:600 6:5600 7:6200", "0-7 6200 0"), ("0:0 1:600 600:1000 601:1600", "0-1 600 0, 600-601 600 0"),
        ("0:0 1:600 5:600 6:640 10:640 11:680 15:680 16:600 20:600", "0-1 600 0"),
    ] as [(String, String)])
func tripsAreFoundBetweenLongStays(points: String, expected: String) {
    let history = points.split(separator: " ").map { word in
        let numbers = word.split(separator: ":").compactMap { Double($0) }
        return fix(at: numbers[0] * 60, east: numbers[1]).location
    }
    let trips = Trip.all(in: history).map { trip in
        let minutes = [trip.start, trip.end].map { Int(($0.timestamp - noon) / 60) }
        return "\(minutes[0])-\(minutes[1]) \(Int(trip.distance.rounded())) \(trip.stops.count)"
    }
    #expect(trips.joined(separator: ", ") == expected)
}
