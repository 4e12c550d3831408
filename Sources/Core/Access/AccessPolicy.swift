import LocationModel
import LocationProtocol

/// Who may have what.
package struct AccessPolicy: Sendable {
    package let daemonUser: UInt32
    package var group: UInt32?
    package var restricted: Set<UInt32> = []
    package var records = AccessRecords()
    /// All the groups of those who have come with `group`. The kernel tells them only while a user is connected.
    package var memberGroups: [UInt32: [UInt32]] = [:]
    /// The user that each decided unit last ran as, whose stored regions are then that unit's.
    package var unitUsers: [String: UInt32] = [:]
    package var correctors: Set<UInt32> = []
    package var providers: Set<UInt32> = []
    package var delegates: Set<UInt32> = []

    package init(daemonUser: UInt32) { self.daemonUser = daemonUser }

    /// The configuration overrules root's decision on a unit, that one the user's, and that one the group.
    package func permission(of principal: Principal) -> Permission {
        var permission = Permission(isAdministrator: isAdministrator(principal.user), isEnabled: records.isEnabled)
        permission.mayCorrect = permission.isAdministrator || correctors.contains(principal.user)
        permission.mayProvide = permission.isAdministrator || providers.contains(principal.user)
        permission.isDelegate = permission.isAdministrator || delegates.contains(principal.user)
        if restricted.contains(principal.user), !permission.isAdministrator {
            permission.authorization = .restricted
        } else if let unit = principal.unit, let decision = records.units?[unit] {
            (permission.authorization, permission.isApproximate) = (decision.authorization, decision.isApproximate)
            permission.subject = .unit(unit)
        } else if permission.isAdministrator {
            permission.authorization = .authorizedAlways
        } else if let decision = records.decisions[principal.user] {
            (permission.authorization, permission.isApproximate) = (decision.authorization, decision.isApproximate)
        } else if isMember(principal) {
            permission.authorization = .authorizedAlways
        }
        return permission
    }

    /// The least of the connection's own permission, the caller's, and what the caller's user allows the application.
    package func permission(of principal: Principal, for caller: Caller, in applications: ApplicationRecords)
        -> Permission
    {
        var least = permission(of: principal)
        if let other = caller.principal {
            var theirs = permission(of: other)
            if theirs.subject == .user { theirs.subject = .otherUser(other.user) }
            // Regions and the journal go by the connection's user, so another user's application must not reach them.
            if theirs.authorization == .authorizedAlways { theirs.authorization = .authorizedWhenInUse }
            least.narrow(to: theirs)
        }
        let name = caller.identity.application
        let access = applications.access(of: name, for: (caller.principal ?? principal).user)
        least.narrow(
            to: Permission(
                authorization: access == .denied ? .denied : .authorizedAlways,
                isApproximate: access == .approximate || caller.identity.isApproximate, subject: .application(name)))
        (least.isAdministrator, least.mayCorrect, least.mayProvide, least.isApplication) = (false, false, false, true)
        return least
    }

    /// For a user who need not be connected.
    package func permission(ofUser user: UInt32) -> Permission {
        permission(of: Principal(user: user, groups: Set(memberGroups[user] ?? [])))
    }

    package func watchesStoredRegions(of user: UInt32) -> Bool {
        permission(ofUser: user).isAlwaysAndPrecise
            || unitUsers.contains { $1 == user && permission(of: Principal(user: user, unit: $0)).isAlwaysAndPrecise }
    }

    package var decidedUnits: Set<String> { Set((records.units ?? [:]).keys) }

    package var unitEntries: [UnitEntry] {
        (records.units ?? [:]).sorted { $0.key < $1.key }.map {
            UnitEntry(unit: $0, authorization: $1.authorization, approximate: $1.isApproximate)
        }
    }

    /// Whether `unitUsers` has changed.
    package mutating func noteUnit(of principal: Principal) -> Bool {
        // A service's helper that runs as root must not take its place.
        guard let unit = principal.unit, records.units?[unit] != nil, !isAdministrator(principal.user) else {
            return false
        }
        return unitUsers.updateValue(principal.user, forKey: unit) != principal.user
    }

    /// Whether `memberGroups` has changed.
    package mutating func noteGroups(of principal: Principal) -> Bool {
        guard isMember(principal) else { return false }
        let groups = principal.groups.sorted()
        return memberGroups.updateValue(groups, forKey: principal.user) != groups
    }

    package mutating func decide(_ authorization: Authorization, isApproximate: Bool, for user: UInt32) throws(Refusal)
    {
        guard !isAdministrator(user) else { throw .alwaysAuthorized }
        guard !restricted.contains(user) else { throw .restrictedByConfiguration }
        records.decisions[user] = AccessRecords.Decision(authorization, isApproximate: isApproximate)
    }

    package mutating func decide(_ authorization: Authorization, isApproximate: Bool, forUnit unit: String) {
        var units = records.units ?? [:]
        units[unit] = AccessRecords.Decision(authorization, isApproximate: isApproximate)
        records.units = units
        if units[unit] == nil { unitUsers[unit] = nil }
    }

    /// Everybody who has been decided on, has asked, has come with the group, or is `connected`.
    package func entries(requests: [UInt32: AuthorizationRequest], connected: [UInt32]) -> [AccessEntry] {
        restricted.union(records.decisions.keys).union(requests.keys).union(memberGroups.keys).union(connected).sorted()
            .map { user in
                let permission = permission(ofUser: user)
                return AccessEntry(
                    user: user, authorization: permission.authorization, approximate: permission.isApproximate,
                    requested: requests[user]?.level, purpose: requests[user]?.purpose)
            }
    }

    private func isAdministrator(_ user: UInt32) -> Bool { user == 0 || user == daemonUser }
    private func isMember(_ principal: Principal) -> Bool { group.map(principal.groups.contains) ?? false }
}
