import GPSD
import GeoFiles
import LocationModel
import LocationSupport
import NMEA
import Positioning
import UBX

func fuzzNMEA(_ bytes: [UInt8]) {
    for stream in [bytes, withChecksums(bytes)] {
        let reports = decode(stream, inReadsOf: 4096)
        reports.forEach(requireSound)
        require(reports == decode(stream, inReadsOf: 7), "the size of reads changes nothing")
    }
}

private func decode(_ bytes: [UInt8], inReadsOf size: Int) -> [ReceiverReport] {
    var decoder = NMEADecoder(isLive: bytes.count.isMultiple(of: 2))
    decoder.readsSatellites = true
    var reports: [ReceiverReport] = []
    bytes.inReads(of: size) { decoder.consume($0, now: startOfRun, to: &reports) }
    decoder.pause(isFinal: true, now: startOfRun, to: &reports)
    return reports
}

/// Without this, nearly every mutation would end at the checksum.
private func withChecksums(_ bytes: [UInt8]) -> [UInt8] {
    let digits = Array("0123456789ABCDEF".utf8)
    var stream: [UInt8] = []
    for line in bytes.split(separator: UInt8(ascii: "\n")) {
        let body = line.prefix { $0 != UInt8(ascii: "*") }
        let sum = Int(body.dropFirst().reduce(0, ^))
        stream += body
        stream += [UInt8(ascii: "*"), digits[sum >> 4], digits[sum & 15], 0x0D, 0x0A]
    }
    return stream
}

/// The size of reads may matter here, since a frame inside another one counts only if it comes in an earlier read.
func fuzzUBX(_ bytes: [UInt8]) {
    for (stream, size) in [(bytes, 7), (withFrameChecksums(bytes), 4096), (withFrameChecksums(bytes), 7)] {
        var decoder = MixedDecoder(isLive: bytes.count.isMultiple(of: 2))
        decoder.readsSatellites = true
        var reports: [ReceiverReport] = []
        stream.inReads(of: size) { decoder.consume($0, now: startOfRun, to: &reports) }
        decoder.pause(isFinal: true, now: startOfRun, to: &reports)
        reports.forEach(requireSound)
        for case .fix(let location) in reports { require(location.quality != nil, "every fix has been flagged good") }
    }
}

private func withFrameChecksums(_ bytes: [UInt8]) -> [UInt8] {
    var (stream, start) = (bytes, 0)
    while start + 8 <= stream.count {
        let end = start + 6 + Int(stream[start + 4]) + 256 * Int(stream[start + 5])
        guard stream[start] == 0xB5, stream[start + 1] == 0x62, end + 2 <= stream.count else {
            start += 1
            continue
        }
        (stream[end], stream[end + 1]) = stream[start + 2..<end].reduce((0, 0)) { ($0.0 &+ $1, $0.1 &+ $0.0 &+ $1) }
        start = end + 2
    }
    return stream
}

func fuzzGPSD(_ bytes: [UInt8]) {
    var decoder = GPSDDecoder(device: nil, opened: startOfRun.uptime)
    var reports: [ReceiverReport] = []
    decoder.readsSatellites = true
    var pathBreaks: [Int] = []
    var now = startOfRun
    for line in bytes.split(separator: UInt8(ascii: "\n")) {
        now = Now(uptime: now.uptime + 0.5, wall: now.wall + 0.5)
        Array(line + [UInt8(ascii: "\n")]).inReads(of: 4096) {
            pathBreaks += decoder.consume($0, now: now, to: &reports).pathBreaks
        }
    }
    pathBreaks += decoder.pause(isFinal: true, now: now, to: &reports).pathBreaks
    reports.forEach(requireSound)
    for index in pathBreaks {
        require(reports[index].time != nil, "a new path starts with an epoch")
    }
}

func fuzzGPX(_ bytes: [UInt8]) {
    _ = GPXPlayer.recognizes(bytes[...])
    let player = GPXPlayer(start: startOfRun.wall)
    for pass in 1... {
        var steps: [GPXPlayer.Step] = []
        bytes.inReads(of: 200) { if steps.last?.fault == nil { steps.append(player.consume($0)) } }
        if steps.last?.fault == nil { steps.append(player.consume(nil)) }
        steps.flatMap(\.locations).forEach(requireSound)
        guard steps.last?.needsRewind == true else { return }
        require(pass == 1, "a file is read at most twice")
    }
}
