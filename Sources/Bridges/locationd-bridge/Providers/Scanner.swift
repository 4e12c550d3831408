import LocationSupport
import Surroundings

/// Where scans come from: the radio, or a file in its place.
protocol Scanner: AnyObject {
    /// It is called whenever the daemon has told its demand, and when the pace has changed.
    func follow(_ pace: ScanPace)
    /// Asks for one scan of the present place, whatever the demand.
    func scanNow()
    /// The last scan has been dealt with.
    func resume()
}

enum ScanEvent {
    /// `age` is in seconds. A scan that another program has asked for may cover only some channels, and so is partial.
    case scan(Scan, age: Double, isPartial: Bool)
    case failure(Failure)
}
