import CLinux
import Glibc

/// Runs a program to its end, and returns how it failed. `input` must fit in a pipe.
func runProcess(_ arguments: [String], environment: [String: String], input: [UInt8] = []) -> String? {
    var ends: [Int32] = [-1, -1]
    guard locationd_pipe(&ends) == 0 else { return "could not start: \(String(cString: strerror(errno)))" }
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
    posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK))

    var (child, status) = (pid_t(0), Int32(0))
    let code = posix_spawnp(&child, arguments[0], &actions, &attributes, words, variables)
    guard code == 0 else { return "could not start: \(String(cString: strerror(code)))" }
    while waitpid(child, &status, 0) < 0, errno == EINTR {}
    guard status != 0 else { return nil }
    return status & 0x7F == 0 ? "ended with status \(status >> 8)" : "was ended by signal \(status & 0x7F)"
}
