import CWideChar
import Glibc

/// Text measured as a terminal shows it: 東 takes two columns, and a combining accent none.
extension StringProtocol {
    var columns: Int {
        unicodeScalars.reduce(0) { total, scalar in
            let width = Int(wcwidth(wchar_t(scalar.value)))
            return total + (width < 0 ? 1 : width)
        }
    }

    func padded(to width: Int) -> String { self + String(repeating: " ", count: Swift.max(width - columns, 0)) }

    func clipped(to width: Int) -> String {
        var used = 0
        return String(
            prefix { character in
                used += String(character).columns
                return used <= width
            })
    }

    /// Broken at spaces, and within a word that is too long by itself.
    func wrapped(to width: Int) -> [String] {
        var lines: [String] = []
        var rest = String(self)[...]
        while !rest.isEmpty {
            var line = rest.prefix(Swift.max(rest.clipped(to: width).count, 1))
            if line.endIndex < rest.endIndex, let space = rest[...line.endIndex].lastIndex(of: " ") {
                line = rest[..<space]
            }
            lines.append(String(line))
            rest = rest[line.endIndex...].drop { $0 == " " }
        }
        return lines
    }
}
