import LocationModel
import LocationSupport

/// One `provider:` entry of the list of sources: whether a program feeds it, and what that has reported.
struct ProviderState {
    /// Seconds that a provider has for its answer, before the receiver is opened in its place. A scan of Wi-Fi takes 4.
    static let answerTime = 5.0
    /// A provider's pace follows the demand. Taken as this many seconds or more, it is late only when the guarantee of
    /// regions says so.
    private static let shortestPeriodInSeconds = 4.0
    /// Metres beyond which a report that names no quality is taken for an estimate.
    private static let worstMeasuredAccuracy = 10.0

    /// Seconds by which a report's time may be behind the system's, and still be the present.
    private static let longestDelay = 30.0

    let name: String
    private(set) var isConnected = false
    private(set) var latest: Fix?
    /// When `latest` ends or, without one, when an answer is overdue.
    private(set) var deadline: Uptime?
    private var isWanted = false
    private var reportedProblem: String?
    private var period = Period()

    init(name: String) { self.name = name }

    /// The usual seconds between its reports.
    var pace: Double { period.seconds }

    var isAwaited: Bool { latest == nil && deadline != nil }

    /// Why there is no fix; nil while there is one, and while it is too early to say.
    var problem: String? {
        guard latest == nil, deadline == nil else { return nil }
        guard isConnected else { return "no program feeds \(name); \(cure)" }
        if let reportedProblem { return "\(name) has no position: \(reportedProblem)" }
        return isWanted ? "\(name) has no position: its program reports none" : nil
    }

    var status: SourceStatus {
        var status = SourceStatus(
            source: name, state: latest != nil ? .tracking : !isConnected ? .unavailable : isWanted ? .searching : .idle
        )
        status.reason = problem
        return status
    }

    mutating func setConnected(_ connected: Bool, now: Uptime) {
        (isConnected, reportedProblem) = (connected, nil)
        // The last fix bridges the moment in which one program takes over from another.
        if !connected { forgetFix() }
        awaitAnswer(now: now)
    }

    mutating func setWanted(_ wanted: Bool, now: Uptime) {
        guard wanted != isWanted else { return }
        isWanted = wanted
        awaitAnswer(now: now)
    }

    mutating func note(_ reported: Location, validFor: Double, now clocks: Now) {
        let (now, delay) = (clocks.uptime, clocks.wall - reported.timestamp)
        var location = reported
        location.source = name
        var continuesPath = false
        if let latest {
            let (waited, stamped) = (now - latest.arrival, location.timestamp - latest.location.timestamp)
            period.note(waited)
            continuesPath = stamped >= 0 && max(waited, stamped) <= period.longestInterval
        }
        // Times that go on from report to report are those of another clock, as a receiver's may be.
        let isRunningClock = continuesPath && location.timestamp != latest?.location.timestamp
        let isOld = delay > Self.longestDelay && !isRunningClock
        let isEstimate =
            location.isFromSurroundings
            || (location.quality == nil && location.assumedAccuracy > Self.worstMeasuredAccuracy)
        latest = Fix(
            location: location, arrival: now, continuesPath: continuesPath,
            period: min(max(pace, Self.shortestPeriodInSeconds), validFor),
            lag: isOld ? Fix.Lag(seconds: delay, isCertain: true) : nil, origin: isEstimate ? .estimate : .provider)
        (deadline, reportedProblem) = (now + validFor, nil)
    }

    mutating func note(problem: String) {
        forgetFix()
        reportedProblem = problem
    }

    mutating func forgetFix() { (latest, deadline) = (nil, nil) }

    private mutating func awaitAnswer(now: Uptime) {
        if latest == nil { deadline = isConnected && isWanted ? now + Self.answerTime : nil }
    }

    private var cure: String {
        switch name.drop(while: { $0 != ":" }).dropFirst() {
        case let kind where kind == "wifi" || kind == "modem":
            "run `sudo systemctl enable --now locationd-bridge-\(kind)`"
        case "simulate": "run `locationctl simulate PLACE`"
        default: "start the one that provides it"
        }
    }
}
