import CLinux
import CSystemd
import Glibc
import LocationSupport

/// Calls back while a descriptor is ready, until the watch is released.
package final class IOWatcher {
    package struct Events: OptionSet, Sendable {
        package let rawValue: UInt32
        package init(rawValue: UInt32) { self.rawValue = rawValue }

        package static var readable: Events { Events(rawValue: EPOLLIN.rawValue) }
        package static var writable: Events { Events(rawValue: EPOLLOUT.rawValue) }
        /// Always reported.
        package static var hangUp: Events { Events(rawValue: EPOLLHUP.rawValue | EPOLLERR.rawValue) }

        // The protocol's generic defaults, called from another module, would cost an allocation for each event sent.
        package init(reading: Bool, writing: Bool) {
            rawValue = (reading ? EPOLLIN.rawValue : 0) | (writing ? EPOLLOUT.rawValue : 0)
        }
    }

    package let descriptor: Descriptor
    private var source: OpaquePointer?
    private let handler: (Events) -> Void

    package var events: Events {
        didSet { if events != oldValue, let source { sd_event_source_set_io_events(source, events.rawValue) } }
    }

    /// Off, not even a hang-up is reported.
    package var isEnabled = true {
        didSet {
            if isEnabled != oldValue, let source {
                sd_event_source_set_enabled(source, Int32(isEnabled ? SD_EVENT_ON : SD_EVENT_OFF))
            }
        }
    }

    package init(
        _ descriptor: Descriptor, for events: Events = .readable, on loop: EventLoop,
        _ handler: @escaping (Events) -> Void
    ) throws(Failure) {
        self.descriptor = descriptor
        self.events = events
        self.handler = handler
        let status = sd_event_add_io(
            loop.handle, &source, descriptor.number, events.rawValue,
            { _, _, events, context in
                guard let context else { return 0 }
                let watcher = Unmanaged<IOWatcher>.fromOpaque(context).takeUnretainedValue()
                withExtendedLifetime(watcher) { watcher.handler(Events(rawValue: events)) }
                return 0
            }, Unmanaged.passUnretained(self).toOpaque())
        guard status >= 0 else { throw Failure("cannot wait for it", code: -status) }
    }

    deinit { sd_event_source_disable_unref(source) }
}
