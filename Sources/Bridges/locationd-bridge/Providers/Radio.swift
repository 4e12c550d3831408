import CWireless
import EventLoop
import Glibc
import LocationSupport
import Scheduling
import Surroundings

/// Reads the kernel's scans, and asks for new ones while there is a demand.
final class Radio: Scanner {
    /// Seconds: the oldest scan that stands for a new one, and that for a bridge which may not scan.
    private static let recentAge = 5.0
    private static let oldestAge = 30.0
    /// Seconds for a scan to end, and before one that was called off is asked for again.
    private static let scanTimeout = 20.0
    private static let retryDelay = 2.0
    /// Seconds by which the kernel's ages and our clock may differ.
    private static let ageSlack = 0.5

    private let loop: EventLoop
    private let handler: (ScanEvent) -> Void
    private var handle: OpaquePointer?
    private var watcher: IOWatcher?
    private var interval: Double?
    private var last: (scan: Scan, ended: Uptime)?
    /// When our own scan began. That of another program's is not known.
    private var began: Uptime?
    private lazy var next = Timer(on: loop) { [unowned self] in scanNow() }
    /// It runs while a scan is awaited.
    private lazy var timeout = Timer(on: loop) { [unowned self] in
        finish(.failure(Failure("the radio has not finished a scan in \(Int(Self.scanTimeout)) s; see `dmesg`")))
    }

    init(on loop: EventLoop, handler: @escaping (ScanEvent) -> Void) {
        (self.loop, self.handler) = (loop, handler)
        last = (try? read()).map(RadioCache.init).map { ($0.scan, .now + -$0.age) }
    }

    deinit { if let handle { locationd_radio_close(handle) } }

    func follow(_ pace: ScanPace) {
        interval = pace.interval
        guard let interval else { return next.cancel() }
        guard timeout.deadline == nil else { return }
        guard let (scan, age) = lastScan(within: Self.recentAge) else { return scanNow() }
        next.start(after: max(interval - age, 0))
        handler(.scan(scan, age: age, isPartial: false))
    }

    func scanNow() {
        guard timeout.deadline == nil else { return }
        next.follow(interval.map { .now + $0 })
        do throws(Failure) {
            let (start, code) = (Uptime.now, -locationd_radio_scan(try open()))
            began = code == 0 ? start : nil
            // A busy radio is scanning for somebody else, which will do.
            guard code != 0, code != EBUSY else { return timeout.start(after: Self.scanTimeout) }
            guard code == EPERM, let (scan, age) = lastScan(within: Self.oldestAge) else { throw failure(code) }
            handler(.scan(scan, age: age, isPartial: false))
        } catch {
            handler(.failure(error))
        }
    }

    func resume() {}

    private func open() throws(Failure) -> OpaquePointer {
        if let handle { return handle }
        guard let opened = locationd_radio_open() else { throw failure(ENODEV) }
        guard let events = Descriptor(dup(locationd_radio_events(opened))) else {
            defer { locationd_radio_close(opened) }
            throw failure(errno)
        }
        handle = opened
        watcher = try IOWatcher(events, on: loop) { [unowned self] _ in
            let event = locationd_radio_take_event(opened)
            if event > 0 { scanEnded() }
            guard event < 0, timeout.deadline != nil else { return }
            timeout.cancel()
            began = nil
            next.start(after: Self.retryDelay)
        }
        return opened
    }

    private func scanEnded() {
        do {
            let seconds = began.map { .now - $0 + Self.ageSlack } ?? RadioCache.scanSpan
            let cache = RadioCache(try read(), afterScanOf: seconds)
            last = (cache.scan, .now)
            finish(.scan(cache.scan, age: cache.age, isPartial: timeout.deadline == nil))
        } catch {
            finish(.failure(error))
        }
    }

    private func lastScan(within seconds: Double) -> (scan: Scan, age: Double)? {
        last.flatMap { $0.scan.isSufficient && .now - $0.ended <= seconds ? ($0.scan, .now - $0.ended) : nil }
    }

    private func finish(_ event: ScanEvent) {
        began = nil
        timeout.cancel()
        // The next scan fell due while this one ran.
        if let interval, next.deadline == nil { next.start(after: interval) }
        handler(event)
    }

    private func read() throws(Failure) -> [(hearing: Hearing, age: Double)] {
        typealias Entries = [(hearing: Hearing, age: Double)]
        var entries: Entries = []
        let radio = try open()
        let status = withUnsafeMutablePointer(to: &entries) { list in
            locationd_radio_read(
                radio,
                { list, address, name, nameLength, level, milliseconds in
                    let bits = UnsafeBufferPointer(start: address, count: 6).reduce(Int64(0)) { $0 << 8 | Int64($1) }
                    let text = Array(UnsafeBufferPointer(start: name, count: nameLength))
                    guard let hearing = Hearing(usable: MACAddress(bits: bits), name: text, level: Int(level)) else {
                        return
                    }
                    list?.assumingMemoryBound(to: Entries.self).pointee.append((hearing, Double(milliseconds) / 1000))
                }, list)
        }
        guard status == 0 else { throw failure(-status) }
        return entries
    }

    private func failure(_ code: Int32) -> Failure {
        switch code {
        case ENODEV: Failure("there is no Wi-Fi interface that can scan; plug one in, or see `iw dev`")
        case ENETDOWN, ERFKILL: Failure("the Wi-Fi interface is off; bring it up, and see `rfkill`")
        case EPERM: Failure("nothing has scanned lately, and this bridge lacks CAP_NET_ADMIN; use its unit")
        default: Failure("the radio cannot scan", code: code)
        }
    }
}
