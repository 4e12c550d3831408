import HTTP
import LocationModel
import LocationSupport
import Settings

struct NetworkSettings {
    /// Requests a second to one host.
    var rate = 1.0
    var timeout = 10.0
    var cacheTime = 86_400.0
    var contact: String?

    var userAgent: String { "locationd/\(productVersion)" + (contact.map { " (\($0))" } ?? "") }
}

/// What places.conf says.
struct Configuration {
    var socket: String?
    var idleTime = 300.0
    var files = DataFiles()
    var nominatim: ServerAddress?
    var osrm: [TravelMode: ServerAddress] = [:]
    var valhalla: ServerAddress?
    var snapRadius = 1000.0
    var network = NetworkSettings()

    private typealias Reader = (inout Configuration, Value) throws(Failure) -> Void

    private static var keys: [(section: String, key: String, read: Reader)] {
        let routers = TravelMode.onRoads.map { mode -> (String, String, Reader) in
            ("osrm", mode.rawValue, { it, value throws(Failure) in it.osrm[mode] = try ServerAddress(value.text()) })
        }
        let others: [(String, String, Reader)] = [
            (
                "osrm", "snap-radius",
                { it, value throws(Failure) in it.snapRadius = try value.number("metres", in: 1...1e5) }
            ),
            ("nominatim", "url", { it, value throws(Failure) in it.nominatim = try ServerAddress(value.text()) }),
            ("valhalla", "url", { it, value throws(Failure) in it.valhalla = try ServerAddress(value.text()) }),
            ("daemon", "socket", { it, value throws(Failure) in it.socket = try value.text() }),
            (
                "daemon", "idle-time",
                { it, value throws(Failure) in it.idleTime = try value.number("seconds", in: 1...1e9) }
            ),
            ("offline", "gazetteer", { it, value throws(Failure) in it.files.towns = try value.text() }),
            ("offline", "state-names", { it, value throws(Failure) in it.files.stateNames = try value.text() }),
            ("offline", "country-names", { it, value throws(Failure) in it.files.countryNames = try value.text() }),
            ("offline", "borders", { it, value throws(Failure) in it.files.borders = try value.text() }),
            ("offline", "countries", { it, value throws(Failure) in it.files.countries = try value.text() }),
            ("offline", "seas", { it, value throws(Failure) in it.files.seas = try value.text() }),
            ("offline", "lakes", { it, value throws(Failure) in it.files.lakes = try value.text() }),
            ("network", "rate", { it, value throws(Failure) in it.network.rate = try value.rate() }),
            (
                "network", "timeout",
                { it, value throws(Failure) in it.network.timeout = try value.number("seconds", in: 1...600) }
            ),
            (
                "network", "cache-time",
                { it, value throws(Failure) in it.network.cacheTime = try value.number("seconds", in: 0...1e9) }
            ),
            ("network", "contact", { it, value throws(Failure) in it.network.contact = try value.text() }),
        ]
        return routers + others
    }

    init() {}

    init(path: String) throws(Failure) {
        var seen: [Int: Int] = [:]
        let keys = Self.keys
        for setting in try INIFile(path: path).settings {
            let value = Value(key: setting.key, written: setting.value)
            do throws(Failure) {
                let named = keys.indices.filter { Value.isSame(keys[$0].key, value.key) }
                guard let index = named.first(where: { keys[$0].section == setting.section.lowercased() }) else {
                    guard named.isEmpty else {
                        let sections = named.map { "[\(keys[$0].section)]" }.joined(separator: " or ")
                        throw Failure("\(value.key) does not belong here; put it under \(sections)")
                    }
                    let neighbours = keys.filter { $0.section == setting.section.lowercased() }
                    throw value.unknown(among: (neighbours.isEmpty ? keys : neighbours).map(\.key))
                }
                if let earlier = seen.updateValue(setting.line, forKey: index) {
                    throw Failure("\(value.key) is already set on line \(earlier); keep one of them")
                }
                try keys[index].read(&self, value)
            } catch {
                throw Failure("\(path):\(setting.line): \(error)")
            }
        }
    }
}

extension Value {
    fileprivate func rate() throws(Failure) -> Double {
        guard let rate = try? number("", in: 0.001...10_000) else {
            throw Failure(
                "rate must be a number of requests a second from 0.001 to 10000, with a decimal point and no unit")
        }
        return rate
    }
}
