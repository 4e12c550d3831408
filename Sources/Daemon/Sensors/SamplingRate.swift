import EventLoop
import Glibc

/// How often a driver samples. Some wait for one or two new samples on every axis that is read.
struct SamplingRate: Sendable {
    /// In Hz. It is about enough to read three axes twenty times a second.
    private static let wanted = 75.0
    /// The Hz to ask of a driver that lists no single rates.
    private static let requested = 80.0
    /// Below this many Hz, the user is told of a rate that cannot be raised.
    private static let tolerable = 20.0
    /// The bounds of a plausible rate, in Hz.
    private static let lowestRate = 0.1
    private static let highestRate = 1e6
    /// The slowest drivers wait for two new samples on each of three axes.
    private static let samplesPerReading = 6.0
    /// Seconds that are allowed for one reading at most.
    private static let longestReading = 20.0

    private let device: IIODevice
    private let file: String
    private(set) var hertz: Double

    init?(_ channel: String, of device: IIODevice) {
        guard let file = ["in_\(channel)_sampling_frequency", "sampling_frequency"].first(where: device.has),
            let hertz = try? device.number(file)
        else { return nil }
        (self.device, self.file, self.hertz) = (device, file, hertz)
    }

    /// The most seconds that a driver takes to read all three axes at this rate.
    var sampleTime: Double { min(Self.samplesPerReading / max(hertz, Self.lowestRate), Self.longestReading) }

    private var target: Double {
        let listed =
            [file + "_available", "sampling_frequency_available"].lazy.compactMap { try? device.text($0) }.first ?? ""
        let rates = listed.split { $0.isWhitespace || $0 == "[" || $0 == "]" }.compactMap { Double($0) }.filter {
            (0...Self.highestRate).contains($0)
        }
        // The form "[least step most]" is a range.
        if listed.hasPrefix("["), rates.count == 3 { return min(max(Self.requested, rates[0]), rates[2]) }
        return rates.filter { $0 >= Self.wanted }.min() ?? rates.max() ?? Self.requested
    }

    /// Returns what to tell the user if the rate stays too low. With `isDryRun` it only asks whether it may.
    mutating func raise(isDryRun: Bool) -> String? {
        guard hertz < Self.wanted, case let target = target, target > hertz else { return nil }
        let (path, text) = ("\(device.folder)/\(file)", Int(exactly: target)?.description ?? target.description)
        if isDryRun, access(path, W_OK) == 0 { return nil }
        if !isDryRun, let handle = Descriptor(open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NONBLOCK)),
            write(handle.number, text + "\n", text.utf8.count + 1) > 0
        {
            hertz = (try? device.number(file)) ?? target
            return nil
        }
        guard hertz < Self.tolerable else { return nil }
        return
            "\(device.name) samples at only \(Int(exactly: hertz)?.description ?? hertz.description) Hz, which makes headings slow, and locationd may not raise "
            + "its sampling rate; run `echo \(text) | sudo tee \(path)`"
    }
}
