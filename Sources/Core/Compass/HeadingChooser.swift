import Geodesy
import LocationModel
import LocationSupport
import Positioning

/// Chooses among the receiver's heading, the magnetometer's and the course, and completes it with the declination.
package struct HeadingChooser {
    /// Seconds after which a source that has gone quiet gives way to the next.
    package static let staleAfter = 2.5
    /// The heights that the magnetic model is made for, in metres.
    private static let lowestHeight = -1000.0
    private static let greatestHeight = 850_000.0
    /// The model's field is worked out anew after a move of this much latitude or longitude, or after this much time.
    private static let modelReuseDegrees = 0.01
    private static let modelReuseSeconds = 86_400.0

    private var receiverHeard: Uptime?
    private var gyroHeard: Uptime?
    private var sentenceHeard: Uptime?
    private var sourcesAlternate = false
    private var compassHeard: Uptime?

    private var place: (coordinate: Coordinate, height: Double, time: Timestamp)?
    private var model: (field: MagneticField, at: Coordinate, time: Timestamp)?

    /// Whether the magnetometer is giving headings, however slowly.
    package var hasMagnetometer = false

    package init() {}

    package var isModelExpired: Bool {
        place.map { $0.time.fractionalYear > MagneticField.validYears.upperBound } ?? false
    }

    package func hasReceiverHeading(at now: Uptime) -> Bool { isFresh(receiverHeard, at: now) }

    package mutating func move(to location: Location, now: Now) {
        // A date before the model's years comes from a week-number rollover or an old log, so the system's is used.
        let isOld = location.timestamp.fractionalYear < MagneticField.validYears.lowerBound
        let height = min(max(location.altitude ?? 0, Self.lowestHeight), Self.greatestHeight)
        place = (location.coordinate, height, isOld ? max(now.wall, location.timestamp) : location.timestamp)
    }

    /// The model's field at the last known position.
    package mutating func earthField() -> MagneticField? {
        guard let place else { return nil }
        if let model, abs(model.at.latitude - place.coordinate.latitude) < Self.modelReuseDegrees,
            abs(model.at.longitude - place.coordinate.longitude) < Self.modelReuseDegrees,
            abs(model.time - place.time) < Self.modelReuseSeconds
        {
            return model.field
        }
        let field = MagneticField(at: place.coordinate, height: place.height, year: place.time.fractionalYear)
        model = (field, place.coordinate, place.time)
        return field
    }

    package mutating func choose(_ reported: ReceiverHeading, now: Now) -> Heading? {
        // One that is ignored here takes over in a moment if the other stops, so no lesser source is needed.
        receiverHeard = now.uptime
        // Only UBX states an accuracy. Its antennas may stand any way round, so a gyro beside them counts instead.
        if reported.accuracy != nil, isFresh(sentenceHeard, at: now.uptime) { return nil }
        if reported.accuracy == nil, reported.magneticHeading == nil { sentenceHeard = now.uptime }
        // A boat may have both a gyro, which gives only true headings, and a magnetic compass. Once they are seen to
        // alternate, the compass is ignored for as long as the gyro is heard.
        if reported.magneticHeading == nil {
            sourcesAlternate = isFresh(gyroHeard, at: now.uptime) && isFresh(compassHeard, at: now.uptime)
            gyroHeard = now.uptime
        } else {
            compassHeard = now.uptime
            if sourcesAlternate, isFresh(gyroHeard, at: now.uptime) { return nil }
        }
        var heading = Heading(timestamp: now.wall, source: .receiver)
        (heading.magneticHeading, heading.trueHeading) = (reported.magneticHeading, reported.trueHeading)
        heading.headingAccuracy = reported.accuracy
        return completed(heading)
    }

    package mutating func choose(magnetometer heading: Heading, now: Uptime) -> Heading? {
        hasReceiverHeading(at: now) ? nil : completed(heading)
    }

    package mutating func choose(courseOf fix: Fix) -> Heading? {
        guard !hasReceiverHeading(at: fix.arrival), !hasMagnetometer,
            let course = fix.location.course, let accuracy = CourseRule.headingAccuracy(of: fix.location)
        else { return nil }
        var heading = Heading(timestamp: fix.location.timestamp, source: .course)
        heading.trueHeading = course
        heading.headingAccuracy = accuracy
        return completed(heading)
    }

    private mutating func completed(_ heading: Heading) -> Heading {
        guard let declination = earthField()?.declination else { return heading }
        var completed = heading
        completed.trueHeading = heading.trueHeading ?? heading.magneticHeading.map { ($0 + declination).compassDegrees }
        completed.magneticHeading =
            heading.magneticHeading ?? heading.trueHeading.map { ($0 - declination).compassDegrees }
        return completed
    }

    private func isFresh(_ heard: Uptime?, at now: Uptime) -> Bool { heard.map { now - $0 < Self.staleAfter } ?? false }
}
