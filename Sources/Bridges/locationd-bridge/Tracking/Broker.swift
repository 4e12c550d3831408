import Bridging
import EventLoop
import LocationSupport
import Scheduling

/// Publishes reports with QoS 1, and connects again when that fails.
final class Broker: Destination {
    /// The reason codes of MQTT 5 and 3.1.1 that matter here.
    private enum Reason {
        static let unsupportedVersion: [Int32] = [0x84, 1]
        static let badLogin: [Int32] = [0x86, 0x87, 4, 5]
        static let firstFailure: Int32 = 0x80
        static let tooLarge: Int32 = 0x95
        /// An unspecified error, and a quota that is used up.
        static let passing: [Int32] = [0x80, 0x97]
    }

    /// A connection that lasts this long is sound. It is longer than any pause of a rival with the same name.
    private static let steadyTimeInSeconds = 40.0
    /// After this many in a row that did not, the cause is hardly the network.
    private static let mostShortSessions = 4

    private(set) var session: Int?
    let window = 16
    let retainsPosition = true
    var wantsSnapshots: Bool { format.wantsSnapshots }
    var announcedRegions: [String] {
        get { format.announcedRegions }
        set { format.announcedRegions = newValue }
    }
    var isAvailable = false {
        didSet {
            if session != nil, isAvailable != oldValue { publish(format.publications(forAvailability: isAvailable)) }
        }
    }

    private var options: MQTTConnection.Options
    private var format: any BrokerFormat
    private let loop: EventLoop
    private var connection: MQTTConnection?
    private var attempts = 0
    private var shortSessions = 0
    private var hasJustRefused = false
    private var queue = PublishQueue()
    private var backoff = Backoff(seconds: 1...30)
    private let outage = Condition(recovery: "the broker can be reached again")
    private let refusing = Condition(recovery: "the broker takes every message again")
    private lazy var retry = Timer(on: loop) { [unowned self] in connect() }
    private lazy var steady = Timer(on: loop) { [unowned self] in
        shortSessions = 0
        backoff.reset()
        outage.note(nil)
    }

    init(_ options: MQTTConnection.Options, format: any BrokerFormat, on loop: EventLoop) {
        (self.options, self.format, self.loop) = (options, format, loop)
        connect()
    }

    func send(_ report: Report) { publish(format.publications(for: report), asReport: true) }

    func takeSettled() -> [Bool] { queue.takeSettled() }

    /// It leaves without saying so, and the broker then publishes the will.
    func close() { connection = nil }

    private func connect() {
        attempts += 1
        do throws(Failure) {
            connection = try MQTTConnection(options, will: format.will, on: loop) {
                [unowned self, attempt = attempts] event in
                if attempt == attempts, connection != nil { handle(event) }
            }
        } catch {
            fail(error.description)
        }
    }

    private func handle(_ event: MQTTConnection.Event) {
        switch event {
        case .answered(0):
            begin()
        case .answered(let reason) where Reason.unsupportedVersion.contains(reason) && options.usesVersion5:
            Log.warning("the broker speaks only MQTT 3.1.1, in which it cannot tell that it refuses a message")
            options.usesVersion5 = false
            connect()
        case .answered(let reason):
            let cure = Reason.badLogin.contains(reason) ? "; check the user and the password" : ""
            fail("it refuses the connection: \(MQTTConnection.describe(reason: reason))\(cure)")
        case .acknowledged(_, let reason) where Reason.passing.contains(reason):
            fail("it takes no messages just now: \(MQTTConnection.describe(reason: reason))")
        case .acknowledged(let message, let reason) where reason >= Reason.firstFailure:
            guard let topic = queue.noteRefused(message, forItsSize: reason == Reason.tooLarge, now: .now) else {
                return
            }
            noteRefusal(on: topic, because: MQTTConnection.describe(reason: reason))
            hasJustRefused = true
            publish([])
        case .acknowledged(let message, _):
            queue.noteTaken(message)
            hasJustRefused = false
            if queue.refusedTopic == nil { refusing.note(nil) }
            publish([])
        case .ended(let reason):
            fail(reason)
        }
    }

    private func begin() {
        if !hasJustRefused { Log.info("connected to the broker at \(options.broker.server)") }
        (session, hasJustRefused) = (attempts, false)
        queue.restart()
        steady.start(after: Self.steadyTimeInSeconds)
        if shortSessions < Self.mostShortSessions {
            backoff.reset()
            outage.note(nil)
        }
        publish(format.greet() + format.publications(forAvailability: isAvailable))
    }

    private func publish(_ publications: [Publication], asReport: Bool = false) {
        queue.add(publications, asReport: asReport)
        while let connection, let publication = queue.next(now: .now) {
            switch connection.publish(publication) {
            case .sent(let message): queue.noteSent(as: message)
            case .failed(let reason): fail(reason)
            case .unsendable(let reason):
                queue.noteUnsendable(now: .now)
                noteRefusal(on: publication.topic, because: reason)
            }
        }
    }

    private func noteRefusal(on topic: String, because reason: String) {
        refusing.note(
            "a message on \(topic.quoted) was skipped: the broker refused it (\(reason)); check its ACL and its limits")
    }

    private func fail(_ reason: String) {
        let hadSession = session != nil
        (session, connection) = (nil, nil)
        steady.cancel()
        guard !(hadSession && hasJustRefused) else { return retry.start(after: 0) }
        if hadSession { shortSessions += 1 }
        let isEvicted = hadSession && shortSessions >= Self.mostShortSessions
        let cause =
            isEvicted
            ? "its connections keep ending; if another device has this name, give each its own --device" : reason
        outage.note("reports wait for the broker at \(options.broker.server): \(cause)")
        retry.start(after: backoff.next())
    }
}
