import CommandOptions
import LocationClient
import LocationProtocol

/// Metres around `--near`.
private let usualRadius = 200.0

extension Command {
    static let wifiMark = Command(
        name: "wifi mark", operands: "PLACE",
        summary: "Teach the Wi-Fi bridge that this machine is at a place (root only).",
        options: [
            .floor, OptionSpec("accuracy", value: "LENGTH", help: "how well you know the place (default 3 m)"),
            .placesSocket,
        ],
        examples: ["47.31270,9.68410 --floor 2"]
    ) { invocation in
        let options = invocation.options
        let (floor, accuracy) = (
            try options.floor(), try options.length("accuracy", in: 0...SurroundingsRequest.worstAccuracy)
        )
        let written = try Place(options.operands.joined(separator: " "))
        // A name may be a whole town's, whose centre is not where the machine is.
        let usual =
            if case .name = written { SurroundingsRequest.worstAccuracy } else { SurroundingsRequest.usualAccuracy }
        let place = try await invocation.locate(written)
        let reply = try await invocation.ask("wifi", .mark(place, accuracy: accuracy ?? usual, floor: floor))
        guard !invocation.wantsJSON else { return Output.print(json: reply.line) }
        let spot = "\(place.text) ±\((accuracy ?? usual).metersText)" + (floor.map { ", floor \($0)" } ?? "")
        Output.print("Learned \(try reply.decode(CountReply.self).transmitters) access points at \(spot).")
    }

    static let wifiList = list("wifi", of: "access points", heading: "ADDRESS")
    static let wifiErase = erase("wifi", of: "access points")
    static let modemList = list("modem", of: "cells", heading: "CELL")
    static let modemErase = erase("modem", of: "cells")

    private static func list(_ kind: String, of things: String, heading: String) -> Command {
        Command(
            name: "\(kind) list", summary: "List the \(things) that have been learned (root only).",
            examples: ["", "--json"]
        ) {
            invocation in
            var rows = [[heading, "HEARD AT", "SAMPLES", "LEARNED"]]
            var after: String?
            repeat {
                let page: Page = try await invocation.ask(kind, .list(after: after)).decode()
                for entry in page.transmitters {
                    if invocation.wantsJSON {
                        Output.printJSON { $0.members(of: entry) }
                    } else {
                        rows.append([
                            entry.name, entry.place?.text ?? "moves; not used", "\(entry.samples)",
                            entry.learned.localText,
                        ])
                    }
                }
                after = page.next
            } while after != nil
            if !invocation.wantsJSON {
                Output.print(rows.count > 1 ? aligned(rows) : ["No \(things) have been learned."])
            }
        }
    }

    private static func erase(_ kind: String, of things: String) -> Command {
        Command(
            name: "\(kind) erase",
            summary: "Erase the \(things) that have been learned, or those near a place (root only).",
            options: [
                OptionSpec("near", value: "PLACE", help: "only what was learned around here"),
                OptionSpec("radius", value: "LENGTH", help: "how far around it (default \(usualRadius.plain) m)"),
                .placesSocket,
            ],
            examples: ["", "--near 47.3127,9.6841 --radius 2km"]
        ) { invocation in
            let radius = try invocation.options.length("radius")
            var center: Coordinate?
            if let near = invocation.options.value("near") { center = try await invocation.locate(Place(near)) }
            guard center != nil || radius == nil else { throw UsageError(message: "--radius needs --near") }
            let reply = try await invocation.ask(kind, .erase(center: center, radius: radius ?? usualRadius))
            guard !invocation.wantsJSON else { return Output.print(json: reply.line) }
            Output.print("Erased \(things): \(try reply.decode(CountReply.self).transmitters).")
        }
    }
}

private struct CountReply: Decodable { let transmitters: Int }

private struct Page: Decodable {
    let transmitters: [Transmitter]
    let next: String?
}

extension Invocation {
    fileprivate func ask(_ kind: String, _ request: SurroundingsRequest) async throws -> Message {
        try await daemon.ask(request, ofBridge: kind, beside: options.value("socket"))
    }
}
