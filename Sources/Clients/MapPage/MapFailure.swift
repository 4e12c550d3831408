/// Why the map cannot be served.
package struct MapFailure: Error, CustomStringConvertible {
    package let description: String

    init(_ description: String) { self.description = description }
}
