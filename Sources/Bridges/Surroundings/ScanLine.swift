import LocationModel
import LocationProtocol
import LocationSupport

/// One line of a file of scans, or of a survey.
package struct ScanLine: Sendable {
    package static let longestInBytes = 256 << 10
    package static let tooLong = Failure("a line may have \(longestInBytes >> 10) KiB; write one scan a line")
    private static let example = #"{"wifiAccessPoints":[{"macAddress":"00:11:22:33:44:55","signalStrength":-61}]}"#

    package let scan: Scan
    package let spot: Spot?

    package init(_ line: [UInt8]) throws(Failure) {
        let bytes = line.starts(with: [0xEF, 0xBB, 0xBF]) ? Array(line.dropFirst(3)) : line
        guard bytes.count <= Self.longestInBytes else { throw Self.tooLong }
        do {
            guard String(validating: bytes, as: UTF8.self) != nil, !bytes.contains(0) else {
                throw Failure("this is not UTF-8 text; save the file as UTF-8")
            }
            let written = try decodeJSON(Written.self, from: bytes)
            (scan, spot) = (Scan(written.wifiAccessPoints.compactMap(\.hearing)), written.position?.spot)
        } catch {
            throw error as? Failure ?? Failure("this is no scan; write one JSON object a line, like \(Self.example)")
        }
    }
}

private struct Written: Decodable {
    let wifiAccessPoints: [WrittenHearing]
    let position: WrittenSpot?
}

private struct Key: CodingKey, ExpressibleByStringLiteral {
    let stringValue: String
    var intValue: Int? { nil }
    init(stringValue: String) { self.stringValue = stringValue }
    init(stringLiteral: String) { stringValue = stringLiteral }
    init?(intValue: Int) { nil }
}

extension KeyedDecodingContainer<Key> {
    /// Other members are passed over, as Ichnaea's files have many. One that looks like this one is not.
    fileprivate func value<Value: Decodable>(
        _ key: Key, _ expected: @autoclosure () -> String, where isValid: (Value) -> Bool = { _ in true }
    ) throws(Failure) -> Value? {
        guard contains(key) else {
            let names = allKeys.map(\.stringValue)
            guard let near = names.first(where: { $0.lowercased().filter(\.isLetter) == key.stringValue.lowercased() })
            else { return nil }
            throw Failure("unknown field \(near.quoted); write \"\(key.stringValue)\"")
        }
        if let value = try? decode(Value.self, forKey: key), isValid(value) { return value }
        guard (try? decodeNil(forKey: key)) != true else { return nil }
        throw Failure("\"\(key.stringValue)\" must be \(expected())")
    }
}

private struct WrittenHearing: Decodable {
    /// In dBm, for a line that gives none.
    private static let usualLevel = -80.0

    let hearing: Hearing?

    init(from decoder: any Decoder) throws {
        let members = try decoder.container(keyedBy: Key.self)
        let text: String? = try members.value("macAddress", "a string")
        guard let address = text.flatMap({ MACAddress($0) }) else {
            throw Failure(#"each access point needs a "macAddress" such as "00:11:22:33:44:55""#)
        }
        let level: Double? = try members.value(
            "signalStrength", "a number of dBm, from -150 to 0, and not a percentage"
        ) {
            (-150...0).contains($0)
        }
        let name = members.contains("ssid") || members.contains("SSID") ? try Self.name(in: members) : nil
        hearing = Hearing(usable: address, name: name, level: Int((level ?? Self.usualLevel).rounded()))
    }

    private static func name(in members: KeyedDecodingContainer<Key>) throws(Failure) -> [UInt8]? {
        let name: String? = try members.value(members.contains("ssid") ? "ssid" : "SSID", "a string")
        return name.map { Array($0.utf8) }
    }
}

private struct WrittenSpot: Decodable {
    let spot: Spot

    init(from decoder: any Decoder) throws {
        let members = try decoder.container(keyedBy: Key.self)
        let latitude: Double? = try members.value("latitude", "a number from -90 to 90") { abs($0) <= 90 }
        let longitude: Double? = try members.value("longitude", "a number from -180 to 180") { abs($0) <= 180 }
        guard let latitude, let longitude, latitude != 0 || longitude != 0 else {
            throw Failure(#""position" needs a "latitude" and a "longitude" that are not both 0"#)
        }
        let (floors, worst) = (ProvidedLocation.possibleFloors, SurroundingsRequest.worstAccuracy)
        let accuracy: Double? = try members.value("accuracy", "a number of metres from 0 to \(Int(worst))") {
            (0...worst).contains($0)
        }
        spot = Spot(
            Coordinate(latitude: latitude, longitude: longitude),
            accuracy: accuracy ?? SurroundingsRequest.usualAccuracy,
            floor: try members.value(
                "floor", "a whole number from \(floors.lowerBound) to \(floors.upperBound)", where: floors.contains))
    }
}
