import Compass
import LocationSupport
import Positioning
import Sensors
import Service
import Settings

/// What locationd.conf says.
struct Configuration: Sendable {
    var socket: String?
    var stateFolder: String?
    var service = ServiceSettings()
    var sensors = SensorSettings()

    private typealias Reader = (inout Configuration, Value) throws(Failure) -> Void

    private static var sections: KeyValuePairs<String, KeyValuePairs<String, Reader>> {
        [
            "daemon": [
                "socket": { it, value throws(Failure) in it.socket = try value.text() },
                "state-dir": { it, value throws(Failure) in it.stateFolder = try value.text() },
                "journal-limit": { it, value throws(Failure) in
                    it.service.journalLimit = Int(try value.number("events", in: 1...1e8))
                },
            ],
            "location": [
                "source": { it, value throws(Failure) in try it.service.addSource(value.text()) },
                "keep-on": { it, value throws(Failure) in it.service.keepsSourcesOn = try value.flag() },
                "linger": { it, value throws(Failure) in it.service.linger = try value.number("seconds", in: 0...1e6) },
                "gpsd": { it, value throws(Failure) in
                    it.service.localGPSD = try HostAndPort(value.text()[...], defaultPort: 2947)
                },
            ],
            "access": [
                "group": { it, value throws(Failure) in
                    let name = try value.text()
                    it.service.authorizedGroup = ConfiguredAccounts.group(name)
                    guard it.service.authorizedGroup != nil || ["none", Self.usualGroup].contains(name) else {
                        throw Failure("there is no group \(name.quoted); create it, or write none")
                    }
                },
                "restricted": { it, value throws(Failure) in
                    it.service.restrictedUsers.formUnion(try ConfiguredAccounts.restrictable(value.text()))
                },
                "corrections": { it, value throws(Failure) in
                    it.service.correctors = try ConfiguredAccounts.trusted(value.text(), usually: Self.usualCorrectors)
                },
                "providers": { it, value throws(Failure) in
                    it.service.providers = try ConfiguredAccounts.trusted(value.text(), usually: Self.usualProviders)
                },
                "delegates": { it, value throws(Failure) in
                    it.service.delegates = try ConfiguredAccounts.trusted(value.text(), usually: Self.usualDelegates)
                },
            ],
            "compass": [
                "iio-root": { it, value throws(Failure) in it.sensors.root = try value.text() },
                "device": { it, value throws(Failure) in it.sensors.device = try value.text() },
                "accelerometer": { it, value throws(Failure) in it.sensors.accelerometer = try value.text() },
                "mount-matrix": { it, value throws(Failure) in it.sensors.mountMatrix = try value.matrix() },
                "accelerometer-matrix": { it, value throws(Failure) in
                    it.sensors.accelerometerMatrix = try value.matrix()
                },
                "board-matrix": { it, value throws(Failure) in it.sensors.boardMatrix = try value.rotation() },
                "mounting-angle": { it, value throws(Failure) in
                    it.service.mountingAngle = try value.number("degrees", in: -360...360)
                },
            ],
        ]
    }

    private static let repeatable = ["source", "restricted"]
    private static let usualGroup = "location"
    private static let usualCorrectors = ["locationd-ntrip"]
    private static let usualProviders = ["locationd-wifi", "locationd-modem"]
    private static let usualDelegates = ["locationd-geoclue"]

    init() {
        service.authorizedGroup = ConfiguredAccounts.group(Self.usualGroup)
        service.correctors = ConfiguredAccounts.ifPresent(Self.usualCorrectors)
        service.providers = ConfiguredAccounts.ifPresent(Self.usualProviders)
        service.delegates = ConfiguredAccounts.ifPresent(Self.usualDelegates)
    }

    init(path: String) throws(Failure) {
        self.init()
        var regions = ConfiguredRegions()
        var seen: [String: Int] = [:]
        let file = try INIFile(path: path)
        for setting in file.settings {
            let key = setting.key
            let kind = setting.section.prefix { !$0.isWhitespace }.lowercased()
            let name = setting.section.drop { !$0.isWhitespace }.trimmed
            do throws(Failure) {
                if let earlier = seen.updateValue(setting.line, forKey: "\(kind) \(name) \(key.filter { $0 != "-" })"),
                    !Self.repeatable.contains(key)
                {
                    throw Failure("\(key) is already set on line \(earlier); keep one of them")
                }
                let value = Value(key: key, written: setting.value)
                if kind == "region" {
                    try regions.read(value, of: name, line: setting.line)
                } else {
                    try read(value, in: setting.section)
                }
            } catch {
                throw Failure("\(path):\(setting.line): \(error)")
            }
        }
        let filled = Set(file.settings.map(\.section))
        if let empty = file.headings.first(where: {
            $0.section.lowercased().hasPrefix("region") && !filled.contains($0.section)
        }) {
            throw Failure(
                "\(path):\(empty.line): this region has no settings; give it latitude, longitude and radius, or remove it"
            )
        }
        service.regions = try regions.finish(path: path)
    }

    private mutating func read(_ value: Value, in section: String) throws(Failure) {
        let keys = Self.sections.first { $0.key == section.lowercased() }?.value
        if let reader = keys?.first(where: { Value.isSame($0.key, value.key) })?.value {
            return try reader(&self, value)
        }
        let home = Self.sections.first { $0.value.contains { Value.isSame($0.key, value.key) } }?.key
        guard let keys else {
            let found =
                section.isEmpty ? "\(value.key.quoted) stands before any section" : "unknown section \(section.quoted)"
            let names = Self.sections.map { "[\($0.key)]" }.joined(separator: ", ")
            throw Failure(
                "\(found); "
                    + (home.map { "put \(value.key) under [\($0)]" } ?? "the sections are \(names) and [region NAME]"))
        }
        throw home.map { Failure("\(value.key) does not belong in [\(section)]; put it under [\($0)]") }
            ?? value.unknown(among: keys.map(\.key))
    }
}

extension ServiceSettings {
    mutating func addSource(_ text: String) throws(Failure) {
        let address = try SourceAddress(text)
        guard !sources.contains(address) else { throw Failure("the source \(address.name) is named twice; keep one") }
        sources.append(address)
    }
}

extension Value {
    fileprivate func matrix() throws(Failure) -> Matrix {
        guard let matrix = Matrix(try text()) else {
            throw Failure(
                "\(key) must be three independent rows, as in 0, 1, 0; -1, 0, 0; 0, 0, 1 with no space before a ;")
        }
        return matrix
    }

    fileprivate func rotation() throws(Failure) -> Matrix {
        let matrix = try matrix()
        guard matrix.isRotation else {
            throw Failure(
                "\(key) must only turn the board, but this one mirrors or stretches it; its rows are the vehicle's "
                    + "right, forward and up along the board's axes, as in -1, 0, 0; 0, 1, 0; 0, 0, -1 for upside down")
        }
        return matrix
    }
}
