import Bridging
import LocationModel
import LocationProtocol

/// One Client object. While it is started it has a connection of its own, on which the daemon decides what it gets.
final class GeoClueClient {
    static let interface = "org.freedesktop.GeoClue2.Client"
    static let exactLevel: UInt32 = 8
    /// A client reads a Location object some time after it hears of it, so this many stay.
    private static let keptLocations = 32

    let path: String
    let peer: BusPeer
    private(set) var isActive = false

    private let connect: (@escaping (DaemonLink.Event) -> Void) -> DaemonLink
    private let onActivity: () -> Void
    private var desktopID = ""
    private var numbers: [String: UInt32] = ["DistanceThreshold": 0, "TimeThreshold": 0, "RequestedAccuracyLevel": 0]
    private var link: DaemonLink?
    private var unansweredStart: BusMessage?
    private var locations: [(path: String, fix: Location)] = []
    private var locationCount = 0
    private var hasLocatedSinceStart = false

    init(
        path: String, peer: BusPeer, connect: @escaping (@escaping (DaemonLink.Event) -> Void) -> DaemonLink,
        onActivity: @escaping () -> Void
    ) {
        (self.path, self.peer, self.connect, self.onActivity) = (path, peer, connect, onActivity)
    }

    func location(at path: String) -> Location? { locations.last { $0.path == path }?.fix }

    func property(_ name: String) -> BusValue? {
        switch name {
        case "Location": .path(locations.last?.path ?? "/")
        case "Active": .flag(isActive)
        case "DesktopId": .text(desktopID)
        default: numbers[name].map(BusValue.number)
        }
    }

    /// False for a value that is out of bounds.
    func set(_ name: String, from value: BusMessage) -> Bool {
        let before = identity
        if name == "DesktopId" {
            guard let text = value.readText(), text.utf8.count <= Limits.identifierBytes else { return false }
            desktopID = text
        } else {
            numbers[name] = value.readNumber()
        }
        announce(name)
        if link != nil, identity != before { openLink() } else if isActive { subscribe() }
        return true
    }

    func start(_ call: BusMessage) {
        guard link == nil else { return call.reply() }
        guard !desktopID.isEmpty else {
            return call.reply(error: "AccessDenied", "set the property DesktopId before Start")
        }
        unansweredStart = call
        openLink()
    }

    func stop() {
        unansweredStart.take()?.reply()
        link = nil
        setActive(false)
    }

    /// A level that was never set is 0, and so is coarse too.
    private var identity: Identity {
        var identity = Identity(application: desktopID)
        (identity.user, identity.groups, identity.process) = (
            peer.user, Array(peer.groups.prefix(Limits.groups)), peer.process
        )
        identity.isApproximate = numbers["RequestedAccuracyLevel"] ?? 0 < Self.exactLevel
        return identity
    }

    private func openLink() {
        link = connect { [weak self] in self?.handle($0) }
        link?.identity = identity
        link?.isWanted = true
    }

    private func subscribe() {
        link?.subscribe(.location) { options in
            options.distanceFilter = min(Double(numbers["DistanceThreshold"] ?? 0), 1e9)
            options.minimumInterval = min(Double(numbers["TimeThreshold"] ?? 0), 1e9)
        } then: { [weak self] in
            self?.subscribed($0)
        }
    }

    /// A client that loses its permission while it runs stays started, and is active again when that comes back.
    private func subscribed(_ answer: DaemonLink.Answer) {
        guard case .failure(let error) = answer else {
            setActive(true)
            return unansweredStart.take()?.reply() ?? ()
        }
        setActive(false)
        guard let call = unansweredStart.take() else { return }
        call.reply(error: "AccessDenied", error.message)
        link = nil
    }

    private func handle(_ event: DaemonLink.Event) {
        switch event {
        case .ready:
            subscribe()
        case .lost:
            if let error = link?.identityRefusal { return subscribed(.failure(error)) }
            // The location comes once the daemon is back.
            unansweredStart.take()?.reply()
        case .message(.location(let fix)) where link?.status.map(fix.isCurrent) == true:
            if fix.cached != true || fix.timestamp != locations.last?.fix.timestamp || !hasLocatedSinceStart {
                publish(fix)
            }
        case .message:
            break
        }
    }

    private func publish(_ fix: Location) {
        let old = locations.last?.path ?? "/"
        (locationCount, hasLocatedSinceStart) = (locationCount + 1, true)
        let new = "\(path)/Location/\(locationCount)"
        locations = locations.suffix(Self.keptLocations - 1) + [(new, fix)]
        announce("Location")
        peer.signal("LocationUpdated", of: Self.interface, at: path) {
            [BusValue.path(old), .path(new)].forEach($0.append)
        }
    }

    private func setActive(_ shouldBe: Bool) {
        guard shouldBe != isActive else { return }
        (isActive, hasLocatedSinceStart) = (shouldBe, false)
        announce("Active")
        onActivity()
    }

    /// sd-bus would tell the whole bus, and so when the position changes.
    private func announce(_ name: String) {
        guard let value = property(name) else { return }
        let type = ["Location": "o", "Active": "b", "DesktopId": "s"][name] ?? "u"
        peer.signal("PropertiesChanged", of: "org.freedesktop.DBus.Properties", at: path) { signal in
            signal.append(.text(Self.interface))
            signal.container("a", of: "{sv}") {
                signal.container("e", of: "sv") {
                    signal.append(.text(name))
                    signal.container("v", of: type) { signal.append(value) }
                }
            }
            signal.container("a", of: "s") {}
        }
    }
}

extension Location {
    /// The properties of a Location object, with GeoClue's marks for what is unknown.
    func property(_ name: String) -> BusValue? {
        let milliseconds = UInt64(max(timestamp.milliseconds, 0))
        return switch name {
        case "Latitude": .real(latitude)
        case "Longitude": .real(longitude)
        case "Accuracy": .real(assumedAccuracy)
        case "Altitude": .real(altitude ?? -.greatestFiniteMagnitude)
        case "Speed": .real(speed ?? -1)
        case "Heading": .real(course ?? -1)
        case "Description": .text("")
        case "Timestamp": .pair(milliseconds / 1000, milliseconds % 1000 * 1000)
        default: nil
        }
    }
}
