import CommandOptions
import Geodesy
import LocationClient
import LocationProtocol
import LocationSupport
import RegionImport

/// The defaults of `--maximum-age` and `--timeout`, in seconds.
let usualMaximumAge = 2.0
let usualTimeout = 30.0
/// The most metres or seconds that an option takes.
let largestAmount = 1e9

extension OptionSpec {
    static let accuracy = OptionSpec(
        "accuracy", value: "LENGTH", help: "take only fixes at least this good; a name such as hundredMeters also does")
    static let maximumAge = OptionSpec(
        "maximum-age", value: "SECONDS", help: "take a fix up to this old (default \(usualMaximumAge.plain))")
    static let timeout = OptionSpec(
        "timeout", value: "SECONDS", help: "wait this long for a fix (default \(usualTimeout.plain))")

    /// Those of `Invocation.currentLocation`.
    static let fixOptions = [accuracy, maximumAge, timeout]

    static let locationFilters = [
        accuracy,
        OptionSpec("distance-filter", value: "LENGTH", help: "skip fixes nearer than this to the last one taken"),
        OptionSpec("minimum-interval", value: "SECONDS", help: "skip fixes that follow it sooner than this"),
    ]
    static let floor = OptionSpec("floor", value: "N", help: "the floor of the building; the ground floor is 0")
    static let wait = OptionSpec("wait", help: "wait for a daemon that is not running yet")
}

extension Invocation {
    func currentLocation() async throws -> Location {
        try await daemon.location(
            desiredAccuracy: options.accuracy(),
            maximumAge: options.amount("maximum-age", of: "seconds") ?? usualMaximumAge,
            timeout: options.amount("timeout", of: "seconds") ?? usualTimeout)
    }
}

extension ParsedOptions {
    func amount(_ name: String, of unit: String, in range: ClosedRange<Double> = 0...largestAmount) throws(UsageError)
        -> Double?
    {
        guard let text = value(name) else { return nil }
        guard let number = Double(decimal: text), range.contains(number) else {
            throw UsageError(
                message: "--\(name) must be a number of \(unit) from \(range.lowerBound.plain) to "
                    + "\(range.upperBound.plain), not \(text.quoted)")
        }
        return number
    }

    /// In metres, which is also what a bare number means.
    func length(_ name: String, in range: ClosedRange<Double> = 0...largestAmount) throws(UsageError) -> Double? {
        guard let text = value(name) else { return nil }
        guard let metres = Double(length: text), range.contains(metres) else {
            throw UsageError(
                message: "--\(name) must be a number of metres from \(range.lowerBound.plain) to "
                    + "\(range.upperBound.plain), or a length in ft, km or nm, such as 0.5nm; not \(text.quoted)")
        }
        return metres
    }

    func wholeNumber(_ name: String, from least: Int64) throws(UsageError) -> Int64? {
        guard let text = value(name) else { return nil }
        guard let number = Int64(text), number >= least else {
            throw UsageError(message: "--\(name) must be a whole number, \(least) or more, not \(text.quoted)")
        }
        return number
    }

    func floor() throws(UsageError) -> Int? {
        guard let text = value("floor") else { return nil }
        let floors = ProvidedLocation.possibleFloors
        guard let number = Int(text), floors.contains(number) else {
            throw UsageError(
                message:
                    "--floor must be a whole number from \(floors.lowerBound) to \(floors.upperBound), not \(text.quoted)"
            )
        }
        return number
    }

    func accuracy() throws(UsageError) -> Accuracy {
        guard let text = value("accuracy") else { return .best }
        let named = SubscriptionOptions.namedAccuracies
        if let entry = named.first(where: { $0.key == text }) { return Accuracy(meters: entry.value) }
        guard let meters = Double(length: text), meters > 0 else {
            let names = named.map(\.key).joined(separator: ", ")
            throw UsageError(message: "--accuracy must be metres above 0, or one of \(names), not \(text.quoted)")
        }
        return .meters(meters)
    }
}

/// Reads `LAT,LON`, `LAT LON`, and the `LAT, LON` that maps put on the clipboard, however the shell has split them.
/// A single point may be written in any way that `WrittenPoint` reads.
func coordinates(in operands: some Sequence<String>) throws(UsageError) -> [Coordinate] {
    let text = operands.joined(separator: " ")
    let (written, form) = (WrittenPoint(text), WrittenPoint.usualForms)
    if let point = written.coordinate { return [point] }
    var rest = text[...]
    func skipSpaces() { rest = rest.drop(while: \.isWhitespace) }
    func degrees(_ name: String, within limit: Double) throws(UsageError) -> Double {
        skipSpaces()
        let word = rest.prefix { $0 != "," && !$0.isWhitespace }
        rest = rest[word.endIndex...]
        skipSpaces()
        guard let number = Double(decimal: word) else {
            let cure = if case .unreadable(let cure) = written { cure } else { form }
            throw UsageError(message: "cannot read \(text.quoted); \(cure)")
        }
        guard abs(number) <= limit else {
            throw UsageError(message: "\(name) \(word) is not within ±\(limit.plain); \(form)")
        }
        return number
    }
    var points: [Coordinate] = []
    while !rest.isEmpty {
        let latitude = try degrees("latitude", within: 90)
        if rest.first == "," { rest.removeFirst() }
        points.append(Coordinate(latitude: latitude, longitude: try degrees("longitude", within: 180)))
    }
    return points
}

extension Double {
    /// A comma could be the decimal point or group the thousands, so it is refused.
    fileprivate init?(length text: String) {
        guard !text.contains(","), let metres = WrittenLength.metres(text), metres.isFinite else { return nil }
        // To the micrometre, so that 130 ft is 39.624 m and no more.
        self = text.last?.isLetter == true ? (metres * 1e6).rounded() / 1e6 : metres
    }

    /// Unlike `Double(_:)`, this takes no "nan", "inf" or hexadecimal.
    fileprivate init?(decimal text: some StringProtocol) {
        guard text.allSatisfy("0123456789+-.eE".contains), let number = Double(text), number.isFinite else {
            return nil
        }
        self = number
    }
}
