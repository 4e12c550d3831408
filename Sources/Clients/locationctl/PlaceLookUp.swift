import CommandOptions
import FoundationEssentials
import LocationClient
import LocationProtocol
import LocationSupport

extension OptionSpec {
    static let placesSocket = OptionSpec(
        "places-socket", value: "PATH", help: "the socket of locationd-places, if it is not beside the daemon's")
    static let language = OptionSpec("language", value: "TAG", help: "ask the server for names in this language")
    static let limit = OptionSpec("limit", value: "COUNT", help: "print at most so many (default 10)")
    static let from = OptionSpec("from", value: "PLACE", help: "start here, not at the current fix")
}

extension Invocation {
    /// Like `daemon`, but heeding `--places-socket`.
    var places: LocationManager {
        LocationManager(socketPath: options.value("socket"), placesSocketPath: options.value("places-socket"))
    }

    func askPlaces(_ request: PlacesRequest) async throws -> Message {
        do { return try await places.askPlaces(request) } catch let error as ConnectionError
            where error.cause == .notRunning
        {
            guard let adviceForClone else { throw error }
            Output.warn(adviceForClone)
            if wantsJSON {
                Output.printJSON { json in
                    json.member("type", "error")
                    json.member("code", error.cause.rawValue)
                    json.member("message", adviceForClone)
                }
            }
            throw ExitStatus.unreachable
        }
    }

    /// A clone has no systemd unit, and its programs are not on the PATH. Nil where they are installed.
    private var adviceForClone: String? {
        guard let own = try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/exe"),
            !own.hasPrefix("/usr/bin/"), !own.hasPrefix("/usr/local/bin/")
        else { return nil }
        func setting(_ flag: String, _ variable: String) -> String? {
            options.value(flag) ?? ProcessInfo.processInfo.environment[variable].flatMap { $0.isEmpty ? nil : $0 }
        }
        let program = URL(filePath: own).deletingLastPathComponent().appending(path: "locationd-places").path
        let socket =
            setting("places-socket", "LOCATIOND_PLACES_SOCKET")
            ?? setting("socket", "LOCATIOND_SOCKET").map(SocketPath.places)
        let command = program.shellWord + (socket.map { " --socket \($0.shellWord)" } ?? "")
        let build = FileManager.default.fileExists(atPath: program) ? "" : "build it with scripts/build, and "
        return "locationd-places is not running\(socket.map { " at \($0)" } ?? ""); \(build)start it with: \(command) &"
    }

    /// The placemarks, and the line that they came in.
    func lookUp(_ request: PlacesRequest) async throws -> (placemarks: [Placemark], line: [UInt8]) {
        let message = try await askPlaces(request)
        let reply: PlacemarksReply = try message.decode()
        if let warning = reply.warning {
            Output.warn(
                warning
                    + (reply.placemarks.first?.provider == .offline
                        ? "; this answer is from the offline gazetteer" : ""))
        }
        return (reply.placemarks, message.line)
    }

    func locate(_ place: Place, near: Coordinate? = nil) async throws -> Coordinate {
        try await placemark(of: place, near: near).coordinate
    }

    /// Says which place a name was taken for, since the best match may not be the one that was meant.
    func placemark(of place: Place, near: Coordinate? = nil) async throws -> Placemark {
        switch place {
        case .point(let point):
            return Placemark(name: nil, coordinate: point)
        case .name(let name):
            let found = try await lookUp(.geocode(query: name, near: near, language: nil, limit: 4)).placemarks
            guard let best = found.first else { throw LocationError.noPlace(called: name) }
            Output.warn("taking \(name.quoted) for \(best.text)" + (best.caveat.map { " (\($0))" } ?? ""))
            if found.count > 1 {
                let others = found.dropFirst().map(\.text).joined(separator: "; ")
                Output.warn("it may also be \(others). To choose, add the state or the country")
            }
            return best
        }
    }

    /// Prints what was found. Throws `notFound` with `nothing` if that is all.
    func list(_ request: PlacesRequest, orSay nothing: String, row: (Placemark) -> [String]) async throws {
        let (placemarks, line) = try await lookUp(request)
        if wantsJSON { Output.print(json: line) } else if !placemarks.isEmpty { Output.print(placemarks.lines(row)) }
        guard placemarks.isEmpty else { return }
        Output.warn(nothing)
        throw ExitStatus.notFound
    }

    /// Without a start, the way begins at the current fix.
    func locate(from start: Place?, to end: Place) async throws -> (start: Coordinate, end: Coordinate) {
        let origin = if let start { try await locate(start) } else { try await currentLocation().coordinate }
        return (origin, try await locate(end, near: origin))
    }
}

extension ParsedOptions {
    func travelMode() throws(UsageError) -> TravelMode {
        let mode = TravelMode(rawValue: value("mode") ?? TravelMode.driving.rawValue)
        guard TravelMode.all.contains(mode) else {
            throw UsageError(message: "--mode must be one of \(TravelMode.choices), not \(mode.rawValue.quoted)")
        }
        return mode
    }

    func limit() throws(UsageError) -> Int {
        try wholeNumber("limit", from: 1).map(Int.init(clamping:)) ?? PlacesRequest.usualLimit
    }
}

extension LocationError {
    static func noPlace(called name: String) -> LocationError {
        LocationError(
            .notFound,
            "no place is called \(name.quoted); check the spelling. Streets and villages need a Nominatim server in places.conf"
        )
    }
}

extension Placemark {
    /// The address, after the name unless that is part of it.
    var text: String {
        guard let formattedAddress else { return name ?? coordinate.text }
        guard let name, formattedAddress.firstRange(of: name) == nil else { return formattedAddress }
        return "\(name), \(formattedAddress)"
    }

    /// Why its point may be far from what was asked for.
    var caveat: String? {
        if let unmatched { return "the town's centre, since \(unmatched.quoted) was not matched" }
        guard locality == nil, thoroughfare == nil, name != nil, name == administrativeArea || name == country else {
            return nil
        }
        return "a whole \(name == administrativeArea ? "state" : "country"), placed at "
            + (largestTown.map { "its largest town, \($0)" } ?? "its middle")
    }
}

extension [Placemark] {
    /// A row for each, and then the credits.
    fileprivate func lines(_ row: (Placemark) -> [String]) -> [String] {
        let credits = map(\.attribution).filter { !$0.isEmpty }.withoutRepeats
        return aligned(map(row)) + (credits.isEmpty ? [] : [""] + credits)
    }
}

extension String {
    fileprivate var shellWord: String {
        allSatisfy { $0.isLetter || $0.isNumber || "/._-".contains($0) } ? self : "'\(replacing("'", with: #"'\''"#))'"
    }
}

extension Double {
    /// Metres, as a signpost would give them.
    var roundedLengthText: String { self < 999.5 ? fixed(0) + " m" : (self / 1000).fixed(1) + " km" }
}
