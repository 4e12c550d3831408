import CommandOptions
import LocationClient

/// One thing that locationctl does.
struct Command: Sendable {
    /// One word, or a group's and its own, such as `region add`.
    let name: String
    var operands = ""
    let summary: String
    var options: [OptionSpec] = []
    let examples: [String]
    let run: @Sendable (Invocation) async throws -> Void

    var words: [String] { name.split(separator: " ").map(String.init) }
    var synopsis: String { operands.isEmpty ? name : "\(name) \(operands)" }
}

/// What a command is given.
struct Invocation {
    let options: ParsedOptions
    let daemon: LocationManager

    var wantsJSON: Bool { options.has("json") }
}
