import Geodesy
import Geofencing
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import RegionImport

@testable import locationd

func fuzzRequests(_ bytes: [UInt8]) {
    let lines = bytes.lines(inReadsOf: 4096)
    require(lines == bytes.lines(inReadsOf: 5), "the size of reads changes nothing")
    for line in lines.map(RequestLine.init) {
        switch line.request {
        case .failure(let error):
            requireJSON(line.address.error(error))
        case .success(let request):
            requireJSON(line.address.reply())
            if case .addRegion(let region) = request { watch(region) }
        }
    }
}

func fuzzFeatures(_ bytes: [UInt8]) {
    guard let features = try? FeatureFile.features(in: bytes) else { return }
    let regions = RegionImporter(features, stem: "file", radius: 50).regions.map(\.region)
    require(Set(regions.map(\.identifier)).count == regions.count, "identifiers are distinct")
    for region in regions {
        let line = JSONWriter.line { json in
            json.member("op", "addRegion")
            json.members(of: region)
        }
        guard case .success(.addRegion(let sent)) = RequestLine(line).request, (try? Boundary(sent.shape)) != nil else {
            return require(false, "the daemon takes \(String(decoding: line, as: UTF8.self))")
        }
        watch(sent)
    }
}

private func watch(_ region: Region) {
    guard let boundary = try? Boundary(region.shape) else { return }
    var monitor = RegionMonitor()
    monitor.remove(monitor.add(region, boundary: boundary))
    for (latitude, longitude) in [(47.25, 8.5), (0, 180), (-90, 0)] {
        let depth = boundary.depth(at: Coordinate(latitude: latitude, longitude: longitude), limit: 1000)
        require(!depth.isNaN, "a depth is a number")
    }
}

private let scratchFile = shm_open("/locationd-fuzz-\(getpid())", O_RDWR | O_CREAT | O_EXCL, 0o600)

func fuzzConfiguration(_ bytes: [UInt8]) {
    let file = scratchFile
    shm_unlink("/locationd-fuzz-\(getpid())")
    require(ftruncate(file, 0) == 0 && pwrite(file, bytes, bytes.count, 0) == bytes.count, "the file is written")
    for (region, _) in (try? Configuration(path: "/proc/self/fd/\(file)"))?.service.regions ?? [] { watch(region) }
}

func fuzzSources(_ bytes: [UInt8]) {
    guard let address = try? SourceAddress(String(decoding: bytes, as: UTF8.self)) else { return }
    requireJSON(JSONWriter.line { $0.member("source", address.name) })
}

func fuzzTimesAndDegrees(_ bytes: [UInt8]) {
    let text = String(decoding: bytes, as: UTF8.self)
    if let time = Timestamp(text) { require(Timestamp(time.description) == time, "\(time) reads back") }
    if let degrees = WrittenDegrees(text) { require(degrees.value.isFinite, "degrees are finite") }
    switch WrittenPoint(text) {
    case .point(let point): require(point.isValid, "a point is on the Earth")
    case .shortPlusCode(let code, _):
        require(code.point(near: Coordinate(latitude: 90, longitude: 180)).isValid, "a Plus Code is on the Earth")
    case .unreadable, .words: break
    }
}
