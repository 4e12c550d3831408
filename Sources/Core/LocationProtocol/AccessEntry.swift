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
