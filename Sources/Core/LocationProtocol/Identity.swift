import LocationModel

/// The fields of `identify`: for whom a connection asks.
package struct Identity: Sendable, Equatable {
    static let fieldNames = ["application", "user", "groups", "process", "approximate"]

    package var application: String
    /// Nil for the connection's own.
    package var user: UInt32?
    package var groups: [UInt32] = []
    /// The pid by which that user's unit is found.
    package var process: Int32?
    package var isApproximate = false

    package init(application: String) { self.application = application }

    init(_ fields: Fields) throws(LocationError) {
        application = try fields.application()
        user = try fields.value("user", "a uid")
        groups = try fields.value("groups", "a list of up to \(Limits.groups) gids") { $0.count <= Limits.groups } ?? []
        process = try fields.value("process", "a pid") { $0 > 0 }
        isApproximate = try fields.flag("approximate") ?? false
        if user == nil, fields.has("groups") || fields.has("process") {
            throw .invalid("\"groups\" and \"process\" are of another user; give \"user\" too")
        }
    }
}

/// What a user lets one of their applications have, within their own permission.
package enum ApplicationAccess: String, Sendable, Codable, CaseIterable { case allowed, approximate, denied }

/// One entry of the reply to `listApplications`.
package struct ApplicationEntry: Sendable, Equatable, Decodable {
    package let application: String
    package let access: ApplicationAccess
    package let lastAsked: Timestamp?
    package let lastLocated: Timestamp?

    package init(application: String, access: ApplicationAccess, lastAsked: Timestamp?, lastLocated: Timestamp?) {
        (self.application, self.access) = (application, access)
        (self.lastAsked, self.lastLocated) = (lastAsked, lastLocated)
    }
}

extension JSONWriter {
    package mutating func members(of entry: ApplicationEntry) {
        member("application", entry.application)
        member("access", entry.access.rawValue)
        member("lastAsked", entry.lastAsked)
        member("lastLocated", entry.lastLocated)
    }
}

extension Fields {
    /// `firefox.desktop` and `firefox` are one application.
    func application() throws(LocationError) -> String {
        func bare(_ name: String) -> String { name.hasSuffix(".desktop") ? String(name.dropLast(8)) : name }
        let expected = "a desktop id of 1 to \(Limits.identifierBytes) bytes, such as org.gnome.Maps"
        return bare(
            try required("application", expected) { (1...Limits.identifierBytes).contains(bare($0).utf8.count) })
    }
}
