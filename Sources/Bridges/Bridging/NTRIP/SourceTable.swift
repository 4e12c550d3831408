import Geodesy
import LocationModel
import LocationSupport

/// A caster's list of mounts.
package struct SourceTable {
    package struct Mount: Equatable, Sendable {
        package let name: String
        package let place: String
        package let format: String
        package let systems: String
        /// Nil for a network's mount that states none.
        package let coordinate: Coordinate?
    }

    package static let longestInBytes = 8 << 20
    private static let longestFieldInCharacters = 100

    package private(set) var mounts: [Mount] = []
    package private(set) var isComplete = false
    private var lines = LineBuffer()
    private var bytes = 0

    package init() {}

    package var isTooLong: Bool { bytes > Self.longestInBytes }

    package mutating func consume(_ more: [UInt8]) {
        bytes += more.count
        guard !isTooLong else { return }
        more.withUnsafeBufferPointer { lines.append($0) }
        while let line = lines.next() {
            isComplete = isComplete || line.starts(with: "ENDSOURCETABLE".utf8)
            guard line.starts(with: "STR;".utf8) else { continue }
            let fields = line.split(separator: UInt8(ascii: ";"), maxSplits: 11, omittingEmptySubsequences: false).map(
                Self.text)
            func field(_ index: Int) -> String { index < fields.count ? fields[index] : "" }
            let point = Coordinate(latitude: Double(field(9)) ?? 0, longitude: (Double(field(10)) ?? 0).signedDegrees)
            let isStated = point.isValid && (point.latitude != 0 || point.longitude != 0)
            mounts.append(
                Mount(
                    name: field(1), place: field(2), format: field(3), systems: field(6),
                    coordinate: isStated ? point : nil))
        }
    }

    /// Nearest first, with the distance in metres. Those without a position come last, in the caster's order.
    package func ranked(from here: Coordinate?) -> [(mount: Mount, distance: Double?)] {
        let measured = mounts.map { mount in
            (mount: mount, distance: here.flatMap { mount.coordinate?.distance(to: $0) })
        }
        return measured.sorted { $0.distance ?? .infinity < $1.distance ?? .infinity }
    }

    /// Fit for a terminal.
    private static func text(_ field: ArraySlice<UInt8>) -> String {
        let scalars = String(decoding: field, as: UTF8.self).unicodeScalars.prefix(longestFieldInCharacters)
        let shown = scalars.map { [.control, .format].contains($0.properties.generalCategory) ? "\u{FFFD}" : $0 }
        return String(String.UnicodeScalarView(shown)).trimmed
    }
}
