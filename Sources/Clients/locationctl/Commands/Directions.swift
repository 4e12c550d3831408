import CommandOptions
import FoundationEssentials
import GeoFiles
import Geodesy
import LocationClient
import LocationProtocol
import LocationSupport

extension Command {
    static let directions = Command(
        name: "directions", operands: "PLACE", summary: "Print the way to a place, step by step.",
        options: [
            .from,
            OptionSpec("mode", value: "MODE", help: "one of \(TravelMode.choices) (default driving)"),
            OptionSpec("departure", value: "TIME", help: "for transit: leave then, such as 18:30 (default now)"),
            OptionSpec("alternatives", help: "also print other ways, if there are good ones"),
            OptionSpec("gpx", value: "FILE", help: "write the best way as a track that replay: can play"),
            .placesSocket,
        ] + OptionSpec.fixOptions,
        examples: [
            "Casino de Monte-Carlo --mode walking", "--from 43.7311,7.4213 Nice --gpx drive.gpx",
            "Hakaniemi --mode transit --departure 08:30",
        ]
    ) { invocation in
        let options = invocation.options
        guard !options.operands.isEmpty else {
            throw UsageError(message: "the destination is missing; give a name, an address or LAT,LON")
        }
        let mode = try options.travelMode()
        let departure = try options.moment("departure")
        guard departure == nil || mode == .transit else {
            throw UsageError(message: "--departure only applies with --mode transit; add that, or drop the option")
        }
        guard mode != .direct || !options.has("gpx") else {
            throw UsageError(message: "a direct line has no pace for --gpx to play; choose another --mode")
        }
        let (start, end) = try await invocation.locate(
            from: options.value("from").map(Place.init), to: Place(options.operands.joined(separator: " ")))
        guard mode != .direct else { return printDirect(.direct(from: start, to: end), asJSON: invocation.wantsJSON) }
        let reply: Message
        do {
            reply = try await invocation.askPlaces(
                .directions(
                    from: start, to: end, mode: mode, alternatives: options.has("alternatives"), departure: departure))
        } catch let error as LocationError where error.code == .network {
            let offer = "; --mode direct gives \(headline(of: .direct(from: start, to: end)))"
            throw LocationError(.network, error.message + offer)
        }
        let routes = try reply.decode(RoutesReply.self).routes
        guard let best = routes.first else {
            let cause = mode == .transit ? " at that time, or walking is quicker" : ""
            throw LocationError(.notFound, "no \(mode) route joins these places\(cause); try another --mode")
        }
        if let path = options.value("gpx") { try save(best, to: path) }
        guard !invocation.wantsJSON else { return Output.print(json: reply.line) }
        Output.print(routes.flatMap { lines(of: $0) + [""] } + [best.attribution])
    }
}

/// It needs no server, and not even locationd-places.
private func printDirect(_ route: Route, asJSON: Bool) {
    guard asJSON else { return Output.print(lines(of: route)) }
    Output.printJSON { json in
        json.member("type", "reply")
        json.member("op", "directions")
        json.member(routes: [route])
    }
}

private func headline(of route: Route) -> String {
    if let bearing = route.bearing { return "\(route.distance.roundedLengthText), bearing \(bearing.directionText)" }
    guard route.distance > 0 else { return route.distance.roundedLengthText }
    let minutes = max((route.expectedTravelTime / 60).rounded(), 1)
    let hours = (minutes / 60).rounded(.down)
    let time = (hours > 0 ? "\(hours.plain) h " : "") + "\((minutes - 60 * hours).plain) min"
    return "\(route.distance.roundedLengthText), \(time)" + (route.name.map { ", by \($0)" } ?? "")
}

private func lines(of route: Route) -> [String] {
    let rows = route.steps.flatMap { step in
        let between = step.transit?.stops.dropFirst().dropLast() ?? []
        return [["", step.instruction, step.distance > 0 ? step.distance.roundedLengthText : ""]]
            + between.map { ["", "  via \($0.name)", ""] }
    }
    return [headline(of: route)] + aligned(rows)
}

private func save(_ route: Route, to path: String) throws {
    let now = Timestamp(milliseconds: Int64(Date().timeIntervalSince1970) * 1000)
    do { try Data(GPXWriter.document(of: route, leavingAt: now).utf8).write(to: URL(filePath: path)) } catch {
        Output.warn("cannot write \(path); name a file in a folder that exists, has room and is yours to write")
        throw ExitStatus.failure
    }
}
