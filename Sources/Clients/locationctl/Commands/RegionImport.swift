import CommandOptions
import FoundationEssentials
import LocationClient
import LocationProtocol
import LocationSupport
import RegionImport

extension Command {
    static let regionImport = Command(
        name: "region import", operands: "FILE", summary: "Add the regions of a GeoJSON, KML, KMZ, GPX or CSV file.",
        options: [
            OptionSpec("radius", value: "LENGTH", help: "the radius of points that have none of their own"),
            OptionSpec("name-column", value: "TITLE", help: "the column or the property that has the names"),
            OptionSpec("replace", help: "also remove your regions that the file does not have"),
            OptionSpec("dry-run", help: "list the regions, and change nothing"),
        ] + OptionSpec.eventOptions + OptionSpec.watchOptions,
        examples: ["fields.kmz", "stops.csv --radius 50 --name-column Customer --replace", "- < regions.geojson"]
    ) { invocation in
        let options = invocation.options
        let plan = try await invocation.planImport()
        var (notes, added) = (plan.notes, plan.regions.count)
        let isDryRun = options.has("dry-run")
        if isDryRun {
            for (region, _) in plan.regions {
                if invocation.wantsJSON {
                    Output.printJSON { $0.members(of: region) }
                } else {
                    Output.print("\(region.identifier): \(region.shapeText)")
                }
            }
        } else if added > 0 {
            let refused = try await add(plan.regions, to: invocation.daemon)
            notes += refused
            added -= refused.count
        }
        if options.has("replace"), added > 0 {
            notes += try await removeAbsent(of: plan, from: isDryRun ? nil : invocation.daemon)
        }
        report(added: added, notes: notes, invocation)
        if added == 0 { throw ExitStatus.failure }
        if !isDryRun, plan.regions.contains(where: { $0.region.alarm != nil }) {
            try await invocation.daemon.alarms().warnIfUnheard()
        }
    }
}

extension Invocation {
    fileprivate func planImport() async throws -> RegionImporter {
        guard let path = options.operands.first, options.operands.count == 1 else {
            throw UsageError(message: "give one FILE, or - for standard input")
        }
        let radius = try options.radius()
        var defaults = Region(identifier: "", polygons: [])
        try options.apply(to: &defaults)
        let features = try readFeatures(
            at: path, nameColumn: options.value("name-column"), limit: Limits.regionsPerUser,
            keeps: RegionImporter.reads)
        guard !features.isEmpty else {
            throw UsageError(
                message: "\(path): it has no placemark, waypoint, feature or row; export it with its places")
        }
        guard features.reduce(0, { $0 + $1.points.count }) <= Limits.regionsPerUser else {
            throw UsageError(message: "\(path): it has more points than the limit of \(Limits.regionsPerUser) regions")
        }
        // A file can be checked with no daemon.
        let needsDaemon = !options.has("dry-run") || options.has("replace")
        let existing = needsDaemon ? try await daemon.regions() : (try? await daemon.regions()) ?? []
        var progress = Progress("Checked", of: features.count)
        defer { progress.finish() }
        return RegionImporter(
            features, stem: path == "-" ? "region" : URL(filePath: path).deletingPathExtension().lastPathComponent,
            radius: radius, defaults: defaults, existing: existing.filter { !$0.isConfigured }.map(\.region)
        ) { progress.show($0) }
    }
}

/// Without a daemon, it only says what it would do.
private func removeAbsent(of plan: RegionImporter, from daemon: LocationManager?) async throws -> [RegionImporter.Note]
{
    func note(_ kind: RegionImporter.Note.Kind, _ region: Region, _ reason: String) -> RegionImporter.Note {
        .init(kind, name: region.identifier, place: "not in the file", reason: reason)
    }
    let isAnchor = { (region: Region) in region.identifier == anchorName && region.alarm != nil }
    let removed = plan.absent.filter { !isAnchor($0) }
    try await daemon?.send(removed.map { .removeRegion(identifier: $0.identifier) }) { _, result in
        if case .failure(let error) = result, error.code != .notFound { throw error }
    }
    return removed.map { note(.removed, $0, $0.shapeText + ($0.alarm == nil ? "" : ", with its alarm")) }
        + plan.absent.filter(isAnchor).map { note(.kept, $0, "only `locationctl anchor raise` ends the anchor watch") }
        + plan.doubtful.map { note(.kept, $0, "it may be what was skipped; mend that, and import again") }
}

/// Returns the regions that the daemon refused. A refusal that would hit the rest as well ends the import.
private func add(_ regions: [(region: Region, place: String)], to daemon: LocationManager) async throws
    -> [RegionImporter
    .Note]
{
    var progress = Progress("Added", of: regions.count)
    var (answered, refused) = (0, [RegionImporter.Note]())
    defer { progress.finish() }
    do {
        try await daemon.send(regions.map { .addRegion($0.region) }) { index, result in
            if case .failure(let error) = result {
                guard error.code == .invalidRequest else { throw error }
                refused.append(
                    .init(
                        .skipped, name: regions[index].region.identifier, place: regions[index].place,
                        reason: error.message))
            }
            answered += 1
            progress.show(answered)
        }
    } catch {
        if answered > refused.count {
            Output.warn(
                "at least \(answered - refused.count) of \(regions.count) regions were added; importing again is safe")
        }
        throw error
    }
    return refused
}

private func report(added: Int, notes: [RegionImporter.Note], _ invocation: Invocation) {
    let isDryRun = invocation.options.has("dry-run")
    guard !invocation.wantsJSON else {
        return Output.printJSON { json in
            json.member(isDryRun ? "importable" : "imported", added)
            json.key("notes")
            json.array(notes) { json, note in
                json.object { json in
                    json.member("action", note.kind.rawValue)
                    json.member("name", note.name.isEmpty ? nil : note.name)
                    json.member("place", note.place)
                    json.member("reason", note.reason)
                }
            }
        }
    }
    Output.print(
        notes.map {
            "\($0.kind.rawValue) \($0.name.isEmpty ? $0.place : "\($0.name.quoted) (\($0.place))"): \($0.reason)"
        })
    let others = [RegionImporter.Note.Kind.skipped, .removed].map { kind in
        let count = notes.count { $0.kind == kind }
        return count == 0 ? "" : ", \(isDryRun && kind == .removed ? "remove" : kind.rawValue) \(count)"
    }
    Output.print("\(isDryRun ? "Would import" : "Imported") \(added) region\(added == 1 ? "" : "s")\(others.joined()).")
}
