import LocationModel

/// The decisions that root has made. This is stored.
package struct AccessRecords: Sendable, Codable, Equatable {
    struct Decision: Codable, Equatable {
        let authorization: Authorization
        let isApproximate: Bool

        private enum CodingKeys: String, CodingKey {
            case authorization = "authorization"
            case isApproximate = "isApproximate"
        }

        /// Nil for `notDetermined`, which forgets a decision.
        init?(_ authorization: Authorization, isApproximate: Bool) {
            guard authorization != .notDetermined else { return nil }
            (self.authorization, self.isApproximate) = (authorization, isApproximate && authorization != .denied)
        }
    }

    package var isEnabled = true
    var decisions: [UInt32: Decision] = [:]
    /// Nil until root has decided on a unit.
    var units: [String: Decision]?

    private enum CodingKeys: String, CodingKey {
        case isEnabled = "isEnabled"
        case decisions = "decisions"
        case units = "units"
    }

    package init() {}

    /// Any word decodes as an authorization, but root can have given only these.
    package var isValid: Bool {
        let given: [Authorization] = [.denied, .authorizedWhenInUse, .authorizedAlways]
        return (Array(decisions.values) + Array((units ?? [:]).values)).allSatisfy { given.contains($0.authorization) }
    }
}

/// What a user has asked for, and why. This is stored.
package struct AuthorizationRequest: Sendable, Codable, Equatable {
    let level: AuthorizationLevel
    let purpose: String?

    private enum CodingKeys: String, CodingKey {
        case level = "level"
        case purpose = "purpose"
    }

    package init(level: AuthorizationLevel, purpose: String?) { (self.level, self.purpose) = (level, purpose) }
}
