import LocationModel
import Positioning

/// Everything that a receiver's sentences say about one instant.
struct Epoch {
    /// Milliseconds since midnight; nil for a receiver that never tells the time.
    let time: Int?
    var isClosed = false
    var motion: GroundVelocity?
    var dilution = Dilution()
    var estimate: ErrorEstimate?
    private(set) var date: Timestamp?
    private(set) var isVoid = false
    private(set) var hasTimedMotion = false
    private(set) var position: (coordinate: Coordinate, decimals: Int)?
    private(set) var satellites: Int?
    /// Why its sentences that are no fix are none.
    private(set) var cause: NoFixCause?
    private var lowestQuality: FixQuality?
    private var highestQuality: FixQuality?
    private var altitude: Double?
    private var geoidSeparation: Double?
    private var correctionAge: Double?

    init(time: Int?) { self.time = time }

    mutating func add(_ report: PositionReport) {
        isVoid = isVoid || report.isVoid
        date = date ?? report.date
        if !report.isFix { cause = min(cause ?? report.cause, report.cause) }
        if report.isFix, let offered = report.position, offered.decimals > position?.decimals ?? -1 {
            position = offered
        }
        if let offered = report.motion {
            if offered.speed != nil || motion == nil {
                motion = hasTimedMotion ? motion?.filling(from: offered) : offered
            }
            hasTimedMotion = offered.speed != nil || hasTimedMotion
        }
        if let quality = report.quality {
            lowestQuality = min(lowestQuality ?? quality, quality)
            highestQuality = max(highestQuality ?? quality, quality)
        }
        // With one GGA for each system, or GNS beside a GGA that stops at twelve, the largest count is the fix's.
        if let count = report.satellites, count > satellites ?? 0 { satellites = count }
        dilution.horizontal = report.hdop ?? dilution.horizontal
        altitude = altitude ?? report.altitude
        geoidSeparation = geoidSeparation ?? report.geoidSeparation
        correctionAge = correctionAge ?? report.correctionAge
    }

    /// The best that any sentence states, because older sentences call RTK differential. A sentence that states
    /// simulation or dead reckoning overrules the others.
    var quality: FixQuality {
        if let lowestQuality, lowestQuality < .standard { lowestQuality } else { highestQuality ?? .standard }
    }

    func location(at timestamp: Timestamp) -> Location? {
        guard !isVoid, let position else { return nil }
        var location = Location(timestamp: timestamp, coordinate: position.coordinate)
        location.altitude = altitude
        if let altitude, let geoidSeparation { location.ellipsoidalAltitude = altitude + geoidSeparation }
        location.speed = motion?.speed
        location.course = motion?.course
        location.satellites = satellites
        // Receivers that have no corrections write an age of zero.
        if quality >= .differential { location.correctionAge = correctionAge }
        location.rate(quality, dilution: dilution, estimate: estimate)
        return location
    }
}
