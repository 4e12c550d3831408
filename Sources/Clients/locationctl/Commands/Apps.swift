import CommandOptions
import LocationClient
import LocationProtocol
import LocationSupport

extension Command {
    static let appsList = Command(
        name: "apps list", summary: "List your applications that have asked, and when each last had the position.",
        examples: ["--json"]
    ) { invocation in
        let entries = try await applications(of: invocation.daemon)
        guard !invocation.wantsJSON else {
            for entry in entries { Output.printJSON { $0.members(of: entry) } }
            return
        }
        guard !entries.isEmpty else { return Output.print("None of your applications has asked for the location.") }
        let rows = entries.map { entry in
            [
                entry.application, entry.access.rawValue, entry.lastAsked?.description ?? "never",
                entry.lastLocated?.description ?? "never",
            ]
        }
        Output.print(aligned([["APPLICATION", "ACCESS", "LAST ASKED", "LAST HAD THE POSITION"]] + rows))
    }

    static let appsAllow = Command(
        name: "apps allow", operands: "APP...", summary: "Let your applications see what you may see.",
        options: [OptionSpec("approximate", help: "only to about 3 km, every 15 minutes")],
        examples: ["firefox", "org.gnome.Weather --approximate"]
    ) { try await decide($0.options.has("approximate") ? .approximate : .allowed, $0) }

    static let appsDeny = Command(
        name: "apps deny", operands: "APP...", summary: "Refuse your applications the location.", examples: ["firefox"]
    ) { try await decide(.denied, $0) }
}

private func applications(of daemon: LocationManager) async throws -> [ApplicationEntry] {
    struct Reply: Decodable { let applications: [ApplicationEntry] }
    return try await daemon.send(.listApplications).decode(Reply.self).applications
}

private func decide(_ access: ApplicationAccess, _ invocation: Invocation) async throws {
    let names = invocation.options.operands
    guard !names.isEmpty else {
        throw UsageError(message: "the application is missing; give a name from `locationctl apps list`")
    }
    let known = try await applications(of: invocation.daemon).filter { $0.lastAsked != nil }.map(\.application)
    for name in names {
        _ = try await invocation.daemon.send(.setApplicationAccess(application: name, access))
        if invocation.wantsJSON {
            Output.printJSON {
                $0.members(of: ApplicationEntry(application: name, access: access, lastAsked: nil, lastLocated: nil))
            }
        } else {
            Output.print("\(name): \(access.rawValue)")
        }
        // A mistyped name would leave the real application with the location.
        guard access != .allowed, !known.contains(where: { name == $0 || name == $0 + ".desktop" }) else { continue }
        let cure =
            Spelling.nearest(to: name, among: known).map { "did you mean \($0.quoted)?" }
            ?? "check it with `locationctl apps list`"
        Output.warn("no application has asked as \(name.quoted) yet; \(cure)")
    }
}
