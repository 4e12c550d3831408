import CommandOptions
import Glibc
import LocationClient
import LocationProtocol
import LocationSupport

extension Command {
    static let accessList = Command(
        name: "access list", summary: "List who may see the location, and who has asked (root only).",
        examples: ["--json"]
    ) { invocation in
        struct Reply: Decodable { let users: [AccessEntry] }
        let entries = try await invocation.daemon.send(.listAccess).decode(Reply.self).users
        guard !invocation.wantsJSON else {
            for entry in entries {
                Output.printJSON { json in
                    json.member("name", userName(entry.user))
                    json.members(of: entry)
                }
            }
            return
        }
        let rows = entries.map { entry in
            [
                userName(entry.user), "\(entry.authorization)\(entry.approximate ? ", approximate" : "")",
                entry.requested?.rawValue ?? "", entry.purpose ?? "",
            ]
        }
        Output.print(aligned([["USER", "AUTHORIZATION", "ASKED FOR", "PURPOSE"]] + rows))
    }

    static let accessAllow = Command(
        name: "access allow", operands: "USER...", summary: "Let users see the location (root only).",
        options: [
            OptionSpec("when-in-use", help: "only while connected: no stored regions and no journal"),
            OptionSpec("approximate", help: "only to about 3 km, every 15 minutes"),
        ], examples: ["$USER", "weather --approximate"]
    ) { invocation in
        let options = invocation.options
        try await decide(
            options.has("when-in-use") ? .authorizedWhenInUse : .authorizedAlways,
            approximate: options.has("approximate"), invocation)
    }

    static let accessDeny = Command(
        name: "access deny", operands: "USER...",
        summary: "Refuse users, even those in the group location (root only).", examples: ["guest"]
    ) { try await decide(.denied, approximate: false, $0) }

    static let accessReset = Command(
        name: "access reset", operands: "USER...", summary: "Forget the decision on users (root only).",
        examples: ["guest"]
    ) { try await decide(.notDetermined, approximate: false, $0) }

    static let enable = Command(name: "enable", summary: "Switch location services on (root only).", examples: [""]) {
        try await setEnabled(true, $0)
    }

    static let disable = Command(
        name: "disable", summary: "Switch location services off for everybody (root only).", examples: [""]
    ) {
        try await setEnabled(false, $0)
    }
}

func userName(_ user: UInt32) -> String { getpwuid(user).map { String(cString: $0.pointee.pw_name) } ?? String(user) }

private func decide(_ authorization: Authorization, approximate: Bool, _ invocation: Invocation) async throws {
    let users = try invocation.options.operands.map { name in
        guard let user = getpwnam(name)?.pointee.pw_uid ?? UInt32(name) else {
            throw UsageError(message: "there is no user \(name.quoted); give a login name or a uid")
        }
        return user
    }
    guard !users.isEmpty else { throw UsageError(message: "the user is missing; give a login name or a uid") }
    for user in users {
        _ = try await invocation.daemon.send(.setAccess(user: user, authorization, approximate: approximate))
        if invocation.wantsJSON {
            Output.printJSON {
                $0.members(
                    of: AccessEntry(
                        user: user, authorization: authorization, approximate: approximate, requested: nil, purpose: nil
                    ))
            }
        } else {
            Output.print("\(userName(user)): \(authorization)\(approximate ? ", approximate" : "")")
        }
    }
}

private func setEnabled(_ isEnabled: Bool, _ invocation: Invocation) async throws {
    _ = try await invocation.daemon.send(.setLocationServicesEnabled(isEnabled))
    if invocation.wantsJSON {
        Output.printJSON { $0.member("locationServicesEnabled", isEnabled) }
    } else {
        Output.print(
            isEnabled
                ? "Location services are on."
                : "Location services are off. No region is watched until `locationctl enable`.")
    }
}
