/// Who is at the other end of a connection, as the kernel says.
package struct Principal: Sendable, Equatable {
    package let user: UInt32
    package let groups: Set<UInt32>

    package init(user: UInt32, groups: Set<UInt32> = []) { (self.user, self.groups) = (user, groups) }

    package var owner: Owner { Owner(user: user) }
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
