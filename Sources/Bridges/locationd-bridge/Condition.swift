import CSystemd
import EventLoop

/// One thing that can be wrong. It is logged when it changes, and `systemctl status` shows it while it lasts.
final class Condition {
    /// Only the loop's thread comes here.
    nonisolated(unsafe) private static var standing: [(owner: ObjectIdentifier, problem: String)] = []

    private let recovery: String
    private var problem: String?

    init(recovery: String) { self.recovery = recovery }

    /// Nil says that it is well.
    func note(_ new: String?) {
        guard new != problem else { return }
        problem = new
        if let new { Log.warning(new) } else { Log.info(recovery) }
        Self.standing.removeAll { $0.owner == ObjectIdentifier(self) }
        if let new { Self.standing.append((ObjectIdentifier(self), new)) }
        sd_notify(0, "STATUS=" + (Self.standing.first?.problem ?? recovery).filter { !$0.isNewline })
    }
}
