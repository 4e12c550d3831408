import LocationSupport

/// The frames that wait for a receiver's port. One that is begun is finished, and the others are dropped whole.
package struct CorrectionQueue {
    /// An epoch of four constellations has under 4 KiB, and more would be stale by the time it is sent.
    package static let mostBytes = 8192

    private var frames: [[UInt8]] = []
    private var writtenOfFirst = 0
    /// When the port last took the end of a frame.
    package private(set) var lastWritten: Uptime?

    package init() {}

    package var isEmpty: Bool { frames.isEmpty }

    /// Whether older frames had to go.
    package mutating func add(_ more: [[UInt8]]) -> Bool {
        frames += more
        let begun = writtenOfFirst > 0 ? 1 : 0
        var (excess, end) = (frames.reduce(0) { $0 + $1.count } - Self.mostBytes, begun)
        while excess > 0 {
            excess -= frames[end].count
            end += 1
        }
        frames.removeSubrange(begun..<end)
        return end > begun
    }

    /// Offers the next bytes to `write`, which returns how many it took, until it takes less than all.
    package mutating func drain(now: Uptime, through write: (ArraySlice<UInt8>) -> Int) {
        while let frame = frames.first {
            writtenOfFirst += write(frame[writtenOfFirst...])
            guard writtenOfFirst == frame.count else { return }
            frames.removeFirst()
            (writtenOfFirst, lastWritten) = (0, now)
        }
    }
}
