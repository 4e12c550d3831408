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
            .wait, SpeedUnit.option,
        ],
        examples: [
            "location heading region  # the default", "location --distance-filter 50", "region --since 0 --json",
            "proximity --region anchor", "alarm satellites status significantChange visit  # the other topics",
        ]
    ) { invocation in
        let options = invocation.options
        let topics = try options.operands.map(topic(named:)).withoutRepeats
        let subscription = try subscriptionOptions(options, for: topics.isEmpty ? Topic.usual : topics)
        var printer = try EventPrinter(invocation)
        var place: JournalPlace?
        if let since = subscription.since, case let journaled = topics.filter(Topic.journaled.contains),
            journaled.count > 1
        {
            place = try await invocation.daemon.readJournal(journaled, since: since, waits: options.has("wait")) {
                try printer.print(stored: $0)
            }
        }
        var isFirst = true
        for try await update in invocation.daemon.messages(topics, options: subscription, from: place) {
            defer { isFirst = false }
            if isFirst, update.notice?.kind == .connected { continue }
            if isFirst, !options.has("wait"), let error = update.notice?.cause { throw error }
            try printer.print(update)
        }
    }
}

/// Ends the command once it has printed `--count` events.
private struct EventPrinter {
    private let wantsJSON: Bool
    private let speeds: SpeedUnit
    private var remaining: Int64?
    /// The past's last notice of each blindness, by region. The daemon greets with those that still stand.
    private var told: [String?: Timestamp?] = [:]

    init(_ invocation: Invocation) throws(UsageError) {
        (wantsJSON, speeds) = (invocation.wantsJSON, try SpeedUnit(invocation.options))
        remaining = try invocation.options.wholeNumber("count", from: 1)
    }

    mutating func print(stored update: Update<Message>) throws {
        try print(update)
        if let notice = update.notice, notice.sequence != nil { told[notice.identifier] = notice.timestamp }
    }

    mutating func print(_ update: Update<Message>) throws {
        switch update {
        case .notice(let notice):
            if notice.sequence == nil, let time = notice.timestamp, told.removeValue(forKey: notice.identifier) == time
            {
                return
            }
            if wantsJSON { Output.print(json: notice.line) } else { Output.print(EventLine.text(of: notice)) }
        case .value(let message):
            if wantsJSON {
                Output.print(json: message.line)
            } else if let line = try EventLine.text(of: message, speeds: speeds) {
                Output.print(line)
            }
            if Topic(rawValue: message.type) != nil { remaining = remaining.map { $0 - 1 } }
            if remaining == 0 { throw ExitStatus.success }
        }
    }
}

private let filters: [(topics: [Topic], option: OptionSpec)] =
    OptionSpec.locationFilters.map { ([.location], $0) } + [
        ([.heading], OptionSpec("heading-filter", value: "DEGREES", help: "skip smaller turns (default 1)")),
        (Topic.journaled, OptionSpec("since", value: "SEQUENCE", help: "first print the stored events after this one")),
        ([.status], OptionSpec("interval", value: "SECONDS", help: "repeat the status this often")),
        ([.proximity], OptionSpec("region", value: "NAME", help: "the region that proximity is about")),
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
    result.distanceFilter = try options.length("distance-filter") ?? result.distanceFilter
    result.minimumInterval = try options.amount("minimum-interval", of: "seconds") ?? result.minimumInterval
    result.headingFilter = try options.amount("heading-filter", of: "degrees", in: 0...180) ?? result.headingFilter
    result.since = try options.wholeNumber("since", from: 0)
    result.interval = try options.amount("interval", of: "seconds", in: shortestStatusInterval...largestAmount)
    result.identifier = options.value("region")
    guard result.identifier != nil || !topics.contains(.proximity) else {
        throw UsageError(message: "proximity is about one region; add --region NAME")
    }
    return result
}
