import Geofencing
import LocationModel
import LocationProtocol
import Positioning
import Service

/// What happens in a run: troubles in a random mixture, and then a calm.
extension World {
    /// In seconds. The calm outlasts the longest trouble and the longest voyage together.
    private static let troubledTime = 400.0
    private static let calmTime = 150.0
    private static let mostClients = 6

    func run() throws {
        // Each run has its own mixture, since a constant hail of kills would hide what needs a long peace.
        let troubles: [(meanInterval: Double, happen: () throws -> Void)] = [
            (20, sail), (8, connectOrLeave), (2, actAsClient), (25, troubleSource), (40, troubleDisk),
            (25, changeAccess), (30, reload), (90, restart),
        ]
        try changeSources()
        settings.authorizedGroup = permissions.group
        try start()
        for (interval, happen) in troubles { repeatAtRandom(about: interval * dice.pick(0.4, 1, 1, 4), happen) }
        timeline.run(until: Self.troubledTime + Self.calmTime, checking: checkAfterStep)
        checkEnd()
        kill()
        timeline.clear()
    }

    /// Ends a trouble. One that outlives its process ends all the same.
    func afterAWhile(_ work: @escaping () -> Void) {
        timeline.after(dice.pick(dice.between(1, 8), dice.between(5, 45))) { [self] in call(work) }
    }

    private func repeatAtRandom(about interval: Double, _ happen: @escaping () throws -> Void) {
        timeline.after(dice.between(0, 2 * interval)) { [self] in
            guard timeline.now < Self.troubledTime else { return }
            call { attempt(happen) }
            repeatAtRandom(about: interval, happen)
        }
    }

    private func attempt(_ work: () throws -> Void) {
        do { try work() } catch { timeline.require(false, "storage: \(error)") }
    }

    private func sail() {
        guard timeline.now > boat.arrival, let mooring = dice.any(of: Boat.moorings) else { return }
        timeline.note("the boat sails to \(mooring) m")
        boat.sail(to: mooring, now: timeline.now)
    }

    private func connectOrLeave() {
        if dice.index(below: Self.mostClients) < clients.count {
            // Its last request would leave a region in doubt for the rest of the run, so that is the rarer case.
            guard let client = dice.any(of: clients) else { return }
            if client.isIdle || (!isChangingAccess && dice.chance(0.3)) { disconnect(client) }
        } else if let principal = dice.any(of: Permissions.people) {
            connect(principal)?.act()
        }
    }

    private func actAsClient() { dice.any(of: clients)?.act() }

    private func troubleSource() {
        let condition: Receiver.Condition = dice.pick(.unplugged, .unplugged, .silent, .inaccurate, .wild, .repeating)
        let names = dice.chance(0.3) ? Self.sourceNames : [dice.pick(settings.sources[0].name, Self.sourceNames[0])]
        timeline.note("\(names) become \(condition)")
        for name in names { conditions[name] = condition }
        afterAWhile { [self] in
            timeline.note("\(names) become healthy")
            for name in names { conditions[name] = .healthy }
            lastTrouble = timeline.now
        }
    }

    private func troubleDisk() {
        (disk.speed, disk.isFull) = dice.pick(
            (.slow, false), (.slow, false), (.stuck, false), (.fast, true), (.slow, true))
        timeline.note("the disk becomes \(disk.speed)" + (disk.isFull ? " and full" : ""))
        afterAWhile { [self] in
            timeline.note("the disk recovers")
            (disk.speed, disk.isFull) = (.fast, false)
        }
    }

