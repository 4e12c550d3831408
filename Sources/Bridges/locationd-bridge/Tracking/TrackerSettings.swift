import Bridging
import CommandOptions
import LocationSupport

/// What `mqtt` and `traccar` have in common.
struct TrackerSettings {
    static let options: [OptionSpec] = [
        .passwordFile, .authorities,
        OptionSpec(
            "interval", value: "SECONDS", help: "report at least this often (\(Int(ReportFilter().intervalInSeconds)))"),
        OptionSpec(
            "distance", value: "METRES", help: "and after moving this far (\(Int(ReportFilter().distanceInMeters)))"),
        OptionSpec(
            "angle", value: "DEGREES", help: "and after turning this much (\(Int(ReportFilter().angleInDegrees)))"),
    ]
    /// With every byte escaped, it must fit in a file's name.
    private static let longestDeviceInBytes = 64

    let sockets: [String]
    let placePath: String
    private(set) var filter = ReportFilter()

    /// `name` tells this tracker's place from the others in the folder.
    init(_ settings: BridgeSettings, name: String) throws(Failure) {
        (sockets, placePath) = (try settings.sockets(), "\(try settings.stateFolder())/\(name).json")
        filter.intervalInSeconds =
            try settings.number("interval", of: "seconds", in: 1...86_400) ?? filter.intervalInSeconds
        filter.distanceInMeters = try settings.number("distance", of: "metres", in: 0...1e7) ?? filter.distanceInMeters
        filter.angleInDegrees = try settings.number("angle", of: "degrees", in: 1...180) ?? filter.angleInDegrees
    }

    static func device(_ name: String) throws(Failure) -> String {
        guard name.utf8.count <= longestDeviceInBytes,
            !name.unicodeScalars.contains(where: { $0.properties.generalCategory == .control })
        else {
            throw Failure("a device's name may have up to \(longestDeviceInBytes) bytes, and no control characters")
        }
        return name
    }
}
