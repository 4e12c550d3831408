import CCurl
import LocationSupport

/// A server's base URL. It may hold a password or a key, so messages name only `host`.
package struct ServerAddress {
    /// With the port, if one is named.
    package let host: String
    package let hasPath: Bool
    private let base: String
    private let query: [String]

    package init(_ text: String) throws(Failure) {
        let url = locationd_url_parse(text)
        defer { for part in [url.scheme, url.host, url.port, url.path, url.query] { curl_free(part) } }
        func read(_ part: UnsafeMutablePointer<CChar>?) -> String? { part.map { String(cString: $0) } }
        guard ["http", "https"].contains(read(url.scheme)), let name = read(url.host), !text.contains("#") else {
            throw Failure("this is not a server's URL; write it like https://HOST[:PORT][/PATH]")
        }
        host = name + (read(url.port).map { ":\($0)" } ?? "")
        hasPath = read(url.path) != "/"
        query = read(url.query).map { [$0] } ?? []
        var base = text.prefix { $0 != "?" }
        while base.last == "/" { base.removeLast() }
        self.base = String(base)
    }

    package func url(path: String, parameters: [(name: String, value: String)]) -> String {
        let all = parameters.map { "\($0.name)=\(Self.escaped($0.value))" } + query
        return base + path + (all.isEmpty ? "" : "?" + all.joined(separator: "&"))
    }

    private static func escaped(_ text: String) -> String {
        guard let escaped = curl_easy_escape(nil, text, Int32(text.utf8.count)) else { return "" }
        defer { curl_free(escaped) }
        return String(cString: escaped)
    }
}
