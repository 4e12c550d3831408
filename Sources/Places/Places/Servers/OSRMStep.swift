import LocationModel
import LocationSupport

/// One step of an OSRM route, which comes without words.
struct OSRMStep: Decodable {
    struct Maneuver: Decodable {
        private enum CodingKeys: String, CodingKey {
            case type, modifier, location, exit
            case bearing = "bearing_after"
        }

        let type: String
        let modifier: String?
        let location: [Double]
        let exit: Int?
        let bearing: Double?
    }

    let distance, duration: Double
    let name, ref, destinations, mode: String?
    let maneuver: Maneuver

    var point: Coordinate? { Coordinate(geoJSON: maneuver.location) }

    var instruction: String {
        let modifier = maneuver.modifier ?? "straight"
        let side = ["left", "right"].first(where: modifier.hasSuffix)
        let onSide = side.map { " on the \($0)" } ?? ""
        let toward = destinations?.nonEmpty.map { " toward \($0)" } ?? ""
        if maneuver.type == "arrive" { return "Arrive at the destination" + (side.map { ", on the \($0)" } ?? "") }
        if let mode, mode == "ferry" || mode == "train" { return "Take the \(mode)" + road(after: "") + toward }
        let action: String =
            switch maneuver.type {
            case "depart":
                (maneuver.bearing.map { "Head \($0.compassDegrees.compassPoint)" } ?? "Set off") + road(after: " on")
            case "merge": "Merge" + (side.map { " \($0)" } ?? "") + road() + toward
            case "on ramp": "Take the ramp" + onSide + road() + toward
            case "off ramp": "Take the exit" + onSide + road() + toward
            case "fork": "Keep \(side ?? "straight") at the fork" + road() + toward
            case "end of road": "At the end of the road, " + Self.turn(modifier).lowercased() + road()
            case "roundabout turn": "At the roundabout, " + Self.turn(modifier).lowercased() + road()
            case "roundabout", "rotary":
                maneuver.exit.map { "At the roundabout, take the \(Self.ordinal($0)) exit" + road() }
                    ?? "Enter the roundabout"
            case "exit roundabout", "exit rotary": "Leave the roundabout" + road()
            case "new name", "notification":
                (side == nil || modifier.hasPrefix("slight") ? "Continue" : Self.turn(modifier)) + road()
            case "continue": Self.turn(modifier) + road(after: " to stay on")
            // OSRM asks that a type which it adds later be taken for a turn.
            default: Self.turn(modifier) + road()
            }
        return action + (mode == "pushing bike" ? ", pushing the bicycle" : "")
    }

    private func road(after preposition: String = " onto") -> String {
        let (name, number) = (name?.nonEmpty, ref?.nonEmpty)
        guard let road = name ?? number else { return "" }
        return "\(preposition) \(road)" + (number.flatMap { $0 == road ? nil : " (\($0))" } ?? "")
    }

    private static func turn(_ modifier: String) -> String {
        switch modifier {
        case "uturn": "Turn around"
        case "left", "right", "sharp left", "sharp right": "Turn \(modifier)"
        case "slight left": "Bear left"
        case "slight right": "Bear right"
        default: "Go straight"
        }
    }

    private static func ordinal(_ number: Int) -> String {
        "\(number)" + ((11...13).contains(number % 100) ? "th" : [1: "st", 2: "nd", 3: "rd"][number % 10] ?? "th")
    }
}
