import Glibc

let usage = "usage: Simulation COUNT [FIRST-SEED [TRACE-LINES]]"
let numbers = CommandLine.arguments.dropFirst().map { Int($0) ?? -1 }
guard (1...3).contains(numbers.count), numbers.allSatisfy({ $0 >= 0 }) else {
    print(usage)
    exit(2)
}
let (count, first) = (numbers[0], numbers.dropFirst().first ?? 1)
let traceLines = numbers.dropFirst(2).first ?? 30

var (steps, counts) = (0, [String: Int]())
for seed in first..<first + count {
    let world = try World(seed: seed)
    try world.run()
    if let failure = world.timeline.failure {
        for (time, text) in world.timeline.trace.suffix(traceLines) { print((time * 1000).rounded() / 1000, text) }
        print("seed \(seed) failed at \((world.timeline.now * 1000).rounded() / 1000) s: \(failure)")
        exit(1)
    }
    steps += world.timeline.steps
    counts.merge(world.timeline.counts, uniquingKeysWith: +)
}
for (what, number) in counts.sorted(by: { $0.key < $1.key }) { print("\(what): \(number)") }
print("seeds \(first) to \(first + count - 1) passed, in \(steps) steps")
