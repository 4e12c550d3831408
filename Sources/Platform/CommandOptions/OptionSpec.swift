/// One flag of a program.
package struct OptionSpec: Sendable {
    /// Without the dashes.
    package let name: String
    /// What the help calls the flag's value, or nil if it takes none.
    package let value: String?
    package let help: String
    package let short: Character?

    package init(_ name: String, value: String? = nil, help: String, short: Character? = nil) {
        self.name = name
        self.value = value
        self.help = help
        self.short = short
    }

    /// The flag as it is typed, such as `--socket PATH`.
    package var synopsis: String { "--\(name)" + (value.map { " \($0)" } ?? "") }
}

/// A command line that cannot be obeyed.
package struct UsageError: Error, Equatable, CustomStringConvertible {
    package let message: String

    package init(message: String) { self.message = message }

    package var description: String { message }
}

/// The flags and their help in two columns, with no final line feed. A help text may have several lines.
package func describe(_ specs: [OptionSpec]) -> String {
    let flags = specs.map { "  " + ($0.short.map { "-\($0), " } ?? "    ") + $0.synopsis }
    let margin = String(repeating: " ", count: (flags.map(\.count).max() ?? 0) + 2)
    return zip(flags, specs).map { flag, spec in
        flag + margin.dropFirst(flag.count) + spec.help.split(separator: "\n").joined(separator: "\n" + margin)
    }.joined(separator: "\n")
}
