import LocationSupport

/// One way of getting reports. It runs, and retries by itself, from `start` until `stop`.
package protocol Driver: AnyObject {
    var link: Link { get }
    func start()
    func stop()
}

/// A driver that can pass corrections to its receiver.
package protocol CorrectableDriver: Driver {
    /// Returns why they do not all reach the receiver, and the cure.
    func write(corrections frames: [[UInt8]]) -> String?
}

/// What a driver tells the rest of the daemon.
package protocol DriverOwner: AnyObject {
    var context: any ReceiverContext { get }
    func deliver(_ report: ReceiverReport, now: Now)
    /// Call when `isOpen` or `problem` may have changed.
    func linkChanged()
    /// The next fix does not continue the path of the last.
    func breakPath()
}

/// What any driver may ask of the rest of the daemon.
package protocol ReceiverContext: AnyObject {
    var localGPSD: HostAndPort { get }
    /// What a gpsd bridge that this daemon feeds says in its greeting.
    var ownBridgeMark: String? { get }
    var wantsSatellites: Bool { get }
    /// Whether a replay at full speed should wait for its subscribers.
    var isCongested: Bool { get }
    /// The rate last found on each port. It is stored.
    var knownBauds: [String: Int] { get set }
}
