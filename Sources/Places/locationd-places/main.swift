import CommandOptions
import EventLoop
import Glibc
import LocationProtocol
import LocationSupport

/// Status 2 is for a mistake in the flags, the settings or the data, which starting again will not mend.
func end(_ problem: any Error, status: Int32 = 2) -> Never {
    Log.error("\(problem)")
    _exit(status)
}

func serve(_ configuration: Configuration) -> Never {
    do {
        // Under systemd there may be no home, and the path is not used.
        let service = try Service(
            configuration, socket: configuration.socket ?? SocketPath.places(beside: SocketPath.system))
        try service.run()
        if let fault = service.dataFault { end(fault) }
        // Transfers may still be under way, so nothing is taken apart.
        withExtendedLifetime(service) { _exit(0) }
    } catch {
        end(error, status: 1)
    }
}

do {
    let launch = try Launch(programArguments())
    if launch.options.has("help") {
        print(Launch.help)
    } else if launch.options.has("version") {
        print("locationd-places \(productVersion)")
    } else if launch.options.has("check-config") {
        _ = try launch.configuration().files.load()
        print("the settings and the data are valid")
    } else {
        serve(try launch.configuration())
    }
} catch {
    end(error)
}
