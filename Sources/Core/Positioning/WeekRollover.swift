import LocationModel

extension Timestamp {
    /// Undoes a receiver's loss of whole 1024-week eras, but only where the system clock vouches for the result.
    package func correctingWeekRollover(systemTime: Timestamp) -> Timestamp {
        let era = 1024.0 * 7 * 86_400
        let moved = self + ((systemTime - self) / era).rounded() * era
        return abs(moved - systemTime) <= 7 * 86_400 ? moved : self
    }
}
