/// Tells which bytes of a JSON text are in a string, where a bracket or a comma is no part of the structure.
@usableFromInline
package struct JSONStringTracker {
    @usableFromInline var isOpen = false
    @usableFromInline var isEscaped = false

    package init() {}

    /// True from a string's opening quote until just before its closing one.
    @inlinable package var isInString: Bool { isOpen }

    /// Returns whether the byte belongs to a string, as both its quotes do.
    @inlinable package mutating func consume(_ byte: UInt8) -> Bool {
        guard isOpen else {
            isOpen = byte == UInt8(ascii: "\"")
            return isOpen
        }
        isOpen = isEscaped || byte != UInt8(ascii: "\"")
        isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
        return true
    }
}
