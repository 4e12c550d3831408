import CommandOptions
import LocationSupport

/// The unit in which speeds are shown to people.
struct SpeedUnit {
    static let option = OptionSpec(
        "speed-unit", value: "UNIT", help: "show speeds in m/s (the default), km/h, kn or mph")

    private static let all: [(names: [String], metresPerSecond: Double)] = [
        (["m/s", "mps"], 1), (["km/h", "kmh", "kph"], 1 / 3.6), (["kn", "kt", "kts", "knot", "knots"], 1852.0 / 3600),
        (["mph"], 0.44704),
    ]

    private let name: String
    private let metresPerSecond: Double

    init(_ options: ParsedOptions) throws(UsageError) {
        let text = options.value(Self.option.name) ?? "m/s"
        guard let unit = Self.all.first(where: { $0.names.contains(text.lowercased()) }) else {
            throw UsageError(message: "--speed-unit must be m/s, km/h, kn or mph, not \(text.quoted)")
        }
        (name, metresPerSecond) = (unit.names[0], unit.metresPerSecond)
    }

    func text(_ speed: Double) -> String { "\((speed / metresPerSecond).fixed(1)) \(name)" }
}
