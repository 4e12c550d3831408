import LocationModel
import Positioning

extension Location {
    /// The steps in a degree of NAV-PVT, and of NMEA unless it is set to high precision.
    private static let ubxSteps = 1e7
    private static let nmeaSteps = 60e5

    /// This location from UBX, with what only the same epoch's sentences tell.
    func completed(from text: Location) -> Location {
        var joined = self
        let isSamePlace = max(abs(latitude - text.latitude), abs(longitude - text.longitude)) <= 1 / Self.ubxSteps
        if isSamePlace, isRounded(to: Self.ubxSteps), !text.isRounded(to: Self.nmeaSteps) {
            (joined.latitude, joined.longitude) = (text.latitude, text.longitude)
        }
        if quality == nil {
            // Without a verdict, UBX has given no date either.
            (joined.quality, joined.timestamp, joined.dateAssumed) = (text.quality, text.timestamp, text.dateAssumed)
        } else if text.quality == .rtkFixed || text.quality == .rtkFloat, quality == .differential {
            // NAV-SOL has no flag for RTK.
            joined.quality = text.quality
        }
        joined.altitude = altitude ?? text.altitude
        if speed == nil { (joined.speed, joined.course) = (text.speed, text.course) }
        joined.satellites = satellites ?? text.satellites
        joined.dilution = dilution?.filling(from: text.dilution ?? Dilution()) ?? text.dilution
        // UBX gives only a range.
        joined.correctionAge = text.correctionAge ?? correctionAge
        return joined
    }

    private func isRounded(to steps: Double) -> Bool {
        [latitude, longitude].allSatisfy { abs($0 * steps - ($0 * steps).rounded()) < 1e-3 }
    }
}
