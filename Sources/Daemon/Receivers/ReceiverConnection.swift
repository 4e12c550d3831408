import EventLoop
import LocationSupport
import Positioning
import Scheduling

/// The cycle that the serial, network and gpsd drivers share: open a stream, check it, lose it and try again.
final class ReceiverConnection<Decoder: ReceiverDecoder> {
    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let reopen: () -> Void
    private let check: (ReceiverStream<Decoder>) -> Void
    private lazy var timer = Timer(on: loop) { [unowned self] in
        if let stream { check(stream) } else { reopen() }
    }
    /// Nil while the connection is closed.
    private(set) var stream: ReceiverStream<Decoder>?
    private(set) var problem: String?

    init(
        owner: any DriverOwner, on loop: EventLoop, reopen: @escaping () -> Void,
        check: @escaping (ReceiverStream<Decoder>) -> Void
    ) {
        self.owner = owner
        self.loop = loop
        self.reopen = reopen
        self.check = check
    }

    var link: Link { Link(isOpen: stream != nil, problem: problem, counts: stream?.decoder.counts) }

    /// The last problem stands until `report` replaces it.
    func open(_ descriptor: Descriptor, decoder: Decoder, onReadable: @escaping (IOWatcher.Events) -> Void)
        throws(Failure)
    {
        stream = ReceiverStream(
            try IOWatcher(descriptor, on: loop, onReadable), decoder: decoder, owner: owner, on: loop)
    }

    /// Sets the time of the next call to `check` or, while the connection is closed, to `reopen`.
    func wake(at time: Uptime) { timer.deadline = time }

    /// Tells the owner how the connection stands.
    func report(problem: String?) {
        self.problem = problem
        owner.linkChanged()
    }

    /// For a stream that has ended, and for a failure to open one.
    func lose(_ reason: String, retryAfter seconds: Double = retryInterval) {
        stream?.finish()
        stream = nil
        timer.start(after: seconds)
        report(problem: reason)
    }

    /// Closes without a retry, and without telling the owner.
    func close() {
        timer.cancel()
        (stream, problem) = (nil, nil)
    }
}
