import LocationModel

/// How the model's values are written. Each adds its members to an object that is already open.
extension JSONWriter {
    package mutating func members(of location: Location) {
        member("timestamp", location.timestamp)
        member("latitude", location.latitude, decimals: 9)
        member("longitude", location.longitude, decimals: 9)
        member("horizontalAccuracy", location.horizontalAccuracy, decimals: 3)
        member("altitude", location.altitude, decimals: 4)
        member("ellipsoidalAltitude", location.ellipsoidalAltitude, decimals: 4)
        member("verticalAccuracy", location.verticalAccuracy, decimals: 3)
        member("speed", location.speed, decimals: 3)
        member("speedAccuracy", location.speedAccuracy, decimals: 3)
        member("course", direction: location.course, decimals: 4)
        member("courseAccuracy", location.courseAccuracy, decimals: 3)
        member("quality", location.quality?.rawValue)
        member("satellites", location.satellites)
        if let dilution = location.dilution {
            member("dilution") {
                $0.member("horizontal", dilution.horizontal, decimals: 2)
                $0.member("vertical", dilution.vertical, decimals: 2)
                $0.member("position", dilution.position, decimals: 2)
            }
        }
        member("correctionAge", location.correctionAge, decimals: 1)
        member("floor", location.floor)
        member("dateAssumed", location.dateAssumed)
        member("source", location.source)
        member("cached", location.cached)
        member("age", location.age, decimals: 3)
    }

    package mutating func members(of heading: Heading) {
        member("timestamp", heading.timestamp)
        member("magneticHeading", direction: heading.magneticHeading, decimals: 3)
        member("trueHeading", direction: heading.trueHeading, decimals: 3)
        member("headingAccuracy", heading.headingAccuracy, decimals: 1)
        member("source", heading.source.rawValue)
        member("calibrated", heading.calibrated)
        member("x", heading.x, decimals: 3)
        member("y", heading.y, decimals: 3)
        member("z", heading.z, decimals: 3)
    }

    package mutating func members(of satellite: Satellite) {
        member("system", satellite.system.rawValue)
        member("id", satellite.id)
        member("elevation", satellite.elevation, decimals: 1)
        member("azimuth", satellite.azimuth, decimals: 1)
        member("snr", satellite.snr, decimals: 1)
        member("used", satellite.used)
    }

    package mutating func members(of status: Status) {
        if let sources = status.sources {
            key("sources")
            array(sources) { json, source in json.object { $0.members(of: source) } }
        }
        member("headingAvailable", status.headingAvailable)
        if let compass = status.compass {
            member("compass") { json in
                json.member("sensor", compass.sensor)
                json.member("accelerometer", compass.accelerometer)
                json.member("calibrated", compass.calibrated)
                json.key("notes")
                json.array(compass.notes) { $0.string($1) }
            }
        }
        member("locationServicesEnabled", status.locationServicesEnabled)
        member("authorization", status.authorization.rawValue)
        member("approximate", status.approximate)
        member("blindness", status.blindness)
        member("horizontalAccuracy", status.horizontalAccuracy, decimals: 3)
        member("quality", status.quality?.rawValue)
        if let history = status.history { member("history") { $0.members(of: history) } }
    }

    package mutating func members(of span: TimeSpan) {
        member("from", span.from)
        member("to", span.to)
    }

    package mutating func members(of point: Coordinate) {
        member("latitude", point.latitude)
        member("longitude", point.longitude)
    }

    package mutating func members(of history: HistoryStatus) {
        member("enabled", history.enabled)
        member("keepDays", history.keepDays)
        member("problem", history.problem)
    }

    private mutating func members(of source: SourceStatus) {
        member("source", source.source)
        member("state", source.state.rawValue)
        member("reason", source.reason)
        member("active", source.active)
        member("standing", source.standing)
        member("device", source.device)
        member("baud", source.baud)
        member("correctionAge", source.correctionAge, decimals: 1)
        member("sentences", source.sentences)
        member("corruptSentences", source.corruptSentences)
        member("discardedBytes", source.discardedBytes)
    }

    package mutating func members(of event: RegionEvent) {
        member("event", event.event.rawValue)
        member("identifier", event.identifier)
        member("initial", event.initial)
        member("timestamp", event.timestamp)
        member("location") { $0.members(of: event.location) }
    }

    package mutating func members(of event: AlarmEvent) {
        member("event", event.event.rawValue)
        member("identifier", event.identifier)
        member("cause", event.cause.rawValue)
        member("reason", event.reason)
        member("timestamp", event.timestamp)
    }

    package mutating func members(of alarm: Alarm) {
        member("identifier", alarm.identifier)
        member("cause", alarm.cause.rawValue)
        member("state", alarm.state.rawValue)
        member("reason", alarm.reason)
        member("timestamp", alarm.timestamp)
    }

    package mutating func members(of proximity: Proximity) {
        member("identifier", proximity.identifier)
        measures(of: proximity)
    }

    /// All but the identifier.
    package mutating func measures(of proximity: Proximity) {
        member("state", proximity.state.rawValue)
        member("depth", proximity.depth, decimals: 3)
        member("margin", proximity.margin, decimals: 3)
        member("blind", proximity.blind)
        member("reason", proximity.reason)
        member("distance", proximity.distance, decimals: 3)
        member("bearing", direction: proximity.bearing, decimals: 3)
        member("timestamp", proximity.timestamp)
    }

    package mutating func members(of error: LocationError) {
        member("code", error.code.rawValue)
        member("message", error.message)
        if let location = error.location { member("location") { $0.members(of: location) } }
    }

    /// The fields of `addRegion`.
    package mutating func members(of region: Region) {
        member("identifier", region.identifier)
        switch region.shape {
        case .circle(let center, let radius):
            members(of: center)
            member("radius", radius)
        case .polygons(let polygons):
            member("geometry") { $0.members(of: polygons) }
        }
        options(of: region)
        member("persistent", region.persistent)
    }

    /// Every `RegionOption`.
    package mutating func options(of region: Region) {
        member("notifyOnEntry", region.notifyOnEntry)
        member("notifyOnExit", region.notifyOnExit)
        member("margin", region.margin)
        member("confirmTime", region.confirmTime)
        member("dwellTime", region.dwellTime)
        member("requiredAccuracy", region.requiredAccuracy)
        member("blindTime", region.blindTime)
        member("alarm", region.alarm?.rawValue)
        member("snoozeTime", region.snoozeTime)
    }

    /// A GeoJSON geometry.
    package mutating func members(of polygons: [Polygon]) {
        func write(_ json: inout JSONWriter, _ polygon: Polygon) {
            json.array(polygon.rings) { json, ring in
                json.array(ring) { json, point in json.array([point.longitude, point.latitude]) { $0.number($1) } }
            }
        }
        member("type", polygons.count == 1 ? "Polygon" : "MultiPolygon")
        key("coordinates")
        if polygons.count == 1 { write(&self, polygons[0]) } else { array(polygons, write) }
    }
}
