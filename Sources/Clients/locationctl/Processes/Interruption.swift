import CLinux
import Dispatch
import Glibc

/// The pipe through which a signal's number leaves its handler.
private let signalPipe: (reader: Int32, writer: Int32) = {
    var ends: [Int32] = [-1, -1]
    _ = locationd_pipe(&ends)
    return (ends[0], ends[1])
}()

/// Has Ctrl-C, SIGTERM and SIGHUP run `cleanUp` before they end the program. A second one ends it at once.
func beforeInterruption(_ cleanUp: @escaping @Sendable () async -> Void) {
    let reader = signalPipe.reader
    for number in [SIGINT, SIGTERM, SIGHUP] {
        let before = signal(number) { number in
            signal(number, SIG_DFL)
            _ = withUnsafeBytes(of: number) { write(signalPipe.writer, $0.baseAddress, $0.count) }
        }
        // As under nohup.
        if before != nil { signal(number, before) }
    }
    Task {
        let number = await blocking {
            var number = SIGTERM
            while read(reader, &number, MemoryLayout<Int32>.size) < 0, errno == EINTR {}
            return number
        }
        await cleanUp()
        kill(getpid(), number)
    }
}
