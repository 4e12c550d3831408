import CLinux
import GeoFiles
import Glibc
import LocationSupport

/// A GPX file that is valid after every point, so that the program may be killed at any time.
final class TrackFile {
    struct Fault: Error, CustomStringConvertible {
        let description: String
    }

    /// What to do with a file that exists: refuse it, replace it, or go on with it.
    enum Mode { case create, replace, append }

    /// How much of a file's start and end is looked at. A full disk leaves spaces behind the closing tags.
    private static let inspectedBytes = 4096
    /// Bounds what a power cut loses, without wearing a memory card at 10 Hz.
    private static let syncPeriod = Duration.seconds(5)

    private let path: String
    private let descriptor: Int32
    /// Where the closing tags start.
    private var end = 0
    private var size = 0
    private var lastSync: ContinuousClock.Instant?

    /// Refuses what can be refused before the daemon is asked, which would start a replay.
    static func check(_ path: String, mode: Mode) throws(Fault) {
        var found = stat()
        guard stat(path, &found) == 0 else { return }
        guard found.st_mode & S_IFMT == S_IFREG else {
            throw Fault(description: "\(path.quoted) is not a regular file; name one, such as track.gpx")
        }
        guard mode != .create else {
            throw Fault(description: "\(path.quoted) exists; choose another name, or give --append or --force")
        }
    }

    init(path: String, mode: Mode) throws(Fault) {
        // A size limit then fails the write, as a full disk does.
        signal(SIGXFSZ, SIG_IGN)
        self.path = path
        descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | (mode == .create ? O_EXCL : 0), 0o666)
        guard descriptor >= 0 else {
            throw Fault(
                description: "cannot create \(path.quoted): \(String(cString: strerror(errno))); choose another path")
        }
        guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK else {
            throw Fault(description: "another program is recording to \(path.quoted); stop it, or choose another name")
        }
        if mode == .replace, ftruncate(descriptor, 0) != 0 { throw writeFault() }
        size = Int(lseek(descriptor, 0, SEEK_END))
        try append(size == 0 ? GPXWriter.opening : resume())
    }

    /// Finds the closing tags, and returns what starts a new segment there.
    private func resume() throws(Fault) -> String {
        func read(at offset: Int) -> [UInt8] {
            var bytes = [UInt8](repeating: 0, count: Self.inspectedBytes)
            let count = pread(descriptor, &bytes, Self.inspectedBytes, off_t(offset))
            return Array(bytes.prefix(max(count, 0)))
        }
        let start = max(size - Self.inspectedBytes, 0)
        guard let (offset, text) = GPXWriter.continuation(head: read(at: 0), tail: read(at: start)) else {
            throw Fault(
                description:
                    "\(path.quoted) is not a track as locationctl writes them, and was left as it is; choose another name"
            )
        }
        end = start + offset
        return text
    }

    deinit {
        fdatasync(descriptor)
        close(descriptor)
    }

    func append(_ text: String) throws(Fault) {
        let bytes = Array((text + GPXWriter.closing).utf8)
        // The file first grows by spaces, which XML allows at its end. If the disk is full, the closing tags are intact.
        try write([UInt8](repeating: UInt8(ascii: " "), count: max(end + bytes.count - size, 0)), at: size)
        try write(bytes, at: end)
        (end, size) = (end + text.utf8.count, max(size, end + bytes.count))
        if let lastSync, lastSync.duration(to: .now) < Self.syncPeriod { return }
        guard fdatasync(descriptor) == 0 else { throw writeFault() }
        lastSync = .now
    }

    private func write(_ bytes: [UInt8], at offset: Int) throws(Fault) {
        var rest = bytes[...]
        while !rest.isEmpty {
            let count = rest.withUnsafeBytes {
                pwrite(descriptor, $0.baseAddress, $0.count, off_t(offset + rest.startIndex))
            }
            guard count > 0 else { throw writeFault() }
            rest = rest.dropFirst(count)
        }
    }

    private func writeFault() -> Fault {
        let cause = String(cString: strerror(errno))
        return Fault(description: "cannot write \(path.quoted): \(cause); make room, or record to another disk")
    }
}
