import LocationModel
import LocationProtocol
import LocationSupport

struct Pin: Decodable {
    /// Nil until it is stored.
    let id: Int64?
    let name: String
    let latitude, longitude: Double

    var coordinate: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
}

/// What the page asks about pins: one change, or none. The answer lists them all.
struct PinRequest: Decodable {
    private static let longestNameBytes = 256
    /// JavaScript holds no larger whole number exactly.
    private static let ids: Range<Int64> = 1..<1 << 53

    private let save: Pin?
    private let remove: Int64?

    static func answer(_ body: [UInt8], from store: PinStore) throws(LocationError) -> [UInt8] {
        guard let request = try? decodeJSON(PinRequest.self, from: body) else {
            throw .invalid(#"a request on pins is JSON, with "save" and a pin, "remove" and its id, or neither"#)
        }
        var saved: Int64?
        if let pin = request.save {
            guard !pin.name.trimmed.isEmpty, pin.name.utf8.count <= longestNameBytes else {
                throw .invalid("a pin needs a name, of up to \(longestNameBytes) bytes")
            }
            guard pin.coordinate.isValid, ids.contains(pin.id ?? 1) else {
                throw .invalid("a pin needs a latitude within ±90, a longitude within ±180, and its own id or none")
            }
            saved = try store.save(pin)
        }
        if let id = request.remove { try store.remove(id) }
        let pins = try store.list()
        return JSONWriter.line { json in
            json.member("saved", saved)
            json.key("pins")
            json.array(pins) { json, pin in
                json.object { json in
                    json.member("id", pin.id)
                    json.member("name", pin.name)
                    json.members(of: pin.coordinate)
                }
            }
        }
    }
}
