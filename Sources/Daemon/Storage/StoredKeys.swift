import Access
import Compass
import FoundationEssentials
import History
import LocationModel
import LocationProtocol
import Monitoring
import Motion

/// The name and the type of one row of the table `settings`, whose values are JSON.
package struct StoredKey<Value: Codable & Sendable>: Sendable {
    let name: String
    private let isValid: @Sendable (Value) -> Bool
    /// For a value that is stored often: the text that `JSONEncoder` would give, at a fraction of its cost.
    private let write: (@Sendable (Value) -> String)?

    fileprivate init(
        _ name: String, isValid: @escaping @Sendable (Value) -> Bool = { _ in true },
        write: (@Sendable (Value) -> String)? = nil
    ) {
        (self.name, self.isValid, self.write) = (name, isValid, write)
    }

    func decode(_ text: String) -> Value? {
        (try? decodeJSON(Value.self, from: text.utf8)).flatMap { isValid($0) ? $0 : nil }
    }

    /// Nil for a value that would not read back, since storing it would keep the daemon from starting.
    func encode(_ value: Value) -> String? {
        if let write { return isValid(value) ? write(value) : nil }
        let encoder = JSONEncoder()
        encoder.outputFormatting = .sortedKeys
        let text = (try? encoder.encode(value)).map { String(decoding: $0, as: UTF8.self) }
        return text.flatMap { decode($0) == nil ? nil : $0 }
    }
}

/// Every stored value. A name, and the keys within its value, never change.
package enum StoredKeys {
    package static let access = StoredKey<AccessRecords>("access") { $0.isValid }
    package static let authorizationRequests = StoredKey<[UInt32: AuthorizationRequest]>("accessWishes")
    package static let memberGroups = StoredKey<[UInt32: [UInt32]]>("memberGroups")
    /// Members without their groups. It is only read, and then becomes part of `memberGroups`.
    package static let membersOfUnknownGroup = StoredKey<[UInt32]>("accessMembers")
    package static let unitUsers = StoredKey<[String: UInt32]>("unitUsers")
    package static let applications = StoredKey<ApplicationRecords>("applications")
    package static let hiddenUsers = StoredKey<[UInt32]>("hiddenUsers")
    package static let bauds = StoredKey<[String: Int]>("bauds") { $0.values.allSatisfy { $0 > 0 } }
    package static let blindness = StoredKey<Blindness>("blindness") { $0.isValid }
    static let journal = StoredKey<String>("journal") { !$0.isEmpty }
    static let journalRuns = StoredKey<JournalRuns>("journalRuns")
    package static let history = StoredKey<HistorySettings>("history") { $0.isValid }
    package static let rest = StoredKey<Rest>("rest") { $0.place.isValid }
    package static let significantChangeOrigin = StoredKey<Coordinate>(
        "significantChangeOrigin", isValid: { $0.isValid }, write: { text(of: $0) })
    package static let compassPlace = StoredKey<Coordinate>("compassPlace") { $0.isValid }

    package static func calibration(of sensor: String) -> StoredKey<StoredCalibration> {
        StoredKey(calibrationPrefix + sensor) { $0.isValid }
    }

    /// A name that is not ours is left alone.
    static func isReadable(_ text: String, as name: String) -> Bool {
        func fits<Value>(_ key: StoredKey<Value>) -> Bool { key.name != name || key.decode(text) != nil }
        return fits(access) && fits(authorizationRequests) && fits(memberGroups) && fits(membersOfUnknownGroup)
            && fits(hiddenUsers) && fits(bauds) && fits(blindness) && fits(rest) && fits(significantChangeOrigin)
            && fits(compassPlace) && fits(journal) && fits(journalRuns) && fits(history) && fits(unitUsers)
            && fits(applications)
            && fits(calibration(of: String(name.trimmingPrefix(calibrationPrefix))))
    }

    private static func text(of place: Coordinate) -> String {
        let line = JSONWriter.line { json in
            json.member("latitude", place.latitude)
            json.member("longitude", place.longitude)
        }
        return String(decoding: line.dropLast(), as: UTF8.self)
    }

    private static let calibrationPrefix = "calibration "
}
