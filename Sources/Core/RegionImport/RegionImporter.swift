import GeoFiles
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport

/// Makes regions with distinct identifiers out of features, and keeps account of what it changed or left out.
package struct RegionImporter {
    package struct Note: Equatable {
        package enum Kind: String { case skipped, repaired, renamed }

        package let kind: Kind
        package let name: String
        package let place: String
        package let reason: String

        package init(_ kind: Kind, name: String, place: String, reason: String) {
            (self.kind, self.name, self.place, self.reason) = (kind, name, place, reason)
        }
    }

    private struct Refusal: Error { let reason: String }

    /// Kept free in a request for the identifier, even if every byte of it is escaped, and the request's own members.
    private static let requestReserveInBytes = 2048
    /// Kept free in an identifier for a suffix such as " (2)".
    private static let suffixReserveInBytes = 12

    package private(set) var regions: [(region: Region, place: String)] = []
    package private(set) var notes: [Note] = []
    private let radius: Double?
    /// Names that the file itself uses, which no invented one may take.
    private let written: Set<String>
    private var taken: Set<String> = []
    private var copies: [String: Int] = [:]

    /// A feature without a name is called `stem-N`. `radius` is for points that have none of their own.
    package init(_ features: [Feature], stem: String, radius: Double?, progress: (Int) -> Void = { _ in }) {
        self.radius = radius
        written = Set(features.compactMap(\.name))
        for (index, feature) in features.enumerated() {
            let name = feature.name.flatMap { $0.isEmpty ? nil : $0 }
            do {
                try add(feature, name: name, fallback: "\(stem)-\(index + 1)")
            } catch {
                notes.append(Note(.skipped, name: name ?? "", place: feature.place, reason: error.reason))
            }
            progress(index + 1)
        }
    }

    private mutating func add(_ feature: Feature, name: String?, fallback: String) throws(Refusal) {
        if let problem = feature.problem { throw Refusal(reason: problem) }
        let (shapes, repair) = try shapes(of: feature)
        for shape in shapes {
            var region = Region(identifier: "", shape: shape)
            // Our exports have an "identifier". In other files a property such as "margin" may mean something else.
            if feature.properties["identifier"] != nil { try readOptions(feature.properties, into: &region) }
            // An alarm that was passed over would leave its user unprotected.
            let alarm = feature.properties["alarm"]?.trimmed ?? ""
            region.alarm = region.alarm ?? Region.AlarmSide(rawValue: alarm.lowercased())
            guard
                region.polygons == nil
                    || JSONWriter.line({ $0.members(of: region) }).count < Limits.requestBytes
                        - Self.requestReserveInBytes
            else {
                throw Refusal(reason: "it is larger than the limit of 4 MiB for one region; simplify it")
            }
            region.identifier = claim(name ?? fallback, isWritten: name != nil)
            regions.append((region, feature.place))
            if region.alarm == nil, !alarm.isEmpty {
                let reason = "its alarm must be \(RegionOption.expectedSide), not \(alarm.quoted); the rest was taken"
                notes.append(Note(.skipped, name: region.identifier, place: feature.place, reason: reason))
            }
            if let repair {
                notes.append(Note(.repaired, name: region.identifier, place: feature.place, reason: repair))
            }
            if let name, name != region.identifier {
                notes.append(Note(.renamed, name: name, place: feature.place, reason: "it is now \(region.identifier)"))
            }
        }
        if !feature.lines.isEmpty {
            notes.append(
                Note(
                    .skipped, name: name ?? "", place: feature.place,
                    reason: "its lines have no inside; the rest was taken"))
        }
    }

    private func shapes(of feature: Feature) throws(Refusal) -> (shapes: [Region.Shape], repair: String?) {
        if !feature.polygons.isEmpty {
            do throws(LocationError) {
                _ = try Boundary(.polygons(feature.polygons))
                return ([.polygons(feature.polygons)], nil)
            } catch {
                if error.code == .limitExceeded { throw Refusal(reason: error.message) }
            }
            guard let mended = Polygon.repaired(feature.polygons), (try? Boundary(.polygons(mended))) != nil else {
                throw Refusal(reason: "its polygon encloses no area")
            }
            return ([.polygons(mended)], "a ring crossed itself or another; all that it enclosed was kept")
        }
        guard !feature.points.isEmpty else {
            throw Refusal(
                reason: feature.lines.isEmpty ? "it has no geometry" : "a line has no inside; draw it as a polygon")
        }
        guard let radius = feature.properties["radius"].map({ WrittenLength.metres($0) ?? .nan }) ?? radius else {
            throw Refusal(reason: "a point needs a radius; give --radius METRES")
        }
        guard radius > 0, radius <= Region.largestRadius else {
            throw Refusal(
                reason:
                    "the radius \((feature.properties["radius"] ?? "").quoted) must be metres, above 0 and up to 20000000"
            )
        }
        if let beyond = feature.points.first(where: { !$0.isValid }) {
            throw Refusal(reason: "longitude \(beyond.longitude) is not within ±180")
        }
        return (feature.points.map { .circle(center: $0, radius: radius) }, nil)
    }

    private func readOptions(_ properties: [String: String], into region: inout Region) throws(Refusal) {
        for option in RegionOption.allCases {
            guard let text = properties[option.rawValue.lowercased()] else { continue }
            func require<Value>(_ value: Value?, toBe expected: String) throws(Refusal) -> Value {
                guard let value else {
                    throw Refusal(reason: "\(option.rawValue) must be \(expected), not \(text.quoted)")
                }
                return value
            }
            let amount = Double(text).flatMap { option.amounts.contains($0) ? $0 : nil }
            try region.read(
                option, flag: { () throws(Refusal) in try require(Bool(text.lowercased()), toBe: "true or false") },
                amount: { unit throws(Refusal) in try require(amount, toBe: option.expectedAmount(of: unit)) },
                side: { () throws(Refusal) in
                    try require(Region.AlarmSide(rawValue: text.lowercased()), toBe: RegionOption.expectedSide)
                })
        }
    }

    private mutating func claim(_ name: String, isWritten: Bool) -> String {
        var base = name
        if base.utf8.count > Limits.identifierBytes { base = Self.shortened(base) }
        var identifier = base
        while taken.contains(identifier) || (written.contains(identifier) && (identifier != name || !isWritten)) {
            copies[base, default: 1] += 1
            identifier = "\(Self.shortened(base)) (\(copies[base] ?? 0))"
        }
        taken.insert(identifier)
        return identifier
    }

    /// Cuts a name so that a suffix fits behind it.
    private static func shortened(_ name: String) -> String {
        var bytes = 0
        return String(
            name.prefix {
                bytes += $0.utf8.count
                return bytes <= Limits.identifierBytes - suffixReserveInBytes
            })
    }
}
