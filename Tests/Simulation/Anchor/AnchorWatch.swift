import Access
import Geodesy
import LocationModel
import LocationProtocol
import Positioning
import Service
import Storage

/// One night at anchor under a mixture of troubles, from the NMEA to the subscriber. It checks the guarantee.
final class AnchorWatch: Subscriber {
    /// The guarantee, in metres and seconds.
    private static let farDistance = 130.0
    private static let farTime = 10.0
    /// Usable fixes within which a new region is entered.
    private static let armingFixes = 10
    /// Seconds that a boat which stays is watched, and that one which has dragged lies at its new place.
    private static let stayTime = 450.0
    private static let restTime = 60.0
    /// Seconds: less than the shortest visit, by more than any clock on the bus is off.
    private static let earliestVisit = 200.0

    let timeline = Timeline()
    let backlog = Backlog(journaledBytes: 0, eventBytes: 0, stalledSince: nil)
    private let dice: Dice
    private var troubles: Set<Trouble> = []
    private let voyage: Voyage
    private let margin: Double?
    private let confirmTime: Double?
    private weak var driver: BusDriver?
    private var requests: [String] = []
    private var (isAdded, isInside, hasLeft, isBlind) = (false, false, false, false)
    private var fixesUnarmed = 0
    private var farSince: Double?
    private var farFixes = 0
    /// Whether the last usable fix lay outside by more than its accuracy, now and when the region was added.
    private var (seemsOutside, seemedOutside) = (false, false)
    private var lastUsable = 0.0

    init(seed: Int) {
        dice = Dice(seed: seed)
        let count = dice.pick(1, 2, 3, 3, 3, 4, 5)
        while troubles.count < count { troubles.insert(Trouble.allCases[dice.index(below: Trouble.allCases.count)]) }
        voyage = Voyage(isNearEdge: troubles.contains(.nearEdge), drags: dice.chance(0.6), dice: dice)
        // A user who sets either option takes on what the default rule would have weighed.
        let isRough = !troubles.isDisjoint(with: [.poor, .flickering, .reflections])
        margin = troubles.contains(.margin) ? dice.between(15, 30) + (isRough ? 70 : 0) : nil
        confirmTime = troubles.contains(.confirmTime) ? dice.between(15, 30) + (isRough ? 45 : 0) : nil
    }

