import LocationModel

/// What `locationctl` asks of the bridges that learn their surroundings, on their own sockets.
package enum SurroundingsRequest: Sendable, Equatable {
    case list(after: String?)
    /// With no centre, everything.
    case erase(center: Coordinate?, radius: Double)
    case mark(Coordinate, accuracy: Double, floor: Int?)

    private enum Operation: String, CaseIterable { case list, erase, mark }

    /// In metres, for a surveyed place.
    package static let usualAccuracy = 3.0
    package static let worstAccuracy = 1000.0

    /// `address` is filled in as far as the line can be read.
    package init(line: [UInt8], address: inout ReplyAddress) throws(LocationError) {
        let (operation, fields): (Operation, Fields) = try address.open(line, example: #"{"op":"list"}"#)
        switch operation {
        case .list:
            try fields.allow(only: ["op", "id", "after"])
            self = .list(after: try fields.value("after", "the \"next\" of an earlier reply"))
        case .erase:
            try fields.allow(only: ["op", "id", "latitude", "longitude", "radius"])
            guard ["latitude", "longitude", "radius"].contains(where: fields.has) else {
                self = .erase(center: nil, radius: 0)
                return
            }
            self = .erase(center: try fields.coordinate(), radius: try fields.required("radius", "metres") { $0 >= 0 })
        case .mark:
            try fields.allow(only: ["op", "id", "latitude", "longitude", "accuracy", "floor"])
            self = .mark(
                try fields.coordinate(),
                accuracy: try fields.value("accuracy", "metres from 0 to \(Int(Self.worstAccuracy))") {
                    (0...Self.worstAccuracy).contains($0)
                } ?? Self.usualAccuracy, floor: try fields.floor())
        }
    }

    package var line: [UInt8] {
        JSONWriter.line { json in
            switch self {
            case .list(let after):
                json.member("op", Operation.list.rawValue)
                json.member("after", after)
            case .erase(let center, let radius):
                json.member("op", Operation.erase.rawValue)
                guard let center else { return }
                json.members(of: center)
                json.member("radius", radius)
            case .mark(let place, let accuracy, let floor):
                json.member("op", Operation.mark.rawValue)
                json.members(of: place)
                json.member("accuracy", accuracy)
                json.member("floor", floor)
            }
        }
    }
}

/// An access point or a cell that has been learned.
package struct Transmitter: Sendable, Equatable, Decodable {
    package let name: String
    /// Where it was heard; nil for one that travels, and is not used.
    package let place: Coordinate?
    package let samples: Int
    package let learned: Timestamp

    package init(name: String, place: Coordinate?, samples: Int, learned: Timestamp) {
        (self.name, self.place, self.samples, self.learned) = (name, place, samples, learned)
    }
}

extension JSONWriter {
    package mutating func members(of transmitter: Transmitter) {
        member("name", transmitter.name)
        if let place = transmitter.place { member("place") { $0.members(of: place) } }
        member("samples", transmitter.samples)
        member("learned", transmitter.learned)
    }
}
