import CommandOptions
import LocationClient
import LocationProtocol

/// A place on the command line: coordinates, or a name to look up.
enum Place {
    case point(Coordinate)
    case name(String)

    init(_ text: String) throws(UsageError) {
        guard !text.trimmed.isEmpty else { throw UsageError(message: "a place is empty; give a name or LAT,LON") }
        guard Self.isMeantAsCoordinates(text) else {
            self = .name(text)
            return
        }
        let points = try coordinates(in: [text])
        guard points.count == 1 else {
            throw UsageError(message: "\(text.quoted) is not one point; give LAT,LON with decimal points")
        }
        self = .point(points[0])
    }

    /// Mistyped coordinates must not be sent off as a name, but a postcode must.
    static func isMeantAsCoordinates(_ text: String) -> Bool {
        Coordinate(written: text) != nil
            || (text.contains(where: \.isNumber) && text.contains(where: ".,°º".contains)
                && text.allSatisfy { !$0.isLetter || "NSEWnsewxº".contains($0) })
    }
}

extension OptionSpec {
    static let placesSocket = OptionSpec(
        "places-socket", value: "PATH", help: "the socket of locationd-places, if it is not beside the daemon's")
    static let language = OptionSpec("language", value: "TAG", help: "ask the server for names in this language")
    static let from = OptionSpec("from", value: "PLACE", help: "start here, not at the current fix")
}

extension Invocation {
    /// Like `daemon`, but heeding `--places-socket`.
    var places: LocationManager {
        LocationManager(socketPath: options.value("socket"), placesSocketPath: options.value("places-socket"))
    }

    /// The placemarks, and the line that they came in.
    func lookUp(_ request: PlacesRequest) async throws -> (placemarks: [Placemark], line: [UInt8]) {
        let message = try await places.askPlaces(request)
        let reply: PlacemarksReply = try message.decode()
        if let warning = reply.warning { Output.warn("\(warning); this answer is from the offline gazetteer") }
        return (reply.placemarks, message.line)
    }

    /// Says which place a name was taken for, since the best match may not be the one that was meant.
    func locate(_ place: Place, near: Coordinate? = nil) async throws -> Coordinate {
        switch place {
        case .point(let point):
            return point
        case .name(let name):
            let found = try await lookUp(.geocode(query: name, near: near, language: nil, limit: 1)).placemarks
            guard let best = found.first else { throw LocationError.noPlace(called: name) }
            Output.warn("taking \(name.quoted) for \(best.text)")
            return best.coordinate
        }
    }

    /// Without a start, the way begins at the current fix.
    func locate(from start: Place?, to end: Place) async throws -> (start: Coordinate, end: Coordinate) {
        let origin = if let start { try await locate(start) } else { try await currentLocation().coordinate }
        return (origin, try await locate(end, near: origin))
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
}

extension Double {
    /// Metres, as a signpost would give them.
    var roundedLengthText: String { self < 999.5 ? fixed(0) + " m" : (self / 1000).fixed(1) + " km" }
}
