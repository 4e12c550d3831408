import FoundationEssentials
import LocationSupport

package enum CasterRequest {
    /// An empty path asks for the list of mounts. A caster of version 1 answers a request of version 2 in its own way.
    package static func bytes(
        for caster: PeerAddress, mount: String, password: String?, isVersion2: Bool, gga: [UInt8]?
    ) -> [UInt8] {
        var lines = [
            "GET /\(mount.escaped(with: "%", keeping: "-._~/+:@,=()")) HTTP/1.\(isVersion2 ? 1 : 0)",
            "Host: \(caster.server)",
            "User-Agent: NTRIP locationd/\(productVersion)",
        ]
        if let user = caster.user {
            lines.append("Authorization: Basic " + Data("\(user):\(password ?? "")".utf8).base64EncodedString())
        }
        if isVersion2 {
            lines += ["Ntrip-Version: Ntrip/2.0", "Connection: close"]
            if let gga { lines.append("Ntrip-GGA: " + String(decoding: gga.dropLast(2), as: UTF8.self)) }
        }
        return Array((lines.joined(separator: "\r\n") + "\r\n\r\n").utf8)
    }
}
