import LocationSupport

/// Tells a place where the field is steadily weaker than at calibration, as it is in many buildings, from a magnet
/// that passes. Strengths are shares of the calibrated one.
struct StrengthTracker {
    /// No place is taken to differ by more than this. Real rooms reach 0.72.
    private static let plausible = 0.7...1.15
    /// The multiples of the usual strength here between which the field may vary.
    private static let variation = 0.82...1.25
    /// Up to this, a field is never too strong: it has only come back to normal.
    private static let normal = 1.05
    /// Seconds over which the usual strength follows a weaker field, which is longer than a magnet takes to pass, and
    /// over which it recovers.
    private static let fallingTime = 15.0
    private static let risingTime = 3.0
    /// The most seconds that one sample stands for.
    private static let longestSample = 1.0

    private var usual: (strength: Double, at: Uptime)?

    /// Nil if the strength is in order. Only a field that `isOtherwiseNormal` can become the usual one.
    mutating func problem(about strength: Double, isOtherwiseNormal: Bool, now: Uptime) -> String? {
        guard Self.plausible.contains(strength) else { return "the field is too \(strength > 1 ? "strong" : "weak")" }
        let (before, then) = usual ?? (min(strength, 1), now)
        let weight = min(now - then, Self.longestSample) / (strength < before ? Self.fallingTime : Self.risingTime)
        if isOtherwiseNormal { usual = (min(before + (strength - before) * weight, 1), now) }
        if strength < before * Self.variation.lowerBound { return "the field is too weak" }
        return strength > max(before * Self.variation.upperBound, Self.normal) ? "the field is too strong" : nil
    }
}
