import CSystemd
import CommandOptions
import EventLoop
import Glibc
import LocationSupport

/// Status 2 is for a mistake in the flags or the settings, which starting again will not mend.
func end(_ problem: any Error, status: Int32 = 2) -> Never {
    Log.error("\(problem)")
    _exit(status)
}

func serve(_ start: Starter) -> Never {
    do {
        signal(SIGPIPE, SIG_IGN)
        let loop = try EventLoop()
        loop.holdSignals([SIGTERM, SIGINT])
        for number in [SIGTERM, SIGINT] { try loop.onSignal(number) { loop.stop() } }
        let bridge = try start(loop)
        sd_notify(0, "READY=1")
        try loop.run()
        bridge.finish()
        // A thread may still wait for a server, so nothing is taken apart.
        withExtendedLifetime(bridge) { _exit(0) }
    } catch {
        end(error, status: 1)
    }
}

do {
    let launch = try Launch(programArguments())
    if launch.options.has("help") {
        print(launch.help)
    } else if launch.options.has("version") {
        print("locationd-bridge \(productVersion)")
    } else {
        let start = try launch.prepare()
        if launch.options.has("check-config") { print("the settings are valid") } else { serve(start) }
    }
} catch {
    end(error)
}
