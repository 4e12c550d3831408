import CommandOptions
import FoundationEssentials
import Glibc
import LocationSupport

/// Finds out, without running it, whether a program could start. At its first event it would be too late.
enum ProgramCheck {
    /// The kernel reads no more of a script's first line.
    private static let headBytes = 256

    static func require(_ program: String) throws(UsageError) {
        guard let path = find(program) else {
            throw UsageError(
                message:
                    "\(program.quoted) is not a program that you can run; give its arguments as separate words, or use sh -c"
            )
        }
        if let fault = fault(inHead: head(of: path)) {
            throw UsageError(message: "\(program.quoted) cannot start: \(fault)")
        }
    }

    private static func find(_ program: String) -> String? {
        let folders = (ProcessInfo.processInfo.environment["PATH"] ?? "/bin:/usr/bin").split(separator: ":")
        return (program.contains("/") ? [program] : folders.map { "\($0)/\(program)" }).first(where: isRunnable)
    }

    private static func isRunnable(_ path: String) -> Bool {
        var file = stat()
        return stat(path, &file) == 0 && file.st_mode & S_IFMT == S_IFREG && access(path, X_OK) == 0
    }

    /// Nil if it may be run but not read.
    private static func head(of path: String) -> [UInt8]? {
        guard let file = fopen(path, "re") else { return nil }
        defer { fclose(file) }
        var bytes = [UInt8](repeating: 0, count: headBytes)
        let count = Int(fread(&bytes, 1, headBytes, file))
        return Array(bytes.prefix(count))
    }

    private static func fault(inHead head: [UInt8]?) -> String? {
        guard let head else { return nil }
        guard head.starts(with: "#!".utf8) else {
            if head.starts(with: "\u{FEFF}".utf8) { return "it starts with a byte order mark; save it as plain UTF-8" }
            return head.contains(0) ? nil : "its first line names no interpreter; begin it with #!/bin/sh"
        }
        let line = head.dropFirst(2).prefix { $0 != UInt8(ascii: "\n") }
        guard line.last != UInt8(ascii: "\r") else { return "it has Windows line ends; convert it with dos2unix" }
        let words = String(decoding: line, as: UTF8.self).split(whereSeparator: \.isWhitespace).map(String.init)
        let interpreter = words.first ?? ""
        let named = interpreter.hasSuffix("/env") && words.count == 2 && !words[1].hasPrefix("-") ? words[1] : nil
        let missing = isRunnable(interpreter) ? named.flatMap { find($0) == nil ? $0 : nil } : interpreter
        return missing.map { "its interpreter \($0.quoted) is not there; install it, or mend the first line" }
    }
}
