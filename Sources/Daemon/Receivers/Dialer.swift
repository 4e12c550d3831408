import CLinux
import EventLoop
import Glibc
import LocationSupport
import Positioning
import Scheduling

/// Opens a network socket without blocking the loop, trying each of a name's addresses.
final class Dialer {
    enum Mode { case connectTCP, listenUDP }

    private typealias Address = Resolver.Address

    private static let connectTimeoutInSeconds = 3.0

    private let loop: EventLoop
    private let target: HostAndPort
    private let mode: Mode
    private var completion: ((Result<Descriptor, Failure>) -> Void)?
    private var resolver: Worker?
    private var addresses: [Address] = []
    private var watcher: IOWatcher?
    /// The multicast group that the last socket was bound to.
    private var group: Address?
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

    /// Joins the socket's multicast group, if it has one, on every interface. A boat's network is seldom the one with
    /// the default route. Call it again for interfaces that have come since. Returns the error if none could be joined.
    @discardableResult
    func joinGroup(with socket: Descriptor) -> Int32? {
        guard let group else { return nil }
        let code = locationd_join_group(socket.number, group.bytes, UInt32(group.bytes.count))
        return code == 0 ? nil : code
    }

    private static func resolve(_ target: HostAndPort, flags: Int32) -> Result<[Address], Failure> {
        Resolver.addresses(of: target.host, port: target.port, flags: flags)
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
        guard let socket = Descriptor(locationd_socket(address.family, mode == .listenUDP)) else {
            return failAddress(errno)
        }
        var on: Int32 = 1
        // A boat's multiplexer broadcasts, and a chart plotter on this machine may listen too.
        setsockopt(socket.number, SOL_SOCKET, mode == .connectTCP ? SO_KEEPALIVE : SO_REUSEADDR, &on, 4)
        let status = address.bytes.withUnsafeBytes { bytes in
            let pointer = bytes.baseAddress?.assumingMemoryBound(to: sockaddr.self)
            return (mode == .connectTCP ? connect : bind)(socket.number, pointer, socklen_t(bytes.count))
        }
        if status == 0, mode == .listenUDP {
            group = locationd_is_multicast(address.bytes) ? address : nil
            if let code = joinGroup(with: socket) { return failAddress(code) }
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
