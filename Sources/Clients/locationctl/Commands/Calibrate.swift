import Glibc
import LocationClient

extension Command {
    static let calibrate = Command(
        name: "calibrate", summary: "Measure the iron around the compass while you turn it.", examples: ["--json"]
    ) { invocation in
        var steps = invocation.daemon.calibrateHeading().makeAsyncIterator()
        var gauge = CoverageGauge()
        do {
            while let step = try await steps.next() {
                if invocation.wantsJSON { Output.print(json: step.line) } else { gauge.show(step) }
            }
        } catch {
            gauge.endLine()
            guard let refusal = steps.refusal else { throw error }
            if invocation.wantsJSON { Output.print(json: refusal) }
            Output.warn("\(error); nothing was changed")
            throw ExitStatus.failure
        }
    }
}

/// A bar that is redrawn on a terminal; elsewhere, a line for each step forward.
private struct CoverageGauge {
    /// In terminal columns.
    private static let width = 30
    /// The coverage at which all the directions needed have been seen.
    private static let allDirectionsPercent = 90
    private static let instructions = [
        "Leave the sensor mounted, keep away from magnets and loose iron, and do one of these:",
        "  In the hand:       sweep a slow figure of eight, tipping it well forward, back and to both",
        "                     sides, while you turn once round.",
        "  Boat, car, robot:  stand for 2 s, then go round a level circle; it may take two.",
        "This ends by itself. Ctrl-C cancels, and keeps the old calibration.", "",
    ]

    private var shown: Int?

    mutating func show(_ step: HeadingCalibration.Progress) {
        if shown == nil { Output.print(Self.instructions) }
        let percent = Int((min(max(step.coverage, 0), 1) * 100).rounded())
        // The bar looks full well before the fit is certain and confirmed.
        let hint = percent >= Self.allDirectionsPercent && !step.isDone ? ", keep going" : ""
        if Screen.isAvailable {
            let bar = String(repeating: "#", count: percent * Self.width / 100).padded(to: Self.width)
            Output.write("\rCoverage [\(bar)] \(percent)%\(hint)\u{1B}[K")
        } else if percent != shown {
            Output.print("Coverage \(percent)%\(hint)")
        }
        shown = percent
        guard step.isDone else { return }
        endLine()
        Output.print(
            step.isLevel
                ? "Calibrated from a level circle, and stored. Headings are best while the sensor is near level."
                : "Calibrated for every tilt, and stored.")
    }

    func endLine() { if shown != nil, Screen.isAvailable { Output.write("\n") } }
}
