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
    }

    package var isEnabled = true
    var decisions: [UInt32: Decision] = [:]

    private enum CodingKeys: String, CodingKey {
        case isEnabled = "isEnabled"
        case decisions = "decisions"
    }

    package init() {}

    /// Any word decodes as an authorization, but root can have given only these.
    package var isValid: Bool {
        decisions.values.allSatisfy { [.denied, .authorizedWhenInUse, .authorizedAlways].contains($0.authorization) }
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
