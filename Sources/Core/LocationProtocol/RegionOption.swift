import LocationModel

/// The options that a region can have in a request, in the configuration and in an imported file.
package enum RegionOption: String, CaseIterable, Sendable {
    case notifyOnEntry, notifyOnExit, margin, confirmTime, dwellTime, requiredAccuracy, blindTime, alarm, snoozeTime

    /// What to ask for in place of a value that is no `Region.AlarmSide`.
    package static let expectedSide = "outside or inside"

    /// The range of an option that is metres or seconds. No fix could meet an accuracy of 0.
    package var amounts: ClosedRange<Double> { (self == .requiredAccuracy ? .leastNonzeroMagnitude : 0)...1e9 }

    /// What to ask for in place of a value outside `amounts`.
    package func expectedAmount(of unit: String) -> String {
        "a number of \(unit) \(amounts.contains(0) ? "from 0" : "above 0 and up") to 1e9"
    }

    /// The name in the configuration, such as `dwell-time`.
    package var key: String { rawValue.map { $0.isUppercase ? "-" + $0.lowercased() : String($0) }.joined() }
}

extension Region {
    /// Sets an option from whichever of the readers suits its type. Nil from a reader gives the default.
    package mutating func read<Fault>(
        _ option: RegionOption, flag: () throws(Fault) -> Bool?, amount: (_ unit: String) throws(Fault) -> Double?,
        side: () throws(Fault) -> AlarmSide?
    ) throws(Fault) {
        switch option {
        case .notifyOnEntry: notifyOnEntry = try flag() ?? true
        case .notifyOnExit: notifyOnExit = try flag() ?? true
        case .margin: margin = try amount("metres")
        case .confirmTime: confirmTime = try amount("seconds")
        case .dwellTime: dwellTime = try amount("seconds")
        case .requiredAccuracy: requiredAccuracy = try amount("metres")
        case .blindTime: blindTime = try amount("seconds")
        case .alarm: alarm = try side()
        case .snoozeTime: snoozeTime = try amount("seconds")
        }
    }
}
