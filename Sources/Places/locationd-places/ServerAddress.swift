import CCurl
import EventLoop
import LocationProtocol

/// A server's base URL. It may hold a password or a key, so messages name only `host`.
struct ServerAddress {
    /// With the port, if one is named.
    let host: String
    private let base: String
    private let query: [String]

    init(_ text: String) throws(Failure) {
        let url = curl_url()
        defer { curl_url_cleanup(url) }
        func part(_ which: CURLUPart) -> String? {
            var found: UnsafeMutablePointer<CChar>?
            defer { curl_free(found) }
            curl_url_get(url, which, &found, 0)
            return found.map { String(cString: $0) }
        }
        guard curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK,
            ["http", "https"].contains(part(CURLUPART_SCHEME)),
            let name = part(CURLUPART_HOST), !text.contains("#")
        else { throw Failure("this is not a server's URL; write it like https://HOST[:PORT][/PATH]") }
        host = name + (part(CURLUPART_PORT).map { ":\($0)" } ?? "")
        query = part(CURLUPART_QUERY).map { [$0] } ?? []
        var base = text.prefix { $0 != "?" }
        while base.last == "/" { base.removeLast() }
        self.base = String(base)
    }

    func url(path: String, parameters: [(name: String, value: String)]) -> String {
        base + path + "?" + (parameters.map { "\($0.name)=\(Self.escaped($0.value))" } + query).joined(separator: "&")
    }

    private static func escaped(_ text: String) -> String {
        guard let escaped = curl_easy_escape(nil, text, Int32(text.utf8.count)) else { return "" }
        defer { curl_free(escaped) }
        return String(cString: escaped)
    }
}
