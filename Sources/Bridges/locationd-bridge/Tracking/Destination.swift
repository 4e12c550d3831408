import Bridging

/// A tracker's server. It connects, and tries again, by itself.
protocol Destination: AnyObject {
    /// Nil during an outage, and a new number after it. What was sent and not confirmed before is then forgotten.
    var session: Int? { get }
    /// How many reports may be unconfirmed.
    var window: Int { get }
    var retainsPosition: Bool { get }
    var wantsSnapshots: Bool { get }
    var announcedRegions: [String] { get set }
    /// Whether the position can be had just now.
    var isAvailable: Bool { get set }

    func send(_ report: Report)
    /// For each further report, in order: true if the server has taken it, and false if it has refused it for good.
    func takeSettled() -> [Bool]
    func close()
}
