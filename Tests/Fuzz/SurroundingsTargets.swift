import LocationModel
import LocationProtocol
import LocationSupport
import Surroundings

/// A line of scans, a server's answer, a modem's cell and sentences, and a request to a bridge's socket.
func fuzzSurroundings(_ bytes: [UInt8]) {
    let now = Now(uptime: Uptime(seconds: 0), wall: Timestamp(milliseconds: 1_790_000_000_000))
    func requireReportable(_ location: Location) {
        let line = try? Request.reportLocation(ProvidedLocation(location, validFor: 30)).line(id: nil)
        require(line != nil && location.coordinate.isValid, "a position can be reported")
    }
    if let line = try? ScanLine(bytes) {
        requireJSON(GeolocateQuery(line.scan).body)
        var matcher = ScanMatcher(line.scan) { _ in true }
        if let spot = line.spot {
            matcher.compare(with: line.scan.hearings.sorted { $0.address < $1.address }, at: spot)
        }
        if let match = matcher.best {
            require(match.difference < 1e-9, "a scan is like itself")
            requireReportable(match.spot.location(at: now.wall, quality: .wifi))
        }
    }
    if let spot = try? GeolocateQuery.spot(inAnswer: bytes, status: 200) {
        requireReportable(spot.location(at: now.wall, quality: .wifi))
    }
    let text = String(decoding: bytes, as: UTF8.self)
    if let cell = Cell(modemManager: text) { requireJSON(GeolocateQuery(cell, radioType: "lte").body) }
    var sentences = ModemSentences()
    for part in text.split(separator: "|") { sentences.newFix(in: String(part), now: now).map(requireReportable) }
    var address = ReplyAddress.none
    if let request = try? SurroundingsRequest(line: bytes, address: &address) { requireJSON(request.line) }
}
