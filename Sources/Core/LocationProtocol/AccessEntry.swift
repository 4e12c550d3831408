import LocationModel

/// One user in the reply to `listAccess`.
package struct AccessEntry: Sendable, Decodable {
    package let user: UInt32
    package let authorization: Authorization
    package let approximate: Bool
    package let requested: AuthorizationLevel?
    package let purpose: String?

    package init(
        user: UInt32, authorization: Authorization, approximate: Bool, requested: AuthorizationLevel?, purpose: String?
    ) {
        self.user = user
        self.authorization = authorization
        self.approximate = approximate
        self.requested = requested
        self.purpose = purpose
    }
}

extension JSONWriter {
    package mutating func members(of entry: AccessEntry) {
        member("user", Int64(entry.user))
        member("authorization", entry.authorization.rawValue)
        member("approximate", entry.approximate)
        member("requested", entry.requested?.rawValue)
        member("purpose", entry.purpose)
    }
}

/// One system service in the reply to `listAccess`.
package struct UnitEntry: Sendable, Decodable {
    package let unit: String
    package let authorization: Authorization
    package let approximate: Bool

    package init(unit: String, authorization: Authorization, approximate: Bool) {
        (self.unit, self.authorization, self.approximate) = (unit, authorization, approximate)
    }

    /// A user's manager is left out: whatever runs below it is that user's to choose.
    package static func isService(_ name: String) -> Bool {
        name.hasSuffix(".service") && (9...255).contains(name.utf8.count) && !name.hasPrefix("user@")
            && !name.hasSuffix("@.service")
            && name.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || ":-_.\\@".contains($0)) }
    }
}

extension JSONWriter {
    package mutating func members(of entry: UnitEntry) {
        member("unit", entry.unit)
        member("authorization", entry.authorization.rawValue)
        member("approximate", entry.approximate)
    }
}
