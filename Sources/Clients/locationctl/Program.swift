import CommandOptions
import LocationClient
import LocationSupport

/// Finds the command that a command line names, runs it, and reports how it ended.
struct Program {
    let commands: [Command]

    private static let commonOptions = [
        OptionSpec("json", help: "print one JSON object per line"),
        OptionSpec(
            "socket", value: "PATH", help: "the daemon's socket, instead of $LOCATIOND_SOCKET or the usual ones"),
        OptionSpec("help", help: "show this help", short: "h"),
        OptionSpec("version", help: "show the version"),
    ]

    func run(_ arguments: [String]) async -> ExitStatus {
        var wantsJSON = arguments.prefix { $0 != "--" }.contains("--json")
        do {
            let (words, rest) = try split(arguments)
            let command = commands.first { $0.words == words }
            let options = try ParsedOptions(rest, specs: (command?.options ?? []) + Self.commonOptions)
            wantsJSON = options.has("json")
            if options.has("help") {
                Output.print(command.map(help) ?? overview(of: words))
            } else if options.has("version") {
                Output.print("locationctl \(productVersion)")
            } else if let command {
                if command.operands.isEmpty, let extra = options.operands.first {
                    throw UsageError(message: "\(command.name) takes only options, not \(extra.quoted); see its --help")
                }
                try await command.run(
                    Invocation(options: options, daemon: LocationManager(socketPath: options.value("socket"))))
            } else {
                throw UsageError(message: "a command is missing; \(choices(after: words))")
            }
            return .success
        } catch let status as ExitStatus {
            return status
        } catch {
            return Output.report(error, asJSON: wantsJSON)
        }
    }

    /// Takes the command's words out. The common options may stand before and between them.
    private func split(_ arguments: [String]) throws(UsageError) -> (words: [String], rest: [String]) {
        var words: [String] = []
        var flags: [String] = []
        var rest = arguments[...]
        while !nextWords(after: words).isEmpty, let argument = rest.popFirst() {
            if argument.hasPrefix("-") {
                flags.append(argument)
                if argument == "--socket", let path = rest.popFirst() { flags.append(path) }
            } else if argument == "help" {
                flags.append("--help")
            } else if nextWords(after: words).contains(argument) {
                words.append(argument)
            } else {
                _ = try ParsedOptions(flags, specs: Self.commonOptions)
                let nearest = Spelling.nearest(to: argument, among: nextWords(after: words))
                let cure = nearest.map { "did you mean \"\($0)\"?" } ?? choices(after: words)
                throw UsageError(message: "unknown command \(argument.quoted); \(cure)")
            }
        }
        return (words, flags + rest)
    }

    private func nextWords(after words: [String]) -> [String] {
        commands.filter { $0.words.starts(with: words) }.compactMap { $0.words.dropFirst(words.count).first }
            .withoutRepeats
    }

    private func choices(after words: [String]) -> String {
        "give one of \(nextWords(after: words).joined(separator: ", ")), or --help"
    }

    private func overview(of group: [String]) -> [String] {
        let rows = commands.filter { $0.words.starts(with: group) }.map { ["", $0.synopsis, $0.summary] }
        return ["Usage: locationctl COMMAND [OPTION]...", "", "Commands, each with a --help of its own:"]
            + aligned(rows)
            + ["", "Options:"] + lines(of: Self.commonOptions)
            + ["", "Exit status:"] + aligned(ExitStatus.allCases.map { ["", "\($0.rawValue)", $0.meaning] })
    }

    private func help(for command: Command) -> [String] {
        ["Usage: locationctl \(command.synopsis) [OPTION]...", command.summary, "", "Options:"]
            + lines(of: command.options + Self.commonOptions)
            + ["", "Examples:"] + command.examples.map { "  locationctl \(command.name) \($0)" }
    }

    private func lines(of specs: [OptionSpec]) -> [String] { describe(specs).split(separator: "\n").map(String.init) }
}

extension Array where Element: Equatable {
    var withoutRepeats: [Element] { reduce(into: []) { if !$0.contains($1) { $0.append($1) } } }
}
