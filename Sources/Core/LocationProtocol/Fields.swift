import FoundationEssentials
import LocationModel
import LocationSupport

/// The members of a JSON object, read with errors that name the field and the cure.
package struct Fields: Decodable {
    struct Name: CodingKey {
        let stringValue: String
        var intValue: Int? { nil }
        init(stringValue: String) { self.stringValue = stringValue }
        init?(intValue: Int) { nil }
    }

    // Comparing strings sorts their accents, in a time that grows with the square of their number.
    static let longestName = 256
    private static let longestText = 1024

    private let container: KeyedDecodingContainer<Name>
    private var prefix = ""

    package init(from decoder: any Decoder) throws { container = try decoder.container(keyedBy: Name.self) }

    func has(_ name: String) -> Bool { container.contains(Name(stringValue: name)) }

    /// Refuses any other field, so that a typo cannot switch a filter off.
    func allow(only names: [String]) throws(LocationError) {
        guard let unknown = container.allKeys.map(\.stringValue).filter({ !names.contains($0) }).min() else { return }
        let cure =
            Spelling.nearest(to: unknown, among: names).map { "did you mean \"\($0)\"?" }
            ?? "the fields here are \(names.joined(separator: ", "))"
        throw .invalid("unknown field \((prefix + unknown).quoted); \(cure)")
    }

    func refusal(_ name: String, mustBe expected: String) -> LocationError {
        .invalid("\"\(prefix)\(name)\" \(has(name) ? "must be" : "is missing; give") \(expected)")
    }

    func value<Value: Decodable>(
        _ name: String, _ expected: @autoclosure () -> String, where isValid: (Value) -> Bool = { _ in true }
    ) throws(LocationError) -> Value? {
        guard has(name) else { return nil }
        return try required(name, expected(), where: isValid) as Value
    }

    func required<Value: Decodable>(
        _ name: String, _ expected: @autoclosure () -> String, where isValid: (Value) -> Bool = { _ in true }
    ) throws(LocationError) -> Value {
        guard let value = try? container.decode(Value.self, forKey: Name(stringValue: name)),
            Value.self != String.self || (value as? String)?.utf8.count ?? 0 <= Self.longestText, isValid(value)
        else {
            throw refusal(name, mustBe: expected())
        }
        return value
    }

    func flag(_ name: String) throws(LocationError) -> Bool? { try value(name, "true or false") }

    func bytes(_ name: String, upTo limit: Int) throws(LocationError) -> [UInt8] {
        let data: Data = try required(name, "up to \(limit) bytes in Base64") { $0.count <= limit }
        return Array(data)
    }

    func amount(_ name: String, of unit: String) throws(LocationError) -> Double? {
        try value(name, "a number of \(unit) from 0 to 1e9") { (0...1e9).contains($0) }
    }

    func object(_ name: String, _ expected: String) throws(LocationError) -> Fields {
        var nested: Fields = try required(name, expected)
        nested.prefix = "\(prefix)\(name)."
        return nested
    }

    func coordinate() throws(LocationError) -> Coordinate {
        Coordinate(
            latitude: try required("latitude", "a number of degrees from -90 to 90") { abs($0) <= 90 },
            longitude: try required("longitude", "a number of degrees from -180 to 180") { abs($0) <= 180 })
    }
}

extension LocationError {
    package static func invalid(_ message: String) -> LocationError { LocationError(.invalidRequest, message) }
}
