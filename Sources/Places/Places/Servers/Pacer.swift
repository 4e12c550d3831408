import LocationSupport

/// Lets jobs go at a steady rate. Clients take turns, so that one's batch does not keep another waiting.
package struct Pacer<Job> {
    /// Seconds between two jobs.
    private let interval: Double
    private var lines: [(client: Int, jobs: [Job])] = []
    private var lastServed: Int?
    package private(set) var nextTurn = Uptime(seconds: -.infinity)

    package init(interval: Double) { self.interval = interval }

    package var count: Int { lines.reduce(0) { $0 + $1.jobs.count } }

    package mutating func add(_ job: Job, for client: Int) {
        if let index = lines.firstIndex(where: { $0.client == client }) { return lines[index].jobs.append(job) }
        lines.insert((client, [job]), at: lines.count - (lines.last?.client == lastServed && !lines.isEmpty ? 1 : 0))
    }

    /// Nil if no job waits, or it is too early.
    package mutating func next(at now: Uptime) -> Job? {
        guard now >= nextTurn, !lines.isEmpty else { return nil }
        var line = lines.removeFirst()
        let job = line.jobs.removeFirst()
        if !line.jobs.isEmpty { lines.append(line) }
        (lastServed, nextTurn) = (line.client, now + interval)
        return job
    }

    /// Takes jobs out without using up a turn.
    package mutating func withdraw(where isDone: (Job) -> Bool) -> [Job] {
        let done = lines.flatMap { $0.jobs.filter(isDone) }
        lines = lines.map { ($0.client, $0.jobs.filter { !isDone($0) }) }.filter { !$0.jobs.isEmpty }
        return done
    }
}
