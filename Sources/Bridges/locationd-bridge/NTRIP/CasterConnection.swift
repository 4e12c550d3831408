import Bridging
import EventLoop
import Glibc
import HTTP
import LocationSupport
import Scheduling

struct Caster: Sendable {
    let address: PeerAddress
    let password: String?
    let authorities: String?
    let isVersion2: Bool

    /// Nil for a verdict that is no refusal of a request for corrections.
    func refusal(by verdict: CasterResponse.Verdict) -> String? {
        switch verdict {
        case .corrections: nil
        case .unauthorized where address.user == nil:
            "it wants a user and a password; write USER@ before the host, and give --password-file"
        case .unauthorized: "it refuses the user or the password; check both"
        case .table, .notFound: "it has no mount \(address.path.quoted) just now; --list shows those that it has"
        case .refused(let status): "it refuses with status \(status); ask its operator"
        case .malformed: "it does not speak NTRIP; check the port, and whether it needs ntrips://"
        }
    }
}

/// One request to a caster, and its answer. Only connecting runs on a thread.
final class CasterConnection {
    enum Event {
        case received(CasterResponse.Verdict, body: [UInt8])
        case ended(String)
    }

    private static let connectTimeoutInSeconds = 15.0
    /// Reads before the loop gets a turn.
    private static let readsPerTurn = 16

    private let loop: EventLoop
    private let worker: Worker
    private let handler: (Event) -> Void
    private var stream: SecureStream?
    private var watcher: IOWatcher?
    private var response = CasterResponse()
    private lazy var nextTurn = Timer(on: loop) { [unowned self] in read() }

    init(to caster: Caster, mount: String, gga: [UInt8]?, on loop: EventLoop, handler: @escaping (Event) -> Void)
        throws(Failure)
    {
        (self.loop, worker, self.handler) = (loop, try Worker(on: loop), handler)
        let request = CasterRequest.bytes(
            for: caster.address, mount: mount, password: caster.password, isVersion2: caster.isVersion2, gga: gga)
        worker.run {
            Result { () throws(Failure) in
                try SecureStream(
                    to: caster.address.server.description, usesTLS: caster.address.usesTLS,
                    authorities: caster.authorities,
                    timeout: Self.connectTimeoutInSeconds)
            }
        } then: { [weak self] in
            self?.connected($0, request: request)
        }
    }

    /// False if the caster does not take it.
    func send(_ bytes: [UInt8]) -> Bool { stream?.send(bytes) ?? false }

    /// No event follows.
    func close() {
        (watcher, stream) = (nil, nil)
        nextTurn.cancel()
    }

    private func connected(_ result: Result<SecureStream, Failure>, request: [UInt8]) {
        do throws(Failure) {
            let opened = try result.get()
            guard let socket = Descriptor(dup(opened.socket)), opened.send(request) else {
                throw Failure("it closed the connection")
            }
            stream = opened
            watcher = try IOWatcher(socket, on: loop) { [weak self] _ in self?.read() }
        } catch {
            handler(.ended(error.description))
        }
    }

    private func read() {
        defer { withExtendedLifetime(self) {} }
        for _ in 0..<Self.readsPerTurn {
            guard let stream else { return }
            guard !response.hasEnded, let bytes = stream.receive() else {
                close()
                return handler(.ended("it closed the connection"))
            }
            guard !bytes.isEmpty else { return }
            let body = response.consume(bytes)
            if let verdict = response.verdict { handler(.received(verdict, body: body)) }
        }
        nextTurn.start(after: 0)
    }
}
