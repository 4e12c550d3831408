/// A latitude or longitude as people write it: `-33.857`, `33,857 S`, `N 47° 18.762'` or `9°41'02.8"E`.
package struct WrittenDegrees {
    package enum Axis { case latitude, longitude }

    package let value: Double
    /// Nil unless a hemisphere's letter says.
    package let axis: Axis?

    package init?(_ written: some StringProtocol) {
        var text = written.trimmed.uppercased().map { $0 == "−" ? "-" : $0 == "," ? "." : $0 }[...]
        var letter: Character?
        if text.last.map("NSEW".contains) == true {
            letter = text.popLast()
        } else if text.first.map("NSEW".contains) == true {
            letter = text.popFirst()
        }
        let isNegative = text.first == "-"
        if isNegative || text.first == "+" { text.removeFirst() }
        // Digits in groups of three are a number with separators, not minutes.
        let parts = text.split { $0.isWhitespace || "°º'′’\"″”:".contains($0) }.map { String($0) }
        guard (1...3).contains(parts.count), !isNegative || letter == nil,
            parts.dropLast().allSatisfy({ !$0.contains(".") }),
            parts.dropFirst().allSatisfy({ $0.prefix { $0 != "." }.count <= 2 })
        else { return nil }
        var degrees = 0.0
        for (part, divisor) in zip(parts, [1.0, 60, 3600]) {
            guard part.allSatisfy("0123456789.E-+".contains), let number = Double(part), number >= 0, number.isFinite,
                divisor == 1 || number < 60
            else { return nil }
            degrees += number / divisor
        }
        value = isNegative || letter == "S" || letter == "W" ? -degrees : degrees
        axis = letter.map { $0 == "N" || $0 == "S" ? .latitude : .longitude }
    }
}
