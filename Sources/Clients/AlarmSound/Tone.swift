import Glibc

/// One second of the alarm: two pitches in turn, with a pause.
enum Tone {
    static let samplesPerSecond = 48_000

    /// Hertz. Low square tones wake sleepers best, and a small speaker gives more of the higher one.
    private static let beeps: [Double] = [520, 1040, 520, 1040]
    private static let beepSeconds = 0.2
    /// Each beep fades in and out over this many seconds, so that it does not click.
    private static let fadeSeconds = 0.005

    static let samples: [Int16] = (0..<samplesPerSecond).map { index in
        let time = Double(index) / Double(samplesPerSecond)
        let beep = Int(time / beepSeconds)
        guard beep < beeps.count else { return 0 }
        let elapsed = time - Double(beep) * beepSeconds
        let loudness = max(min(elapsed / fadeSeconds, (beepSeconds - elapsed) / fadeSeconds, 1), 0)
        // The first terms of a square wave, whose sum stays below 0.93.
        let phase = 2 * Double.pi * beeps[beep] * elapsed
        let wave: Double = [1.0, 3, 5, 7].reduce(0) { $0 + sin($1 * phase) / $1 }
        return Int16(wave * loudness * Double(Int16.max))
    }
}
