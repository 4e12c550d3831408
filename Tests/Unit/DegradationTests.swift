import Access
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import Testing

@testable import Monitoring

private func epoch(_ stamp: Double, arriving: Double, accuracy: Double, period: Double = 1) -> Fix {
    var location = Location(timestamp: noon + stamp, coordinate: home)
    (location.horizontalAccuracy, location.quality) = (abs(accuracy), accuracy < 0 ? .deadReckoning : .standard)
    return Fix(location: location, arrival: Uptime(seconds: arriving), continuesPath: true, period: period)
}

@Suite struct DegradationDetectorTests {
    /// The region needs 5 m. One letter is one epoch: good, poor, reckoned or missing. A capital is dated a day ahead,
    /// and `y` is a good one dated a day back. Events are named with the number of the last epoch.
    private func events(_ epochs: String, blindTime: Double, secondsApart: Double, period: Double = 1) -> String {
        var (detector, told) = (DegradationDetector(), [String]())
        detector.set(1, to: .init(accuracy: 5, blindTime: blindTime), isDegraded: false, now: Uptime(seconds: 0))
        detector.setWatching(true, now: Uptime(seconds: 0))
        for (index, letter) in epochs.enumerated() {
            let now = Double(index) * secondsApart
            var changes: [DegradationDetector.Change] = []
            while let due = detector.deadline, due.seconds < now { changes += detector.review(now: due) }
            if let accuracy = ["g": 5.0, "y": 5, "p": 5.1, "r": -1][letter.lowercased()] {
                let stamp = Double(index) * period + (letter.isUppercase ? 86_400 : letter == "y" ? -86_400 : 0)
                changes += detector.note(epoch(stamp, arriving: now, accuracy: accuracy, period: secondsApart))
            }
            told += changes.map { if case .degraded(_, let cause) = $0 { "\(cause) \(index)" } else { "ok \(index)" } }
        }
        return told.joined(separator: ", ")
    }

