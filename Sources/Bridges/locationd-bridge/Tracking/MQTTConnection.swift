import Bridging
import CMosquitto
import EventLoop
import Glibc
import LocationSupport
import Scheduling

/// One attempt at a broker, through libmosquitto. Only connecting runs on a thread; the rest is on the loop.
final class MQTTConnection {
    struct Options {
        let broker: PeerAddress
        let password: String?
        let authorities: String?
        let clientID: String
        var usesVersion5 = true
    }

    enum Event {
        /// With MQTT's reason code, which is zero if the broker has let us in.
        case answered(Int32)
        case acknowledged(message: Int32, reason: Int32)
        case ended(String)
    }

    enum Outcome {
        case sent(message: Int32)
        case unsendable(String)
        case failed(String)
    }

    /// The thread has it while it connects, and the loop from then on.
    private final class Handle: @unchecked Sendable {
        let pointer: OpaquePointer
        var events: [Event] = []
        /// libmosquitto tells why TLS failed only in its log.
        var firstError: String?

        init(_ pointer: OpaquePointer) { self.pointer = pointer }
        deinit { mosquitto_destroy(pointer) }

        static func of(_ context: UnsafeMutableRawPointer?) -> Handle? {
            context.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
        }
    }

    /// A dead link is noticed within twice this.
    private static let keepAliveInSeconds: Int32 = 20
    private static let upkeepIntervalInSeconds = 5.0

    private let handle: Handle
    private let loop: EventLoop
    private let worker: Worker
    private let handler: (Event) -> Void
    private var watcher: IOWatcher?
    private lazy var upkeep = Timer(on: loop) { [unowned self] in
        keepUp()
    }

    init(_ options: Options, will: Publication?, on loop: EventLoop, handler: @escaping (Event) -> Void) throws(Failure)
    {
        mosquitto_lib_init()
        guard let client = mosquitto_new(options.clientID, true, nil) else {
            throw Failure("libmosquitto cannot start", code: errno)
        }
        (handle, self.loop, worker, self.handler) = (Handle(client), loop, try Worker(on: loop), handler)
        mosquitto_user_data_set(client, Unmanaged.passUnretained(handle).toOpaque())
        locationd_mqtt_send_at_once(client)
        if options.usesVersion5 { locationd_mqtt_use_version_5(client) }
        if let user = options.broker.user { mosquitto_username_pw_set(client, user, options.password) }
        if let will {
            mosquitto_will_set(client, will.topic, Int32(will.payload.count), will.payload, 1, will.isRetained)
        }
        guard !options.broker.usesTLS || locationd_mqtt_use_tls(client, options.authorities ?? "") == 0 else {
            throw Failure("the certificates cannot be read; check --ca-file")
        }
        mosquitto_connect_callback_set(client) { _, context, code in Handle.of(context)?.events.append(.answered(code))
        }
        mosquitto_publish_v5_callback_set(client) { _, context, message, reason, _ in
            Handle.of(context)?.events.append(.acknowledged(message: message, reason: reason))
        }
        mosquitto_log_callback_set(client) { _, context, level, text in
            guard locationd_mqtt_is_error_line(level), let handle = Handle.of(context), let text else { return }
            handle.firstError = handle.firstError ?? String(cString: text)
        }
        worker.run { [handle, server = options.broker.server] () -> String? in
            let code = mosquitto_connect(handle.pointer, server.host, Int32(server.port), Self.keepAliveInSeconds)
            return code == 0 ? nil : Self.describe(code, of: handle)
        } then: { [weak self] in
            self?.connected(failure: $0)
        }
    }

    static func describe(reason: Int32) -> String {
        String(cString: reason < 0x80 ? mosquitto_connack_string(reason) : mosquitto_reason_string(reason)).lowercased()
            .filter { $0 != "." }
    }

    func publish(_ publication: Publication) -> Outcome {
        var message: Int32 = 0
        let code = mosquitto_publish(
            handle.pointer, &message, publication.topic, Int32(publication.payload.count), publication.payload, 1,
            publication.isRetained)
        guard code == 0 else {
            let reason = Self.describe(code, of: handle)
            return locationd_mqtt_is_unsendable(code) ? .unsendable(reason) : .failed(reason)
        }
        watch()
        return .sent(message: message)
    }

    private static func describe(_ code: Int32, of handle: Handle) -> String {
        guard !locationd_mqtt_has_timed_out(code) else {
            return "it does not answer; check the network, the port, and whether it needs mqtts://"
        }
        let cause = String(cString: mosquitto_strerror(code)).lowercased().filter { $0 != "." }
        guard let detail = handle.firstError else { return cause }
        return "TLS failed (\(detail)); check this machine's clock, the host's name and the certificate in --ca-file"
    }

    private func connected(failure: String?) {
        if let failure { return handler(.ended(failure)) }
        // libmosquitto closes its own descriptor whenever it likes, so a copy is watched.
        watcher = Descriptor(dup(mosquitto_socket(handle.pointer))).flatMap { socket in
            try? IOWatcher(socket, on: loop) { [weak self] in self?.transfer($0) }
        }
        guard watcher != nil else { return handler(.ended("the connection was lost")) }
        keepUp()
    }

    private func keepUp() {
        upkeep.start(after: Self.upkeepIntervalInSeconds)
        finish(step: mosquitto_loop_misc(handle.pointer))
    }

    private func transfer(_ events: IOWatcher.Events) {
        finish(step: events == .writable ? 0 : mosquitto_loop_read(handle.pointer, 1))
    }

    private func finish(step: Int32) {
        let code = step == 0 && mosquitto_want_write(handle.pointer) ? mosquitto_loop_write(handle.pointer, 1) : step
        if code != 0 || mosquitto_socket(handle.pointer) < 0 {
            handle.events.append(.ended(code == 0 ? "it has stopped answering" : Self.describe(code, of: handle)))
            watcher = nil
            upkeep.cancel()
        }
        watch()
        let events = handle.events
        handle.events = []
        // The handler may release this connection.
        withExtendedLifetime(self) { events.forEach(handler) }
    }

    /// During TLS's handshake libmosquitto wants to write and cannot, so only a full socket is waited for.
    private func watch() {
        guard let watcher else { return }
        var socket = pollfd(fd: watcher.descriptor.number, events: Int16(POLLOUT), revents: 0)
        watcher.events = IOWatcher.Events(
            reading: true, writing: mosquitto_want_write(handle.pointer) && poll(&socket, 1, 0) == 0)
    }
}
