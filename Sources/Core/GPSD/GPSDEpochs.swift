import LocationModel
import LocationSupport
import Positioning

/// Joins gpsd's reports of one receiver into one for each epoch. gpsd itself may send several TPV for one.
struct GPSDEpochs {
    private static let estimatePart: EpochSchedule.Part = 0

    var driver: String?
    private var schedule = EpochSchedule()
    private var time: Timestamp?
    private var fix: GPSDMessage.Fix?
    private var fixCount: EpochSchedule.Part = 0
    private var estimate: (value: ErrorEstimate, time: Timestamp)?
    private var sky = Dilution()
    private var satellitesUsed: Int?
    private var closedTimes: [Timestamp] = []
    private var untimedSince: Uptime?
    private var hasTime = false
    private(set) var isOpen = false

    mutating func add(_ message: GPSDMessage, now: Now, to reports: inout [ReceiverReport]) {
        switch message {
        case .fix(var next):
            guard let stamp = next.time ?? substituteTime(for: next, now: now), enter(stamp, to: &reports) else {
                return
            }
            hasTime = hasTime || next.time != nil
            if let earlier = fix { next.fill(from: earlier) }
            fix = next
            fixCount = min(fixCount + 1, 8)
            schedule.note(fixCount)
        case .estimate(let value, let stated):
            // GST has no date of its own, and the one that gpsd lends it is a day off at midnight.
            guard let current = time, let stated else { return }
            let stamp = stated + ((current - stated) / 86_400).rounded() * 86_400
            guard abs(stamp - current) < 3600 else { return }
            _ = enter(stamp, to: &reports)
            estimate = (value, time ?? stamp)
            schedule.note(Self.estimatePart)
        case .sky(let dilution, let satellites):
            sky = dilution.filling(from: sky)
            guard !satellites.isEmpty else { return }
            satellitesUsed = satellites.count(where: \.used)
            return reports.append(.satellites(satellites))
        case .heading(let heading):
            return reports.append(.heading(heading))
        case .device, .devices, .other:
            return
        }
        if fix != nil, schedule.isWhole { close(to: &reports) }
    }

    mutating func close(to reports: inout [ReceiverReport]) {
        guard isOpen, let time else { return }
        isOpen = false
        guard let fix, let coordinate = fix.coordinate else { return reports.append(.noFix(time)) }
        var location = Location(timestamp: time, coordinate: coordinate)
        location.altitude = fix.altitude
        location.ellipsoidalAltitude = fix.ellipsoidalAltitude
        location.speed = fix.speed
        location.course = fix.course
        location.satellites = satellitesUsed == 0 ? nil : satellitesUsed
        // gpsd's estimates are the dilutions times these constants, unless the receiver gave its own.
        // For a differential fix it takes a quarter, but only if it knew of that in time, which the sky's HDOP shows.
        let isUndivided = sky.horizontal.map { abs((fix.eph ?? 0) / (19 * $0) - 1) < 0.35 } ?? false
        let share = fix.quality == .differential && !isUndivided ? 0.25 : 1
        let implied = Dilution(
            horizontal: fix.eph.map { $0 / (19 * share) }, vertical: fix.epv.map { $0 / (23 * share) })
        let isDerived = implied.horizontal.map { abs($0 * 100 - ($0 * 100).rounded()) < 0.015 } ?? false
        var own = estimate.flatMap { (0..<1).contains(time - $0.time) ? $0.value : nil }
        if own == nil, driver == "u-blox", abs((implied.horizontal ?? 0) - (sky.horizontal ?? 0)) > 0.011 {
            own = ErrorEstimate(horizontal: fix.eph, vertical: fix.epv)
        }
        location.rate(
            fix.quality, dilution: isDerived ? implied.filling(from: sky) : sky.filling(from: implied), estimate: own)
        reports.append(.fix(location))
    }

    /// The first reports may lack the time. Only a receiver that keeps it to itself gets the system's.
    private mutating func substituteTime(for fix: GPSDMessage.Fix, now: Now) -> Timestamp? {
        guard !hasTime, fix.coordinate != nil else { return nil }
        untimedSince = untimedSince ?? now.uptime
        guard let untimedSince, now.uptime - untimedSince > 2.5 else { return nil }
        if let time, abs(now.wall - time) < 0.05 { return time }
        return now.wall
    }

    private mutating func enter(_ stamp: Timestamp, to reports: inout [ReceiverReport]) -> Bool {
        if let time {
            if abs(stamp - time) < 0.0105 { return true }
            if closedTimes.contains(stamp) { return false }
            closedTimes = closedTimes.suffix(3) + [time]
        }
        close(to: &reports)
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
    }
}
