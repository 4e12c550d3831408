import CommandOptions
import FoundationEssentials
import GeoFiles
import LocationClient
import LocationSupport

extension Command {
    static let directions = Command(
        name: "directions", operands: "PLACE", summary: "Print the way to a place, step by step.",
        options: [
            .from,
            OptionSpec("mode", value: "MODE", help: "one of \(TravelMode.choices) (default driving)"),
            OptionSpec("alternatives", help: "also print other ways, if there are good ones"),
            OptionSpec("gpx", value: "FILE", help: "write the best way as a track that replay: can play"),
            .placesSocket,
        ] + OptionSpec.fixOptions,
        examples: ["Casino de Monte-Carlo --mode walking", "--from 43.7311,7.4213 Nice --gpx drive.gpx"]
    ) { invocation in
        let options = invocation.options
        guard !options.operands.isEmpty else {
            throw UsageError(message: "the destination is missing; give a name, an address or LAT,LON")
        }
        let mode = TravelMode(rawValue: options.value("mode") ?? TravelMode.driving.rawValue)
        guard TravelMode.all.contains(mode) else {
            throw UsageError(message: "--mode must be one of \(TravelMode.choices), not \(mode.rawValue.quoted)")
        }
        let (start, end) = try await invocation.locate(
            from: options.value("from").map(Place.init), to: Place(options.operands.joined(separator: " ")))
        let reply = try await invocation.askPlaces(
            .directions(from: start, to: end, mode: mode, alternatives: options.has("alternatives")))
        let routes = try reply.decode(RoutesReply.self).routes
        guard let best = routes.first else {
            throw LocationError(.notFound, "no \(mode) route joins these places; try another --mode")
        }
        if let path = options.value("gpx") { try save(best, to: path) }
        guard !invocation.wantsJSON else { return Output.print(json: reply.line) }
        Output.print(routes.flatMap { lines(of: $0) + [""] } + [best.attribution])
    }
}

private func lines(of route: Route) -> [String] {
    let minutes = max((route.expectedTravelTime / 60).rounded(), 1)
    let hours = (minutes / 60).rounded(.down)
    let time = (hours > 0 ? "\(hours.plain) h " : "") + "\((minutes - 60 * hours).plain) min"
    return ["\(route.distance.roundedLengthText), \(time)" + (route.name.map { ", by \($0)" } ?? "")]
        + aligned(route.steps.map { ["", $0.instruction, $0.distance > 0 ? $0.distance.roundedLengthText : ""] })
}

private func save(_ route: Route, to path: String) throws {
    let now = Timestamp(milliseconds: Int64(Date().timeIntervalSince1970) * 1000)
    do { try Data(GPXWriter.document(of: route, leavingAt: now).utf8).write(to: URL(filePath: path)) } catch {
        Output.warn("cannot write \(path); name a file in a folder that exists, has room and is yours to write")
        throw ExitStatus.failure
    }
}
