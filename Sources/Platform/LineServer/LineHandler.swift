/// Gives meaning to one connection's lines. The connection keeps it until it closes.
package protocol LineHandler: AnyObject {
    /// Only a line that spans reads is measured, so this must be no more than the longest line.
    var bytesPerRead: Int { get }
    /// False holds back its requests. Call `requestFlush` when it may have become true.
    var isReady: Bool { get }
    /// Whether it has more to send, and so stays open after the client has ended its input.
    var expectsOutput: Bool { get }

    /// Whether a line may have grown to `length` bytes with a read of `readLength`. If not, the handler says why, and
    /// the line is dropped.
    func admits(lineOf length: Int, readLength: Int) -> Bool
    /// Works on one request, from `nextLine`. False if there is none.
    func serveNext() -> Bool
    /// Nothing more can be sent. Unless the handler closes the connection, the requests that have come are still served.
    func peerLeft()
    /// Follows `awaitDrain`.
    func drained()
    /// `isOverLimit` says that the client left too many events unread.
    func closed(isOverLimit: Bool)
}
