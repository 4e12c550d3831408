import LocationModel
import LocationSupport
import Positioning
import Testing

/// Steps are a source's letter for a fix, `-a` for its unplugging, `=abc` for a new list, or a time to move to.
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
        } else {
            arbiter.note(Link(isOpen: true), of: rank)
            arbiter.receive(.fix(fix(at: seconds).location), from: rank, now: at(seconds), to: &outputs)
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
])
func whoseFixesArePublished(steps: String, expected: String) throws { #expect(try play(steps).published == expected) }

@Test(
    arguments: [
        ("=ab b", [.noFix, .waitingForBetter]), ("=ab a b", [.active, .outranked]),
        ("=ab -a b", [.unavailable, .active]), ("=ab a -a b a", [.provingSteady, .active]),
    ] as [(String, [SourceArbiter.Standing])])
func whyASourceLost(steps: String, expected: [SourceArbiter.Standing]) throws {
    let (_, arbiter, now) = try play(steps)
    #expect([0, 1].map { arbiter.standing(of: $0, now: now) } == expected)
}

@Test(arguments: [("=ab -a", false), ("=ab -a -b", true), ("=ab -a 4", true), ("=ab -a b 3", false), ("=a a 4", true)])
func thereIsAProblemOnlyOnceEverySourceHasOne(steps: String, hasProblem: Bool) throws {
    #expect(try (play(steps).arbiter.problem != nil) == hasProblem)
}
