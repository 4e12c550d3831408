import Glibc
import LocationSupport

package enum Resolver {
    package struct Address: Sendable {
        package let family: Int32
        package let bytes: [UInt8]
    }

    /// It may wait for a name server, unless `flags` has AI_NUMERICHOST.
    package static func addresses(of host: String, port: UInt16, flags: Int32) -> Result<[Address], Failure> {
        var hints = addrinfo()
        hints.ai_flags = flags
        hints.ai_protocol = Int32(IPPROTO_TCP)
        var list: UnsafeMutablePointer<addrinfo>?
        let status = getaddrinfo(host, String(port), &hints, &list)
        guard status == 0, let list else {
            return .failure(Failure("cannot look up \(host): \(String(cString: gai_strerror(status)).lowercased())"))
        }
        defer { freeaddrinfo(list) }
        return .success(
            sequence(first: list.pointee) { $0.ai_next?.pointee }.map {
                Address(
                    family: $0.ai_family,
                    bytes: Array(UnsafeRawBufferPointer(start: $0.ai_addr, count: Int($0.ai_addrlen))))
            })
    }
}
