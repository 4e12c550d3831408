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
            OptionSpec("dry-run", help: "list the regions, and add none"),
        ],
        examples: ["fields.kmz", "stops.csv --radius 50", "- < regions.geojson"]
    ) { invocation in
        let options = invocation.options
        guard let path = options.operands.first, options.operands.count == 1 else {
            throw UsageError(message: "give one FILE, or - for standard input")
        }
        let radius = try options.radius()
        let features = try readFeatures(at: path)
        var progress = Progress("Checked", of: features.count)
        let stem = path == "-" ? "region" : URL(filePath: path).deletingPathExtension().lastPathComponent
        let plan = RegionImporter(features, stem: stem, radius: radius) { progress.show($0) }
        progress.finish()

        var notes = plan.notes
        var added = plan.regions.count
        if options.has("dry-run") {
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
        report(added: added, notes: notes, invocation)
        if added == 0, !features.isEmpty { throw ExitStatus.failure }
    }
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
    let skipped = notes.count { $0.kind == .skipped }
    Output.print(
        "\(isDryRun ? "Would import" : "Imported") \(added) region\(added == 1 ? "" : "s")\(skipped > 0 ? ", skipped \(skipped)" : "")."
    )
}
