/// One word of the protocol's vocabulary.
///
/// These are structs, not enums, so that a later daemon can say a new word without breaking a client.
public protocol ProtocolWord: RawRepresentable, Hashable, Sendable, Codable, CustomStringConvertible
where RawValue == String {}

extension ProtocolWord {
    public var description: String { rawValue }
}
