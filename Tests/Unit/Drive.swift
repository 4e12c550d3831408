import Geodesy
import Geofencing
import Glibc
import LocationModel
import LocationSupport
import Motion
import Positioning

/// Drives a monitor with fixes given as metres east and north of a centre.
struct Drive {
    var monitor = RegionMonitor()
    var estimator = MotionEstimator()
    var cadence = FixCadence()
    var clock = 0.0
    var center = home
    var events: [RegionEvent] = []
    var position = SIMD2<Double>.zero
    /// The last fix's, as it would be published.
    var accuracy: Double?

    init(from east: Double = 0, center: Coordinate = home, _ regions: Region...) throws {
        (self.center, position.x) = (center, east)
        for region in regions { try add(region) }
    }

    mutating func add(_ region: Region) throws { _ = monitor.add(region, boundary: try Boundary(region.shape)) }

    var kinds: [String] { events.map { "\($0.event)\($0.initial == true ? "*" : "")" } }

    mutating func fix(
        error: SIMD2<Double> = .zero, velocity: SIMD2<Double> = .zero, accuracy: Double? = 3.6,
        quality: Location.Quality = .standard
    ) {
        var location = Location(
            timestamp: noon + clock, coordinate: center.offset(east: position.x + error.x, north: position.y + error.y))
        (location.horizontalAccuracy, location.quality, location.speed) = (accuracy, quality, velocity.length)
        location.course = velocity == .zero ? nil : atan2(velocity.x, velocity.y).degrees.compassDegrees
        let arrival = Uptime(seconds: clock)
        let fix = estimator.rated(
            Fix(location: location, arrival: arrival, continuesPath: cadence.note(location.timestamp, at: arrival)))
        self.accuracy = fix.location.horizontalAccuracy
        if let step = estimator.step(to: fix) { events += monitor.process(step).filter(\.isWanted).map(\.event) }
        clock += 1
    }

    mutating func stay(
        _ seconds: Int, error: SIMD2<Double> = .zero, accuracy: Double? = 3.6, quality: Location.Quality = .standard
    ) {
        for _ in 0..<seconds { fix(error: error, accuracy: accuracy, quality: quality) }
    }

    mutating func go(to east: Double, speed: Double, accuracy: Double? = 3.6) {
        let velocity = SIMD2(east > position.x ? speed : -speed, 0)
        while (east - position.x) * velocity.x > 0 {
            position += velocity
            fix(velocity: velocity, accuracy: accuracy)
        }
    }
}

func circle(_ radius: Double, name: String = "r", east: Double = 0, _ change: (inout Region) -> Void = { _ in })
    -> Region
{
    var region = Region(identifier: name, center: home.offset(east: east), radius: radius)
    change(&region)
    return region
}
