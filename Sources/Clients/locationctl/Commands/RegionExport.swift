import LocationClient
import RegionImport

extension Command {
    static let regionExport = Command(
        name: "region export", summary: "Print your regions as GeoJSON that imports to the same areas.",
        examples: ["> regions.geojson"]
    ) { invocation in
        let entries = try await invocation.daemon.regions()
        let features = entries.enumerated().map { index, entry in
            String(decoding: GeoJSON.feature(of: entry.region), as: UTF8.self) + (index < entries.count - 1 ? "," : "")
        }
        Output.print([#"{"type":"FeatureCollection","features":["#] + features + ["]}"])
    }
}
