extension Double {
    @inlinable package var radians: Double { self * (.pi / 180) }
    @inlinable package var degrees: Double { self * (180 / .pi) }

    /// The same direction in 0..<360.
    package var compassDegrees: Double {
        if self > 0, self < 360 { return self }
        let turned = truncatingRemainder(dividingBy: 360)
        let positive = turned < 0 ? turned + 360 : turned
        return positive >= 360 ? 0 : positive + 0
    }

    /// The same direction in -180...180, which for a difference is the shorter way round.
    @inlinable package var signedDegrees: Double { abs(self) <= 180 ? self : remainder(dividingBy: 360) }
}
