import LocationSupport

/// A site whose pages may embed the map, spelled as browsers spell it.
package struct EmbeddingOrigin: Sendable, Codable {
    let text: String

    package init(_ written: String) throws(MapFailure) {
        let lower = written.trimmed.lowercased()
        let usualPorts = ["http://": 80, "https://": 443]
        let scheme = usualPorts.keys.first(where: lower.hasPrefix) ?? ""
        let parts = lower.dropFirst(scheme.count).dropLast(lower.hasSuffix("/") ? 1 : 0)
            .split(separator: ":", omittingEmptySubsequences: false)
        guard let usualPort = usualPorts[scheme], parts.count <= 2, !parts[0].isEmpty,
            parts[0].allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || ".-".contains($0)) }),
            let port = parts.count == 2 ? UInt16(parts[1]).map(Int.init) : usualPort
        else {
            throw MapFailure(
                "\(written.quoted) is no origin; give the scheme, the host's name or IPv4 address, and the port of "
                    + "your page, with no path and no *, as in http://localhost:8000")
        }
        text = scheme + parts[0] + (port == usualPort ? "" : ":\(port)")
    }
}
