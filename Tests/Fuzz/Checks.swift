import FoundationEssentials
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning

let startOfRun = Now(uptime: Uptime(seconds: 100), wall: Timestamp(milliseconds: 1_773_482_400_000))

/// Unlike `precondition`, this keeps its message in an optimized build.
func require(_ holds: Bool, _ claim: @autoclosure () -> String) {
    if !holds { fatalError("it should hold that \(claim())") }
}

func requireJSON(_ line: [UInt8]) {
    require(
        line.firstIndex(of: UInt8(ascii: "\n")) == line.count - 1
            && (try? JSONDecoder().decode(Fields.self, from: Data(line))) != nil,
        "this is one line of JSON: \(String(decoding: line, as: UTF8.self))")
}

func requireSound(_ location: Location) {
    let amounts = [
        location.horizontalAccuracy, location.verticalAccuracy, location.speed, location.speedAccuracy,
        location.courseAccuracy, location.correctionAge,
    ].compactMap { $0 }
    require(
        location.coordinate.isValid && amounts.allSatisfy { $0.isFinite && $0 >= 0 }
            && (0..<360).contains(location.course ?? 0), "\(location) is in range")
    requireJSON(JSONWriter.line { $0.members(of: location) })
}

func requireSound(_ report: ReceiverReport) {
    switch report {
    case .fix(let location):
        requireSound(location)
    case .heading(let heading):
        require(
            [heading.magneticHeading, heading.trueHeading].allSatisfy { (0..<360).contains($0 ?? 0) }, "\(heading)")
    case .satellites(let satellites):
        for satellite in satellites { requireJSON(JSONWriter.line { $0.members(of: satellite) }) }
    case .noFix, .stray, .dispute:
        break
    }
}

extension [UInt8] {
    /// The bytes as a stream would bring them, `size` at a time.
    func inReads(of size: Int, _ use: (UnsafeBufferPointer<UInt8>) -> Void) {
        for start in stride(from: 0, to: count, by: size) { self[start...].prefix(size).withUnsafeBufferPointer(use) }
    }

    func lines(inReadsOf size: Int) -> [[UInt8]] {
        var buffer = LineBuffer()
        var lines: [[UInt8]] = []
        inReads(of: size) {
            buffer.append($0)
            while let line = buffer.next() { lines.append(line) }
        }
        buffer.finish()
        return lines + (buffer.next().map { [$0] } ?? [])
    }
}
