import CCurl
import FoundationEssentials
import LocationSupport

/// One libcurl handle, which keeps its connection open. Only one thread at a time may use it.
package final class HTTPSession: @unchecked Sendable {
    package enum Outcome: Sendable {
        case response(status: Int, body: Data)
        case limited(retryAfter: Double?)
        /// `isDown` if any other request would fail in the same way.
        case failure(reason: String, isDown: Bool)
    }

    private static let largestBody = 16 << 20

    private let handle: OpaquePointer
    private let timeout: Double
    private var body = Data()

    /// Redirects are not followed, since they would take a position to a server that nobody named.
    package init?(userAgent: String, timeout: Double, authorities: String? = nil) {
        let authorities = authorities ?? ProcessInfo.processInfo.environment["SSL_CERT_FILE"] ?? ""
        guard let handle = locationd_curl_create(userAgent, Int(timeout * 1000), authorities) else { return nil }
        (self.handle, self.timeout) = (handle, timeout)
    }

    /// One that gives locationd's own name.
    package static func standard(timeout: Double, authorities: String?) throws(Failure) -> HTTPSession {
        let session = HTTPSession(userAgent: "locationd/\(productVersion)", timeout: timeout, authorities: authorities)
        guard let session else { throw Failure("libcurl cannot start") }
        return session
    }

    deinit { locationd_curl_destroy(handle) }

    /// Blocks.
    package func get(_ url: String) -> Outcome { transfer { locationd_curl_perform(handle, url, $0, $1) } }

    /// Blocks.
    package func post(json: [UInt8], to url: String) -> Outcome {
        transfer { locationd_curl_post_json(handle, url, String(decoding: json, as: UTF8.self), $0, $1) }
    }

    private func transfer(_ perform: (UnsafeMutableRawPointer, locationd_curl_writer) -> locationd_curl_result)
        -> Outcome
    {
        defer { body = Data() }
        let result = perform(Unmanaged.passUnretained(self).toOpaque()) { bytes, _, count, context in
            guard let bytes, let context else { return 0 }
            let session = Unmanaged<HTTPSession>.fromOpaque(context).takeUnretainedValue()
            guard session.body.count + count <= HTTPSession.largestBody else { return 0 }
            session.body.append(UnsafeRawPointer(bytes).assumingMemoryBound(to: UInt8.self), count: count)
            return count
        }
        let cause = String(cString: result.cause)
        switch result.outcome {
        case locationd_curl_answered:
            let pause = result.retry_after_seconds
            return result.status == 429
                ? .limited(retryAfter: pause > 0 ? Double(pause) : nil) : .response(status: result.status, body: body)
        case locationd_curl_timed_out:
            return .failure(reason: "timed out after \(timeout) s", isDown: false)
        case locationd_curl_stopped_by_writer:
            return .failure(reason: "sent more than the limit of \(Self.largestBody >> 20) MiB", isDown: false)
        case locationd_curl_unreachable:
            return .failure(reason: "cannot be reached: \(cause)", isDown: true)
        case locationd_curl_unverified:
            let cure = "check this machine's clock, the name in the URL, and ca-certificates or SSL_CERT_FILE"
            return .failure(reason: "has a certificate that cannot be verified; \(cure)", isDown: true)
        default:
            return .failure(reason: "failed: \(cause)", isDown: false)
        }
    }
}
