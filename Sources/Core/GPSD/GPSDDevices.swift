/// The devices that a gpsd has, and on which connections their packets can be read.
struct GPSDDevices: Equatable {
    private static let mostDevices = 32

    /// Nil if every device is wanted.
    private let wanted: String?
    /// Nil until gpsd has listed them.
    private var paths: Set<String>?
    /// The only device that can have sent a packet so far. gpsd names a device's driver before its first packet.
    private(set) var onlySender: String?
    /// The devices whose taps work.
    var tapped: Set<String> = []
    /// A device whose tap works, while its earlier packets may still be on their way on the main connection. gpsd's
    /// next answer to WATCH there marks their end.
    var changingOver: String?

    init(wanted: String?) { self.wanted = wanted }

    var hasWanted: Bool { paths?.contains(where: isWanted) == true }

    var only: String? { paths?.count == 1 ? paths?.first : nil }

    /// The device whose packets count on the main connection.
    var onMainConnection: String? { onlySender.flatMap { tapped.contains($0) && $0 != changingOver ? nil : $0 } }

    var wantsPackets: Bool {
        guard let paths, !paths.isEmpty else { return true }
        return onlySender.map { !tapped.contains($0) } == true && !paths.contains(where: Self.isRelayed)
    }

    /// A tap is kept when its device is left alone, since a change of connection can cost packets.
    var wantedTaps: Set<String> {
        guard let paths, paths.count > 1 else { return tapped.intersection(paths ?? []) }
        return paths.filter { isWanted($0) && !$0.isEmpty && !Self.isRelayed($0) }
    }

    /// A report that names no device is wanted.
    func isWanted(_ path: String) -> Bool { wanted == nil || wanted == path || path.isEmpty }

    /// False if there is no room for it.
    mutating func insert(_ path: String, hasSent: Bool) -> Bool {
        if hasSent, path != onlySender { onlySender = nil }
        defer { onlySender = only ?? onlySender }
        if paths?.contains(path) == true { return true }
        guard paths?.count ?? 0 < Self.mostDevices else { return false }
        paths = (paths ?? []).union([path])
        return true
    }

    mutating func remove(_ path: String) {
        paths?.remove(path)
        onlySender = only ?? (onlySender == path ? nil : onlySender)
    }

    mutating func removeAll() { (paths, onlySender) = ([], nil) }
    func contains(_ path: String) -> Bool { paths?.contains(path) == true }

    /// The packets of another gpsd are JSON too, and would corrupt the stream's lines.
    private static func isRelayed(_ path: String) -> Bool { path.hasPrefix("gpsd://") }
}
