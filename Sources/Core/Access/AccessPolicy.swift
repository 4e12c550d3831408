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

    package init(daemonUser: UInt32) { self.daemonUser = daemonUser }

    /// The configuration overrules root's decision, and that overrules the group.
    package func permission(of principal: Principal) -> Permission {
        var permission = Permission(isAdministrator: isAdministrator(principal.user), isEnabled: records.isEnabled)
        if permission.isAdministrator {
            permission.authorization = .authorizedAlways
        } else if restricted.contains(principal.user) {
            permission.authorization = .restricted
        } else if let decision = records.decisions[principal.user] {
            (permission.authorization, permission.isApproximate) = (decision.authorization, decision.isApproximate)
        } else if isMember(principal) {
            permission.authorization = .authorizedAlways
        }
        return permission
    }

    /// For a user who need not be connected.
    package func permission(ofUser user: UInt32) -> Permission {
        permission(of: Principal(user: user, groups: Set(memberGroups[user] ?? [])))
    }

    package func watchesStoredRegions(of user: UInt32) -> Bool { permission(ofUser: user).isAlwaysAndPrecise }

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
        let decision = AccessRecords.Decision(
            authorization: authorization, isApproximate: isApproximate && authorization != .denied)
        records.decisions[user] = authorization == .notDetermined ? nil : decision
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
