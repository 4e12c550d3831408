import EventLoop
import LocationSupport
import Scheduling
import Surroundings

/// Stands in for the radio. A FIFO is read as it is written, and a file while a position is wanted.
final class ScanFile: Scanner {
    /// Seconds for which a scan can be marked.
    private static let recentAge = 10.0

    private let reader: ScanReader
    private let loop: EventLoop
    private let handler: (ScanEvent) -> Void
    private var watcher: IOWatcher?
    private var (isWanted, isAsked, isBusy) = (false, false, false)
    private var last: (scan: Scan, read: Uptime)?
    private lazy var turn = Timer(on: loop) { [unowned self] in readNext() }

    init(_ reader: ScanReader, on loop: EventLoop, handler: @escaping (ScanEvent) -> Void) throws(Failure) {
        (self.reader, self.loop, self.handler) = (reader, loop, handler)
        guard reader.isStream else { return }
        watcher = try IOWatcher(reader.descriptor, on: loop) { [unowned self] _ in readNext() }
        watcher?.isEnabled = false
    }

    func follow(_ pace: ScanPace) {
        isWanted = reader.isStream || pace.interval != nil
        turn.start(after: 0)
    }

    func scanNow() {
        if let (scan, read) = last.take(), .now - read <= Self.recentAge {
            return handler(.scan(scan, age: 0, isPartial: false))
        }
        isAsked = true
        turn.start(after: 0)
    }

    func resume() {
        isBusy = false
        turn.start(after: 0)
    }

    private func readNext() {
        watcher?.isEnabled = false
        guard !isBusy, isWanted || isAsked else { return }
        switch reader.next() {
        case .success(let line)?:
            (last, isAsked, isBusy) = (isAsked ? nil : (line.scan, .now), false, true)
            handler(.scan(line.scan, age: 0, isPartial: false))
        case .failure(let failure)?:
            Log.warning(failure.description)
            turn.start(after: 0)
        case nil:
            watcher?.isEnabled = true
            guard isAsked, !reader.isStream else { return }
            isAsked = false
            handler(.failure(Failure("\(reader.path) has no more scans")))
        }
    }
}
