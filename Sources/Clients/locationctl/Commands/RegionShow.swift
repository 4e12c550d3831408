import CommandOptions
import LocationClient

extension Command {
    static let regionShow = Command(
        name: "region show", operands: "NAME", summary: "Show one region, and how far you are from its boundary.",
        examples: ["home"]
    ) { invocation in
        guard let name = invocation.options.operands.first, invocation.options.operands.count == 1 else {
            throw UsageError(message: "give one region's name; \"locationctl region list\" shows them")
        }
        let report = try await RegionReport(of: name, from: invocation.daemon)
        guard !invocation.wantsJSON else { return Output.printJSON(report.write) }
        let options = report.entry.optionsText
        Output.print(
            labelled([
                "Name": report.region.identifier,
                "Shape": report.region.shapeText,
                "Options": options.isEmpty ? nil : options,
                "State": report.stateText,
                "Boundary": report.proximity?.depthText,
                "Margin": report.proximity?.margin?.metersText,
                "To centre": report.wayText,
                "Fix": report.status.fixText ?? "none",
                "Alarm": report.alarmText,
                "Listeners": report.alarms?.listeners.description,
            ]))
        report.alarms?.warnIfUnheard()
    }
}
