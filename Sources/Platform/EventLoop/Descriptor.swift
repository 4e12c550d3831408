import Glibc

/// An open file, device or socket, closed when the last user lets go.
package final class Descriptor: Sendable {
    package let number: Int32

    /// Nil, with `errno` untouched, if the call that gave `number` failed.
    package init?(_ number: Int32) {
        guard number >= 0 else { return nil }
        self.number = number
    }

    deinit { close(number) }

    package enum ReadResult {
        case bytes(UnsafeBufferPointer<UInt8>)
        case nothingYet, end
        case failed(code: Int32)
    }

    /// One read. The bytes last only as long as the call to `use`.
    package func read(upTo limit: Int = 16_384, _ use: (ReadResult) -> Void) {
        withUnsafeTemporaryAllocation(of: UInt8.self, capacity: limit) { buffer in
            let count = Glibc.read(number, buffer.baseAddress, limit)
            switch count {
            case 1...: use(.bytes(UnsafeBufferPointer(rebasing: buffer[..<count])))
            case 0: use(.end)
            default: use(errno == EAGAIN || errno == EINTR ? .nothingYet : .failed(code: errno))
            }
        }
    }
}
