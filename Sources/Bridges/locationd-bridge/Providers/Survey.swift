import CLinux
import EventLoop
import Glibc
import LocationSupport
import Surroundings

/// Learns a file of scans with their positions.
enum Survey {
    private static let mostWarnings = 5

    /// A bad line is named and left out. A file with nothing to learn is a failure.
    static func learn(_ reader: ScanReader, into store: WiFiStore) throws(Failure) {
        guard !reader.isStream else { throw Failure("\(reader.path) is a pipe; save the survey in a file") }
        var (read, refused, moves, firstFailure) = (0, 0, 0, Failure?.none)
        let learned = try store.survey(of: reader.path, digest: digest(of: reader.descriptor), time: Now.current.wall) {
            while let line = reader.next() {
                read += 1
                if case .success(let good) = line, let spot = good.spot { return (good.scan, spot) }
                var failure = reader.failure(#"it has no "position" with "latitude", "longitude" and "accuracy""#)
                if case .failure(let cause) = line { failure = cause }
                (refused, firstFailure) = (refused + 1, firstFailure ?? failure)
                if refused <= mostWarnings { Log.warning(failure.description) }
            }
            return nil
        } moved: { count in
            moves += 1
            let problem =
                "\(count) of its access points were learned far from here, so they are taken to travel and are not "
                + "used; if a position is mistyped, correct it and restart"
            if moves <= mostWarnings { Log.warning(reader.failure(problem).description) }
        }
        locationd_trim_heap()
        guard let learned else { return Log.info("\(reader.path) has been learned before") }
        let sparse = "too few usable access points"
        guard learned > 0 else {
            let cause = read == 0 ? "it is empty" : firstFailure?.description ?? "its scans have \(sparse)"
            throw Failure("nothing was learned from \(reader.path): \(cause)")
        }
        let rest = [(refused, "could not be read"), (read - refused - learned, "had \(sparse)")].filter { $0.0 > 0 }
        Log.info("learned \(learned) of the \(read) scans in \(reader.path)" + rest.map { "; \($0) \($1)" }.joined())
    }

    /// A hash of the contents, by which a restart knows the file again.
    private static func digest(of file: Descriptor) -> Int64 {
        var (hash, hasMore) = (Fingerprint(), true)
        while hasMore {
            file.read(upTo: 65_536) { result in
                guard case .bytes(let bytes) = result else {
                    hasMore = false
                    return
                }
                hash.add(bytes)
            }
        }
        lseek(file.number, 0, SEEK_SET)
        return Int64(bitPattern: hash.value)
    }
}
