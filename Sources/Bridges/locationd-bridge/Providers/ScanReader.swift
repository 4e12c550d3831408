import EventLoop
import Glibc
import LocationSupport
import Surroundings

/// The scans in a file or a FIFO, one a line.
final class ScanReader {
    let path: String
    let descriptor: Descriptor
    /// A FIFO, which has no end, since its next writer may come at any time.
    let isStream: Bool
    private var lines = LineBuffer()
    private var number = 0
    private var isSkippingLine = false

    init(_ path: String) throws(Failure) {
        var file = stat()
        isStream = stat(path, &file) == 0 && file.st_mode & S_IFMT == S_IFIFO
        guard let opened = Descriptor(open(path, (isStream ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC)) else {
            throw Failure("cannot read \(path)", code: errno, cure: "name a file that the bridge's user may read")
        }
        guard isStream || file.st_mode & S_IFMT == S_IFREG else { throw Failure("\(path) is not a file or a FIFO") }
        (self.path, descriptor) = (path, opened)
    }

    /// Nil at the end, or while a FIFO is empty. A failure names the line.
    func next() -> Result<ScanLine, Failure>? {
        while true {
            if let line = lines.next() {
                guard !isSkippingLine else {
                    isSkippingLine = false
                    continue
                }
                number += 1
                return Result { () throws(Failure) in try ScanLine(line) }.mapError { failure($0.description) }
            }
            if lines.count > ScanLine.longestInBytes {
                // The buffer passes over a blank line, and the rest of this one may be blank.
                lines = LineBuffer()
                [UInt8(ascii: "x")].withUnsafeBufferPointer { lines.append($0) }
                guard isSkippingLine else {
                    (isSkippingLine, number) = (true, number + 1)
                    return .failure(failure(ScanLine.tooLong.description))
                }
            }
            guard fill() else { return nil }
        }
    }

    /// For what is wrong with the line that was read last.
    func failure(_ problem: String) -> Failure { Failure("\(path), scan \(number): \(problem)") }

    private func fill() -> Bool {
        let before = lines.count
        descriptor.read(upTo: 65_536) { result in
            switch result {
            case .bytes(let bytes): lines.append(bytes)
            case .end: lines.finish()
            case .failed(let code): Log.warning(Failure("cannot read \(path)", code: code).description)
            case .nothingYet: break
            }
        }
        return lines.count > before
    }
}
