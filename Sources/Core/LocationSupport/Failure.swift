import Glibc

/// Something went wrong outside the program. The message names the cause and, where there is one, the cure.
package struct Failure: Error, Equatable, CustomStringConvertible {
    package let description: String
    /// The `errno`, if it came from one.
    package private(set) var code: Int32?

    package init(_ description: String) { self.description = description }

    package init(_ what: String, code: Int32, cure: String? = nil) {
        description = "\(what): \(String(cString: strerror(code)).lowercased())" + (cure.map { "; " + $0 } ?? "")
        self.code = code
    }
}