    @Test(
        arguments: [
            ("gggggg", 0, ""), ("ggpgg", 0, "poorFix 2, ok 3"), ("ggpgg", 0.5, "poorFix 2, ok 3"),
            ("ggrrg", 0, "reckoning 2, ok 4"), ("gppgppg", 3, ""), ("gpppppg", 3, "poorFix 3, ok 6"),
            ("gggGgg", 0, ""), ("gggygg", 0, ""), ("yggggg", 0, ""), ("Gggggg", 0, ""), ("ggpPpg", 5, ""),
            ("ggpPpppg", 5, "poorFix 6, ok 7"),
        ] as [(String, Double, String)])
    func theSameAtAnySpeed(epochs: String, blindTime: Double, expected: String) {
        for seconds in [1, 0.001] { #expect(events(epochs, blindTime: blindTime, secondsApart: seconds) == expected) }
    }

    @Test(
        arguments: [
            ("gg-g", 0, 1, "noFix 3, ok 3"), ("gg--g", 3.5, 1, ""), ("gg-----", 3.5, 1, "noFix 5"),
            ("---g", 0, 1, ""), ("------", 0, 1, "noFix 5"), ("---------g", 30, 1, ""), ("gp-----", 3.5, 1, "noFix 4"),
            ("ggg-----gg", 5, 0.001, "noFix 9, ok 9"), ("ggg---gg", 5, 0.001, ""), ("gggGGGG", 5, 1, ""),
        ] as [(String, Double, Double, String)])
    func missingFixes(epochs: String, blindTime: Double, secondsApart: Double, expected: String) {
        #expect(events(epochs, blindTime: blindTime, secondsApart: secondsApart) == expected)
    }

    @Test(arguments: [("ggggg", ""), ("gggpg", "poorFix 3, ok 4"), ("ggg-g", "noFix 4, ok 4")])
    func aSlowReceiverIsOnTime(epochs: String, expected: String) {
        #expect(events(epochs, blindTime: 2, secondsApart: 60, period: 60) == expected)
    }

    @Test(arguments: 0..<10) func itAgreesWithATimerForEachRegion(seed: Int) {
        var (random, detector) = (Seeded(seed), DegradationDetector())
        var model: [Int: (need: DegradationDetector.Need, lastGood: Double, isDegraded: Bool)] = [:]
        for id in 0..<100 {
            let need = DegradationDetector.Need(
                accuracy: random.uniform(1...20).rounded(), blindTime: random.uniform(0...16).rounded() / 2)
            model[id] = (need, 0, false)
            detector.set(id, to: need, isDegraded: false, now: Uptime(seconds: 0))
        }
        detector.setWatching(true, now: Uptime(seconds: 0))
        var degraded = Set<Int>()
        for time in stride(from: 1.0, to: 150, by: 1) {
            let (accuracy, gone) = (random.uniform(0...25).rounded(), Int(random.uniform(0...300)))
            detector.remove(gone)
            model[gone] = nil
            degraded.remove(gone)
            for change in detector.note(epoch(time, arriving: time, accuracy: accuracy)) {
                switch change {
                case .degraded(let id, _): #expect(degraded.insert(id).inserted)
                case .restored(let id): #expect(degraded.remove(id) != nil)
                }
            }
            for (id, region) in model {
                let isGood = accuracy <= region.need.accuracy
                let isDue = time - region.lastGood >= region.need.blindTime
                model[id] = (region.need, isGood ? time : region.lastGood, !isGood && isDue)
            }
            #expect(degraded == Set(model.filter(\.value.isDegraded).keys))
        }
    }
}

@Suite struct DegradationReporterTests {
    /// A number is a time to move to. The region needs 5 m within 3 s, and `loose` makes that 20 m.
    @Test(arguments: [
        ("add good 5 good", "degraded, restored"), ("add good 5 move 9 good", "degraded, restored"),
        ("add good 1 poor 2 poor move 3.1", "degraded"), ("add good 5 loose poor", "degraded, restored"),
        ("add good 5 plain 6 good 50", "degraded, restored"), ("add good 5 remove good", "degraded, restored"),
        ("add good remove 9", ""), ("add good deny 9 poor", ""), ("add good deny 9 allow good", ""),
        ("add good 5 deny good", "degraded"), ("add good 5 deny good allow good", "degraded, restored"),
        ("add good 5 deny remove", "degraded"), ("add good 5 deny remove allow", "degraded, restored"),
        ("add good off 60 on 62 good", ""), ("plain good force force 1 good 60", "degraded, restored"),
        ("add deny force", ""), ("add good 5 ask", "degraded, greeted"), ("add good 5 off on ask", "degraded"),
        ("add good 5 off on 10 ask", "degraded, greeted"),
    ])
    func oneRestoredForEachDegraded(steps: String, expected: String) throws {
        let client = RegionCatalog.Client(session: 1, user: 1001)
        let key = RegionKey("a", of: .owner(client.owner))
        var (catalog, reporter, policy) = (
            RegionCatalog(), DegradationReporter(restoring: []), AccessPolicy(daemonUser: 1)
        )
        var (seconds, told, radius) = (0.0, [String](), 50.0)
        for step in "allow on \(steps)".split(separator: " ") {
            seconds = Double(step) ?? seconds
            let now = Now(uptime: Uptime(seconds: seconds), wall: noon + seconds)
            var reports: [DegradationReporter.Report] = []
            switch step {
            case "add", "move", "loose", "plain":
                radius += step == "move" ? 1 : 0
                var region = Region(identifier: "a", center: home, radius: radius)
                if step != "plain" { (region.requiredAccuracy, region.blindTime) = (step == "loose" ? 20 : 5, 3) }
                if let change = try catalog.add(region, boundary: Boundary(region.shape), for: client) {
                    catalog.settle(change, isStored: true)
                }
            case "remove":
                if let change = try catalog.remove("a", for: client) { catalog.settle(change, isStored: true) }
            case "allow", "deny":
                try policy.decide(step == "allow" ? .authorizedAlways : .denied, isApproximate: false, for: client.user)
                reports = reporter.apply(policy, in: catalog, now: now)
            case "on", "off": reporter.setWatching(step == "on", now: now.uptime)
            case "good", "poor": reports = reporter.note(fix(at: seconds, accuracy: step == "good" ? 5 : 10), now: now)
            case "force": reports = reporter.degrade(key, because: "far out", in: catalog, now: now)
            case "ask":
                var greeting = DegradationGreeting(since: nil, lastAnnounced: 0)
                while greeting.next(from: reporter, of: [key.holder]) != nil { told.append("greeted") }
            default: reports = reporter.review(now: now, sourceProblem: nil)
            }
            let keys = catalog.takeChangedKeys()
            reports += reporter.follow(keys, in: catalog, now: now)
            told += reports.map { if case .degraded = $0.event { "degraded" } else { "restored" } }
        }
        #expect(told.joined(separator: ", ") == expected)
    }

    @Test(arguments: [(nil, 0, true), (7, 0, false), (8, 0, true), (7, 8, true)] as [(Int64?, Int64, Bool)])
    func whoeverReadsTheEventIsNotGreetedWithIt(since: Int64?, droppedThrough: Int64, isGreeted: Bool) throws {
        var (catalog, region) = (RegionCatalog(), Region(identifier: "a", center: home, radius: 50))
        region.blindTime = 3
        _ = catalog.configure([(region, try Boundary(region.shape))])
        let key = RegionKey("a", of: .owner(.everyone))
        var reporter = DegradationReporter(restoring: [Degradation(of: key, reason: "r", since: noon, sequence: 8)])
        let now = Now(uptime: Uptime(seconds: 0), wall: noon)
        _ = reporter.apply(AccessPolicy(daemonUser: 1), in: catalog, now: now)
        reporter.setWatching(true, now: now.uptime)
        #expect(reporter.note(fix(at: 0, accuracy: 51), now: now).isEmpty)
        var greeting = DegradationGreeting(since: since, lastAnnounced: 0)
        greeting.noteDropped(through: droppedThrough)
        let event = greeting.next(from: reporter, of: [key.holder])
        #expect((event != nil) == isGreeted)
    }
}
