import CommandOptions
import LocationSupport

/// The command line.
struct Launch {
    private static let commonOptions: [OptionSpec] = [
        .socket, .stateFolder, OptionSpec("config", value: "FILE", help: "the settings, in place of bridges.conf"),
        OptionSpec("check-config", help: "check the flags and the settings, and end"),
        OptionSpec("version", help: "show the version"), OptionSpec("help", help: "show this help", short: "h"),
    ]
    private static let note = """
        Every option with a value can also stand under [KIND] in the settings, which are /etc/locationd/bridges.conf
        for root and systemd, and ~/.config/locationd/bridges.conf for other users. Flags override the file.
        """

    let options: ParsedOptions
    private let kind: Kind?

    init(_ arguments: [String]) throws(UsageError) {
        let every = Kind.all.flatMap(\.options)
        options = try ParsedOptions(arguments, specs: Self.commonOptions + every)
        // An operand may be a password that was given by mistake, so only the first is repeated.
        guard options.operands.count <= 1 else {
            throw UsageError(message: "give one kind of bridge, and then only options")
        }
        kind = try options.operands.first.map { name throws(UsageError) in
            if let kind = Kind.all.first(where: { $0.name == name.lowercased() }) { return kind }
            let cure =
                Spelling.nearest(to: name, among: Kind.all.map(\.name)).map { "did you mean \($0)?" } ?? Self.choices
            throw UsageError(message: "that is no kind of bridge; \(cure)")
        }
        guard let kind else { return }
        for spec in every where options.has(spec.name) && !kind.options.contains(where: { $0.name == spec.name }) {
            throw UsageError(
                message: "--\(spec.name) is not an option of \(kind.name); see locationd-bridge \(kind.name) --help")
        }
    }

    var help: String {
        guard let kind else {
            let rows = Kind.all.map { "  " + $0.name + String(repeating: " ", count: 9 - $0.name.count) + $0.summary }
            return """
                Usage: locationd-bridge KIND [OPTION]...
                Connects locationd to another system.

                Commands, each with a --help of its own:
                \(rows.joined(separator: "\n"))

                Options:
                \(describe(Self.commonOptions))

                \(Self.note)
                """
        }
        return """
            Usage: locationd-bridge \(kind.name) [OPTION]...
            \(kind.summary)

            Options:
            \(describe(kind.options + Self.commonOptions))

            \(Self.note)

            Examples:
              locationd-bridge \(kind.name) \(kind.example)
            """
    }

    func prepare() throws(Failure) -> Starter {
        guard let kind else { throw Failure("the kind of bridge is missing; \(Self.choices)") }
        return try kind.prepare(BridgeSettings(options, of: kind))
    }

    private static var choices: String { "give one of \(Kind.all.map(\.name).joined(separator: ", ")), or --help" }
}
