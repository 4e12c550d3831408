import CCurl
import LocationSupport

/// A TCP connection, with TLS or without, that libcurl has set up. Only one thread at a time may use it.
package final class SecureStream: @unchecked Sendable {
    private static let readBytes = 16_384

    private let handle: OpaquePointer

    /// Blocks. `server` is HOST:PORT, and `authorities` a file of certificates in place of the system's.
    package init(to server: String, usesTLS: Bool, authorities: String?, timeout: Double) throws(Failure) {
        guard let handle = locationd_curl_create("", Int(timeout * 1000), authorities ?? "") else {
            throw Failure("libcurl cannot start")
        }
        self.handle = handle
        let result = locationd_curl_connect(handle, "\(usesTLS ? "https" : "http")://\(server)/")
        guard result.outcome != locationd_curl_unverified else {
            throw Failure(
                "its certificate cannot be verified; check this machine's clock, the host's name, and --ca-file")
        }
        guard result.outcome == locationd_curl_answered else {
            throw Failure("\(String(cString: result.cause).lowercased()); check the address and the network")
        }
    }

    deinit { locationd_curl_destroy(handle) }

    /// To wait on. It stays libcurl's.
    package var socket: Int32 { locationd_curl_socket(handle) }

    /// False unless all was taken at once.
    package func send(_ bytes: [UInt8]) -> Bool { locationd_curl_send(handle, bytes, bytes.count) }

    /// Empty if nothing waits, and nil at the end. Call it until it is one of those, since TLS holds bytes back.
    package func receive() -> [UInt8]? {
        var buffer = [UInt8](repeating: 0, count: Self.readBytes)
        let count = locationd_curl_receive(handle, &buffer, Self.readBytes)
        return count < 0 ? nil : Array(buffer.prefix(count))
    }
}
