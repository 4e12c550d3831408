import Compass
import EventLoop
import LocationModel

/// Reads the magnetometer, off the loop and only while it is wanted.
package final class Magnetometer {
    private static let period = 0.05
    private static let microteslaPerGauss = 100.0

    /// The field in µT, or why there is none.
    package var onReading: (Result<Vector, Failure>) -> Void = { _ in }
    private let root: String
    private let loop: EventLoop
    private let worker: Worker
    private var axes: AxisChannels?
    private lazy var timer = Timer(on: loop) { [unowned self] in read() }

    package init(root: String, on loop: EventLoop) throws(Failure) {
        self.root = root
        self.loop = loop
        worker = try Worker(on: loop)
    }

    private var device: IIODevice? { IIODevice.all(in: root).first { $0.hasAxes("magn") } }

    package var isPresent: Bool { device != nil }

    package var isWanted = false {
        didSet {
            guard isWanted != oldValue else { return }
            if isWanted { timer.start(after: 0) } else { timer.cancel() }
        }
    }

    private func read() {
        guard !worker.isBusy else { return }
        guard let device else { return timer.start(after: 1) }
        let started = Uptime.now
        worker.run { [axes] in
            Result { () throws(Failure) -> (AxisChannels, Vector) in
                let channels = if let axes { axes } else { try AxisChannels("magn", of: device) }
                return (channels, try channels.read() * Self.microteslaPerGauss)
            }
        } then: { [unowned self] result in
            axes = try? result.get().0
            guard isWanted else { return }
            timer.deadline = started + Self.period
            onReading(result.map(\.1))
        }
    }
}
