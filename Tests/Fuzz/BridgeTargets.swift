import Bridging
import LocationModel
import Positioning

/// What a client sends to the gpsd bridge.
func fuzzWatch(_ bytes: [UInt8]) {
    var reader = GPSDRequestReader()
    for byte in bytes {
        switch reader.consume(byte) {
        case .watch?: requireJSON(GPSDWriter.watch(reader.policy))
        case .invalid(let message)?: requireJSON(GPSDWriter.error(message))
        default: break
        }
    }
}

/// What a caster sends: its head, chunks, and its table.
func fuzzNTRIP(_ bytes: [UInt8]) {
    func read(inReadsOf size: Int) -> (verdict: CasterResponse.Verdict?, body: [UInt8]) {
        var (response, body) = (CasterResponse(), [UInt8]())
        bytes.inReads(of: size) { body += response.consume(Array($0)) }
        return (response.verdict, body)
    }
    let (verdict, body) = read(inReadsOf: 4096)
    require((verdict, body) == read(inReadsOf: 3), "the size of reads changes nothing")
    var table = SourceTable()
    table.consume(body)
    for (mount, distance) in table.ranked(from: Coordinate(latitude: 47, longitude: 8)) {
        require(distance?.isFinite != false, "a distance is a number")
        let text = [mount.name, mount.place, mount.format, mount.systems].joined()
        require(!text.unicodeScalars.contains { $0.properties.generalCategory == .control }, "a table is plain text")
    }
}

/// The input is a stream, and also the contents of a frame that comes after it.
func fuzzRTCM(_ bytes: [UInt8]) {
    let payload = Array(bytes.prefix(1023))
    var frame: [UInt8] = [0xD3, UInt8(payload.count >> 8), UInt8(payload.count & 0xFF)] + payload
    let crc = RTCMFramer.checksum(of: frame[...])
    frame += [UInt8(crc >> 16), UInt8((crc >> 8) & 0xFF), UInt8(crc & 0xFF)]
    let pause = [UInt8](repeating: 0, count: RTCMFramer.longestFrameInBytes)
    let stream: [UInt8] = bytes + pause + frame
    var (whole, cut, found) = (RTCMFramer(), RTCMFramer(), [[UInt8]]())
    stream.inReads(of: 37) { found += cut.frames(in: $0) }
    require(found == whole.frames(in: stream), "the size of reads changes nothing")
    require(found.last == frame, "a frame after any noise is found")
    require(found.allSatisfy { RTCMFramer.checksum(of: $0[...]) == 0 }, "every frame has a right CRC")
}

/// A peer's address, and a name on its way into topics.
func fuzzPeers(_ bytes: [UInt8]) {
    let text = String(decoding: bytes, as: UTF8.self)
    require(text.slug.utf8.allSatisfy { (0x2D...0x7A).contains($0) && $0 != 0x2F }, "a slug is one level of a topic")
    guard let caster = try? PeerAddress(text, scheme: "ntrip", port: 2101, tlsPort: 443) else { return }
    let request = CasterRequest.bytes(for: caster, mount: caster.path, password: text, isVersion2: false, gga: nil)
    require(request.filter { $0 == 0x0A }.count == (caster.user == nil ? 4 : 5), "an address adds no line to a request")
}
