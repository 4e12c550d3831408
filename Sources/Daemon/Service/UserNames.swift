import Scheduling

/// Login names, for the wording of refusals. They are looked up off the loop, since a directory server may hang.
final class UserNames {
    /// Seconds after which a refusal goes out with the uid for a name.
    private static let lookUpTimeout = 0.5
    private static let mostKept = 1024

    private let runtime: any Runtime
    private let lookUp: @Sendable (UInt32) -> String?
    private var names: [UInt32: String] = [:]
    /// A user's entry stays until the look-up returns, but is nil once it has taken too long.
    private var waiting: [UInt32: [() -> Void]?] = [:]
    private var worker: (any WorkQueue)?
    private lazy var timer = Timer(on: runtime) { [unowned self] in stopWaiting() }

    init(lookUp: @escaping @Sendable (UInt32) -> String?, on runtime: any Runtime) {
        (self.lookUp, self.runtime) = (lookUp, runtime)
    }

    subscript(user: UInt32) -> String { names[user] ?? String(user) }

    /// Calls back once the name is known, or it has taken too long. That may be at once.
    func resolve(_ user: UInt32, then completion: @escaping () -> Void) {
        if let earlier = waiting[user] {
            guard let earlier else { return completion() }
            waiting[user] = earlier + [completion]
            return
        }
        if worker == nil { worker = try? runtime.makeWorkQueue() }
        guard names[user] == nil, let worker else { return completion() }
        waiting[user] = [completion]
        if timer.deadline == nil { timer.start(after: Self.lookUpTimeout) }
        worker.run { [lookUp] in
            lookUp(user)
        } then: { [unowned self] name in
            if names.count >= Self.mostKept { names = [:] }
            names[user] = name
            let completions = waiting.removeValue(forKey: user) ?? nil
            if waiting.isEmpty { timer.cancel() }
            for completion in completions ?? [] { completion() }
        }
    }

    private func stopWaiting() {
        let completions = waiting.sorted { $0.key < $1.key }.compactMap(\.value).joined()
        waiting = waiting.mapValues { _ in nil }
        for completion in completions { completion() }
    }
}
