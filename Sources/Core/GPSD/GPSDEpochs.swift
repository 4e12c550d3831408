import Glibc
import LocationModel
import LocationSupport
import NMEA
import Positioning

/// Joins gpsd's reports of one receiver into one for each epoch. gpsd itself may send several TPV for one.
struct GPSDEpochs {
    /// How gpsd derives its errors from dilutions, and how to recognise that it did.
    private enum Errors {
        static let horizontalMetersPerDilution = 19.0
        static let verticalMetersPerDilution = 23.0
        static let differentialScale = 0.25
        /// The share by which the sky's HDOP, which may be older, can differ from the fix's.
        static let scaleTolerance = 0.35
        /// Dilutions have two decimals. An implied one that is this close to such a number was a dilution.
        static let roundingInHundredths = 0.015
        /// Dilutions that differ by no more than their last decimal are the same.
        static let dilutionTolerance = 0.011
        /// No sky gives a smaller dilution, so an error that implies one is the receiver's own.
        static let leastDilution = 0.25
        /// gpsd derives a speed's error from the positions' errors, which makes it more than this many m/s.
        static let leastDerivedSpeedError = 2.0
        /// Likewise a course's, which makes it more than this many times what the speed's error explains.
        static let leastDerivedCourseMultiple = 3.0
    }

    /// In the schedule, GST is part 0, and an epoch's TPVs are parts 1 to `lastFixPart`.
    private static let estimatePart: EpochSchedule.Part = 0
    private static let lastFixPart: EpochSchedule.Part = 8
    /// A GST serves the fixes for this long after it, since fast receivers send only one each second.
    private static let estimateLifetimeInSeconds = 1.0
    /// A GST that is further than this from the current epoch is dropped.
    private static let estimateDistanceInSeconds = 3600.0
    /// How long a receiver's fixes must lack a time before they get the system's.
    private static let timeWaitInSeconds = 2.5
    /// Fixes without a time that arrive within this of each other are one epoch.
    private static let untimedEpochInSeconds = 0.05

    /// Satellites are held for the end of their epoch, but no longer than this.
    private static let longestSkyInSeconds = 0.9

    var driver: String?
    private var schedule = EpochSchedule()
    private var time: Timestamp?
    private var fix: GPSDMessage.Fix?
    private var fixCount: EpochSchedule.Part = 0
    private var estimate: (value: ErrorEstimate, time: Timestamp)?
    private var sky = Dilution()
    private var satellitesUsed: Int?
    private var sequence = EpochSequence()
    private var zeros = ZeroPositionFilter()
    private var untimedSince: Uptime?
    private var hasTime = false
    private var isOpen = false
    /// gpsd reports the sky after each system and signal, and lists a satellite once for each of its signals.
    private var inView: (satellites: [Satellite], since: Uptime)?

    var awaitsSilence: Bool { isOpen || inView != nil }

    mutating func add(_ message: GPSDMessage, now: Now, to reports: inout [ReceiverReport]) {
        switch message {
        case .fix(var next):
            guard let stamp = next.time ?? substituteTime(for: next, now: now) else {
                return reports.append(.stray(.searching))
            }
            guard enter(stamp, to: &reports) else { return }
            if !isOpen { reports.append(.stray(next.coordinate == nil ? .searching : .frozen)) }
            hasTime = hasTime || next.time != nil
            if let earlier = fix { next.fill(from: earlier) }
            // When the next epoch has neither a fix nor a time, gpsd 3.25 reports the loss with this one's time.
            if next.coordinate != nil || fix == nil { fix = next }
            fixCount = min(fixCount + 1, Self.lastFixPart)
            schedule.note(fixCount)
        case .estimate(let value, let stated):
            // GST has no date of its own, and the one that gpsd gives it is a day off at midnight.
            guard let current = time, let stated else { return }
            let stamp = stated + ((current - stated) / 86_400).rounded() * 86_400
            guard abs(stamp - current) < Self.estimateDistanceInSeconds else { return }
            _ = enter(stamp, to: &reports)
            estimate = (value, time ?? stamp)
            schedule.note(Self.estimatePart)
        case .sky(let dilution, let satellites, let used):
            sky = dilution.filling(from: sky)
            if let inView, now.uptime - inView.since > Self.longestSkyInSeconds { sendSky(to: &reports) }
            guard !satellites.isEmpty else {
                // gpsd writes zero while it is still collecting the list.
                if let used, used > 0 { satellitesUsed = used }
                return
            }
            if inView == nil { inView = ([], now.uptime) }
            for satellite in satellites { inView?.satellites.merge(satellite) }
            satellitesUsed = inView?.satellites.count(where: \.used)
            return
        case .heading(let heading):
            return reports.append(.heading(heading))
        case .device, .devices, .watch, .other:
            return
        }
        if fix != nil, schedule.isWhole { close(to: &reports) }
    }

