import CommandOptions
import LocationClient
import LocationProtocol
import LocationSupport

/// In seconds.
private let shortestStatusInterval = 0.1

extension Command {
    static let watch = Command(
        name: "watch", operands: "[TOPIC]...", summary: "Print events as they happen, across restarts of the daemon.",
        options: filters.map(\.option) + [
            OptionSpec("count", value: "N", help: "end after N events", short: "n"),
            .wait,
        ],
        examples: [
            "location heading region  # the default", "location --distance-filter 50", "region --since 0 --json",
            "satellites status significantChange visit  # the other topics",
        ]
    ) { invocation in
        let options = invocation.options
        let topics = try options.operands.map(topic(named:)).withoutRepeats
        let subscription = try subscriptionOptions(options, for: topics.isEmpty ? Topic.usual : topics)
        var remaining = try options.wholeNumber("count", from: 1)
        var isFirst = true
        for try await update in invocation.daemon.messages(topics, options: subscription) {
            defer { isFirst = false }
            switch update {
            case .notice(let notice):
                if isFirst, notice.kind == .connected { continue }
                if isFirst, !options.has("wait"), let error = notice.cause {
                    throw error
                }
                if invocation.wantsJSON {
                    Output.print(json: notice.line)
                } else {
                    Output.print(EventLine.text(of: notice))
                }
            case .value(let message):
                if invocation.wantsJSON {
                    Output.print(json: message.line)
                } else if let line = try EventLine.text(of: message) {
                    Output.print(line)
                }
                if Topic(rawValue: message.type) != nil { remaining = remaining.map { $0 - 1 } }
                if remaining == 0 { return }
            }
        }
    }
}

private let filters: [(topics: [Topic], option: OptionSpec)] =
    OptionSpec.locationFilters.map { ([.location], $0) } + [
        ([.heading], OptionSpec("heading-filter", value: "DEGREES", help: "skip smaller turns (default 1)")),
        (Topic.journaled, OptionSpec("since", value: "SEQUENCE", help: "first print the stored events after this one")),
        ([.status], OptionSpec("interval", value: "SECONDS", help: "repeat the status this often")),
    ]

private func topic(named name: String) throws(UsageError) -> Topic {
    if let topic = Topic(rawValue: name) { return topic }
    let names = Topic.allCases.map(\.rawValue)
    let cure = Spelling.nearest(to: name, among: names).map { "did you mean \"\($0)\"?" }
    throw UsageError(
        message: "unknown topic \(name.quoted); \(cure ?? "the topics are \(names.joined(separator: ", "))")")
}

func subscriptionOptions(_ options: ParsedOptions, for topics: [Topic]) throws(UsageError)
    -> SubscriptionOptions
{
    if let stray = filters.first(where: { options.has($0.option.name) && !$0.topics.contains(where: topics.contains) })
    {
        throw UsageError(
            message:
                "--\(stray.option.name) belongs to the topic \(stray.topics.map(\.rawValue).joined(separator: " or ")); add that, or drop the option"
        )
    }
    var result = SubscriptionOptions()
    result.desiredAccuracy = try options.accuracy().meters
    result.distanceFilter = try options.amount("distance-filter", of: "metres") ?? result.distanceFilter
    result.minimumInterval = try options.amount("minimum-interval", of: "seconds") ?? result.minimumInterval
    result.headingFilter = try options.amount("heading-filter", of: "degrees", in: 0...180) ?? result.headingFilter
    result.since = try options.wholeNumber("since", from: 0)
    result.interval = try options.amount("interval", of: "seconds", in: shortestStatusInterval...largestAmount)
    return result
}
