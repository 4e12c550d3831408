package enum Limits {
    package static let requestBytes = 4 << 20
    package static let nesting = 32
    package static let unfinishedRequestBytesPerUser = 16 << 20
    package static let regionsPerUser = 200_000
    package static let verticesPerUser = 2_000_000
    package static let identifierBytes = 256
    package static let identifiersPerSubscription = 1000
    package static let connections = 4096
    package static let connectionsPerUser = 2048
    package static let waitingLocationRequests = 1024
    package static let unsentReplyBytes = 1 << 20
    package static let unsentEventBytes = 1 << 20
    package static let waitingEvents = 1000
    package static let regionsPerPage = 10_000
    package static let regionPageBytes = 512 << 10
    /// A longer page would hold up a fix while it is written.
    package static let locationsPerPage = 2000
    package static let historyDays = 36_500.0
    package static let purposeBytes = 512
    package static let correctionBytes = 8192
    package static let groups = 1024
    package static let applicationsPerUser = 128

    /// For users who are not authorized.
    package enum Unauthorized {
        package static let connections = 256
        package static let connectionsPerUser = 16
        package static let requestBytes = 4096
        package static let unsentReplyBytes = 16 << 10
    }
}
