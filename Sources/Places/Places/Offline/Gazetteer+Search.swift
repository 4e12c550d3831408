import Geodesy
import Glibc
import LocationModel

extension Gazetteer {
    static let attribution = "Data from GeoNames (geonames.org), CC BY 4.0"
    /// A longer query finds nothing. This bounds the work, since every way to split the words is tried.
    private static let mostWords = 24

    /// What is added to a hit's score, which is in powers of ten of population: 1 counts as ten times the people.
    private enum Score {
        static let district = -0.3
        static let capital = 0.5
        static let missingAccents = -0.3
        static let area = 0.5
        /// No population or nearness makes up for this, so a current name always comes first.
        static let notCurrentName = -100.0
        /// For an area that holds a town of the same name.
        static let areaWithNamesake = -0.7
        /// Taken off for each power of ten of distance from the point that results should be near.
        static let remoteness = 1.5
        /// Metres that are added to each such distance, so that short ones count nearly alike.
        static let nearby = 20_000.0
        /// Small countries such as Tonga and Grenada are better known than their towns' population suggests.
        static let leastCountryPopulation = 5e6

        static func bonus(for match: NameIndex.Match) -> Double {
            switch match {
            case .name, .shortName: 1
            case .spelling: 0.5
            case .otherName: notCurrentName
            case .firstWords: notCurrentName - 2
            }
        }
    }

    private enum Hit: Hashable, Comparable {
        case town(Int)
        case area(Int)
    }

    /// What the words after a name may mean.
    private struct Surroundings {
        var areas: Set<Int> = []
        /// Larger towns, as in "Brooklyn, NYC". GeoNames names towns in every language, but areas only in English.
        var towns: [Town] = []

        func hold(_ town: Town) -> Bool {
            town.state.map(areas.contains) == true || town.country.map(areas.contains) == true
                || towns.contains { $0.country == town.country && $0.point.distance(to: town.point) <= localityRange }
        }
    }

    /// Reads the query as a name and then up to two areas that hold it, wherever its commas are.
    ///
    /// A score is in powers of ten of population. A word that is left over rules a town out: "Paris, Narnia" is
    /// not Paris.
    func search(_ query: String, near: Coordinate?, limit: Int) -> [Placemark] {
        let words = FoldedName.words(of: query)
        guard (1...Self.mostWords).contains(words.count) else { return [] }
        let isPlain = query.utf8.allSatisfy { $0 < 0x80 }
        var scores: [Hit: Double] = [:]
        func note(_ hit: Hit, at town: Town, population: Double, bonus: Double) {
            let remoteness = near.map { Score.remoteness * log10($0.distance(to: town.point) + Score.nearby) } ?? 0
            scores[hit] = max(scores[hit] ?? -.infinity, log10(population) + bonus - remoteness)
        }
        for count in 1...words.count {
            let name = FoldedName(words: words[..<count])
            let (called, areasCalled) = (names.towns(called: name), areasByName[name] ?? [])
            guard !called.isEmpty || !areasCalled.isEmpty else { continue }
            let readings = readings(of: words[count...])
            func fits(_ town: Town) -> Bool { readings.contains { $0.allSatisfy { $0.hold(town) } } }
            for (index, match) in called where fits(towns[index]) {
                let town = towns[index]
                let lacksAccents = isPlain && !town.name.utf8.allSatisfy { $0 < 0x80 }
                let bonus =
                    Score.bonus(for: match) + (town.isDistrict ? Score.district : town.isCapital ? Score.capital : 0)
                    + (lacksAccents ? Score.missingAccents : 0)
                note(.town(index), at: town, population: town.population, bonus: bonus)
            }
            for index in areasCalled {
                guard let town = largestTown(of: index), fits(town) else { continue }
                // New York is the city before its state, but Virginia is the state before a small town elsewhere.
                let holdsNamesake = called.contains { town, match in
                    (towns[town].state == index && match != .firstWords)
                        || (towns[town].country == index && match == .name)
                }
                let least = index == town.country && !holdsNamesake ? Score.leastCountryPopulation : 0
                let bonus = holdsNamesake ? Score.areaWithNamesake : Score.area
                note(.area(index), at: town, population: max(areas[index].population, least), bonus: bonus)
            }
        }
        return scores.sorted { ($1.value, $0.key) < ($0.value, $1.key) }.lazy.compactMap {
            switch $0.key {
            case .town(let index): placemark(of: towns[index])
            case .area(let index): placemark(ofArea: index)
            }
        }.withoutRepeats(limit: limit)
    }

