import LocationModel
import LocationProtocol

/// Who is at the other end of a connection, as the kernel says.
struct Credentials {
    let user: UInt32
    let groups: [UInt32]
}

/// What one connection may have.
struct Permission: Equatable {
    var authorization = Authorization.notDetermined
    var isApproximate = false
    /// Root and the daemon's own user, who decide for the others.
    var isAdministrator = false

    var isAuthorized: Bool { authorization == .authorizedAlways || authorization == .authorizedWhenInUse }
    var isPrecise: Bool { isAuthorized && !isApproximate }
    /// Stored regions, the journal and calibration.
    var isAlwaysAndPrecise: Bool { isPrecise && authorization == .authorizedAlways }

    func allows(_ topic: Topic) -> Bool {
        switch topic {
        case .location, .status: isAuthorized
        case .heading, .satellites, .region: isPrecise
        case .significantChange, .visit: isAlwaysAndPrecise
        }
    }
}

/// The decisions that root has made, and the requests that wait for one. This is stored.
struct AccessRecords: Codable, Equatable {
    struct Decision: Codable, Equatable {
        let authorization: Authorization
        let isApproximate: Bool

        private enum CodingKeys: String, CodingKey {
            case authorization = "authorization"
            case isApproximate = "isApproximate"
        }
    }

    var isEnabled = true
    var decisions: [UInt32: Decision] = [:]

    private enum CodingKeys: String, CodingKey {
        case isEnabled = "isEnabled"
        case decisions = "decisions"
    }
}

/// What a user has asked for, and why. This is stored.
struct AccessWish: Codable, Equatable {
    let level: AuthorizationLevel
    let purpose: String?

    private enum CodingKeys: String, CodingKey {
        case level = "level"
        case purpose = "purpose"
    }
}

struct AccessPolicy {
    let daemonUser: UInt32
    var group: UInt32?
    var restricted: Set<UInt32> = []
    var records = AccessRecords()
    /// Users who have come with the group. The kernel tells a user's groups only while they are connected.
    var members: Set<UInt32> = []

    func isAdministrator(_ user: UInt32) -> Bool { user == 0 || user == daemonUser }

    /// The configuration overrules root's decision, and that overrules the group.
    func permission(of peer: Credentials) -> Permission {
        if isAdministrator(peer.user) { return Permission(authorization: .authorizedAlways, isAdministrator: true) }
        if restricted.contains(peer.user) { return Permission(authorization: .restricted) }
        if let decision = records.decisions[peer.user] {
            return Permission(authorization: decision.authorization, isApproximate: decision.isApproximate)
        }
        return Permission(authorization: group.map(peer.groups.contains) == true ? .authorizedAlways : .notDetermined)
    }

    /// For a user who need not be connected.
    func permission(ofUser user: UInt32) -> Permission {
        permission(of: Credentials(user: user, groups: members.contains(user) ? group.map { [$0] } ?? [] : []))
    }

    func watchesStoredRegions(of user: UInt32) -> Bool { permission(ofUser: user).isAlwaysAndPrecise }
}
