import GPSD
import GeoFiles
import LocationModel
import LocationSupport
import NMEA
import Positioning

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

func fuzzGPSD(_ bytes: [UInt8]) {
    var decoder = GPSDDecoder(device: nil, opened: startOfRun.uptime)
    var reports: [ReceiverReport] = []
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
        if case .fix = reports[index] { continue }
        require(false, "a new path starts with a fix")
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
