import CALSA
import LocationSupport

/// An ALSA device, for one thread at a time. It stays open between tones, since HDMI swallows the start of a stream.
package final class Speaker: @unchecked Sendable {
    private static let latencyInMicroseconds: UInt32 = 250_000

    private let name: String
    private var device: OpaquePointer?

    package init(named name: String) { self.name = name }

    deinit { close() }

    /// Throws unless it can be opened, or is only in use just now.
    package func check() throws(Failure) {
        defer { close() }
        let status = open()
        guard status >= 0 || status == -EBUSY else { throw failure(status) }
    }

    /// Blocks for about a second. After a failure the next call opens the device anew.
    package func playTone() throws(Failure) {
        var (status, rest) = (device == nil ? open() : 0, Tone.samples[...])
        while status >= 0, let device, !rest.isEmpty {
            let written = rest.withUnsafeBytes { snd_pcm_writei(device, $0.baseAddress, snd_pcm_uframes_t(rest.count)) }
            if written < 0 { status = snd_pcm_recover(device, Int32(written), 1) } else { rest.removeFirst(written) }
        }
        guard status < 0 else { return }
        close()
        throw failure(status)
    }

    package func close() { if let device = device.take() { snd_pcm_close(device) } }

    private func open() -> Int32 {
        var opened: OpaquePointer?
        let status = locationd_sound_open(&opened, name, UInt32(Tone.samplesPerSecond), Self.latencyInMicroseconds)
        if status >= 0 { device = opened }
        return status
    }

    private func failure(_ status: Int32) -> Failure {
        Failure(
            "cannot play on the sound device \(name.quoted): \(String(cString: snd_strerror(status)).lowercased()); "
                + "name one from `aplay -L` with --device, join the group audio, or give a command after --")
    }
}
