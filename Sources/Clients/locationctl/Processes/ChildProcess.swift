import CLinux
import Dispatch
import Glibc
import LocationSupport
import Synchronization

/// A program that we have started.
final class ChildProcess: Sendable {
    enum Ending: Equatable, CustomStringConvertible {
        case status(Int32)
        case signal(Int32)

        var description: String {
            switch self {
            case .status(let status): "ended with status \(status)"
            case .signal(let number): "was ended by signal \(number)"
            }
        }
    }

    /// Seconds between SIGTERM and SIGKILL.
    private static let terminationTimeout = 2.0
    /// The process groups that are running.
    private static let groups = Mutex<Set<pid_t>>([])

    private let id: pid_t

    /// `input` must fit in a pipe. Only one with a group of its own can be terminated, but that cannot read the terminal.
    init(_ arguments: [String], environment: [String: String], input: [UInt8] = [], hasOwnGroup: Bool = false)
        throws(Failure)
    {
        var ends: [Int32] = [-1, -1]
        guard locationd_pipe(&ends) == 0 else { throw Failure("could not start", code: errno) }
        _ = write(ends[1], input, input.count)
        close(ends[1])
        defer { close(ends[0]) }

        var (actions, attributes) = (posix_spawn_file_actions_t(), posix_spawnattr_t())
        posix_spawn_file_actions_init(&actions)
        posix_spawnattr_init(&attributes)
        let words = arguments.map { strdup($0) } + [nil]
        let variables = environment.map { strdup("\($0)=\($1)") } + [nil]
        defer {
            posix_spawn_file_actions_destroy(&actions)
            posix_spawnattr_destroy(&attributes)
            for text in words + variables { free(text) }
        }
        posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO)
        // Dispatch's threads block every signal, and a child would inherit that.
        var none = sigset_t()
        sigemptyset(&none)
        posix_spawnattr_setsigmask(&attributes, &none)
        posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK | (hasOwnGroup ? POSIX_SPAWN_SETPGROUP : 0)))

        var child = pid_t(0)
        let code = posix_spawnp(&child, arguments[0], &actions, &attributes, words, variables)
        guard code == 0 else { throw Failure("could not start", code: code) }
        id = child
        if hasOwnGroup { Self.groups.withLock { [child] in _ = $0.insert(child) } }
    }

    /// Call it once.
    func wait() async -> Ending {
        let status = await blocking { [id] in
            var status = Int32(0)
            while waitpid(id, &status, 0) < 0, errno == EINTR {}
            return status
        }
        Self.groups.withLock { _ = $0.remove(id) }
        return status & 0x7F == 0 ? .status(status >> 8) : .signal(status & 0x7F)
    }

    /// With whatever it has started in turn.
    func terminate() {
        send(SIGTERM)
        DispatchQueue.global().asyncAfter(deadline: .now() + Self.terminationTimeout) { self.send(SIGKILL) }
    }

    /// Ctrl-C does not reach those with a group of their own.
    static func terminateAll() { groups.withLock { for group in $0 { kill(-group, SIGTERM) } } }

    private func send(_ signal: Int32) { Self.groups.withLock { if $0.contains(id) { kill(-id, signal) } } }
}

/// Runs work that blocks on a thread that is not one of Swift's.
func blocking<Value: Sendable>(_ work: @escaping @Sendable () -> Value) async -> Value {
    await withCheckedContinuation { continuation in
        DispatchQueue.global().async { continuation.resume(returning: work()) }
    }
}
