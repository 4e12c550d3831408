import FoundationEssentials
import LocationModel

/// Which request to locationd-places an answer belongs to.
package struct PlacesReplyAddress: Sendable {
    private var operation: String?
    private var id: ReplyAddress.Identifier?

    package static let none = PlacesReplyAddress()

    package func reply(_ members: (inout JSONWriter) -> Void) -> [UInt8] { line("reply", members) }

    package func error(_ error: LocationError) -> [UInt8] { line("error") { $0.members(of: error) } }

    /// Reads what every request has, and takes on its `op` and `id`.
    mutating func open<Operation: CaseIterable & RawRepresentable<String>>(_ line: [UInt8], example: String)
        throws(LocationError) -> (Operation, Fields)
    {
        func usage() -> String {
            "the ops are \(Operation.allCases.map(\.rawValue).joined(separator: ", ")); for example \(example)"
        }
        // A line that is no request of locationd's has still had its form checked and its id read.
        let checked = RequestLine(line)
        id = checked.address.id
        if case .failure(let error) = checked.request, error.code == .limitExceeded || error.message.hasPrefix("\"id\"")
        {
            throw error
        }
        guard String(validating: line, as: UTF8.self) != nil, !line.contains(0),
            let fields = try? JSONDecoder().decode(Fields.self, from: Data(line))
        else { throw .invalid("a request is one JSON object on one line, in UTF-8; \(usage())") }
        let name: String = try fields.required("op", "a string: \(usage())")
        guard let known = Operation(rawValue: name) else { throw .invalid("unknown op \(name.quoted); \(usage())") }
        operation = name
        return (known, fields)
    }

    private func line(_ type: String, _ members: (inout JSONWriter) -> Void) -> [UInt8] {
        JSONWriter.line { json in
            json.member("type", type)
            json.member("op", operation)
            if case .number(let number) = id { json.member("id", number) }
            if case .text(let text) = id { json.member("id", text) }
            members(&json)
        }
    }
}
