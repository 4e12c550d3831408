import LocationModel

/// A latitude or longitude as people write it: `-33.857`, `33,857 S`, `N 47° 18.762'` or `9°41'02.8"E`.
package struct WrittenDegrees {
    package enum Axis { case latitude, longitude }

    package let value: Double
    /// Nil unless a hemisphere's letter says.
    package let axis: Axis?

    package init?(_ written: some StringProtocol) {
        // Most cells of a large table are plain numbers, for which the rest would take many times as long.
        if written.utf8.allSatisfy({ (0x2D...0x39).contains($0) }), let number = Double(written), number.isFinite {
            (value, axis) = (number, nil)
            return
        }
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

extension Coordinate {
    /// One point as people write it, such as `-33.857, 151.215` or `N 47° 18.762' E 9° 41.047'`.
    ///
    /// Nil unless there is just one way to read the text. The point need not be valid.
    package init?(written: String) {
        guard written.utf8.count <= 128 else { return nil }
        let text = written.trimmed
        let readings = Set(text.indices.compactMap { Self.reading(text[..<$0], text[$0...]) })
        guard readings.count == 1, let point = readings.first else { return nil }
        self = point
    }

    private static func reading(_ left: Substring, _ rest: Substring) -> Coordinate? {
        let separator = rest.first.flatMap { ",;/".contains($0) || $0.isWhitespace ? $0 : nil }
        let halves = [left.trimmed, rest.dropFirst(separator == nil ? 0 : 1).trimmed]
        guard halves.allSatisfy({ $0.first != "," && $0.last != "," }),
            let first = WrittenDegrees(halves[0]), let second = WrittenDegrees(halves[1])
        else { return nil }
        switch (first.axis, second.axis) {
        case (.latitude, .longitude): return Coordinate(latitude: first.value, longitude: second.value)
        case (.longitude, .latitude): return Coordinate(latitude: second.value, longitude: first.value)
        case (nil, nil): break
        default: return nil
        }
        // Without hemispheres, "48,1 11,5" and "1 2 3 4" could as well be two points.
        guard let separator, separator == ";" || !halves.contains(where: { $0.contains(",") }),
            !separator.isWhitespace || halves.allSatisfy(\.isOneAngle)
        else { return nil }
        return Coordinate(latitude: first.value, longitude: second.value)
    }
}

extension String {
    fileprivate var isOneAngle: Bool {
        let marks = filter { "°º'′’\"″”".contains($0) }
        guard let mark = marks.first else { return !contains(where: \.isWhitespace) }
        return "°º".contains(mark) && !marks.dropFirst().contains(where: "°º".contains)
            && !prefix(while: { $0 != mark }).trimmed.contains(where: \.isWhitespace)
    }
}
