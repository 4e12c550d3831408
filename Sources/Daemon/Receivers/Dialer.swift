import EventLoop
import Glibc
import LocationSupport
import Positioning
import Scheduling

/// Opens a network socket without blocking the loop, trying each of a name's addresses.
final class Dialer {
    enum Mode { case connectTCP, listenUDP }

    private struct Address: Sendable {
        let family: Int32
        let bytes: [UInt8]
    }

    private static let connectTimeoutInSeconds = 3.0

    private let loop: EventLoop
    private let target: HostAndPort
    private let mode: Mode
    private var completion: ((Result<Descriptor, Failure>) -> Void)?
    private var resolver: Worker?
    private var addresses: [Address] = []
    private var watcher: IOWatcher?
    private var lastError = ECONNREFUSED
    private lazy var timer = Timer(on: loop) { [unowned self] in failAddress(ETIMEDOUT) }

    init(_ target: HostAndPort, mode: Mode, on loop: EventLoop) {
        self.loop = loop
        self.target = target
        self.mode = mode
    }

    func dial(_ completion: @escaping (Result<Descriptor, Failure>) -> Void) {
        self.completion = completion
        if case .success(let literal) = Self.resolve(target, flags: AI_NUMERICHOST) {
            return resolved(.success(literal))
        }
        // A look-up that is still under way answers this call too.
        guard resolver?.isBusy != true else { return }
        do throws(Failure) {
            if resolver == nil { resolver = try Worker(on: loop) }
            resolver?.run({ [target] in Self.resolve(target, flags: 0) }, then: { [weak self] in self?.resolved($0) })
        } catch {
            finish(.failure(error))
        }
    }

    func cancel() {
        (completion, watcher) = (nil, nil)
        timer.cancel()
    }

    private static func resolve(_ target: HostAndPort, flags: Int32) -> Result<[Address], Failure> {
        var hints = addrinfo()
        hints.ai_flags = flags
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        var list: UnsafeMutablePointer<addrinfo>?
        let status = getaddrinfo(target.host, String(target.port), &hints, &list)
        guard status == 0, let list else {
            return .failure(
                Failure("cannot look up \(target.host): \(String(cString: gai_strerror(status)).lowercased())"))
        }
        defer { freeaddrinfo(list) }
        return .success(
            sequence(first: list.pointee) { $0.ai_next?.pointee }.map {
                Address(
                    family: $0.ai_family,
                    bytes: Array(UnsafeRawBufferPointer(start: $0.ai_addr, count: Int($0.ai_addrlen))))
            })
    }

    private func resolved(_ result: Result<[Address], Failure>) {
        guard completion != nil else { return }
        switch result {
        case .success(let found):
            addresses = found
            tryNextAddress()
        case .failure(let failure):
            finish(.failure(failure))
        }
    }

    private func tryNextAddress() {
        guard !addresses.isEmpty else { return finish(.failure(Failure("\(target)", code: lastError))) }
        let address = addresses.removeFirst()
        let type =
            (mode == .connectTCP ? SOCK_STREAM : SOCK_DGRAM).rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue
        guard let socket = Descriptor(socket(address.family, Int32(type), 0)) else { return failAddress(errno) }
        var on: Int32 = 1
        // A boat's multiplexer broadcasts, and a chart plotter on this machine may listen too.
        setsockopt(socket.number, SOL_SOCKET, mode == .connectTCP ? SO_KEEPALIVE : SO_REUSEADDR, &on, 4)
        let status = address.bytes.withUnsafeBytes { bytes in
            let pointer = bytes.baseAddress?.assumingMemoryBound(to: sockaddr.self)
            return (mode == .connectTCP ? connect : bind)(socket.number, pointer, socklen_t(bytes.count))
        }
        guard status != 0 else { return finish(.success(socket)) }
        guard errno == EINPROGRESS else { return failAddress(errno) }
        timer.start(after: Self.connectTimeoutInSeconds)
        watcher = try? IOWatcher(socket, for: .writable, on: loop) { [unowned self] _ in
            var (code, size) = (Int32(0), socklen_t(4))
            getsockopt(socket.number, SOL_SOCKET, SO_ERROR, &code, &size)
            if code == 0 { finish(.success(socket)) } else { failAddress(code) }
        }
    }

    private func failAddress(_ code: Int32) {
        lastError = code
        watcher = nil
        tryNextAddress()
    }

    private func finish(_ result: Result<Descriptor, Failure>) {
        let completion = completion
        // sd-event allows a descriptor one watcher, and ours lives until its callback returns.
        watcher?.isEnabled = false
        cancel()
        completion?(result)
    }
}