    mutating func pause(to reports: inout [ReceiverReport]) {
        close(to: &reports)
        sendSky(to: &reports)
    }

    private mutating func sendSky(to reports: inout [ReceiverReport]) {
        if let (satellites, _) = inView.take() { reports.append(.satellites(satellites)) }
    }

    private mutating func close(to reports: inout [ReceiverReport]) {
        guard isOpen, let time else { return }
        isOpen = false
        guard let fix, let coordinate = fix.coordinate else { return reports.append(.noFix(time)) }
        guard zeros.believes(coordinate) else { return reports.append(.noFix(time, .zeroPosition)) }
        var location = Location(timestamp: time, coordinate: coordinate)
        location.altitude = fix.altitude
        location.ellipsoidalAltitude = fix.ellipsoidalAltitude
        location.speed = fix.speed
        location.course = fix.course
        location.satellites = satellitesUsed == 0 ? nil : satellitesUsed
        if fix.quality >= .differential { location.correctionAge = fix.correctionAge }
        rate(&location, fix: fix)
        Self.rateMotion(of: &location, fix: fix)
        reports.append(.fix(location))
    }

    /// gpsd's `eph` and `epv` are the receiver's own estimates or, more often, the dilutions times a constant.
    private func rate(_ location: inout Location, fix: GPSDMessage.Fix) {
        // gpsd scales a differential fix down only if it knew the fix's quality in time. The sky's HDOP shows which.
        let isUnscaled =
            sky.horizontal.map {
                abs((fix.eph ?? 0) / (Errors.horizontalMetersPerDilution * $0) - 1) < Errors.scaleTolerance
            } ?? false
        let scale = fix.quality == .differential && !isUnscaled ? Errors.differentialScale : 1
        let implied = Dilution(
            horizontal: fix.eph.map { $0 / (Errors.horizontalMetersPerDilution * scale) },
            vertical: fix.epv.map { $0 / (Errors.verticalMetersPerDilution * scale) })
        let isDerived =
            implied.horizontal.map { abs($0 * 100 - ($0 * 100).rounded()) < Errors.roundingInHundredths } ?? false
        var own = estimate.flatMap {
            (0..<Self.estimateLifetimeInSeconds).contains(location.timestamp - $0.time) ? $0.value : nil
        }
        let isOwn =
            implied.horizontal.map {
                $0 < Errors.leastDilution
                    || (driver == "u-blox" && abs($0 - (sky.horizontal ?? 0)) > Errors.dilutionTolerance)
            } ?? false
        if own == nil, isOwn { own = ErrorEstimate(horizontal: fix.eph, vertical: fix.epv) }
        let dilution = isDerived && !isOwn ? implied.filling(from: sky) : sky
        location.rate(fix.quality, dilution: dilution.filling(from: implied), estimate: own)
        location.dilution = dilution.isEmpty ? nil : dilution
    }

    private static func rateMotion(of location: inout Location, fix: GPSDMessage.Fix) {
        guard let speed = fix.speed, let error = fix.eps, error < Errors.leastDerivedSpeedError else { return }
        location.speedAccuracy = error
        guard fix.course != nil else { return }
        let limit = Errors.leastDerivedCourseMultiple * atan2(error, speed).degrees
        location.courseAccuracy = fix.epd?.within(0...min(limit, 180))
    }

    /// The system's time, for a receiver that never sends one. Other receivers may omit it in their first reports.
    private mutating func substituteTime(for fix: GPSDMessage.Fix, now: Now) -> Timestamp? {
        guard !hasTime, fix.coordinate != nil else { return nil }
        untimedSince = untimedSince ?? now.uptime
        guard let untimedSince, now.uptime - untimedSince > Self.timeWaitInSeconds else { return nil }
        if let time, abs(now.wall - time) < Self.untimedEpochInSeconds { return time }
        return now.wall
    }

    /// Makes the epoch of `stamp` the current one, unless it has already gone by.
    private mutating func enter(_ stamp: Timestamp, to reports: inout [ReceiverReport]) -> Bool {
        if let time {
            let placement = sequence.place(step: Int(stamp.milliseconds - time.milliseconds))
            guard placement == .new else { return placement == .current }
        }
        pause(to: &reports)
        (time, fix, fixCount, isOpen) = (stamp, nil, 0, true)
        schedule.beginEpoch()
        return true
    }
}

extension GPSDMessage.Fix {
    fileprivate mutating func fill(from earlier: Self) {
        altitude = altitude ?? earlier.altitude
        ellipsoidalAltitude = ellipsoidalAltitude ?? earlier.ellipsoidalAltitude
        speed = speed ?? earlier.speed
        course = course ?? earlier.course
        eph = eph ?? earlier.eph
        epv = epv ?? earlier.epv
        eps = eps ?? earlier.eps
        epd = epd ?? earlier.epd
        correctionAge = correctionAge ?? earlier.correctionAge
    }
}
