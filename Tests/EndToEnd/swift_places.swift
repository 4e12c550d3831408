// A user's program that asks for places, for the tests against real servers. It sees only what is public.
import Foundation
import LocationClient

let manager = LocationManager(placesSocketPath: CommandLine.arguments[1], responseTimeout: 30)

switch CommandLine.arguments[2] {
case "helsinki":
    let routes = try await manager.transitDirections(
        from: Coordinate(latitude: 60.169, longitude: 24.941), to: Coordinate(latitude: 60.178, longitude: 24.9505),
        departure: try Date("2022-02-22T06:30:00Z", strategy: .iso8601))
    for ride in routes.flatMap(\.steps).compactMap(\.transit) {
        print(ride.line ?? "", ride.departure?.date.ISO8601Format() ?? "", ride.arrival?.date.ISO8601Format() ?? "")
        for stop in ride.stops { print(stop.name) }
    }
case "monaco":
    let palace = Coordinate(latitude: 43.7311, longitude: 7.4213)
    let casino = Coordinate(latitude: 43.7392, longitude: 7.4282)
    print(try await manager.geocode("Casino de Monte-Carlo").first?.isoCountryCode ?? "")
    print(try await manager.reverseGeocode(palace).first?.provider.rawValue ?? "")
    print(try await manager.directions(from: palace, to: casino, mode: .walking).first?.distance ?? 0)
    for place in try await manager.searchNearby(.marina, near: palace, radius: 2000) { print(place.name ?? "") }
default:
    exit(2)
}
