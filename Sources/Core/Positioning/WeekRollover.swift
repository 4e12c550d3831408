import LocationModel

extension Timestamp {
    private static let rolloverToleranceInSeconds = 7.0 * 86_400

    /// Undoes a receiver's loss of whole 1024-week eras, but only if the result is close to the system's time.
    package func correctingWeekRollover(systemTime: Timestamp) -> Timestamp {
        let era = 1024.0 * 7 * 86_400
        let moved = self + ((systemTime - self) / era).rounded() * era
        return abs(moved - systemTime) <= Self.rolloverToleranceInSeconds ? moved : self
    }
}
