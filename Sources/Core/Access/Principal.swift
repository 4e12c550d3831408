import LocationProtocol

/// Who is at the other end of a connection, as the kernel says.
package struct Principal: Sendable, Equatable {
    package let user: UInt32
    package let groups: Set<UInt32>
    /// The system service that it is part of. It is looked for only among those that root has decided on.
    package var unit: String?

    package init(user: UInt32, groups: Set<UInt32> = [], unit: String? = nil) {
        (self.user, self.groups, self.unit) = (user, groups, unit)
    }

    package var owner: Owner { Owner(user: user) }
}

/// For whom a connection says that it asks. That can only narrow what it gets.
package struct Caller: Sendable, Equatable {
    package let identity: Identity
    /// Nil for the connection's own.
    package var principal: Principal?

    package init(_ identity: Identity) {
        self.identity = identity
        principal = identity.user.map { Principal(user: $0, groups: Set(identity.groups)) }
    }
}

/// Whose a region or an event is. Its number is stored.
package struct Owner: Sendable, Hashable {
    package let number: Int64

    /// The configuration's regions, and events of the machine itself.
    package static let everyone = Owner(number: -1)

    private init(number: Int64) { self.number = number }
    package init(user: UInt32) { number = Int64(user) }

    /// Nil unless the number is a uid, or stands for everyone.
    package init?(stored number: Int64) {
        guard number == Self.everyone.number || UInt32(exactly: number) != nil else { return nil }
        self.number = number
    }

    package var user: UInt32? { UInt32(exactly: number) }

    package func includes(_ principal: Principal) -> Bool { self == .everyone || self == principal.owner }
}
