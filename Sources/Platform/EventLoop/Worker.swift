import CLinux
import Glibc
import LocationSupport
import Scheduling
import Synchronization

/// A thread for work that blocks. Jobs run in order, and their results return to the loop in that order.
///
/// The thread starts with the first job. If the worker is released during a job, the result is dropped.
package final class Worker: WorkQueue {
    private final class Shared: Sendable {
        let jobs = Mutex<[(@Sendable () -> Void)?]>([])
        let submitted: Descriptor
        let finished: Descriptor

        init(submitted: Descriptor, finished: Descriptor) {
            self.submitted = submitted
            self.finished = finished
        }

        func serve() {
            var count: eventfd_t = 0
            while eventfd_read(submitted.number, &count) == 0 || errno == EINTR {
                for job in jobs.withLock({ jobs in
                    defer { jobs = [] }
                    return jobs
                }) {
                    guard let job else { return }
                    job()
                    eventfd_write(finished.number, 1)
                }
            }
        }

        func submit(_ job: (@Sendable () -> Void)?) {
            jobs.withLock { $0.append(job) }
            eventfd_write(submitted.number, 1)
        }
    }

    /// Written by the thread, and read by the loop only after the thread has said that it is finished.
    private final class Slot<Value>: @unchecked Sendable { var value: Value? }

    private let shared: Shared
    private var watcher: IOWatcher?
    private var completions: [() -> Void] = []
    private var hasThread = false

    package init(on loop: EventLoop) throws(Failure) {
        guard let submitted = Descriptor(eventfd(0, Int32(EFD_CLOEXEC))),
            let finished = Descriptor(eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK)))
        else { throw Failure("cannot prepare a thread", code: errno, cure: "raise LimitNOFILE") }
        shared = Shared(submitted: submitted, finished: finished)
        watcher = try IOWatcher(finished, on: loop) { [weak self] _ in self?.complete() }
    }

    deinit { shared.submit(nil) }

    package var isBusy: Bool { !completions.isEmpty }

    package func run<Value>(_ job: @escaping @Sendable () -> Value, then completion: @escaping (Value) -> Void) {
        let slot = Slot<Value>()
        completions.append { slot.value.take().map(completion) }
        if hasThread || startThread() { return shared.submit { slot.value = job() } }
        // With no thread to be had, late is better than never.
        slot.value = job()
        eventfd_write(shared.finished.number, 1)
    }

    private func startThread() -> Bool {
        var thread = pthread_t()
        var attributes = pthread_attr_t()
        pthread_attr_init(&attributes)
        defer { pthread_attr_destroy(&attributes) }
        pthread_attr_setdetachstate(&attributes, Int32(PTHREAD_CREATE_DETACHED))
        pthread_attr_setstacksize(&attributes, 1 << 20)
        let context = Unmanaged.passRetained(shared)
        hasThread =
            pthread_create(
                &thread, &attributes,
                { context in
                    if let context { Unmanaged<Shared>.fromOpaque(context).takeRetainedValue().serve() }
                    return nil
                }, context.toOpaque()) == 0
        if !hasThread { context.release() }
        return hasThread
    }

    private func complete() {
        var count: eventfd_t = 0
        guard eventfd_read(shared.finished.number, &count) == 0 else { return }
        for _ in 0..<count where !completions.isEmpty { completions.removeFirst()() }
    }
}
