import LocationSupport

/// The hardware address of an access point.
package struct MACAddress: Hashable, Comparable, Sendable, CustomStringConvertible {
    package let bits: Int64

    package init(bits: Int64) { self.bits = bits & 0xFFFF_FFFF_FFFF }

    /// Twelve hexadecimal digits in either case, perhaps with `:`, `-` or `.` between them.
    package init?(_ text: String) {
        var (bits, digits) = (Int64(0), 0)
        for byte in text.utf8 where !":-.".utf8.contains(byte) {
            guard let digit = byte.hexDigit, digits < 12 else { return nil }
            (bits, digits) = (bits << 4 | Int64(digit), digits + 1)
        }
        guard digits == 12 else { return nil }
        self.bits = bits
    }

    /// False for a group's address and a locally administered one, which phones' hotspots make up.
    var isGlobal: Bool { bits != 0 && (bits >> 40) & 0b11 == 0 }

    package var description: String {
        stride(from: 40, through: 0, by: -8).map { String(String(0x100 | (bits >> $0) & 0xFF, radix: 16).dropFirst()) }
            .joined(separator: ":")
    }

    package static func < (left: Self, right: Self) -> Bool { left.bits < right.bits }
}

/// One access point, as it was heard.
package struct Hearing: Equatable, Sendable {
    package static let possibleLevels = -127...0

    package let address: MACAddress
    /// In dBm.
    package let level: Int

    package init(_ address: MACAddress, level: Int) {
        self.address = address
        self.level = min(max(level, Self.possibleLevels.lowerBound), Self.possibleLevels.upperBound)
    }

    /// Nil for one that must not be used: it is hidden, its owner has opted out, or it is likely to travel.
    /// `name` is the SSID, where that is known.
    package init?(usable address: MACAddress, name: [UInt8]?, level: Int) {
        guard address.isGlobal else { return nil }
        if let name {
            let optsOut = String(decoding: name, as: UTF8.self).trimmed.lowercased().hasSuffix("_nomap")
            guard !optsOut, !name.allSatisfy({ $0 == 0 }) else { return nil }
        }
        self.init(address, level: level)
    }
}

/// The access points that were heard at one moment.
package struct Scan: Equatable, Sendable {
    /// Two addresses may be one router, on its two bands, which may have travelled with us.
    package static let fewestHearings = 3
    /// A server takes no fewer, so that nobody can look up a neighbour.
    package static let fewestForServer = 2
    private static let mostHearings = 64

    /// The strongest first, and each once.
    package let hearings: [Hearing]

    package init(_ heard: [Hearing]) {
        var seen: Set<MACAddress> = []
        let sorted = heard.sorted { ($1.level, $0.address) < ($0.level, $1.address) }
        hearings = Array(sorted.filter { seen.insert($0.address).inserted }.prefix(Self.mostHearings))
    }

    package var isSufficient: Bool { hearings.count >= Self.fewestHearings }
}
