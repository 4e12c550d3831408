import CCurl
import FoundationEssentials

/// One libcurl handle, which keeps its connection open. Only one thread at a time may use it.
final class HTTPSession: @unchecked Sendable {
    enum Outcome {
        case response(status: Int, body: Data)
        case limited(retryAfter: Double?)
        /// `isDown` if any other request would fail in the same way.
        case failure(reason: String, isDown: Bool)
    }

    private static let largestBody = 16 << 20

    private let handle: UnsafeMutableRawPointer
    private let timeout: Double
    private var body = Data()

    /// Redirects are not followed, since they would take a position to a server that nobody named.
    init?(userAgent: String, timeout: Double) {
        guard let handle = curl_easy_init() else { return nil }
        (self.handle, self.timeout) = (handle, timeout)
        _ = locationd_curl_set_text(handle, CURLOPT_USERAGENT, userAgent)
        _ = locationd_curl_set_text(handle, CURLOPT_ACCEPT_ENCODING, "")
        _ = locationd_curl_set_number(handle, CURLOPT_TIMEOUT_MS, Int(timeout * 1000))
        _ = locationd_curl_set_number(handle, CURLOPT_NOSIGNAL, 1)
        if let authorities = ProcessInfo.processInfo.environment["SSL_CERT_FILE"], !authorities.isEmpty {
            _ = locationd_curl_set_text(handle, CURLOPT_CAINFO, authorities)
        }
        locationd_curl_set_writer(
            handle,
            { bytes, _, count, context in
                guard let bytes, let context else { return 0 }
                let session = Unmanaged<HTTPSession>.fromOpaque(context).takeUnretainedValue()
                guard session.body.count + count <= HTTPSession.largestBody else { return 0 }
                session.body.append(UnsafeRawPointer(bytes).assumingMemoryBound(to: UInt8.self), count: count)
                return count
            }, Unmanaged.passUnretained(self).toOpaque())
    }

    deinit { curl_easy_cleanup(handle) }

    /// Blocks.
    func get(_ url: String) -> Outcome {
        defer { body = Data() }
        _ = locationd_curl_set_text(handle, CURLOPT_URL, url)
        let code = curl_easy_perform(handle)
        let cause = String(cString: curl_easy_strerror(code))
        switch code {
        case CURLE_OK:
            let (status, pause) = (locationd_curl_status(handle), locationd_curl_retry_after(handle))
            return status == 429
                ? .limited(retryAfter: pause > 0 ? Double(pause) : nil) : .response(status: status, body: body)
        case CURLE_OPERATION_TIMEDOUT:
            return .failure(reason: "timed out after \(timeout) s", isDown: false)
        case CURLE_WRITE_ERROR:
            return .failure(reason: "sent more than the limit of \(Self.largestBody >> 20) MiB", isDown: false)
        case CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY, CURLE_COULDNT_CONNECT:
            return .failure(reason: "cannot be reached: \(cause)", isDown: true)
        case CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE:
            let cure = "check this machine's clock, the name in the URL, and ca-certificates or SSL_CERT_FILE"
            return .failure(reason: "has a certificate that cannot be verified; \(cure)", isDown: true)
        default:
            return .failure(reason: "failed: \(cause)", isDown: false)
        }
    }
}
