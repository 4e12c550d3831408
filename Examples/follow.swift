// Prints LATITUDE,LONGITUDE after every 25 m, and outlives restarts of the daemon.
// Make it the main.swift of a target that depends on LocationClient: see docs/swift.md.
@preconcurrency import Glibc
import LocationClient

let manager = LocationManager()
do {
    for try await update in manager.locationUpdates(distanceFilter: 25) {
        switch update {
        case .value(let location):
            print("\(location.latitude),\(location.longitude)")
            fflush(nil)
        case .notice(let notice):
            fputs("\(notice)\n", stderr)
        }
    }
} catch {
    fputs("\(error)\n", stderr)
    exit(1)
}
