/// The worst horizontal accuracy that a fix may have. A number is metres.
public struct Accuracy: Sendable, Hashable, ExpressibleByIntegerLiteral, ExpressibleByFloatLiteral {
    /// Nil passes every fix.
    package let meters: Double?

    package init(meters: Double?) { self.meters = meters }
    public init(integerLiteral meters: Int) { self.meters = Double(meters) }
    public init(floatLiteral meters: Double) { self.meters = meters }

    public static func meters(_ meters: Double) -> Self { Self(meters: meters) }

    /// Every fix, as the receiver gives it.
    public static let best = Self(meters: nil)
    public static let bestForNavigation = Self(meters: nil)
    public static let nearestTenMeters: Self = 10
    public static let hundredMeters: Self = 100
    public static let kilometer: Self = 1000
    public static let threeKilometers: Self = 3000
}
