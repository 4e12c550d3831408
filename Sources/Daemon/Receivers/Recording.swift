import EventLoop
import GeoFiles
import Glibc
import LocationSupport
import Positioning
import UBX

/// A receiver's log or a GPX file, read a little at a time.
final class Recording {
    /// A report, and whether it is the first of another receiver.
    typealias Item = (report: ReceiverReport, breaksPath: Bool)

    private enum Format {
        case log
        case gpx(GPXPlayer)
    }

    /// How much of the file's start is read to tell its format.
    private static let sampleBytes = 1024
    private static let readBytes = 4096

    private let path: String
    private let file: Descriptor
    private var format = Format.log
    private var decoder = MixedDecoder(isLive: false)
    private(set) var isFinished = false
    /// Set when the file proves broken, after all that came before the fault.
    private(set) var failure: Failure?

    init(path: String) throws(Failure) {
        self.path = path
        var kind = stat()
        guard let opened = Descriptor(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)), fstat(opened.number, &kind) == 0
        else {
            throw Failure(path, code: errno, cure: "name an NMEA or UBX log, or a GPX file that locationd may read")
        }
        guard kind.st_mode & S_IFMT == S_IFREG else {
            throw Failure("\(path) is not a file; for a device, use serial:\(path)")
        }
        file = opened
        var start = [UInt8](repeating: 0, count: Self.sampleBytes)
        let count = max(pread(file.number, &start, start.count, 0), 0)
        if GPXPlayer.recognizes(start[..<count]) || path.lowercased().hasSuffix(".gpx") {
            format = .gpx(GPXPlayer(start: Now.current.wall))
        }
    }

    var counts: StreamCounts? { if case .log = format { decoder.counts } else { nil } }

    /// The reports of the next stretch of the file, of which there may be none.
    func readMore(wantsSatellites: Bool) -> [Item] {
        var reports: [Item] = []
        decoder.readsSatellites = wantsSatellites
        file.read(upTo: Self.readBytes) { result in
            switch result {
            case .bytes(let bytes): reports = consume(bytes)
            case .end: reports = consume(nil)
            case .failed(let code): (isFinished, failure) = (true, Failure(path, code: code))
            case .nothingYet: break
            }
        }
        return reports
    }

    private func consume(_ bytes: UnsafeBufferPointer<UInt8>?) -> [Item] {
        isFinished = bytes == nil
        switch format {
        case .log:
            var reports: [ReceiverReport] = []
            let outcome =
                if let bytes {
                    decoder.consume(bytes, now: .current, to: &reports)
                } else {
                    decoder.pause(isFinal: true, now: .current, to: &reports)
                }
            return reports.indices.map { (reports[$0], outcome.pathBreaks.contains($0)) }
        case .gpx(let player):
            let step = player.consume(bytes)
            if let fault = step.fault { (isFinished, failure) = (true, Failure("\(path):\(fault)")) }
            if step.needsRewind { isFinished = lseek(file.number, 0, SEEK_SET) != 0 }
            return step.locations.map { (.fix($0), false) }
        }
    }
}
