import Access
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import Testing

@testable import Monitoring

private let ann = RegionCatalog.Client(session: 1, user: 1001)

private func region(_ name: String, radius: Double = 50, isStored: Bool = true) -> Region {
    var region = Region(identifier: name, center: home, radius: radius)
    (region.persistent, region.dwellTime, region.margin, region.confirmTime) = (isStored, 10, 0, 0)
    return region
}

extension RegionCatalog {
    fileprivate mutating func add(_ region: Region, for client: Client = ann) throws -> PendingChange? {
        try add(region, boundary: Boundary(region.shape), for: client)
    }

    fileprivate func radii(for client: Client) -> [Double] {
        list(for: client, after: nil, count: 9).compactMap(\.region.circle?.radius)
    }
}

@Suite struct RegionCatalogTests {
    @Test(arguments: [(true, [50.0]), (false, [])])
    func aStoredRegionTakesEffectWithItsWrite(isStored: Bool, expected: [Double]) throws {
        var catalog = RegionCatalog()
        let change = try #require(try catalog.add(region("a")))
        #expect(catalog.isChanging("a", of: ann.user) && catalog.radii(for: ann).isEmpty)
        catalog.settle(change, isStored: isStored)
        #expect(!catalog.isChanging && catalog.radii(for: ann) == expected)
    }

