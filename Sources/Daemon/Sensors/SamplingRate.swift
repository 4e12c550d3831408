import EventLoop
import Glibc

/// How often a driver samples. Some wait for one or two new samples on every axis that is read.
struct SamplingRate: Sendable {
    /// Enough for three axes twenty times a second, or nearly.
    private static let wanted = 75.0

    private let device: IIODevice
    private let file: String
    private(set) var hertz: Double

    init?(_ channel: String, of device: IIODevice) {
        guard let file = ["in_\(channel)_sampling_frequency", "sampling_frequency"].first(where: device.has),
            let hertz = try? device.number(file)
        else { return nil }
        (self.device, self.file, self.hertz) = (device, file, hertz)
    }

    /// The slowest driver's seconds for one sample.
    var sampleTime: Double { min(6 / max(hertz, 0.1), 20) }

    private var target: Double {
        let listed =
            [file + "_available", "sampling_frequency_available"].lazy.compactMap { try? device.text($0) }.first ?? ""
        let rates = listed.split { $0.isWhitespace || $0 == "[" || $0 == "]" }.compactMap { Double($0) }.filter {
            (0...1e6).contains($0)
        }
        // The form "[least step most]" is a range.
        if listed.hasPrefix("["), rates.count == 3 { return min(max(80, rates[0]), rates[2]) }
        return rates.filter { $0 >= Self.wanted }.min() ?? rates.max() ?? 80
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
        guard hertz < 20 else { return nil }
        return
            "\(device.name) samples at only \(Int(exactly: hertz)?.description ?? hertz.description) Hz, which makes headings slow, and locationd may not raise "
            + "its sampling rate; run `echo \(text) | sudo tee \(path)`"
    }
}
