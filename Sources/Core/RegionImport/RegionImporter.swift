import GeoFiles
import LocationModel
import LocationProtocol

/// Makes regions with distinct identifiers out of features, and keeps account of what it changed or left out.
package struct RegionImporter {
    package struct Note: Equatable {
        package enum Kind: String { case skipped, repaired, renamed, removed, kept }

        package let kind: Kind
        package let name: String
        package let place: String
        package let reason: String

        package init(_ kind: Kind, name: String, place: String, reason: String) {
            (self.kind, self.name, self.place, self.reason) = (kind, name, place, reason)
        }
    }

    package private(set) var regions: [(region: Region, place: String)] = []
    package private(set) var notes: [Note] = []
    /// The existing regions that the file does not have.
    package private(set) var absent: [Region] = []
    /// Those that it may have, in a feature that was skipped.
    package private(set) var doubtful: [Region] = []

    /// A feature without a name is called `stem-N`. `radius` and the options of `defaults` apply where it has none.
    package init(
        _ features: [Feature], stem: String, radius: Double?, defaults: Region = Region(identifier: "", polygons: []),
        existing: [Region] = [], progress: (Int) -> Void = { _ in }
    ) {
        var entries: [RegionNames.Entry] = []
        var skippedNames: Set<String?> = []
        let outcomes = features.enumerated().map { index, feature in
            defer { progress(index + 1) }
            let outcome = Result { () throws(FeatureFault) in
                try FeatureRegions(feature, radius: radius, defaults: defaults)
            }
            let made = (try? outcome.get())?.regions ?? []
            entries += made.map { .init(name: feature.writtenName, position: index + 1, shape: $0.shape) }
            if made.isEmpty { skippedNames.insert(feature.writtenName.map(RegionNames.fitted)) }
            return outcome
        }
        let names = RegionNames(entries, stem: stem, written: Set(features.compactMap(\.name)), existing: existing)
        var identifiers = names.identifiers.compactMap(\.self)[...]
        let present = Set(identifiers)
        for (feature, outcome) in zip(features, outcomes) { add(outcome, of: feature, taking: &identifiers) }
        let mayHaveAny = features.contains(where: \.mayStandForAny)
        for region in existing where !present.contains(region.identifier) {
            let isDoubtful = mayHaveAny || names.families(of: region.identifier).contains(where: skippedNames.contains)
            if isDoubtful { doubtful.append(region) } else { absent.append(region) }
        }
    }

    /// Whether a property, by its name in lower case, can matter to a region.
    package static func reads(property: String) -> Bool {
        optionNames.contains(property) || FeatureRegions.mayGiveRadius(property)
    }

    private static let optionNames = Set(
        ["identifier"] + TableColumns.unitWords + RegionOption.allCases.map { $0.rawValue.lowercased() })

    private mutating func add(
        _ outcome: Result<FeatureRegions, FeatureFault>, of feature: Feature,
        taking identifiers: inout ArraySlice<String>
    ) {
        func note(_ kind: Note.Kind, _ name: String?, _ reason: String) {
            notes.append(Note(kind, name: name ?? "", place: feature.place, reason: reason))
        }
        switch outcome {
        case .failure(let fault):
            note(.skipped, feature.name, fault.reason)
        case .success(let made):
            for (kind, reason) in made.remarks { note(kind, identifiers.first, reason) }
            for var region in made.regions {
                region.identifier = identifiers.removeFirst()
                regions.append((region, feature.place))
                if let name = feature.writtenName, name != region.identifier {
                    note(.renamed, name, "it is now \(region.identifier)")
                }
            }
        }
    }
}

/// Why a row or a feature cannot be used.
struct FeatureFault: Error {
    let reason: String

    init(_ reason: String) { self.reason = reason }
}

extension Feature {
    fileprivate var writtenName: String? { name.flatMap { $0.isEmpty ? nil : $0 } }
}
