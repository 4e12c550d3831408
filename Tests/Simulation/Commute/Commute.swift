import LocationModel
import LocationProtocol
import Positioning
import Service
import Storage

/// A device that rests and travels along a row of regions, while its receiver, Wi-Fi and cell come and go. It checks that
/// no change of source gives a false event, that the guarantee holds, and that the receiver rests when it may.
final class Commute {
    private struct Fence {
        let east: Double
        let radius: Double
        let options: String
        var isInside = false
        var farSince: Double?
    }

    /// In seconds: the watch over regions, and then a time with only a coarse subscriber.
    private static let watchedTime = 500.0
    private static let coarseTime = 150.0
    /// The guarantee, in metres and seconds.
    private static let farDistance = 130.0
    private static let farTime = 10.0
    /// Metres by which a receiver's own noise may misplace a crossing, and seconds by which an event may lag.
    private static let noise = 3.0
    private static let longestLag = 20.0
    private static let coarseAccuracy = 200.0

    let timeline = Timeline()
    let dice: Dice
    private(set) var boat = Boat()
    private var fences: [Fence] = []
    private var visited: [(time: Double, east: Double)] = []
    private var sky: SkyDriver?
    private var estimators: [Estimator] = []
    private var isBlind = false
    private var isWatching = false
    private var lastSource: String?
    private var lastServed = 0.0
    private var sparedSince: Double?

    init(seed: Int) { dice = Dice(seed: seed) }

    /// Whether the receiver has had a fix at the place where the device rests.
    var isVouchedFor: Bool { sky?.lastFix ?? 0 > boat.arrival + 5 }

