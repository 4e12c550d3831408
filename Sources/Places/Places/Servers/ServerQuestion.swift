import FoundationEssentials
import LocationProtocol
import LocationSupport

/// Decimals of a degree in a coordinate that is sent to a server: about 0.1 m.
let coordinateDecimals = 6
/// A route with more metres or seconds than this is refused.
let largestAmount = 1e9

/// What to ask of a server, and how to read what it says.
package struct ServerQuestion<Answer: Sendable>: Sendable {
    /// An answer that cannot be used. The reason follows the server's name in a sentence.
    package struct Nonsense: Error {
        package let reason: String
    }

    /// Never holds a user's text, which goes in `parameters` to be escaped.
    package let path: String
    package let parameters: [(name: String, value: String)]
    package let read: @Sendable (_ status: Int, _ body: Data) throws(Nonsense) -> Answer

    static func decode<Value: Decodable>(_ body: Data) -> Value? {
        JSONOutline(Array(body)).depth <= Limits.nesting ? try? decodeJSON(Value.self, from: body) : nil
    }

    static func refusal(status: Int, message: String?) -> Nonsense {
        guard status != 200 else {
            return Nonsense(reason: message.map { "said \($0.quoted)" } ?? "sent an unreadable answer; check its URL")
        }
        let cure = (300..<400).contains(status) ? "; name the URL that it redirects to" : ""
        return Nonsense(reason: "answered HTTP \(status)" + (message.map { ": \($0.quoted)" } ?? cure))
    }
}

extension Double {
    /// Never with an exponent.
    func text(decimals: Int) -> String {
        var json = JSONWriter.line { $0.number(self, decimals: decimals) }
        json.removeLast(2)
        return String(decoding: json.dropFirst(), as: UTF8.self)
    }
}