    /// The towns that what is left of an address names.
    func towns(in address: PartialAddress, near: Coordinate?, limit: Int) -> [Placemark] {
        // "Manchester, London" names two towns, and not a street in one.
        guard address.enclosed.map({ names.towns(called: FoldedName($0)).values.contains(.name) }) != true else {
            return []
        }
        // "5 Main St, Paris, Maine" is no other Paris. Italy's provinces have the same two letters as many a state.
        if let county = address.county, case let name = FoldedName(county),
            areasByName[name] != nil || (areasByAbbreviation[name] != nil && !address.followsPostcode)
        {
            return []
        }
        let name = FoldedName(address.town)
        let areasCalled = (areasByName[name] ?? []).union(areasByAbbreviation[name] ?? []).map { areas[$0] }
        let called = names.towns(called: name).filter { $0.value != .firstWords }.map { towns[$0.key] }
        // In "Forks, Washington" and "Smallville, Kansas" the state is meant, and not a smaller town of its name.
        let meansArea =
            areasCalled.contains { area in called.allSatisfy { $0.population < area.population } }
            && !(address.enclosed == nil && called.contains(where: \.isCapital))
        let found = search(address.town, near: near, limit: limit + 1).filter { place in
            guard place.largestTown == nil, meansArea else { return place.largestTown == nil }
            let isNamesake = place.name.map(FoldedName.init) == name
            return areasCalled.contains { $0.name == place.country && isNamesake }
                || areasCalled.contains {
                    $0.name == place.administrativeArea && (isNamesake || address.enclosed == nil)
                }
        }
        return found.prefix(limit).map { town in
            var place = town
            place.unmatched = address.unmatched
            return place
        }
    }

    func placemark(of town: Town) -> Placemark {
        var place = Placemark(at: town.point, provider: .offline, attribution: Self.attribution)
        place.name = town.name
        if town.isDistrict {
            place.subLocality = town.name
            place.locality = towns(at: town.point, in: town.country).first?.name
        } else {
            place.locality = town.name
        }
        fill(&place, state: town.state, country: town.country)
        place.timeZone = timeZones[town.timeZone].nonEmpty
        place.region = Placemark.Circle(center: town.point, radius: town.radius)
        place.formattedAddress = AddressFormat.text(of: place)
        return place
    }

    func fill(_ place: inout Placemark, state: Int?, country: Int?) {
        place.administrativeArea = state.flatMap { areas[$0].name.nonEmpty }
        place.country = country.map { areas[$0].name }
        place.isoCountryCode = country.flatMap { areas[$0].isoCode }
    }

    /// The ways to read these words as one or two areas.
    private func readings(of words: ArraySlice<FoldedName>) -> [[Surroundings]] {
        words.isEmpty
            ? [[]]
            : words.indices.map { cut in
                [words[..<cut], words[cut...]].filter { !$0.isEmpty }.map {
                    surroundings(called: FoldedName(words: $0))
                }
            }
    }

    private func surroundings(called name: FoldedName) -> Surroundings {
        let known = (areasByName[name] ?? []).union(areasByAbbreviation[name] ?? [])
        guard known.isEmpty else { return Surroundings(areas: known) }
        let called = names.towns(called: name).filter { $0.value != .firstWords }.map { towns[$0.key] }
        // A state that is called after its town takes on the town's other names.
        let states = called.compactMap { town in
            town.state.flatMap { areasByName[FoldedName(town.name)]?.contains($0) == true ? $0 : nil }
        }
        return Surroundings(areas: Set(states), towns: called)
    }

    private func largestTown(of area: Int) -> Town? {
        areas[area].towns.max { towns[Int($0)].population < towns[Int($1)].population }.map { towns[Int($0)] }
    }

    /// An area has no point of its own in the data, so its largest town stands for it.
    private func placemark(ofArea index: Int) -> Placemark? {
        guard let town = largestTown(of: index) else { return nil }
        var place = Placemark(at: town.point, provider: .offline, attribution: Self.attribution)
        (place.name, place.largestTown) = (areas[index].name, town.name)
        fill(&place, state: index == town.country ? nil : index, country: town.country)
        place.timeZone = onlyTimeZone(of: index)
        place.formattedAddress = AddressFormat.text(of: place)
        return place
    }
}

extension String {
    var nonEmpty: String? { isEmpty ? nil : self }
}
