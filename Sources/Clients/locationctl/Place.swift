import CommandOptions
import Geodesy
import LocationClient
import LocationSupport

/// A place on the command line: coordinates, or a name to look up.
enum Place {
    case point(Coordinate)
    case name(String)

    init(_ text: String) throws(UsageError) {
        guard !text.trimmed.isEmpty else { throw UsageError(message: "a place is empty; give a name or LAT,LON") }
        switch WrittenPoint(text) {
        case .point(let point): self = .point(point)
        case .words, .shortPlusCode: self = .name(text)
        case .unreadable(let cure):
            guard (try? coordinates(in: [text])) == nil else {
                throw UsageError(message: "\(text.quoted) is not one point; give LAT,LON with decimal points")
            }
            throw UsageError(message: "cannot read \(text.quoted); \(cure)")
        }
    }
}
