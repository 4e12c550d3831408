import Geodesy
import LocationModel
import LocationProtocol
import LocationSupport
import Testing

@testable import Bridging

private func time(_ second: Int) -> Timestamp { Timestamp(milliseconds: 1_773_482_400_000 + Int64(second) * 1000) }

private func fix(at second: Int, east: Double = 0, speed: Double = 0, course: Double? = nil) -> Location {
    var fix = Location(
        timestamp: time(second), coordinate: Coordinate(latitude: 47, longitude: 8).moved(east, toward: 90))
    (fix.speed, fix.course) = (speed, course)
    return fix
}

@Suite struct ReportFilterTests {
    private static let steps: [(Location, Bool)] = [
        (fix(at: 59), false), (fix(at: 60), true), (fix(at: -1), true), (fix(at: 1, east: 99), false),
        (fix(at: 1, east: 101), true),
        (fix(at: 1, east: 11, speed: 5, course: 19), false), (fix(at: 1, east: 11, speed: 5, course: 21), true),
        (fix(at: 1, east: 9, speed: 5, course: 90), false), (fix(at: 1, east: 11, speed: 0.5, course: 90), false),
    ]

    @Test(arguments: steps) func timeDistanceOrATurnGivesAReport(next: Location, expected: Bool) {
        var filter = ReportFilter()
        _ = filter.passes(fix(at: 0, speed: 5, course: 350))
        let passes = filter.passes(next)
        #expect(passes == expected)
        #expect(filter.takeLastFix() == (expected ? nil : next))
    }

    @Test(arguments: [
        (200, OsmAnd.Verdict.accepted), (302, .tryAgain), (400, .refusedForGood), (401, .tryAgain), (404, .tryAgain),
        (422, .refusedForGood), (500, .tryAgain),
    ])
    func onlyARefusalOfTheMessageIsForGood(status: Int, expected: OsmAnd.Verdict) {
        #expect(OsmAnd.verdict(on: status) == expected)
    }
}

/// A daemon's history and journal, a feed, and a server, with outages of each.
private struct World {
    var dice: Seeded
    var history: [Location] = []
    var journal: [JournaledEvent] = []
    var stored = TrackerPlace(journalEnd: JournalPlace(sequence: 0, journal: "j"), newestPoint: nil)
    var feed = ReportFeed()
    var following: Set<Topic> = []
    var questions: [ReportFeed.Question] = []
    var isDaemonUp = true
    var isServerUp = true
    var received: [Report] = []

    mutating func chance(_ share: Double) -> Bool { Double.random(in: 0..<1, using: &dice) < share }

    mutating func pass(second: Int) throws {
        let now = fix(at: second)
        history.append(now)
        if isDaemonUp {
            feed.note(liveTime: now.timestamp)
            _ = feed.hold(now)
        }
        guard chance(0.3) else { return }
        let line =
            #"{"type":"\#(chance(0.5) ? "region" : "alarm")","event":"x","timestamp":"\#(now.timestamp)","sequence":\#(journal.count + 1)}"#
        let event = try decodeJSON(JournaledEvent.self, from: line.utf8)
        journal.append(event)
        if following.contains(event.topic) { feed.receive(event) }
    }

    mutating func begin() { feed.begin(at: stored, newest: history.last?.timestamp ?? time(0)) }

    mutating func upset() {
        if chance(0.03) {
            isServerUp.toggle()
            if isServerUp { feed.rereadHistory() }
        }
        guard chance(0.03) else { return }
        (isDaemonUp, following, questions) = (!isDaemonUp, [], [])
        if isDaemonUp { return begin() }
        if chance(0.5) { feed = ReportFeed() } else { feed.end() }
    }

    mutating func work() {
        questions += feed.takeQuestions()
        while !questions.isEmpty, chance(0.7) { answer(questions.removeFirst()) }
        while isServerUp, chance(0.9), let report = feed.takeReport() {
            received.append(report)
            stored.advance(past: report)
        }
    }

    private mutating func answer(_ question: ReportFeed.Question) {
        switch question {
        case .history(let query):
            let points = history.filter { query.span.milliseconds.contains($0.timestamp.milliseconds) }
            feed.receive(points: Array(points.prefix(7)), hasMore: points.count > 7)
        case .page(let topic, let since):
            _ = feed.receive(journalEnd: JournalPlace(sequence: Int64(journal.count), journal: "j"), of: topic)
            for event in journal.dropFirst(Int(since)).filter({ $0.topic == topic }).prefix(3) { feed.receive(event) }
            feed.finishPage(of: topic)
        case .follow(let topic, let since):
            for event in journal.dropFirst(Int(since)) where event.topic == topic { feed.receive(event) }
            following.insert(topic)
        case .unfollow(let topic):
            following.remove(topic)
            feed.finishPage(of: topic)
        }
    }
}

@Suite struct ReportFeedTests {
    @Test(arguments: 0..<100) func everythingArrivesInOrderThroughAnyOutages(seed: Int) throws {
        var world = World(dice: Seeded(seed))
        world.begin()
        for second in 0..<300 {
            try world.pass(second: second)
            world.upset()
            world.work()
        }
        if !world.isDaemonUp { world.begin() }
        if !world.isServerUp { world.feed.rereadHistory() }
        world.isServerUp = true
        for _ in 0..<1000 { world.work() }

        var (times, events) = ([Timestamp](), [JournaledEvent]())
        for report in world.received {
            if case .position(let fix) = report, times.last != fix.timestamp { times.append(fix.timestamp) }
            if case .event(let event) = report { events.append(event) }
        }
        #expect(times == world.history.map(\.timestamp))
        for topic in [Topic.region, .alarm] {
            #expect(events.filter { $0.topic == topic } == world.journal.filter { $0.topic == topic })
        }
    }

