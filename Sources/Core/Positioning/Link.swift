/// The state of a driver's connection to its receiver.
package struct Link: Sendable, Equatable {
    package var isOpen: Bool
    /// Why it is not open or, if it is, why nothing useful comes.
    package var problem: String?
    package var device: String?
    package var baud: Int?
    package var counts: StreamCounts?
    /// Seconds since the receiver was last sent corrections.
    package var correctionAge: Double?

    package init(
        isOpen: Bool = false, problem: String? = nil, device: String? = nil, baud: Int? = nil,
        counts: StreamCounts? = nil
    ) {
        (self.isOpen, self.problem, self.device, self.baud, self.counts) = (isOpen, problem, device, baud, counts)
    }
}
