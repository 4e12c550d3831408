import CommandOptions
import EventLoop
import Glibc
import LocationSupport

/// A mistake in the flags or the configuration, which starting again will not mend.
let usageStatus: Int32 = 2

func fail(_ message: String, status: Int32) -> Never {
    Log.error(message)
    exit(status)
}

let invocation: Invocation
do { invocation = try Invocation(programArguments()) } catch {
    fail("\(error). See locationd --help", status: usageStatus)
}

if invocation.options.has("help") || invocation.options.has("version") {
    print(invocation.options.has("help") ? Invocation.help : "locationd \(productVersion)")
    exit(0)
}

let configuration: Configuration
do { configuration = try invocation.configuration() } catch { fail(error.description, status: usageStatus) }

if invocation.options.has("check-config") {
    print(
        invocation.configurationPath.map { "\($0) is valid" }
            ?? "there is no configuration file, and the flags are valid")
    exit(0)
}

do {
    let daemon = try Daemon(configuration, from: invocation)
    try daemon.run()
    // Threads may still be in a stuck read, so nothing is taken apart.
    withExtendedLifetime(daemon) { _exit(0) }
} catch {
    fail("\(error)", status: 1)
}