    /// The seconds of the positions that were sent, and of the one from which the history is then read.
    @Test(
        arguments: [
            ([], 0), ([50], 50), ([-600_000_000], 0), ([50, -600_000_000], 50), ([50, 9_000_000, 9_000_001], 50),
            ([50, 9_000_000, 60], 60), ([9_000_000], 0), ([50, 9000], 9000),
        ] as [([Int], Int)])
    func aWrongDateNeitherHidesPointsNorOpensThePast(sent: [Int], expected: Int) throws {
        var place = TrackerPlace(journalEnd: JournalPlace(sequence: 0), newestPoint: time(0))
        for second in sent { place.advance(past: .position(fix(at: second))) }
        var feed = ReportFeed()
        feed.begin(at: place, newest: time(10_000))
        let start = Timestamp(milliseconds: time(expected).milliseconds + 1)
        let query = HistoryQuery(try TimeSpan(from: start, to: time(10_000)))
        let questions = feed.takeQuestions()
        #expect(questions.last == .history(query))
    }

    /// Runs of refused positions, each followed by one that is taken, and whether that rewinds.
    @Test(arguments: [
        ([1], [false]), ([9, 9], [false, false]), ([10, 10, 10], [true, false, true]),
        ([10, 0, 10], [true, false, true]),
    ])
    func onlyALongRunOfRefusalsIsOfferedAgainAndOnlyOnce(runs: [Int], expected: [Bool]) {
        var run = RefusalRun()
        let rewinds = runs.map { (count: Int) -> Bool in
            for second in 0..<count {
                #expect(run.note(.position(fix(at: second)), wasTaken: false) == .advance(past: []))
            }
            return run.note(.position(fix(at: count)), wasTaken: true) == .rewind
        }
        #expect(rewinds == expected)
    }

    @Test(arguments: [[], [0], [-600_000_000, 5, 6, 7], [0, 900_000_000]] as [[Int]])
    func theNewestPointIsFoundInFewQueries(seconds: [Int]) {
        var (search, queries) = (NewestPointSearch(), 0)
        while let query = search.query, queries < 100 {
            search.note(seconds.map(time).first { query.span.milliseconds.contains($0.milliseconds) })
            queries += 1
        }
        #expect(search.newest == seconds.last.map(time))
        #expect(queries <= (seconds.isEmpty ? 1 : 52))
    }

    @Test func aStoredPlaceOfTheFirstFormatOpens() throws {
        let mark = #"{"sequence":17,"journal":"j","runs":"a:0"}"#
        let text =
            #"{"before":"2026-03-14T10:00:00.000Z","position":"2026-03-14T10:00:09.000Z","announcedRegions":["home"],"region":\#(mark),"alarm":\#(mark)}"#
        let place = try decodeJSON(TrackerPlace.self, from: text.utf8)
        #expect(place.before == time(0) && place.position == time(9) && place.announcedRegions == ["home"])
        let runs = try #require(JournalRuns("a:0"))
        #expect(place[.alarm] == JournalPlace(sequence: 17, journal: "j", runs: runs))
    }
}

@Suite struct PublishQueueTests {
    private func send(_ queue: inout PublishQueue, from first: Int32, at seconds: Double = 0) -> [String] {
        var topics: [String] = []
        while let publication = queue.next(now: Uptime(seconds: seconds)) {
            queue.noteSent(as: first + Int32(topics.count))
            topics.append(publication.topic)
        }
        return topics
    }

    @Test func aMessageGoesAloneUntilItsTopicIsProvenAndAgainAfterALoss() {
        var queue = PublishQueue()
        for _ in 0..<3 { queue.add([Publication("a", [1])], asReport: true) }
        #expect(send(&queue, from: 1) == ["a"])
        queue.noteTaken(1)
        #expect(send(&queue, from: 2) == ["a", "a"])
        queue.noteTaken(3)
        #expect(queue.takeSettled() == [true])
        queue.restart()
        for _ in 0..<2 { queue.add([Publication("a", [1])], asReport: true) }
        #expect(send(&queue, from: 1) == ["a"])
    }

    @Test(arguments: [(false, 1.0, 1, false), (false, 16, 1, true), (true, 1, 1, true), (true, 1, 2, false)])
    func aRefusalIsRememberedForAWhile(forItsSize: Bool, seconds: Double, size: Int, isTried: Bool) {
        var queue = PublishQueue()
        queue.add([Publication("a", [1, 2])], asReport: false)
        _ = send(&queue, from: 1)
        #expect(queue.noteRefused(1, forItsSize: forItsSize, now: Uptime(seconds: 0)) == "a")
        queue.restart()
        queue.add([Publication("a", [UInt8](repeating: 0, count: size))], asReport: true)
        #expect(send(&queue, from: 1, at: seconds) == (isTried ? ["a"] : []))
        #expect(queue.takeSettled() == (isTried ? [] : [false]))
    }
}
