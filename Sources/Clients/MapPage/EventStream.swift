import Dispatch
import LocationClient
import LocationProtocol
import Synchronization

/// The daemon's messages as server-sent events, for one page and for as long as it listens.
final class EventStream: Sendable {
    private final class Backlog: Sendable {
        let bytes = Mutex(Array("retry: \(EventStream.browserRetryMilliseconds)\n\n".utf8)[...])
        let arrival = DispatchSemaphore(value: 0)

        /// A page that reads slowly holds the daemon back, which then skips stale events and keeps the others.
        func add(_ line: some Collection<UInt8>) async throws {
            while bytes.withLock({ $0.count }) > EventStream.mostBacklogBytes {
                try await Task.sleep(for: EventStream.backlogPollPeriod)
            }
            let event = Array("data: ".utf8) + line + "\n\n".utf8
            bytes.withLock { $0 += event }
            arrival.signal()
        }
    }

    /// Sent when there is no news. It shows that the server runs, and a failed write shows that the page has closed.
    private static let heartbeat = Array("data: {\"type\":\"heartbeat\"}\n\n".utf8)
    private static let heartbeatSeconds = 2.0
    /// How long a browser waits before it opens a lost stream again.
    private static let browserRetryMilliseconds = 1000
    /// Above this, nothing more is read from the daemon until the page has caught up.
    private static let mostBacklogBytes = 65_536
    private static let backlogPollPeriod = Duration.milliseconds(20)
    /// The wait after the daemon has refused or ended a subscription.
    private static let resubscribePause = Duration.seconds(1)

    private let backlog = Backlog()
    private let feeds: [Task<Void, any Error>]
    private let isAdmitted: @Sendable () -> Bool

    /// It ends once its page is no longer admitted.
    init(daemon: LocationManager, isPositionOnly: Bool, isAdmitted: @escaping @Sendable () -> Bool) {
        self.isAdmitted = isAdmitted
        // Each has its own subscription, since a user may be allowed one and not another. Nil means the usual topics.
        let topics: [Topic?] = isPositionOnly ? [nil, .status] : [nil, .status, .satellites, .alarm]
        feeds = topics.map { [backlog] topic in
            Task { try await Self.feed(topic, from: daemon, to: backlog, isPositionOnly: isPositionOnly) }
        }
    }

    deinit { for feed in feeds { feed.cancel() } }

    /// Blocks until there is something to send. Returns -1 at the end.
    func read(into buffer: UnsafeMutableRawBufferPointer) -> Int {
        var isDue = false
        while isAdmitted() {
            let piece = backlog.bytes.withLock { bytes in
                if bytes.isEmpty, isDue { bytes += Self.heartbeat }
                let piece = Array(bytes.prefix(buffer.count))
                bytes = piece.count == bytes.count ? [] : bytes.dropFirst(piece.count)
                return piece
            }
            buffer.copyBytes(from: piece)
            if !piece.isEmpty { return piece.count }
            isDue = backlog.arrival.wait(timeout: .now() + Self.heartbeatSeconds) == .timedOut
        }
        return -1
    }

    /// Asks again after a refusal, since permission may be given at any time.
    private static func feed(_ topic: Topic?, from daemon: LocationManager, to backlog: Backlog, isPositionOnly: Bool)
        async throws
    {
        while true {
            do {
                for try await update in daemon.messages(topic.map { [$0] } ?? [], options: SubscriptionOptions()) {
                    switch update {
                    case .value(let message):
                        if let line = isPositionOnly ? message.aboutPosition : message.line {
                            try await backlog.add(line)
                        }
                    case .notice(let notice):
                        if topic == nil, !isPositionOnly || notice.isAboutPosition {
                            try await backlog.add(notice.line)
                        }
                    }
                }
            } catch let refusal as LocationError where topic == nil {
                try await backlog.add(ReplyAddress.none.error(refusal).dropLast())
            } catch {
                if topic == nil { try await backlog.add(Notice(disconnectedBy: error).line) }
            }
            try await Task.sleep(for: resubscribePause)
        }
    }
}

extension Notice {
    fileprivate var isAboutPosition: Bool {
        kind == .failure ? error?.code != .regionMonitoringFailure : kind == .connected || kind == .disconnected
    }
}

extension Message {
    /// Of a status, what tells whether the position can be believed.
    private struct Standing: Decodable {
        struct Source: Decodable { let reason: String? }

        let authorization: String
        let approximate: Bool?
        let sources: [Source]?
    }

    /// What an embedded map may learn of this: nothing of regions, alarms or other clients.
    fileprivate var aboutPosition: [UInt8]? {
        if ["location", "heading"].contains(type) { return line }
        guard type == "status", let standing = try? decodeJSON(Standing.self, from: line) else { return nil }
        return JSONWriter.line { json in
            json.member("type", type)
            json.member("authorization", standing.authorization)
            json.member("approximate", standing.approximate)
            json.key("sources")
            json.array(standing.sources ?? []) { json, source in json.object { $0.member("reason", source.reason) } }
        }
        .dropLast()
    }
}
