import LocationModel
import LocationSupport
import Positioning
import Testing

/// Steps are a source's letter for a fix, `-a` for its unplugging, `+a` for its plugging in, `~a` for a reckoned fix,
/// `?a` for a void epoch, `#a` for a frozen sentence, `=abc` for a new list, or a time to move to.
private func play(_ steps: String) throws -> (published: String, arbiter: SourceArbiter, now: Uptime) {
    var (arbiter, outputs, list, seconds) = (SourceArbiter(), [SourceArbiter.Output](), [Character](), 0.0)
    for step in steps.split(separator: " ") {
        let (now, rank) = (Uptime(seconds: seconds), step.last.flatMap(list.firstIndex) ?? 0)
        if let time = Double(step) {
            while let due = arbiter.deadline, due.seconds <= time { arbiter.expire(now: due, to: &outputs) }
            seconds = time
        } else if step.hasPrefix("=") {
            list = Array(step.dropFirst())
            arbiter.configure(try list.map { try SourceAddress("/\($0)") }, now: now, to: &outputs)
            arbiter.setRunning(true, now: now, to: &outputs)
        } else if step.hasPrefix("-") {
            arbiter.note(Link(problem: "unplugged"), of: rank)
            arbiter.linkChanged(of: rank, now: now, to: &outputs)
        } else if step.hasPrefix("+") {
            arbiter.note(Link(isOpen: true), of: rank)
            arbiter.linkChanged(of: rank, now: now, to: &outputs)
        } else {
            var location = fix(at: seconds).location
            if step.hasPrefix("~") { location.quality = .deadReckoning }
            let report: ReceiverReport =
                step.hasPrefix("?")
                ? .noFix(location.timestamp) : step.hasPrefix("#") ? .stray(.frozen) : .fix(location)
            arbiter.note(Link(isOpen: true), of: rank)
            arbiter.receive(report, from: rank, now: at(seconds), to: &outputs)
        }
    }
    let published = outputs.compactMap { output -> String? in
        guard case .fix(let fix) = output, let letter = fix.location.source?.suffix(1) else { return nil }
        return fix.continuesPath ? String(letter) : letter.uppercased()
    }
    return (published.joined(), arbiter, Uptime(seconds: seconds))
}

/// A capital is a fix that continues no path.
@Test(arguments: [
    ("=ab b a 1 b a", "Aa"), ("=ab 2.4 b", ""), ("=ab 2.5 b", "B"), ("=ab -a b", "B"), ("=ab 3 b 4 a b", "BA"),
    ("=ab a b -a", "AB"), ("=ab a b 1 b 2 b 2.3 3 b", "ABb"),
    ("=ab a -a b 1 a b 3 a b 5 a b 5.9 a 6 a b", "ABbbbA"), ("=ab a -a b 1 a -b", "ABA"),
    ("=ab 3 b =abc 4 b =ab 5 b", "Bbb"), ("=ab a -a b =abc 1 a b", "ABb"), ("=ab a b =b 1 b", "ABb"),
    ("=b b =ab 1 b a", "BbA"), ("=ab a b =ba 1 a b a", "AaB"),
    ("=a ~a 1 ~a 2 ~a 3 ~a", "Aaaa"), ("=ab ~a ~b 1 ~a ~b", "Aa"), ("=ab ~a b 1 ~a b", "ABb"),
    ("=ab a b 1 ~a b 2 ~a b 2.3", "AaaB"), ("=ab a b 1 a b 2 ~a b 3 a b 4 a b 5 ~a b 6 a b", "Aaaaaaa"),
    ("=ab ~a b 1 a b 2 a b 3 a b 4 a b 5 a b 6 a b", "ABbbbbbA"),
    ("=ab ~a b 1 a b 2 ~a b 3 ~a b 4 a b 5 ~a b 6 ~a b 7 a b", "ABbbbbbbb"),
    ("=ab a 1 ?a 2 ?a 3 ?a 4 ?a 5 a 6 ?a 7 ?a 8 ?a 9 ?a 10 a b 11 ?a b 12 ?a b 13 ?a b", "AaaBb"),
])
func whoseFixesArePublished(steps: String, expected: String) throws { #expect(try play(steps).published == expected) }

@Test(
    arguments: [
        ("=ab b", [.noFix, .waitingForBetter]), ("=ab a b", [.active, .outranked]),
        ("=ab -a b", [.unavailable, .active]), ("=ab a -a b a", [.provingSteady, .active]),
        ("=ab ~a b", [.poorFix, .active]),
    ] as [(String, [SourceArbiter.Standing])])
func whyASourceLost(steps: String, expected: [SourceArbiter.Standing]) throws {
    let (_, arbiter, now) = try play(steps)
    #expect([0, 1].map { arbiter.standing(of: $0, now: now) } == expected)
}

@Test(arguments: [("=ab -a", false), ("=ab -a -b", true), ("=ab -a 4", true), ("=ab -a b 3", false), ("=a a 4", true)])
func thereIsAProblemOnlyOnceEverySourceHasOne(steps: String, hasProblem: Bool) throws {
    #expect(try (play(steps).arbiter.problem != nil) == hasProblem)
}

@Test(
    arguments: [
        ("=a +a 4", .noPositionSentences), ("=a +a ?a 4", .searching), ("=a +a a 1 #a 4", .frozen),
        ("=a +a ?a #a 4", .searching), ("=a +a ?a 4 #a", .frozen), ("=a +a ?a 13", .noPositionSentences),
        ("=a +a a -a 9 +a ?a 12", nil), ("=a +a a -a 9 +a ?a 13", .searching),
    ] as [(String, NoFixCause?)])
func theProblemNamesItsCause(steps: String, cause: NoFixCause?) throws {
    #expect(try play(steps).arbiter.problem == cause.map { "serial:/a \($0.explanation)" })
}

/// Fixes come at seconds 0 and 1, and the one stamped 2 comes at 22. Timers are on time unless the daemon stalls.
@Test(arguments: [(false, 22.25, 0.5), (true, nil, 20.5)] as [(Bool, Double?, Double)])
func aLateFixIsOldAfterAStallAndMayBeNewAfterAPause(stalls: Bool, currentFrom: Double?, age: Double) throws {
    var (arbiter, outputs) = (try play("=a a 1 a" + (stalls ? "" : " 22")).arbiter, [SourceArbiter.Output]())
    arbiter.expire(now: Uptime(seconds: 22), to: &outputs)
    arbiter.receive(.fix(fix(at: 2).location), from: 0, now: at(22), to: &outputs)
    let late = try #require(outputs.compactMap { if case .fix(let fix) = $0 { fix } else { nil } }.last)
    #expect(late.continuesPath && late.currentFrom?.seconds == currentFrom)
    #expect(late.age(at: Uptime(seconds: 22)) == 20 && late.age(at: Uptime(seconds: 22.5)) == age)
}