    func run() throws {
        timeline.note("\(troubles.map(\.rawValue).sorted()), \(voyage), margin \(margin ?? 0), \(confirmTime ?? 0) s")
        for trouble in troubles { timeline.count("boats with \(trouble.rawValue)") }
        let (runtime, disk) = (VirtualRuntime(on: timeline), try Disk(on: timeline, dice: dice))
        let machine = Machine(on: runtime) { [unowned self, unowned runtime] _, owner in
            let made = BusDriver(
                Bus(troubles, voyage: voyage, dice: dice), owner: owner, timeline: timeline, on: runtime)
            driver = made
            return made
        }
        let service = LocationService(store: try Store(disk, holding: disk.load(), on: runtime), on: machine)
        let session = service.connect(Principal(user: 0))
        session.subscriber = self
        runtime.afterEachCallback = { [unowned self, unowned service] in
            while session.isReady, let request = requests.first,
                service.handle(RequestLine(Array(request.utf8)), from: session)
            { requests.removeFirst() }
            service.finishCallback()
        }
        var settings = ServiceSettings()
        settings.sources = [try SourceAddress("tcp://bus:1")]
        requests = ["location", "region", "visit"].map { #"{"op":"subscribe","topic":"\#($0)"}"# }
        runtime.call { service.apply(settings) }
        if troubles.contains(.reshaped) { runtime.schedule(at: 1) { [self] in add(radius: 150) } }
        // Some anchors drag at the very moment that the watch is set.
        runtime.schedule(at: dice.pick(dice.between(15, 45), voyage.dragStart)) { [self] in add(radius: Voyage.radius) }
        let end = voyage.dragEnd.map { $0 + Self.restTime + (confirmTime ?? 0) } ?? Self.stayTime
        for tick in stride(from: 0.5, to: end, by: 0.5).reversed() { timeline.at(tick) {} }
        timeline.run(until: end, checking: checkGuarantee)
        checkEnd()
        (session.subscriber, runtime.isAlive) = (nil, false)
        timeline.clear()
    }

    private func add(radius: Double) {
        let centre = Voyage.coordinate(of: .zero)
        let options = [("margin", margin), ("confirmTime", confirmTime), ("dwellTime", 3000)].compactMap {
            name, value in
            value.map { ",\"\(name)\":\($0)" }
        }
        timeline.note("the radius is set to \(radius)")
        requests.append(
            #"{"op":"addRegion","identifier":"anchor","latitude":\#(centre.latitude),"longitude":\#(centre.longitude),"#
                + #""radius":\#(radius)\#(options.joined())}"#)
        (isAdded, isInside, fixesUnarmed) = (radius == Voyage.radius, false, 0)
        seemedOutside = seemsOutside
    }

    /// Nothing can arm a region if the fixes say that the boat is not in it.
    private var isOwedAnExit: Bool { isInside || hasLeft || !seemedOutside }

    /// An instrument that stays behind cannot be told from the truth until two good fixes have lain far outside.
    private var isContradicted: Bool {
        guard !troubles.isDisjoint(with: [.stuckInstrument, .lateInstrument]) else { return true }
        return driver?.bus.goodFixTimes.suffix(2).count { voyage.past(at: $0) > Self.farDistance + (margin ?? 0) } == 2
    }

    private func checkGuarantee() {
        guard voyage.past(at: timeline.now) > Self.farDistance + (margin ?? 0) else { return }
        // One far fix between frozen ones is as a stray would be.
        guard isOwedAnExit, farFixes > 1 || !troubles.contains(.frozenTwin) else { return }
        guard isContradicted else { return }
        let since = farSince ?? timeline.now
        farSince = since
        timeline.require(
            timeline.now - since < Self.farTime + (confirmTime ?? 0) || hasLeft || isBlind,
            "silence: the boat is \(Int(voyage.past(at: timeline.now))) m outside, with neither exit nor blind")
    }

    private func checkEnd() {
        guard voyage.dragEnd != nil else { return timeline.count("boats that stayed") }
        guard isOwedAnExit else { return timeline.count("drags from a region that the fixes lay outside") }
        timeline.count(hasLeft ? "drags told by an exit" : "drags told by blindness alone")
        // Two troubles can each spoil every other fix, and so all of them.
        let isExcused = troubles.contains(where: \.mayPreventExit) || timeline.now - lastUsable > Self.farTime
        timeline.require(hasLeft || isExcused, "last resort: the fixes were good enough for an exit")
    }

    private func note(_ location: Location) {
        let place = location.coordinate.distance(to: Voyage.coordinate(of: .zero))
        timeline.note(
            "fix at \(Int(place)) m, truly \(Int(voyage.past(at: timeline.now) + Voyage.radius)) m, "
                + "within \(location.horizontalAccuracy ?? 0), \(location.timestamp) \(location.quality?.rawValue ?? "")"
        )
        timeline.require(place < 5000, "position: a fix at 0,0 was published")
        guard location.isMeasured, location.assumedAccuracy <= 50 else { return }
        lastUsable = timeline.now
        seemsOutside = place > Voyage.radius + location.assumedAccuracy
        let past = place - Voyage.radius
        if past > Self.farDistance + (margin ?? 0), abs(past - voyage.past(at: timeline.now)) < 50 { farFixes += 1 }
        guard isAdded, !isInside, !hasLeft, !seemedOutside else { return }
        fixesUnarmed += 1
        timeline.require(fixesUnarmed <= Self.armingFixes, "arming: the region has had no entry")
    }

    private func note(_ event: RegionEvent) {
        switch event.event {
        case .enter:
            timeline.require(!isInside, "alternation: a second entry")
            // A frozen position cannot be told from a true one, and under way a reflection is soon believed.
            let isMisled =
                troubles.contains(.frozenTwin)
                || (troubles.contains(.reflections) && voyage.past(at: timeline.now) < 55)
            timeline.require(!hasLeft || isMisled, "false alarm: an entry after the drag")
            timeline.require(
                event.initial == true || hasLeft || seemedOutside, "false alarm: the first entry is not initial")
            isInside = true
        case .exit:
            timeline.require(isInside, "alternation: an exit with no entry")
            timeline.require(
                voyage.dragEnd != nil && timeline.now > voyage.dragStart, "false alarm: the boat has stayed")
            (isInside, hasLeft) = (false, true)
        default:
            timeline.require(false, "false alarm: a dwell that no time has passed for")
        }
    }

    func send(_ shared: SharedEvent) {
        if case .location(let location) = shared.event, location.cached != true { return note(location) }
        guard case .journal(let event, _) = shared.event else { return }
        timeline.note("told: \(event.summary)")
        switch event {
        case .region(let crossing): note(crossing)
        case .resumed: isBlind = false
        case .blind(let reason, _):
            isBlind = true
            timeline.require(
                troubles.contains(where: \.costsFixes), "last resort: blind with every fix good: \(reason)")
        case .visit:
            timeline.require(timeline.now > Self.earliestVisit, "false alarm: a visit that no time has passed for")
        default: break
        }
    }

    func send(_ reply: Reply, to address: ReplyAddress) {
        timeline.require(reply.error == nil, "the simulation's request was refused: \(reply)")
    }

    func awaitDrain() {}
    func sessionBecameReady() {}
}
