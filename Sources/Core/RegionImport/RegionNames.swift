import Geodesy
import LocationModel
import LocationProtocol
import LocationSupport

/// Gives the shapes of a file distinct identifiers.
///
/// A shape without a name becomes `stem-N`, and a repeated name `name (N)`. Such a number stays with its place: a shape
/// takes the one that it has among the existing regions, and a new shape takes none that is in use.
struct RegionNames {
    struct Entry {
        let name: String?
        /// Of its feature in the file, from 1.
        let position: Int
        let shape: Region.Shape
    }

    /// Kept free in an identifier for a suffix such as " (2)".
    private static let suffixReserveInBytes = 12
    /// Shapes that have changed are compared with each other only up to this many pairs.
    private static let mostComparisons = 25_000_000

    private(set) var identifiers: [String?]
    private let entries: [Entry]
    private let stem: String
    /// No invented name may take one that the file itself uses.
    private let written: Set<String>
    private var taken: Set<String> = []

    init(_ entries: [Entry], stem: String, written: Set<String>, existing: [Region]) {
        (self.entries, self.stem, self.written) = (entries, Self.shortened(stem), written)
        identifiers = Array(repeating: nil, count: entries.count)
        var earlier: [String?: [Region]] = [:]
        for region in existing {
            for family in families(of: region.identifier) { earlier[family, default: []].append(region) }
        }
        let members = Dictionary(grouping: entries.indices) { entries[$0].name.map(Self.fitted) }
        for (family, indexes) in members.sorted(by: { $0.value[0] < $1.value[0] }) {
            let regions = Set([family, family.map(Self.shortened)]).flatMap { earlier[$0] ?? [] }
            name(
                indexes, of: family,
                after: regions.filter { $0.identifier == family || !written.contains($0.identifier) })
        }
    }

    /// The names from which this identifier may have been made. Nil stands for a shape without one.
    func families(of identifier: String) -> [String?] {
        var found: [String?] = [identifier]
        var base = identifier[...]
        if base.hasSuffix(")"), let open = base.lastIndex(of: "("), base[..<open].hasSuffix(" "),
            Int(base[open...].dropFirst().dropLast()) != nil
        {
            base = base[..<open].dropLast()
            found.append(String(base))
        }
        let isNumbered = base.hasPrefix(stem + "-") && Int(base.dropFirst(stem.count + 1)) != nil
        return found + (isNumbered ? [nil] : [])
    }

    /// Cuts a name that is too long.
    static func fitted(_ name: String) -> String { name.utf8.count > Limits.identifierBytes ? shortened(name) : name }

    private mutating func name(_ indexes: [Int], of family: String?, after regions: [Region]) {
        if indexes.count > 1 || regions.count > 1 || regions.first?.identifier != family {
            match(indexes, with: regions) { $0 }
            match(indexes, with: regions) { Extent($0).middle }
            matchOverlapping(indexes, with: regions)
        }
        // If no place is the same, this is another file under the old name, and it replaces what that one gave.
        let isRevision = indexes.contains { identifiers[$0] != nil }
        let reserved = Set(isRevision ? regions.map(\.identifier) : [])
        var number = 0
        for index in indexes where identifiers[index] == nil {
            var candidate: String
            repeat {
                number = family == nil ? max(number + 1, entries[index].position) : number + 1
                candidate = family.map { number == 1 ? $0 : "\(Self.shortened($0)) (\(number))" } ?? "\(stem)-\(number)"
            } while taken.contains(candidate) || reserved.contains(candidate)
                || (written.contains(candidate) && candidate != entries[index].name)
            assign(candidate, to: index)
        }
    }

    private mutating func match<Key: Hashable>(_ indexes: [Int], with regions: [Region], by key: (Region.Shape) -> Key)
    {
        var free = Dictionary(grouping: regions.filter { !taken.contains($0.identifier) }.reversed()) { key($0.shape) }
        for index in indexes where identifiers[index] == nil && !free.isEmpty {
            if let region = free[key(entries[index].shape)]?.popLast() { assign(region.identifier, to: index) }
        }
    }

    /// A shape that was redrawn or nudged is still at its place.
    private mutating func matchOverlapping(_ indexes: [Int], with regions: [Region]) {
        let free = regions.filter { !taken.contains($0.identifier) }.map { ($0.identifier, Extent($0.shape)) }
        let open = indexes.filter { identifiers[$0] == nil }
        guard !free.isEmpty, open.count * free.count <= Self.mostComparisons else { return }
        for index in open {
            let extent = Extent(entries[index].shape)
            let nearest = free.filter { extent.overlapsMostly($1) && !taken.contains($0) }
                .min { ($0.1.middle - extent.middle).length < ($1.1.middle - extent.middle).length }
            if let nearest { assign(nearest.0, to: index) }
        }
    }

    private mutating func assign(_ identifier: String, to index: Int) {
        identifiers[index] = identifier
        taken.insert(identifier)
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

/// A shape's box, in degrees of longitude (x) and latitude (y).
private struct Extent {
    let middle, halfSize: SIMD2<Double>

    init(_ shape: Region.Shape) {
        switch shape {
        case .circle(let center, let radius):
            (middle, halfSize) = (center.planar, radius / center.metresPerDegree)
        case .polygons(let polygons):
            let corners = polygons.flatMap { $0.unwrapped.first ?? [] }
            let (low, high) = (corners.reduce(corners[0], pointwiseMin), corners.reduce(corners[0], pointwiseMax))
            (middle, halfSize) = ((low + high) / 2, (high - low) / 2)
        }
    }

    /// Whether each holds the other's middle.
    func overlapsMostly(_ other: Extent) -> Bool {
        let (step, reach) = (other.middle - middle, pointwiseMin(halfSize, other.halfSize))
        return abs(step.y) <= reach.y && abs(step.x.signedDegrees) <= reach.x
    }
}
