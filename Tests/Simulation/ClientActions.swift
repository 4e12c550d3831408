import LocationModel
import LocationProtocol

/// What a client may do next.
extension Client {
    func act() {
        switch world.dice.index(below: 16) {
        case 0...4: subscribe(to: world.dice.pick(.region, .region, .region, .location, .location, .status))
        case 5: subscribe(to: world.dice.pick(.heading, .satellites, .visit, .significantChange))
        case 6: unsubscribe(from: world.dice.any(of: Topic.allCases.filter(topics.contains)) ?? .region)
        case 7, 8: addRegion(isStored: true)
        case 9: addRegion(isStored: false)
        case 10, 11: removeRegion()
        case 12: getLocation()
        case 13: listRegions()
        default: stall()
        }
    }

    func subscribe(to topic: Topic) {
        // A subscription that is replaced while its request waits would have two readings.
        guard isIdle else { return }
        let (dice, newest) = (world.dice, world.newestSequenceHeard)
        let isJournaled = [.region, .visit, .significantChange].contains(topic)
        let since = isJournaled && dice.chance(0.6) ? dice.pick(0, newest, max(newest - 3, 0)) : nil
        ask(#""op":"subscribe","topic":"\#(topic)""# + (since.map { #","since":\#($0)"# } ?? "")) { [self] reply in
            let isAllowed = world.permissions.allows(topic, to: principal.user) && (since == nil || grant.isFull)
            timeline.require(
                isAllowed == (reply.error == nil),
                isAllowed ? "denial: \(name) was refused \(topic)" : "privacy: \(name) was given \(topic)")
            guard case .subscribed(_, let end) = reply else { return }
            if let end { world.newestSequenceHeard = end.sequence }
            begin(topic, since: since)
        }
    }

    private func unsubscribe(from topic: Topic) {
        ask(#""op":"unsubscribe","topic":"\#(topic)""#) { [self] _ in end(topic) }
    }

    private func addRegion(isStored: Bool) {
        let (identifier, region) = world.makeRegion(user: principal.user, client: isStored ? nil : name)
        let center = Boat.place(east: region.mooring)
        let (north, east) = (Boat.regionRadius / 111_300, Boat.regionRadius / 64_800)
        let corners = [(-1.0, -1.0), (1, -1), (1, 1), (-1, 1), (-1, -1)].map {
            [center.longitude + $0 * east, center.latitude + $1 * north]
        }
        let shape =
            world.dice.chance(0.2)
            ? #""geometry":{"type":"Polygon","coordinates":[\#(corners)]}"#
            : #""latitude":\#(center.latitude),"longitude":\#(center.longitude),"radius":\#(Boat.regionRadius)"#
        let dwell = region.dwellTime.map { #","dwellTime":\#($0)"# } ?? ""
        ask(#""op":"addRegion","identifier":"\#(identifier)","persistent":\#(isStored),\#(shape)\#(dwell)"#) {
            [self] reply in
            if isStored {
                world.regions[identifier]?.isPresent = reply.error == nil
            } else if reply.error == nil {
                timeline.require(grant.isExact, "privacy: \(name) was given a region")
                hasTransientRegions = true
            }
        }
    }

    private func removeRegion() {
        guard let identifier = world.dice.any(of: world.storedRegions(of: principal.user)) else { return }
        world.regions[identifier]?.isPresent = nil
        ask(#""op":"removeRegion","identifier":"\#(identifier)""#) { [self] reply in
            world.regions[identifier]?.isPresent = reply.error != nil
        }
    }

    private func getLocation() {
        var isCounted = false
        ask(#""op":"getLocation","timeout":\#(world.dice.pick(1, 8))"#) { [self] in
            guard !isCounted, world.permissions.allows(.location, to: principal.user) else { return }
            isCounted = true
            waitingLocations += 1
        } then: { [self] reply in
            if isCounted { (waitingLocations, world.lastPossibleNeed) = (waitingLocations - 1, timeline.now) }
            let location = if case .location(let location) = reply { location } else { reply.error?.location }
            guard let location else { return }
            timeline.require(world.permissions.allows(.location, to: principal.user), "privacy: \(name) got a fix")
            checkResolution(of: location)
        }
    }

    private func listRegions() {
        ask(#""op":"listRegions""#) { [self] reply in
            guard case .regions(let page, _) = reply else { return }
            let listed = page.map(\.region.identifier)
            for identifier in world.storedRegions(of: principal.user) {
                timeline.require(listed.contains(identifier), "lost: the region \(identifier) is gone")
            }
            for region in listed.map({ world.regions[$0] }) {
                timeline.require(
                    region?.isPresent != false && region?.user ?? principal.user == principal.user,
                    "privacy: \(name) was shown a region that is removed, or another's")
            }
        }
    }

    private func stall() {
        guard readingSince != nil else { return }
        timeline.note("\(name) stalls")
        readingSince = nil
        world.afterAWhile { [self] in
            timeline.note("\(name) reads on")
            readingSince = timeline.now
        }
    }
}
