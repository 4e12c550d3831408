import CInih
import EventLoop
import Glibc
import LocationSupport

/// The settings of an INI file, each with its line.
package final class INIFile {
    package struct Setting {
        package let section: String
        /// In lower case, with `-` for `_`.
        package let key: String
        package let value: String
        package let line: Int
    }

    static let longestLine = 65_536

    package private(set) var settings: [Setting] = []
    /// Every heading, since one with no settings under it may be a mistake.
    package private(set) var headings: [(section: String, line: Int)] = []
    private var lines: ArraySlice<Substring.UTF8View>
    private var line = 0
    private var section = ""
    /// What is wrong with the current line that inih would let pass.
    private var fault: String?

    package init(path: String) throws(Failure) {
        let text: String
        do { text = try Files.text(at: path, limit: 16 << 20) } catch {
            throw Failure("cannot read the configuration \(error)")
        }
        guard !text.utf8.contains(0) else { throw Failure("\(path):1: \(Value.notUTF8)") }
        lines =
            text.split(omittingEmptySubsequences: false) { $0 == "\n" || $0 == "\r\n" || $0 == "\r" }.map(\.utf8)[...]
        if let long = lines.firstIndex(where: { $0.count > Self.longestLine }) {
            throw Failure("\(path):\(long + 1): the line is longer than the limit of \(Self.longestLine) bytes")
        }
        let badLine = locationd_ini_parse(
            Int32(Self.longestLine + 8), Unmanaged.passUnretained(self).toOpaque(),
            { buffer, _, context in INIFile.owner(context)?.read(into: buffer) },
            { context, _, key, value in
                guard let file = INIFile.owner(context), let key, let value else { return 0 }
                let name = String(cString: key).lowercased().replacing("_", with: "-")
                file.settings.append(
                    Setting(section: file.section, key: name, value: String(cString: value), line: file.line))
                return 1
            })
        if let fault { throw Failure("\(path):\(line): \(fault)") }
        guard badLine == 0 else {
            throw Failure("\(path):\(badLine): cannot read this line; write [section], key = value or # comment")
        }
    }

    private static func owner(_ context: UnsafeMutableRawPointer?) -> INIFile? {
        context.map { Unmanaged<INIFile>.fromOpaque($0).takeUnretainedValue() }
    }

    /// inih tells its handler neither the line nor more than 49 bytes of the section's name, so both are noted here.
    private func read(into buffer: UnsafeMutablePointer<CChar>?) -> UnsafeMutablePointer<CChar>? {
        guard let buffer, let next = lines.popFirst() else { return nil }
        line += 1
        let text = Substring(next).trimmingPrefix("\u{FEFF}").trimmed
        if text.hasPrefix("["), let end = text.firstIndex(of: "]") {
            section = text[..<end].dropFirst().trimmed
            headings.append((section, line))
            if !text[end...].dropFirst().isBlankOrComment {
                fault = "text follows the section's ]; put each setting on a line of its own, and no ] in a name"
            }
            if section.contains("\u{FFFD}") { fault = Value.notUTF8 }
        }
        return fault == nil ? strcpy(buffer, text) : nil
    }
}

extension StringProtocol {
    var isBlankOrComment: Bool { first { !$0.isWhitespace }.map("#;".contains) ?? true }
}
