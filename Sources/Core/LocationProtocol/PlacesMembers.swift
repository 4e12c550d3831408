import LocationModel

/// How the answers of locationd-places are written.
extension JSONWriter {
    package mutating func member(placemarks: [Placemark]) {
        key("placemarks")
        array(placemarks) { json, place in json.object { $0.members(of: place) } }
    }

    package mutating func member(routes: [Route]) {
        key("routes")
        array(routes) { json, route in json.object { $0.members(of: route) } }
    }

    package mutating func members(of placemark: Placemark) {
        member("name", placemark.name)
        position(placemark.coordinate)
        member("distance", placemark.distance, decimals: 0)
        member("thoroughfare", placemark.thoroughfare)
        member("subThoroughfare", placemark.subThoroughfare)
        member("locality", placemark.locality)
        member("subLocality", placemark.subLocality)
        member("administrativeArea", placemark.administrativeArea)
        member("subAdministrativeArea", placemark.subAdministrativeArea)
        member("postalCode", placemark.postalCode)
        member("isoCountryCode", placemark.isoCountryCode)
        member("country", placemark.country)
        member("timeZone", placemark.timeZone)
        member("inlandWater", placemark.inlandWater)
        member("ocean", placemark.ocean)
        if let areas = placemark.areasOfInterest {
            key("areasOfInterest")
            array(areas) { $0.string($1) }
        }
        if let region = placemark.region {
            member("region") { json in
                json.position(region.center)
                json.member("radius", region.radius, decimals: 0)
            }
        }
        member("formattedAddress", placemark.formattedAddress)
        member("unmatched", placemark.unmatched)
        member("largestTown", placemark.largestTown)
        member("provider", placemark.provider.rawValue)
        member("attribution", placemark.attribution)
    }

    private mutating func members(of route: Route) {
        member("name", route.name)
        member("distance", route.distance, decimals: 1)
        member("expectedTravelTime", route.expectedTravelTime, decimals: 1)
        member("bearing", direction: route.bearing, decimals: 3)
        member("geometry") { json in
            json.member("type", "LineString")
            json.key("coordinates")
            json.array(route.coordinates) { json, point in
                json.array([point.longitude, point.latitude]) { $0.number($1, decimals: 7) }
            }
        }
        key("steps")
        array(route.steps) { json, step in
            json.object { json in
                json.member("instruction", step.instruction)
                json.member("distance", step.distance, decimals: 1)
                json.member("expectedTravelTime", step.expectedTravelTime, decimals: 1)
                json.position(step.coordinate)
                if let ride = step.transit { json.member("transit") { $0.members(of: ride) } }
            }
        }
        member("attribution", route.attribution)
    }

    private mutating func members(of ride: Route.Ride) {
        member("line", ride.line)
        member("headsign", ride.headsign)
        member("from", ride.from)
        member("to", ride.to)
        member("departure", ride.departure)
        member("arrival", ride.arrival)
        key("stops")
        array(ride.stops) { json, stop in
            json.object { json in
                json.member("name", stop.name)
                json.position(stop.coordinate)
                json.member("time", stop.time)
            }
        }
    }

    private mutating func position(_ point: Coordinate) {
        member("latitude", point.latitude, decimals: 9)
        member("longitude", point.longitude, decimals: 9)
    }
}
