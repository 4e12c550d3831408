import Glibc

/// One program holds every target, and $FUZZ_TARGET chooses. Each has a folder of the same name in Seeds.
private let target: @Sendable ([UInt8]) -> Void = {
    switch getenv("FUZZ_TARGET").map({ String(cString: $0) }) {
    case "configuration": fuzzConfiguration
    case "features": fuzzFeatures
    case "gpsd": fuzzGPSD
    case "gpx": fuzzGPX
    case "nmea": fuzzNMEA
    case "ntrip": fuzzNTRIP
    case "peers": fuzzPeers
    case "requests": fuzzRequests
    case "rtcm": fuzzRTCM
    case "sources": fuzzSources
    case "surroundings": fuzzSurroundings
    case "times": fuzzTimesAndDegrees
    case "ubx": fuzzUBX
    case "watch": fuzzWatch
    default: fatalError("FUZZ_TARGET must name a folder in Tests/Fuzz/Seeds; use scripts/fuzz")
    }
}()

@_cdecl("LLVMFuzzerTestOneInput")
public func testOneInput(_ start: UnsafePointer<UInt8>, _ count: Int) -> CInt {
    target(Array(UnsafeBufferPointer(start: start, count: count)))
    return 0
}
