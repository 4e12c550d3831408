import LocationModel
import LocationSupport

/// Which request an answer belongs to.
package struct ReplyAddress: Sendable, Equatable {
    enum Identifier: Sendable, Equatable {
        case number(Int64)
        case text(String)
    }

    var operation: String?
    var id: Identifier?

    /// For an error that no request caused.
    package static let none = ReplyAddress()

    package func reply(_ members: (inout JSONWriter) -> Void = { _ in }) -> [UInt8] { line("reply", members) }

    package func error(_ error: LocationError) -> [UInt8] { line("error") { $0.members(of: error) } }

    private func line(_ type: String, _ members: (inout JSONWriter) -> Void) -> [UInt8] {
        JSONWriter.line { json in
            json.member("type", type)
            json.member("op", operation)
            switch id {
            case .number(let number): json.member("id", number)
            case .text(let text): json.member("id", text)
            case nil: break
            }
            members(&json)
        }
    }
}

extension ReplyAddress {
    /// Reads what every request has, on either socket, and takes on its `op` and `id`.
    mutating func open<Operation: CaseIterable & RawRepresentable<String>>(_ line: [UInt8], example: String)
        throws(LocationError) -> (Operation, Fields)
    {
        var usage: String {
            "the ops are \(Operation.allCases.map(\.rawValue).joined(separator: ", ")); for example \(example)"
        }
        let outline = JSONOutline(line)
        guard outline.depth <= Limits.nesting else {
            throw LocationError(.limitExceeded, "a request may be nested at most \(Limits.nesting) deep")
        }
        guard outline.longestKey <= Fields.longestName else {
            throw .invalid("unknown field of over \(Fields.longestName) bytes; \(usage)")
        }
        guard String(validating: line, as: UTF8.self) != nil, !line.contains(0),
            let fields = try? decodeJSON(Fields.self, from: line)
        else { throw .invalid("a request is one JSON object on one line, in UTF-8; \(usage)") }
        if let number: Int64 = try? fields.value("id", "") {
            id = .number(number)
        } else if let text: String = try fields.value(
            "id", "an integer or a string of up to 1024 bytes", where: { $0.utf8.count <= 1024 })
        {
            id = .text(text)
        }
        let name: String = try fields.required("op", "a string: \(usage)")
        guard let known = Operation(rawValue: name) else { throw .invalid("unknown op \(name.quoted); \(usage)") }
        operation = name
        return (known, fields)
    }
}

/// One line from a client, parsed.
package struct RequestLine: Sendable {
    package private(set) var address = ReplyAddress()
    package private(set) var request: Result<Request, LocationError>

    package init(_ line: [UInt8]) {
        var address = ReplyAddress()
        request = Result { () throws(LocationError) in
            let (operation, fields): (Request.Operation, Fields) = try address.open(
                line, example: #"{"op":"subscribe","topic":"location"}"#)
            return try Request(operation, fields)
        }
        self.address = address
    }
}
