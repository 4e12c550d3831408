import LocationClient
import Testing

private let home = Region(identifier: "home", center: Coordinate(latitude: 0, longitude: 0), radius: 100)

private func fix(east metres: Double, accuracy: Double = 5) -> Location {
    Location(latitude: 0, longitude: metres / 111_319.491, horizontalAccuracy: accuracy)
}

private func values<Value>(of updates: Updates<Value>) async throws -> [Value] {
    try await updates.compactMap(\.value).reduce(into: []) { $0.append($1) }
}

@Test func anApplicationHearsTheWholeScriptThroughItsFilters() async throws {
    let script = ScriptedLocationManager(locations: [
        fix(east: 0), fix(east: 5), fix(east: 50, accuracy: 99), fix(east: 60),
    ])
    script.finish()
    let manager: any LocationManaging = script
    let heard = try await values(of: manager.locationUpdates(desiredAccuracy: .nearestTenMeters, distanceFilter: 10))
    #expect(heard.map { $0.coordinate.distance(to: fix(east: 0).coordinate).rounded() } == [0, 60])
    #expect(try await manager.location(timeout: .seconds(1)) == heard.last)
    #expect(try await manager.history().count == 4)
}

@Test func aScriptCrossesRegionsAndRaisesAlarms() async throws {
    let manager = ScriptedLocationManager()
    var anchor = home
    anchor.alarm = .outside
    try await manager.addRegion(anchor)
    for east in [0, 500.0, 0] { manager.send(fix(east: east)) }
    #expect(try await manager.alarms().alarms.map(\.cause) == [.outside])
    try await manager.acknowledgeAlarm("home")
    manager.finish()
    #expect(try await values(of: manager.regionUpdates()).map(\.event) == [.enter, .exit, .enter])
    #expect(try await values(of: manager.alarmUpdates()).map(\.event) == [.raised, .acknowledged, .cleared])
    #expect(try await values(of: manager.proximityUpdates("home")).map { $0.depth?.rounded() } == [100, -400, 100])
}

@Test func aScriptRefusesWhatTheDaemonWouldAndCanFail() async throws {
    let manager = ScriptedLocationManager()
    await #expect(throws: LocationError.self) { try await manager.location() }
    await #expect(throws: LocationError.self) { try await manager.removeRegion("home") }
    await #expect(throws: LocationError.self) { try await manager.addRegion(Region(identifier: "a", polygons: [])) }
    let denial = LocationError(.denied, "no")
    manager.finish(throwing: denial)
    await #expect(throws: denial) { try await values(of: manager.locationUpdates()) }
    await #expect(throws: denial) { try await manager.status() }
}

@Test func aMonitorTellsItsOwnStatesFirstAndThenEveryChange() async throws {
    let manager = ScriptedLocationManager(locations: [fix(east: 0)])
    let monitor = LocationMonitor("app", manager: manager)
    try await manager.addRegion(home)
    try await LocationMonitor("app/other", manager: manager).add(home)
    try await monitor.add(home)
    var events = monitor.events.compactMap(\.value).makeAsyncIterator()
    var heard = [try await events.next()]
    try await monitor.add(Region(identifier: "shop", center: fix(east: 900).coordinate, radius: 50))
    heard.append(try await events.next())
    manager.send(fix(east: 900))
    manager.finish()
    while let event = try await events.next() { heard.append(event) }
    #expect(
        heard.compactMap(\.self).map { "\($0.identifier) \($0.state) \($0.crossing?.event.rawValue ?? "-")" } == [
            "home inside -", "shop outside -", "home outside exit", "shop inside enter",
        ])
    #expect(try await monitor.regions().map(\.id) == ["home", "shop"])
}

@Test func temporaryRegionsHearTheWholeScript() async throws {
    let manager = ScriptedLocationManager(locations: [fix(east: 0), fix(east: 500)])
    manager.finish()
    let heard = try await values(of: manager.regionUpdates(identifiers: ["home"], temporaryRegions: [home]))
    #expect(heard.map(\.event) == [.enter, .exit])
    #expect(try await manager.regions().isEmpty)
}

@Test func cancellingWhileAScriptIsSentLosesNothing() async throws {
    let manager = ScriptedLocationManager()
    for _ in 0..<100 {
        let listener = Task.detached { for try await _ in manager.headingUpdates() {} }
        let sender = Task.detached { for _ in 0..<10 { manager.send(Heading(timestamp: .now, source: .course)) } }
        await Task.yield()
        listener.cancel()
        await sender.value
        try await listener.value
    }
    manager.finish()
    #expect(try await values(of: manager.headingUpdates()).count == 1000)
}

@Test func aMonitorNoticesWhatHasNoEvent() async throws {
    let manager = ScriptedLocationManager(locations: [fix(east: 0)])
    let (monitor, other) = (LocationMonitor("app", manager: manager), LocationMonitor("app", manager: manager))
    var quiet = home
    quiet.notifyOnExit = false
    try await monitor.add(quiet)
    var events = monitor.events.compactMap(\.value).map { "\($0.identifier) \($0.state)" }.makeAsyncIterator()
    #expect(try await events.next() == "home inside")
    try await monitor.remove("home")
    try await monitor.add(quiet)
    #expect(try await events.next() == "home inside")
    manager.send(fix(east: 500))
    #expect(try await events.next() == "home outside")
    try await other.remove("home")
    try await monitor.add(Region(identifier: "shop", center: fix(east: 0).coordinate, radius: 9))
    let last = [try await events.next(), try await events.next()]
    #expect(last == ["home unknown", "shop outside"])
}
