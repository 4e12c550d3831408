import GeoFiles
import Geodesy
import Glibc
import LocationModel
import LocationSupport

/// Towns, and the states and countries that they lie in, from GeoNames.
package struct Gazetteer {
    /// A town's radius is this many metres times the root of its population: about 3,200 people a km².
    private static let radiusPerRootPopulation = 10.0
    /// The bounds of that radius, in metres.
    private static let leastTownRadius = 1000.0
    private static let largestTownRadius = 30_000.0
    /// People that a town is taken to have at least. GeoNames gives 0 where it does not know.
    private static let leastPopulation = 100
    /// A little less than any degree of latitude, so that a search misses no band.
    private static let leastMetresPerDegree = 110_000.0

    struct Town {
        let name: String
        let point: Coordinate
        let population: Double
        /// A part of a town.
        let isDistrict: Bool
        let isCapital: Bool
        let timeZone: Int
        /// Indexes of `areas`.
        let state, country: Int?

        /// Metres to its edge, at a typical density.
        var radius: Double {
            min(max(population.squareRoot() * radiusPerRootPopulation, leastTownRadius), largestTownRadius)
        }
    }

    /// A country, or a state or province.
    struct Area {
        let name: String
        /// Nil for a state.
        var isoCode: String?
        var population = 0.0
        var towns: [Int32] = []
        var hasOneTimeZone = true
    }

    private(set) var towns: [Town] = []
    private(set) var areas: [Area] = []
    private(set) var timeZones: [String] = []
    private(set) var names = NameIndex()
    private(set) var areasByName: [FoldedName: Set<Int>] = [:]
    /// Codes and initials only narrow a search: "in" by itself is not India.
    private(set) var areasByAbbreviation: [FoldedName: Set<Int>] = [:]
    /// By `AU`, `AUS` or `AU.08`.
    private(set) var areasByCode: [String: Int] = [:]
    /// The towns in each degree of latitude, with their directions from the Earth's centre.
    private var bands = [[(direction: SIMD3<Float>, town: Int32)]](repeating: [], count: 181)

    package init() {}

    package mutating func readCountries(_ bytes: UnsafeRawBufferPointer) throws(FileFault) {
        try GeoNamesTable.read(bytes, columns: 5, like: "countryInfo.txt") { cells in
            let codes = [cells[0].text, cells[1].text]
            add(Area(name: cells[4].text.trimmed, isoCode: codes[0]), codes: codes, abbreviations: codes)
            for name in EverydayNames.countries[codes[0]] ?? [] {
                areasByName[FoldedName(name), default: []].insert(areas.count - 1)
            }
            return cells[0].count == 2
        }
    }

    package mutating func readStates(_ bytes: UnsafeRawBufferPointer) throws(FileFault) {
        try GeoNamesTable.read(bytes, columns: 3, like: "admin1CodesASCII.txt") { cells in
            let (code, ascii) = (cells[0].text, cells[2].text)
            let initials = String(ascii.split(separator: " ").compactMap(\.first))
            add(
                Area(name: cells[1].isEmpty ? ascii : cells[1].text), codes: [code],
                abbreviations: [EverydayNames.stateCodes[code] ?? String(code.dropFirst(3)), initials].filter {
                    $0.count > 1 && $0.allSatisfy(\.isLetter)
                }
            )
            areasByName[FoldedName(ascii), default: []].insert(areas.count - 1)
            return code.dropFirst(2).first == "."
        }
    }

    /// Call it after `readCountries` and `readStates`, since towns refer to those.
    package mutating func readTowns(_ bytes: UnsafeRawBufferPointer) throws(FileFault) {
        var zones: [String: Int] = [:]
        try ListedTown.read(bytes) { listed, cells in
            let (zoneName, country) = (cells[17].text, cells[8].text)
            let zone = zones[zoneName] ?? timeZones.count
            if zones.updateValue(zone, forKey: zoneName) == nil { timeZones.append(zoneName) }
            let town = Town(
                name: listed.name, point: listed.point,
                population: Double(max(listed.population, Self.leastPopulation)),
                isDistrict: listed.isDistrict, isCapital: listed.isCapital,
                timeZone: zone, state: areasByCode[country + "." + cells[10].text], country: areasByCode[country])
            add(town, asciiName: cells[2], otherNames: cells[3])
        }
        guard !towns.isEmpty else { throw FileFault("it lists no towns; name a file like cities15000.txt") }
        names.finish()
    }

    /// The towns within about `range` metres, and their distances on a sphere.
    func towns(within range: Double, of point: Coordinate) -> [(town: Town, distance: Double)] {
        let earthRadius = 6_371_000.0
        let (direction, chord) = (point.direction, Float(range / earthRadius))
        var found: [(town: Town, distance: Double)] = []
        let degrees = range / Self.leastMetresPerDegree
        for band in bands[Self.band(point.latitude - degrees)...Self.band(point.latitude + degrees)] {
            for entry in band {
                let step = entry.direction - direction
                let square = step.x * step.x + step.y * step.y + step.z * step.z
                guard square <= chord * chord else { continue }
                found.append((towns[Int(entry.town)], Double(square.squareRoot()) * earthRadius))
            }
        }
        return found
    }

    private static func band(_ latitude: Double) -> Int { Int(min(max(latitude + 90, 0), 180)) }

    private mutating func add(_ area: Area, codes: [String], abbreviations: [String]) {
        for code in codes { areasByCode[code] = areas.count }
        for text in abbreviations {
            // "USA" and "U.S.A."
            for spelling in [text, text.map(String.init).joined(separator: " ")] {
                areasByAbbreviation[FoldedName(spelling), default: []].insert(areas.count)
            }
        }
        areasByName[FoldedName(area.name), default: []].insert(areas.count)
        areas.append(area)
    }

    private mutating func add(_ town: Town, asciiName: GeoNamesTable.Cell, otherNames: GeoNamesTable.Cell) {
        let index = towns.count
        towns.append(town)
        bands[Self.band(town.point.latitude)].append((town.point.direction, Int32(index)))
        for area in [town.state, town.country] {
            guard let area else { continue }
            if let first = areas[area].towns.first, towns[Int(first)].timeZone != town.timeZone {
                areas[area].hasOneTimeZone = false
            }
            areas[area].population += town.population
            areas[area].towns.append(Int32(index))
        }
        let words = FoldedName.words(of: town.name)
        names.add(FoldedName(words: words), town: index, as: .name)
        names.add(FoldedName(asciiName), town: index, as: .name)
        // As in "Washington, D.C." and "Frankfurt (Oder)".
        let mark = town.name.utf8.firstIndex { $0 == UInt8(ascii: ",") || $0 == UInt8(ascii: "(") }
        let wordsBeforeMark = mark.map { FoldedName.words(of: String(town.name[..<$0])).count }
        for count in words.indices.dropFirst() {
            let beginning = FoldedName(words: words[..<count])
            if !EverydayNames.commonBeginnings.contains(beginning) {
                let isShortName = EverydayNames.joiningWords.contains(words[count]) || count == wordsBeforeMark
                names.add(beginning, town: index, as: isShortName ? .shortName : .firstWords)
            }
        }
        func isCapital(_ byte: UInt8) -> Bool { (0x41...0x5A).contains(byte) }
        otherNames.forEachPart(between: ",") { name in
            // Airport codes are left out, or "Goa" would find Genoa and "sea" Seattle. A town's initials, as NYC, stay.
            let isCode = name.count == 3 && name.allSatisfy(isCapital) && Array(name) != asciiName.filter(isCapital)
            if !isCode, (1...ListedTown.longestName).contains(name.count) {
                let isSpelling = name.prefix(3).elementsEqual(asciiName.prefix(3)) { $0 | 0x20 == $1 | 0x20 }
                names.add(FoldedName(name), town: index, as: isSpelling ? .spelling : .otherName)
            }
        }
    }
}

extension Coordinate {
    fileprivate var direction: SIMD3<Float> {
        let ring = cos(latitude.radians)
        return SIMD3(
            Float(ring * cos(longitude.radians)), Float(ring * sin(longitude.radians)), Float(sin(latitude.radians)))
    }
}