    /// Only a new shape gets a new row, and so a new state.
    @Test(arguments: [(50, 10, nil), (50, 20, 1), (60, 10, 2)] as [(Double, Double, Int64?)])
    func addingARegionAgain(radius: Double, dwellTime: Double, row: Int64?) throws {
        var (catalog, again) = (RegionCatalog(), region("a", radius: radius))
        catalog.settle(try #require(try catalog.add(region("a"))), isStored: true)
        again.dwellTime = dwellTime
        let written: Int64? = if case .put(let record)? = try catalog.add(again)?.write { record.row } else { nil }
        #expect(written == row)
    }

    /// The radius tells them apart: 1 is configured, 2 is stored by Ann, and 3 lasts for her first connection.
    @Test(arguments: [(1, 1001, [3, 1]), (2, 1001, [2, 1]), (3, 1002, [1])] as [(Int, UInt32, [Double])])
    func whoSeesWhichRegion(session: Int, user: UInt32, expected: [Double]) throws {
        var catalog = RegionCatalog()
        _ = catalog.configure([(region("yard", radius: 1), try Boundary(region("yard").shape))])
        catalog.settle(try #require(try catalog.add(region("a", radius: 2))), isStored: true)
        #expect(try catalog.add(region("a", radius: 3, isStored: false)) == nil)
        let client = RegionCatalog.Client(session: session, user: user)
        #expect(catalog.radii(for: client) == expected)
        #expect(throws: LocationError.self) { try catalog.add(region("yard"), for: client) }
        #expect { try catalog.remove("yard", for: client) } throws: { ($0 as? LocationError)?.code == .denied }
        catalog.endTransientRegions(of: ann)
        #expect(catalog.radii(for: ann) == [2, 1])
    }
}

/// A step is metres east of the centre of Ann's region, 5 s after the last, or a change of her permission.
@Test(arguments: [
    ("100 0 0 0 0 100", "enter, dwell 15.0, exit"), ("100 deny 0 0 0 0 allow 0 100", "exit"),
    ("100 deny 0 allow 0 0 0 0", "dwell 20.0"), ("100 0 deny 0 allow 0 0 0", "enter, dwell 25.0"),
    ("100 0 0 0 deny 100 allow 100 0", "enter, dwell 15.0, enter"),
])
func aRegionTellsNothingOfTheTimeWhenItsOwnerWasDenied(steps: String, expected: String) throws {
    var (catalog, policy, effects) = (RegionCatalog(), AccessPolicy(daemonUser: 0), [MonitoringEngine.Effect]())
    catalog.settle(try #require(try catalog.add(region("a"))), isStored: true)
    var (engine, seconds) = (MonitoringEngine(catalog: catalog, rest: nil, origin: nil, hiddenUsers: []), 0.0)
    for step in ("allow " + steps).split(separator: " ") {
        if let east = Double(step) {
            engine.process(fix(at: seconds, east: east), to: &effects)
            seconds += 5
        } else {
            try policy.decide(step == "deny" ? .denied : .authorizedAlways, isApproximate: false, for: ann.user)
            engine.apply(policy, to: &effects)
            #expect(engine.hasWatchedRegions == (step == "allow"))
        }
    }
    let told = effects.compactMap { effect -> String? in
        guard case .journal(let entry) = effect, case .region(let event) = entry.event else { return nil }
        return event.event == .dwell ? "dwell \(((event.timestamp - noon) * 10).rounded() / 10)" : event.event.rawValue
    }
    #expect(told.joined(separator: ", ") == expected)
}

/// Each fix's date is off by so many days. Later ones are right, and come each second.
@Test(arguments: [
    [1], [-400], [0, 1], [0, -1], [0, 0, 0, 7168], [0, 0, 1, -1, 0, 1], [1, 1, 1], [0, 0, 1, 0, 1, 0, 1],
])
func wrongDatesMakeNoStayLonger(daysOff: [Double]) throws {
    var (catalog, cadence, effects) = (RegionCatalog(), FixCadence(), [MonitoringEngine.Effect]())
    var stay = region("a")
    stay.dwellTime = 20
    catalog.settle(try #require(try catalog.add(stay)), isStored: true)
    var engine = MonitoringEngine(catalog: catalog, rest: nil, origin: nil, hiddenUsers: [])
    var told: [String] = []
    for second in 0..<40 {
        let (arrival, days) = (at(Double(second)).uptime, daysOff.dropFirst(second).first ?? 0)
        var location = Location(timestamp: noon + (Double(second) + days * 86_400), coordinate: home)
        (location.horizontalAccuracy, location.speed) = (5, 0)
        let continuesPath = cadence.note(location.timestamp, at: arrival)
        engine.process(Fix(location: location, arrival: arrival, continuesPath: continuesPath), to: &effects)
        for case .journal(let entry) in effects {
            if case .region(let event) = entry.event {
                told.append("\(event.event) \(second)")
            } else {
                told.append("other")
            }
        }
        effects = []
    }
    #expect(told == ["enter 0", "dwell 20"])
}

@Suite struct BlindnessReporterTests {
    /// Steps are `on`, `off`, `fix`, `poor`, `failed`, `stored`, a new subscriber's `ask`, or a time to move to.
    @Test(arguments: [
        ("on 3.9 ask", "nothing"), ("on 4 9 fix fix", "began, ended"), ("on 3 fix 6.9", ""), ("on 3 poor 4", "began"),
        ("on off 9", ""), ("on failed", ""), ("on 4 ask stored ask", "began, nothing, tell"),
        ("on 4 stored off fix on ask", "began, ended, nothing"),
        ("on 4 stored off 20 on ask fix ask", "began, undecided, ended, nothing"),
        ("on 4 stored off 20 on ask 24 ask", "began, undecided, confirmed, tell"),
        ("on 4 stored off 20 on failed ask", "began, confirmed, tell"),
    ])
    func oneResumedForEachBlindAndNoStaleGreeting(steps: String, expected: String) {
        var (reporter, seconds, told) = (BlindnessReporter(restoring: nil), 0.0, [String]())
        var blindness: Blindness?
        for step in steps.split(separator: " ") {
            seconds = Double(step) ?? seconds
            var change: BlindnessReporter.Change?
            switch step {
            case "on", "off": reporter.setWatching(step == "on", now: at(seconds).uptime)
            case "fix", "poor":
                change = reporter.note(fix(at: seconds, accuracy: step == "fix" ? 50 : 51), eventDue: nil)
            case "stored": if let blindness { reporter.noteAnnounced(blindness.event, sequence: 1) }
            case "ask": told.append(Self.name(of: reporter.greeting(since: nil, sourceProblem: nil)))
            default:
                change = reporter.review(
                    now: at(seconds), sourceProblem: step == "failed" ? "" : nil, newestSequence: 0)
            }
            if case .began(let new)? = change { blindness = new }
            if let change { told.append(Self.name(of: change)) }
        }
        #expect(told.joined(separator: ", ") == expected)
    }

    @Test(arguments: [(nil, "tell"), (7, "nothing"), (8, "tell")] as [(Int64?, String)])
    func whoeverReadsTheEventFromTheJournalIsNotGreetedWithIt(since: Int64?, expected: String) {
        var reporter = BlindnessReporter(restoring: Blindness(reason: "r", since: noon, after: 7))
        reporter.setWatching(true, now: at(0).uptime)
        _ = reporter.review(now: at(4), sourceProblem: nil, newestSequence: 8)
        #expect(Self.name(of: reporter.greeting(since: since, sourceProblem: nil)) == expected)
    }

    private static func name(of value: Any) -> String { String("\(value)".prefix { $0 != "(" }) }
}
