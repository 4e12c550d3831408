import CommandOptions
@preconcurrency import Glibc
import LocationClient
import LocationProtocol

/// All that locationctl prints goes through here, so that it is flushed at once and safe for a terminal.
enum Output {
    static func print(_ line: String) { print([line]) }

    static func print(_ lines: [String]) { write(lines.map { $0.printable + "\n" }.joined()) }

    /// Only for text whose foreign parts are `printable` already.
    static func write(_ text: String) {
        guard fputs(text, stdout) < 0 || fflush(stdout) != 0 else { return }
        // Where SIGPIPE is ignored, as under systemd, a reader that has had enough is still no failure.
        if errno == EPIPE { exit(ExitStatus.success.rawValue) }
        warn("cannot write the output: \(String(cString: strerror(errno)))")
        exit(ExitStatus.failure.rawValue)
    }

    static func print(json line: [UInt8]) { print(String(decoding: line, as: UTF8.self)) }

    static func printJSON(_ members: (inout JSONWriter) -> Void) { print(json: JSONWriter.line(members).dropLast()) }

    static func warn(_ message: String) { fputs("locationctl: \(message.printable)\n", stderr) }

    /// For an alarm that has no other way to sound.
    static func ringBell() { if isatty(STDERR_FILENO) != 0 { fputs("\u{7}", stderr) } }

    /// Tells the person and, if one listens, the program.
    static func report(_ error: any Error, asJSON: Bool) -> ExitStatus {
        warn((error as? LocationError)?.message.withFlags ?? "\(error)")
        guard asJSON else { return ExitStatus(error) }
        printJSON { json in
            json.member("type", "error")
            if let refusal = error as? LocationError ?? (error as? UsageError).map({ .invalid($0.message) }) {
                json.members(of: refusal)
            } else {
                json.member("code", (error as? ConnectionError)?.cause.rawValue)
                json.member("message", "\(error)")
            }
        }
        return ExitStatus(error)
    }
}

extension String {
    /// With whatever could steer a terminal or reorder a line escaped. The escape is JSON's, so JSON keeps its meaning.
    var printable: String {
        if utf8.allSatisfy({ (0x20..<0x7F).contains($0) }) { return self }
        return unicodeScalars.reduce(into: "") { text, scalar in
            let properties = scalar.properties
            if properties.isBidiControl
                || [.control, .lineSeparator, .paragraphSeparator].contains(properties.generalCategory)
            {
                text += "\\u" + ("000" + String(scalar.value, radix: 16)).suffix(4)
            } else {
                text.unicodeScalars.append(scalar)
            }
        }
    }
}

/// Rows as lines, with their cells in columns.
func aligned(_ rows: [[String]]) -> [String] {
    let rows = rows.map { $0.map(\.printable) }
    let widths = (0..<(rows.map(\.count).max() ?? 0)).map { column in
        rows.map { $0.dropFirst(column).first?.columns ?? 0 }.max() ?? 0
    }
    return rows.map { row in
        var line = zip(row, widths).map { $0.padded(to: $1) }.joined(separator: "  ")
        while line.last == " " { line.removeLast() }
        return line
    }
}

/// Labels and their values in two columns. What is unknown is left out.
func labelled(_ pairs: KeyValuePairs<String, String?>) -> [String] {
    aligned(pairs.compactMap { label, value in value.map { [label, $0] } })
}
