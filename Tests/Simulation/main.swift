import Glibc

let usage = "usage: Simulation [--anchor | --providers] COUNT [FIRST-SEED [TRACE-LINES]]"
let isAnchor = CommandLine.arguments.dropFirst().first == "--anchor"
let isCommute = CommandLine.arguments.dropFirst().first == "--providers"
let numbers = CommandLine.arguments.dropFirst(isAnchor || isCommute ? 2 : 1).map { Int($0) ?? -1 }
guard (1...3).contains(numbers.count), numbers.allSatisfy({ $0 >= 0 }) else {
    print(usage)
    exit(2)
}
let (count, first) = (numbers[0], numbers.dropFirst().first ?? 1)
let traceLines = numbers.dropFirst(2).first ?? 30

func runWorld(seed: Int) throws -> Timeline {
    let world = try World(seed: seed)
    try world.run()
    return world.timeline
}

func runAnchorWatch(seed: Int) throws -> Timeline {
    let watch = AnchorWatch(seed: seed)
    try watch.run()
    return watch.timeline
}

func runCommute(seed: Int) throws -> Timeline {
    let commute = Commute(seed: seed)
    try commute.run()
    return commute.timeline
}

var (steps, counts) = (0, [String: Int]())
for seed in first..<first + count {
    let timeline = try isAnchor ? runAnchorWatch(seed: seed) : isCommute ? runCommute(seed: seed) : runWorld(seed: seed)
    if let failure = timeline.failure {
        if isAnchor { print(timeline.trace[0].text) }
        for (time, text) in timeline.trace.suffix(traceLines) { print((time * 1000).rounded() / 1000, text) }
        print("seed \(seed) failed at \((timeline.now * 1000).rounded() / 1000) s: \(failure)")
        exit(1)
    }
    steps += timeline.steps
    counts.merge(timeline.counts, uniquingKeysWith: +)
}
for (what, number) in counts.sorted(by: { $0.key < $1.key }) { print("\(what): \(number)") }
print("seeds \(first) to \(first + count - 1) passed, in \(steps) steps")
