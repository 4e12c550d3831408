/// The values that a receiver can mean. Decoders read a value outside its range as unknown.
@usableFromInline
package enum Plausible {
    @inlinable package static var altitudeInMeters: ClosedRange<Double> { -1e5...1e8 }
    @inlinable package static var geoidSeparationInMeters: ClosedRange<Double> { -1e3...1e3 }
    /// In the unit that the receiver uses: knots or metres per second.
    @inlinable package static var speed: ClosedRange<Double> { 0...1e5 }
    /// An error in metres, or a dilution. Receivers write zero for one that they do not have.
    @inlinable package static var errorEstimate: ClosedRange<Double> { 1e-6...1e6 }
    @inlinable package static var correctionAgeInSeconds: ClosedRange<Double> { 0...86_400 }
    /// Receivers write zero for a satellite that they do not track.
    @inlinable package static var signalInDecibelHertz: ClosedRange<Double> { 0.1...99 }
}

extension Double {
    @inlinable package func within(_ range: ClosedRange<Double>) -> Double? { range.contains(self) ? self : nil }
}