    func run() throws {
        let (runtime, disk) = (VirtualRuntime(on: timeline), try Disk(on: timeline, dice: dice))
        let machine = Machine(on: runtime) { [unowned self, unowned runtime] _, owner in
            sky = SkyDriver(owner: owner, in: self, on: runtime)
            return sky
        }
        let service = LocationService(store: try Store(disk, holding: disk.load(), on: runtime), on: machine)
        let client = Caller(of: service, timeline: timeline) { [unowned self] in hear($0) }
        estimators = [
            Estimator(
                "wifi", accuracy: dice.pick(6, 12, 25, 45, 80), period: dice.pick(1, 3, 8), of: service, in: self),
            Estimator("cell", accuracy: dice.pick(300, 1500), period: 15, of: service, in: self),
        ]
        runtime.afterEachCallback = { [unowned self, unowned service] in
            for caller in [client] + estimators.map(\.caller) { caller.serve() }
            service.finishCallback()
        }
        var settings = ServiceSettings()
        let names = ["tcp://sky:1", "provider:wifi", "provider:cell"]
        settings.sources = try dice.pick([0, 1, 2], [1, 0, 2], [2, 1, 0]).map { try SourceAddress(names[$0]) }
        settings.linger = dice.pick(0, 10)
        runtime.call { service.apply(settings) }
        client.ask(#""op":"subscribe","topic":"location""#)
        client.ask(#""op":"subscribe","topic":"region""#)
        for estimator in estimators { estimator.start(on: runtime) }
        runtime.schedule(at: 10) { [self] in addFences(by: client) }
        runtime.schedule(at: 25) { [self] in
            isWatching = true
            change(on: runtime)
        }
        runtime.schedule(at: Self.watchedTime) { [self] in settleForCoarse(by: client) }
        let end = Self.watchedTime + Self.coarseTime
        for tick in stride(from: 0.5, to: end, by: 0.5).reversed() { timeline.at(tick) {} }
        timeline.run(until: end) { if isWatching { checkGuarantee() } else { checkSparing() } }
        runtime.isAlive = false
        for caller in [client] + estimators.map(\.caller) { caller.leave() }
        estimators = []
        timeline.clear()
    }

    /// Each mooring lies well inside one region, and close outside another.
    private func addFences(by client: Caller) {
        for mooring in Boat.moorings {
            let (own, next) = (dice.between(20, 70), dice.between(15, 60))
            for (east, radius) in [(mooring, own), (mooring - next - dice.between(15, 40), next)] {
                guard Boat.moorings.allSatisfy({ abs(abs($0 - east) - radius) > 12 }) else { continue }
                let centre = Boat.place(east: east)
                let options = dice.pick("", "", #","margin":0,"confirmTime":0"#, #","margin":5"#)
                client.ask(
                    #""op":"addRegion","identifier":"\#(fences.count)","latitude":\#(centre.latitude),"#
                        + #""longitude":\#(centre.longitude),"radius":\#(radius)\#(options)"#)
                fences.append(Fence(east: east, radius: radius, options: options))
            }
        }
    }

    private func change(on runtime: VirtualRuntime) {
        runtime.schedule(at: timeline.now + dice.between(2, 30)) { [self] in change(on: runtime) }
        switch dice.index(below: 6) {
        case 0 where timeline.now > boat.arrival:
            boat.sail(to: dice.any(of: Boat.moorings) ?? 0, now: timeline.now)
            timeline.note("it travels to \(boat.mooring) m")
        case 1...3 where isWatching:
            sky?.isCovered.toggle()
            timeline.note("the sky is \(sky?.isCovered == true ? "covered" : "open")")
        default:
            dice.any(of: estimators)?.changeMood()
        }
    }

    private func settleForCoarse(by client: Caller) {
        (isWatching, lastServed) = (false, timeline.now)
        sky?.isCovered = false
        client.ask(#""op":"unsubscribe""#)
        for index in fences.indices { client.ask(#""op":"removeRegion","identifier":"\#(index)""#) }
        client.ask(#""op":"subscribe","topic":"location","desiredAccuracy":\#(Self.coarseAccuracy)"#)
    }

    private func depth(_ east: Double, in fence: Fence) -> Double { fence.radius - abs(east - fence.east) }

    private func checkGuarantee() {
        let (now, east) = (timeline.now, boat.east(at: timeline.now))
        if now - (visited.last?.time ?? 0) >= 0.25 { visited.append((now, east)) }
        for (index, fence) in fences.enumerated() {
            let isOwed = fence.isInside && -depth(east, in: fence) > Self.farDistance + 5
            fences[index].farSince = isOwed ? fence.farSince ?? now : nil
            timeline.require(
                isBlind || now - (fences[index].farSince ?? now) < Self.farTime,
                "silence: it is far outside \(index), with neither exit nor blind")
        }
    }

    private func checkSparing() {
        guard timeline.now > Self.watchedTime else { return }
        timeline.require(timeline.now - lastServed < 40, "silence: the coarse subscriber gets nothing")
        sparedSince = estimators[0].hasValidReport ? sparedSince ?? timeline.now : nil
        guard timeline.now - (sparedSince ?? .infinity) > 11 else { return }
        timeline.require(sky?.isRunning == false, "sources: the receiver runs although Wi-Fi will do")
        timeline.count("moments with a resting receiver")
    }

    private func hear(_ event: Event) {
        switch event {
        case .location(let location):
            let source = location.source ?? ""
            timeline.note("fix of \(source) within \(location.assumedAccuracy)")
            if source != lastSource { timeline.count("changes of source") }
            (lastSource, lastServed) = (source, timeline.now)
            timeline.require(
                !location.isFromSurroundings || sky?.hasFreshFix != true
                    || location.assumedAccuracy <= 2 * SkyDriver.accuracy,
                "standing: a coarse fix replaced a fresh precise one")
        case .journal(.region(let crossing), _): check(crossing)
        case .journal(.blind, _): isBlind = true
        case .journal(.resumed, _): isBlind = false
        default: break
        }
    }

    private func check(_ crossing: RegionEvent) {
        guard let index = Int(crossing.identifier) else { return }
        let (fence, isEntry) = (fences[index], crossing.event == .enter)
        timeline.note("told: \(crossing.event) \(index), \(fence)")
        timeline.count(crossing.location.isFromSurroundings ? "events by estimates" : "events by the receiver")
        let recent = visited.suffix(Int(Self.longestLag * 4)).map(\.east) + [boat.east(at: timeline.now)]
        timeline.require(
            recent.contains { depth($0, in: fence) * (isEntry ? 1 : -1) > -Self.noise },
            "false alarm: \(crossing.event) of \(index), whose boundary was not crossed")
        fences[index].isInside = isEntry
    }
}
