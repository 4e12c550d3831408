import Bridging
import LocationModel
import LocationSupport
import Positioning
import Testing

private func frame(_ payload: [UInt8]) -> [UInt8] {
    let head: [UInt8] = [0xD3, UInt8(payload.count >> 8), UInt8(payload.count & 0xFF)] + payload
    let crc = RTCMFramer.checksum(of: head[...])
    let tail: [UInt8] = [UInt8(crc >> 16), UInt8((crc >> 8) & 0xFF), UInt8(crc & 0xFF)]
    return head + tail
}

private func randomFrames(_ count: Int, _ dice: inout Seeded) -> [[UInt8]] {
    (0..<count).map { _ in
        frame((0..<Int.random(in: 0...1023, using: &dice)).map { _ in UInt8.random(in: 0...255, using: &dice) })
    }
}

@Suite struct RTCMTests {
    /// The check value that the catalogues of CRCs give for CRC-24Q.
    @Test func theChecksumIsCRC24Q() { #expect(RTCMFramer.checksum(of: Array("123456789".utf8)[...]) == 0xCD_E703) }

    @Test(arguments: 0..<20) func aDamagedFrameCostsOnlyItselfHoweverTheStreamIsCut(seed: Int) {
        var dice = Seeded(seed)
        var frames = randomFrames(12, &dice)
        var damaged = frames
        damaged[3][Int.random(in: 0..<min(damaged[3].count, seed + 1), using: &dice)] ^= 1 << (seed % 8)
        frames.remove(at: 3)
        var (framer, found, rest) = (RTCMFramer(), [[UInt8]](), Array(damaged.joined())[...])
        while !rest.isEmpty {
            let piece = rest.prefix(Int.random(in: 1...700, using: &dice))
            found += framer.frames(in: piece)
            rest.removeFirst(piece.count)
        }
        #expect(found == frames)
    }

    @Test(arguments: 0..<20) func aSlowPortGetsWholeFramesInOrderAndTheNewestLast(seed: Int) {
        var dice = Seeded(seed)
        let frames = randomFrames(100, &dice)
        var (queue, written, hasDropped) = (CorrectionQueue(), [UInt8](), false)
        for (index, each) in frames.enumerated() {
            if queue.add([each]) { hasDropped = true }
            var room = index == frames.count - 1 ? Int.max : Int.random(in: 0...400, using: &dice)
            queue.drain(now: Uptime(seconds: 0)) { bytes in
                let taken = bytes.prefix(room)
                written += taken
                room -= taken.count
                return taken.count
            }
        }
        var framer = RTCMFramer()
        let whole = framer.frames(in: written)
        #expect(hasDropped && queue.isEmpty && whole.last == frames.last)
        #expect(Array(whole.joined()) == written && whole == frames.filter(whole.contains))
    }
}

@Suite struct NTRIPTests {
    private static let answers: [(String, CasterResponse.Verdict?, String)] = [
        ("ICY 200 OK\r\nabc", .corrections, "abc"),
        ("ICY 200 OK\r", nil, ""),
        ("HTTP/1.1 200 OK\r\nContent-Type: gnss/data\r\n\r\nabc", .corrections, "abc"),
        (
            "HTTP/1.1 200 OK\nTRANSFER-ENCODING:Chunked\n\n2;x=1\r\nab\r\nA\r\n0123456789\r\n0\r\n\r\nmore",
            .corrections, "ab0123456789"
        ),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nffffffffff\r\n", .malformed, ""),
        ("SOURCETABLE 200 OK\r\nSTR", .table, "STR"),
        ("HTTP/1.1 200 OK\r\nContent-Type: gnss/sourcetable\r\n\r\nSTR", .table, "STR"),
        ("HTTP/1.0 401 Unauthorized\r\n", .unauthorized, ""),
        ("ERROR - Bad Password\r\n", .unauthorized, ""),
        ("HTTP/1.1 404 Not Found\r\n", .notFound, ""),
        ("HTTP/1.1 503 Busy\r\n", .refused(status: 503), ""),
        ("SSH-2.0-OpenSSH\r\n", .malformed, ""),
        ("HTTP/1.1 200 OK\r\n" + String(repeating: "A: b\r\n", count: 1400), .malformed, ""),
    ]

    @Test(arguments: answers, [1, 100_000])
    func aCastersAnswer(answer: (String, CasterResponse.Verdict?, String), readSize: Int) {
        var (response, body) = (CasterResponse(), [UInt8]())
        let bytes = Array(answer.0.utf8)
        for start in stride(from: 0, to: bytes.count, by: readSize) {
            body += response.consume(Array(bytes[start...].prefix(readSize)))
        }
        #expect(response.verdict == answer.1)
        #expect(String(decoding: body, as: UTF8.self) == answer.2)
    }

    @Test func longitudesPast180AreWestAndATableHasALimit() {
        var table = SourceTable()
        table.consume(Array("STR;EAST;;;;;;;;10;20\nSTR;NONE\nSTR;ODD;;;;;;;;nan;1e999\nSTR;WEST;;;;;;;;10;350\n".utf8))
        #expect(
            table.ranked(from: Coordinate(latitude: 10, longitude: -9)).map(\.mount.name) == [
                "WEST", "EAST", "NONE", "ODD",
            ])
        table.consume([UInt8](repeating: 0x41, count: SourceTable.longestInBytes))
        #expect(table.isTooLong && table.mounts.count == 4)
    }

    @Test func anAddressMayHaveAnEMailAddressForItsUser() throws {
        let address = try PeerAddress("NTRIPS://me@example.org@[::1]/A%20B", scheme: "ntrip", port: 2101, tlsPort: 443)
        #expect(address.usesTLS && address.user == "me@example.org" && address.path == "A B")
        #expect(address.server.description == "[::1]:443")
    }
}
