import Glibc

/// Something went wrong outside the program. The message names the cause and, where there is one, the cure.
package struct Failure: Error, Equatable, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }

    package init(_ what: String, code: Int32, cure: String? = nil) {
        description = "\(what): \(String(cString: strerror(code)).lowercased())" + (cure.map { "; " + $0 } ?? "")
    }
}
