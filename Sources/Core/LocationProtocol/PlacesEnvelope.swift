import FoundationEssentials
import LocationModel

extension ReplyAddress {
    /// Reads what every request has, and takes on its `id`.
    mutating func open<Operation: CaseIterable & RawRepresentable<String>>(_ line: [UInt8], example: String)
        throws(LocationError) -> (Operation, Fields)
    {
        id = RequestLine(line).address.id
        let usage = "the ops are \(Operation.allCases.map(\.rawValue).joined(separator: ", ")); for example \(example)"
        guard JSONOutline(line).depth <= Limits.nesting,
            let fields = try? JSONDecoder().decode(Fields.self, from: Data(line)),
            let operation = Operation(rawValue: try fields.required("op", "a string: \(usage)"))
        else { throw .invalid("a request is one JSON object on one line, with a known op; \(usage)") }
        return (operation, fields)
    }
}