    /// One change at a time, each on a connection of its own, as `locationctl` makes them.
    private func changeAccess() {
        guard !isChangingAccess, let root = connect(Permissions.people[0]) else { return }
        isChangingAccess = true
        var decisions = permissions.decisions
        let (request, user): (String, UInt32?)
        if !decisions.isEnabled || dice.chance(0.1) {
            decisions.isEnabled.toggle()
            (request, user) = (#""op":"setLocationServicesEnabled","enabled":\#(decisions.isEnabled)"#, nil)
        } else {
            let chosen = dice.any(of: Array(Permissions.people.dropFirst()))?.user ?? 0
            let level: Authorization = dice.pick(
                .authorizedAlways, .authorizedAlways, .authorizedWhenInUse, .denied, .notDetermined)
            let grant = Permissions.Grant(authorization: level, isApproximate: level != .denied && dice.chance(0.2))
            decisions.byUser[chosen] = level == .notDetermined ? nil : grant
            user = chosen
            request =
                #""op":"setAccess","user":\#(chosen),"authorization":"\#(level)","approximate":\#(grant.isApproximate)"#
        }
        root.ask(request) { [self] in
            guard user.map(permissions.restricted.contains) != true else { return }
            changePermissions { $0.decisions = decisions }
            sentDecisions = decisions
        } then: { [self] _ in
            isChangingAccess = false
        }
        root.ask(#""op":"listAccess""#) { [self] reply in
            if case .access(let entries, _) = reply { check(entries) }
            timeline.after(0) { [self] in call { if clients.contains(where: { $0 === root }) { disconnect(root) } } }
        }
    }

    private func check(_ entries: [AccessEntry]) {
        for entry in entries where entry.authorization != .notDetermined {
            timeline.require(
                entry.authorization == permissions.grant(of: entry.user).authorization,
                "status: \(entry.user) is listed as \(entry.authorization)")
        }
    }

    private func reload() throws {
        guard !isStopping else { return }
        timeline.count("reloads")
        switch dice.index(below: 8) {
        case 0...2: try changeSources()
        case 3, 4: try changeConfiguredRegion()
        case 5: settings.authorizedGroup = dice.pick(nil, 50, 50, 60)
        case 6: settings.restrictedUsers = dice.pick([], [], [1002])
        default: settings.keepsSourcesOn = dice.chance(0.3)
        }
        timeline.note(
            "reload: \(settings.sources.map(\.name)), regions \(settings.regions.map(\.0.identifier)), group "
                + "\(settings.authorizedGroup ?? 0), restricted \(settings.restrictedUsers), on \(settings.keepsSourcesOn)"
        )
        changePermissions { ($0.group, $0.restricted) = (settings.authorizedGroup, settings.restrictedUsers) }
        process?.service.apply(settings)
    }

    private func changeSources() throws {
        let order = dice.pick([0], [0, 1], [0, 1], [0, 1, 2], [0, 1, 2], [1, 0], [2, 0, 1], [1])
        settings.sources = try order.map { try SourceAddress(Self.sourceNames[$0]) }
        // For some seconds a new source gives no fix, however healthy it is.
        lastTrouble = timeline.now
    }

    private func changeConfiguredRegion() throws {
        for (region, _) in settings.regions { regions[region.identifier]?.isPresent = false }
        settings.regions = []
        guard dice.chance(0.7) else { return }
        let (identifier, record) = makeRegion(user: nil)
        var region = Region(identifier: identifier, center: Boat.place(east: record.mooring), radius: Boat.regionRadius)
        region.dwellTime = record.dwellTime
        settings.regions = [(region, try Boundary(region.shape))]
        regions[identifier]?.isPresent = true
    }

    private func restart() {
        guard let service = process?.service, !isStopping else { return }
        let end = { [self] in
            kill()
            timeline.after(dice.between(0.1, 20)) { [self] in
                attempt(start)
                // An alarm is back before the first fix, while what was stored is all that is known.
                if dice.chance(0.5) { call { connect(Permissions.people[0])?.subscribe(to: .region) } }
            }
        }
        guard dice.chance(0.3) else {
            timeline.note("the daemon is killed")
            timeline.count("kills")
            return end()
        }
        timeline.note("the daemon is asked to stop")
        isStopping = true
        service.shutDown(then: end)
    }
}
