import CommandOptions
import EventLoop
import FoundationEssentials
import Glibc
import LocationProtocol
import LocationSupport
import Settings

/// One bridge's options, from its flags and from bridges.conf.
struct BridgeSettings {
    private static let repeatable = ["listen", "send"]

    let options: ParsedOptions
    private let kind: Kind
    private let environment = ProcessInfo.processInfo.environment.filter { !$0.value.isEmpty }
    /// Each value with the start of an error about it.
    private var given: [String: [(value: Value, origin: String)]] = [:]

    init(_ options: ParsedOptions, of kind: Kind) throws(Failure) {
        (self.options, self.kind) = (options, kind)
        let usual = Files.configuration(named: "bridges.conf", isSystem: geteuid() == 0, environment: environment)
        if let path = options.value("config") ?? usual { try read(path) }
        for name in Self.keys(of: kind) where options.has(name) {
            given[name] = options.values(name).map { (Value(flag: name, $0), "") }
        }
    }

    func all<Result>(_ name: String, _ read: (String) throws(Failure) -> Result) throws(Failure) -> [Result] {
        var results: [Result] = []
        for (value, origin) in given[name] ?? [] {
            let text: String
            do { text = try value.text() } catch { throw Failure(origin + error.description) }
            do { results.append(try read(text)) } catch { throw Failure("\(origin)\(value.key): \(error)") }
        }
        return results
    }

    func optional<Result>(_ name: String, _ read: (String) throws(Failure) -> Result) throws(Failure) -> Result? {
        try all(name, read).last
    }

    func required<Result>(_ name: String, _ read: (String) throws(Failure) -> Result) throws(Failure) -> Result {
        if let result = try optional(name, read) { return result }
        let synopsis = kind.options.first { $0.name == name }?.synopsis ?? name
        throw Failure(
            "the \(name) is missing; give \(synopsis), or put `\(name) = …` under [\(kind.name)] in bridges.conf")
    }

    func text(_ name: String) throws(Failure) -> String? { try optional(name) { $0 } }

    func number(_ name: String, of unit: String, in range: ClosedRange<Double>) throws(Failure) -> Double? {
        guard let (value, origin) = given[name]?.last else { return nil }
        do { return try value.number(unit, in: range) } catch { throw Failure(origin + error.description) }
    }

    /// Where to look for the daemon, in order.
    func sockets() throws(Failure) -> [String] {
        if let named = try text("socket") ?? environment["LOCATIOND_SOCKET"] { return [named] }
        return [SocketPath.user(environment: environment), SocketPath.system].compactMap { $0 }
    }

    func stateFolder() throws(Failure) -> String {
        let usual =
            geteuid() == 0
            ? "/var/lib/locationd-bridge" : UserFolder.state.path(in: environment).map { $0 + "/locationd/bridges" }
        guard let folder = try text("state-dir") ?? environment["STATE_DIRECTORY"] ?? usual else {
            throw Failure("HOME is not set, so there is no folder in which to keep the place; give --state-dir")
        }
        return folder
    }

    func authorities() throws(Failure) -> String? {
        let named: String? = try optional("ca-file") { path throws(Failure) in
            guard access(path, R_OK) == 0 else {
                throw Failure(path, code: errno, cure: "name a PEM file that the bridge's user may read")
            }
            return path
        }
        return named ?? environment["SSL_CERT_FILE"]
    }

    /// The file's first line. The units give an empty credential where there is no password.
    func password(of user: String?) throws(Failure) -> String? {
        let credential = environment["CREDENTIALS_DIRECTORY"].map { $0 + "/password" }.flatMap {
            Files.exists($0) ? $0 : nil
        }
        let named = try text("password-file")
        guard let path = named ?? credential else { return nil }
        let contents: String
        do { contents = try Files.text(at: path) } catch {
            // What was given for a path may be the password itself.
            throw Failure(
                "cannot read the password-file", code: error.code ?? EFBIG, cure: "name a file that holds the password")
        }
        let password = contents.trimmingPrefix("\u{FEFF}").split(whereSeparator: \.isNewline).first.map(String.init)
        guard password != nil || named == nil else {
            throw Failure("the password-file is empty; put the password on its first line")
        }
        guard !contents.utf8.contains(0), !contents.contains("\u{FFFD}") else {
            throw Failure("the password-file is not UTF-8 text; save it as UTF-8")
        }
        guard password == nil || user != nil else {
            throw Failure("there is a password but no user; write USER@ before the host")
        }
        return password
    }

    private static func keys(of kind: Kind) -> [String] {
        (kind.options + [.socket, .stateFolder]).filter { $0.value != nil }.map(\.name)
    }

    /// A key before any section counts for this bridge, unless its own section has it too.
    private mutating func read(_ path: String) throws(Failure) {
        var lines: [String: Int] = [:]
        for setting in try INIFile(path: path).settings {
            let value = Value(key: setting.key, written: setting.value)
            let (section, origin) = (setting.section.lowercased(), "\(path):\(setting.line): ")
            let owners = Kind.all.filter { section.isEmpty || $0.name == section }
            guard !owners.isEmpty else {
                let names = Kind.all.map { "[\($0.name)]" }.joined(separator: ", ")
                throw Failure("\(origin)unknown section \(setting.section.quoted); the sections are \(names)")
            }
            // A mistake in another bridge's section must not stop this one.
            guard section.isEmpty || section == kind.name else { continue }
            guard value.key != "password" else {
                throw Failure(
                    "\(origin)others can read this file; put the password in a file of its own, and name that with password-file"
                )
            }
            guard let key = owners.flatMap(Self.keys).first(where: { Value.isSame($0, value.key) }) else {
                throw Failure(origin + value.unknown(among: Self.keys(of: kind)).description)
            }
            let earlier = lines.updateValue(setting.line, forKey: "\(section) \(key)")
            if let earlier, !Self.repeatable.contains(key) {
                throw Failure("\(origin)\(key) is already set on line \(earlier); keep one of them")
            }
            given[key] = (earlier == nil ? [] : given[key] ?? []) + [(value, origin)]
        }
    }
}
