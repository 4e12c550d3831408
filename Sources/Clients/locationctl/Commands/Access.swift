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
        struct Reply: Decodable {
            let users: [AccessEntry]
            let units: [UnitEntry]?
        }
        let reply: Reply = try await invocation.daemon.send(.listAccess).decode()
        let (entries, units) = (reply.users, reply.units ?? [])
        guard !invocation.wantsJSON else {
            for entry in entries {
                Output.printJSON { json in
                    json.member("name", userName(entry.user))
                    json.members(of: entry)
                }
            }
            for entry in units { Output.printJSON { $0.members(of: entry) } }
            return
        }
        let rows = entries.map { entry in
            [
                userName(entry.user), text(entry.authorization, approximate: entry.approximate),
                entry.requested?.rawValue ?? "", entry.purpose ?? "",
            ]
        }
        Output.print(aligned([["USER", "AUTHORIZATION", "ASKED FOR", "PURPOSE"]] + rows))
        guard !units.isEmpty else { return }
        let unitRows = units.map { [$0.unit, text($0.authorization, approximate: $0.approximate)] }
        Output.print([""] + aligned([["UNIT", "AUTHORIZATION"]] + unitRows))
    }

    static let accessAllow = Command(
        name: "access allow", operands: "USER...", summary: "Let users see the location (root only).",
        options: [
            OptionSpec("when-in-use", help: "only while connected: no stored regions and no journal"),
            OptionSpec("approximate", help: "only to about 3 km, every 15 minutes"), unitOption,
        ], examples: ["$USER", "weather --approximate", "--unit tracker.service"]
    ) { invocation in
        let options = invocation.options
        try await decide(
            options.has("when-in-use") ? .authorizedWhenInUse : .authorizedAlways,
            approximate: options.has("approximate"), invocation)
    }

    static let accessDeny = Command(
        name: "access deny", operands: "USER...",
        summary: "Refuse users, even those in the group location (root only).", options: [unitOption],
        examples: ["guest"]
    ) { try await decide(.denied, approximate: false, $0) }

    static let accessReset = Command(
        name: "access reset", operands: "USER...", summary: "Forget the decision on users (root only).",
        options: [unitOption], examples: ["guest"]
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

private let unitOption = OptionSpec(
    "unit", value: "UNIT", help: "a system service, whichever user it runs as; repeat it")

private func text(_ authorization: Authorization, approximate: Bool) -> String {
    "\(authorization)\(approximate ? ", approximate" : "")"
}

/// A mistyped name would leave the real service as it was.
private func isInstalled(_ unit: String) -> Bool {
    let template = unit.firstIndex(of: "@").map { "\(unit[...$0]).service" } ?? unit
    let folders =
        ["/etc", "/run", "/usr/local/lib", "/usr/lib"].map { $0 + "/systemd/system" }
        + ["transient", "generator", "generator.late"].map { "/run/systemd/" + $0 }
    return folders.contains { access("\($0)/\(unit)", F_OK) == 0 || access("\($0)/\(template)", F_OK) == 0 }
}

func userName(_ user: UInt32) -> String { getpwuid(user).map { String(cString: $0.pointee.pw_name) } ?? String(user) }

private func decide(_ authorization: Authorization, approximate: Bool, _ invocation: Invocation) async throws {
    let users = try invocation.options.operands.map { name in
        guard let user = getpwnam(name)?.pointee.pw_uid ?? UInt32(name) else {
            throw UsageError(message: "there is no user \(name.quoted); give a login name or a uid")
        }
        return user
    }
    let units = try invocation.options.values("unit").map { written in
        let name = UnitEntry.isService(written) ? written : written + ".service"
        let otherKinds = [".socket", ".timer", ".scope", ".slice", ".target", ".path", ".mount"]
        guard UnitEntry.isService(name), !otherKinds.contains(where: written.hasSuffix) else {
            throw UsageError(
                message:
                    "\(written.quoted) is not a system service; name one such as tracker.service or tracker@van.service"
            )
        }
        return name
    }
    guard !users.isEmpty || !units.isEmpty else {
        throw UsageError(message: "the user is missing; give a login name or a uid, or --unit")
    }
    for unit in units {
        _ = try await invocation.daemon.send(.setUnitAccess(unit: unit, authorization, approximate: approximate))
        if authorization != .notDetermined, !isInstalled(unit) {
            Output.warn("this machine has no service \(unit) yet; check the name with `systemctl list-unit-files`")
        }
        if invocation.wantsJSON {
            Output.printJSON {
                $0.members(of: UnitEntry(unit: unit, authorization: authorization, approximate: approximate))
            }
        } else {
            Output.print("\(unit): \(text(authorization, approximate: approximate))")
        }
    }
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
            Output.print("\(userName(user)): \(text(authorization, approximate: approximate))")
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
