import LocationSupport
import Positioning
import Testing

/// A step is the time in seconds, the ports as one letter each, and whether the port in use has a problem.
private typealias Step = (seconds: Double, ports: String, hasProblem: Bool)

@Test(
    arguments: [
        ("none", [(0, "", false)], "-"),
        ("the first", [(0, "ab", false)], "a"),
        ("one that works is kept", [(0, "b", false), (99, "ab", false)], "bb"),
        ("one that fails is left at once", [(0, "ab", false), (3, "ab", true)], "ab"),
        ("one that is unplugged is left", [(0, "ab", false), (1, "b", false), (2, "", false)], "ab-"),
        ("a lone one is kept", [(0, "a", false), (3, "a", true), (99, "a", true)], "aaa"),
        (
            "failed ones take turns of 15 s",
            [
                (0, "ab", false), (3, "ab", true), (17.9, "ab", true), (18, "ab", true), (32.9, "ab", true),
                (33, "ab", true),
            ],
            "abbaab"
        ),
        ("a new one ends a turn", [(0, "a", false), (3, "a", true), (4, "ab", true)], "aab"),
        (
            "one that recovers keeps its turn",
            [(0, "ab", false), (3, "ab", true), (6, "ab", true), (99, "ab", false)], "abbb"
        ),
        ("one that recovers is kept beside a new one", [(0, "a", false), (3, "a", true), (9, "ab", false)], "aaa"),
        (
            "one that is plugged in again is new",
            [(0, "ab", false), (3, "ab", true), (6, "b", true), (7, "ab", true)], "abba"
        ),
    ] as [(String, [(Double, String, Bool)], String)])
func theChoiceOfPort(rule: String, steps: [(Double, String, Bool)], expected: String) {
    var chooser = PortChooser()
    let chosen = steps.map { (step: Step) in
        chooser.choose(
            among: step.ports.map(String.init), hasProblem: step.hasProblem, now: Uptime(seconds: step.seconds)) ?? "-"
    }
    #expect(chosen.joined() == expected, "\(rule)")
}

@Test func aReleasedPortIsNotPreferredToOneThatHasNotFailed() {
    var chooser = PortChooser()
    for hasProblem in [false, true] {
        _ = chooser.choose(among: ["a"], hasProblem: hasProblem, now: Uptime(seconds: 0))
    }
    chooser.release()
    #expect(chooser.choose(among: ["a", "b"], hasProblem: false, now: Uptime(seconds: 1)) == "b")
}
