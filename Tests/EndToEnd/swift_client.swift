// A user's program for test_swift_client.py. It sees only what is public, and prints what it sees as JSON lines.
import Foundation
import LocationClient

let manager = LocationManager(
    socketPath: CommandLine.arguments[1], responseTimeout: Double(CommandLine.arguments[3]) ?? 10)
let here = Coordinate(latitude: 0, longitude: -1)

func say(_ type: String, _ value: Any) {
    print(#"{"type":"\#(type)","value":"\#(value)"}"#)
    fflush(nil)
}

func sayFailure(of body: () async throws -> Void) async {
    do {
        try await body()
        say("failure", "none")
    } catch {
        say(
            "failure",
            (error as? LocationError)?.code.rawValue ?? (error as? ConnectionError)?.cause.rawValue ?? "\(error)")
    }
}

func first<Value>(of updates: Updates<Value>) async throws -> Value? {
    try await updates.compactMap(\.value).first { _ in true }
}

switch CommandLine.arguments[2] {
case "calls":
    say("longitude", try await manager.location().longitude)
    say("metres", try await manager.distance(to: Coordinate(latitude: 0, longitude: 0)).distance.rounded())
    say("sources", try await manager.status().sources?.count ?? 0)
    try await withThrowingDiscardingTaskGroup { [manager, here] group in
        for number in 0..<1500 {
            group.addTask { try await manager.addRegion(Region(identifier: "r\(number)", center: here, radius: 1)) }
        }
    }
    try await manager.removeRegion("r0")
    say("regions", try await manager.regions().count)
    await sayFailure { _ = try await manager.regionState("r0") }
    await sayFailure { _ = try await first(of: manager.locationUpdates(distanceFilter: .nan)) }
    await sayFailure { _ = try await first(of: manager.locationUpdates(distanceFilter: -1)) }
case "topics":
    say("latitude", try await first(of: manager.locationUpdates(desiredAccuracy: 50))?.latitude ?? .nan)
    say("heading", try await first(of: manager.headingUpdates())?.magneticHeading?.rounded() ?? .nan)
    say("satellites", try await first(of: manager.satelliteUpdates())?.count ?? 0)
    say("compass", try await first(of: manager.statusUpdates(interval: 0.1))?.headingAvailable ?? false)
case "journal":
    say("visit", try await first(of: manager.visitUpdates(since: 0))?.event.rawValue ?? "")
    say(
        "speed",
        try await manager.significantChangeUpdates(since: 0).compactMap(\.value?.location.speed).first { $0 > 0 } ?? 0)
case "temporary":
    var region = Region(identifier: "pen", center: here, radius: 500)
    region.confirmTime = 0
    for try await update in manager.regionUpdates(temporaryRegions: [region]) {
        switch update {
        case .value(let event): say(event.event.rawValue, event.identifier)
        case .notice(let notice): say(notice.kind.rawValue, notice.connectionError?.cause.rawValue ?? "")
        }
    }
case "degraded":
    let regions = ["other", "pen"].map { name in
        var region = Region(identifier: name, center: here, radius: 500)
        (region.requiredAccuracy, region.blindTime) = (0.5, 0)
        return region
    }
    let notices = manager.regionUpdates(identifiers: ["pen"], temporaryRegions: regions).compactMap(\.notice)
    say("degraded", try await notices.first { $0.kind == .degraded }?.identifier ?? "")
case "patient":
    await sayFailure { _ = try await manager.location(timeout: 5) }
case "cancel":
    let calls = (0..<100).map { _ in Task { try await manager.location(timeout: 1e6) } }
    let stream = Task {
        for try await update in manager.locationUpdates() where update.notice?.kind == .failure {
            for call in calls { call.cancel() }
            withUnsafeCurrentTask { $0?.cancel() }
        }
    }
    await sayFailure { try await stream.value }
    for call in calls { await sayFailure { _ = try await call.value } }
    say("sources", try await manager.status().sources?.count ?? 0)
case "crowd":
    let (connections, tell) = AsyncStream<Void>.makeStream()
    for _ in 0..<1000 {
        Task { for try await update in manager.visitUpdates() where update.notice?.kind == .connected { tell.yield() } }
    }
    for await _ in connections.prefix(1000) {}
    say("sources", try await manager.status().sources?.count ?? 0)
    say("threads", try FileManager.default.contentsOfDirectory(atPath: "/proc/self/task").count)
case "monitor":
    let monitor = LocationMonitor("app", manager: manager)
    try await monitor.add(Region(identifier: "home", center: here, radius: 500))
    try await monitor.add(Region(identifier: "shop", center: Coordinate(latitude: 0, longitude: -0.99), radius: 500))
    for try await event in monitor.events.compactMap(\.value) {
        say(
            event.identifier,
            "\(event.state) \(event.crossing?.initial == nil ? event.crossing?.event.rawValue ?? "" : "")")
    }
case "provide":
    await sayFailure {
        try await manager.provide("phone") { reporter in
            say("wanted", reporter.desiredAccuracy ?? 0)
            await sayFailure { try await reporter.report(Location(latitude: 1, longitude: 2)) }
            try await reporter.report(Location(latitude: 1, longitude: 2, horizontalAccuracy: 20))
            do { try await Task.sleep(for: .seconds(1000)) } catch { say("unwanted", "") }
        }
    }
case "renew":
    try await manager.provide("phone") { reporter in
        try await reporter.report(
            Location(latitude: 1, longitude: 2, horizontalAccuracy: 20, timestamp: Date()), validFor: .seconds(1))
    }
case "foundation":
    let fix = try await manager.location(maximumAge: .seconds(5), timeout: .seconds(20))
    say("fresh", abs(fix.timestamp.date.timeIntervalSinceNow) < 60)
    do { try await manager.removeRegion("none") } catch { say("described", error.localizedDescription == "\(error)") }
    do { _ = try await LocationManager(socketPath: "").status() } catch {
        say("described", error.localizedDescription == "\(error)")
    }
    try await manager.setHistory(enabled: true)
    try await manager.eraseHistory(from: nil, to: Timestamp(Date.distantPast))
    say("history", try await manager.history(from: Date.distantFuture).count)
default:
    exit(2)
}
