@preconcurrency import CGetopt
@preconcurrency import Glibc
import LocationSupport
import Synchronization

/// A command line, read by getopt_long. Flags and operands may come in any order, and `--` ends the flags.
package struct ParsedOptions: Sendable {
    package var operands: [String] = []
    private var given: [String: [String]] = [:]

    /// getopt_long keeps its place in globals.
    private static let scanner = Mutex(())
    /// What getopt_long returns for the first spec: past any short flag's letter.
    private static let firstCode: Int32 = 256

    /// `arguments` is without the program's name.
    package init(_ arguments: [String], specs: [OptionSpec]) throws(UsageError) {
        try Self.scanner.withLock { _ throws(UsageError) in try scan([""] + arguments, specs) }
    }

    package func has(_ name: String) -> Bool { given[name] != nil }

    /// The last value that the flag was given.
    package func value(_ name: String) -> String? { values(name).last }

    package func values(_ name: String) -> [String] { given[name] ?? [] }

    private mutating func scan(_ words: [String], _ specs: [OptionSpec]) throws(UsageError) {
        let argv = words.map { strdup($0) } + [nil]
        let names = specs.map { strdup($0.name) }
        defer { for text in argv + names { free(text) } }
        let table =
            specs.indices.map { index in
                option(
                    name: names[index], has_arg: specs[index].value == nil ? no_argument : required_argument,
                    flag: nil, val: Self.firstCode + Int32(index))
            } + [option()]
        // "+" stops it from reordering the words, and ":" from printing messages of its own.
        let letters =
            "+:" + specs.compactMap { spec in spec.short.map { "\($0)\(spec.value == nil ? "" : ":")" } }.joined()
        optind = 0
        getopt_long(1, argv, letters, table, nil)

        while optind < words.count {
            let position = Int(optind)
            let word = words[position]
            if word == "--" {
                operands += words[(position + 1)...]
                return
            }
            guard Self.isFlag(word) else {
                operands.append(word)
                optind += 1
                continue
            }
            let code = getopt_long(Int32(words.count), argv, letters, table, nil)
            let isRefused = code == UInt8(ascii: "?") || code == UInt8(ascii: ":")
            let spec = try Self.spec(typedAs: word, code: isRefused ? optopt : code, among: specs)
            guard spec.value != nil else {
                if isRefused { throw UsageError(message: "--\(spec.name) takes no value") }
                given[spec.name] = []
                continue
            }
            // getopt_long would take the next flag for a forgotten value.
            guard !isRefused, let optarg, optind == position + 1 || !words[position + 1].hasPrefix("--") else {
                throw UsageError(message: "--\(spec.name) needs a value; give \(spec.synopsis)")
            }
            given[spec.name, default: []].append(String(cString: optarg))
        }
    }

    /// A southern latitude such as `-33.9,151.2` is no flag.
    private static func isFlag(_ word: String) -> Bool {
        word.utf8.first == UInt8(ascii: "-")
            && word.utf8.dropFirst().first.map { !"0123456789.".utf8.contains($0) } == true
    }

    /// Refuses the abbreviations that getopt_long accepts, since a later flag could make them ambiguous.
    private static func spec(typedAs word: String, code: Int32, among specs: [OptionSpec]) throws(UsageError)
        -> OptionSpec
    {
        let flag = String(word.prefix { $0 != "=" })
        let found = specs.first { spec in
            word.hasPrefix("--") ? "--\(spec.name)" == flag : spec.short?.asciiValue.map(Int32.init) == code
        }
        if let found { return found }
        let nearest = Spelling.nearest(to: String(flag.drop { $0 == "-" }), among: specs.map(\.name))
        throw UsageError(
            message: "unknown option \(flag.quoted); "
                + (nearest.map { "did you mean --\($0)?" } ?? "--help lists them"))
    }
}
