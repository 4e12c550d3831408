import LocationModel

/// What a receiver reports, in any protocol.
@usableFromInline
package enum ReceiverReport: Sendable, Equatable {
    case fix(Location)
    /// An epoch without a position.
    case noFix(Timestamp, NoFixCause = .searching)
    /// A position sentence that gives no epoch: it is damaged, has no time, or repeats one.
    case stray(NoFixCause)
    /// Another receiver in the stream lies far from the followed one, and either may be right.
    case dispute
    case heading(ReceiverHeading)
    case satellites([Satellite])

    /// Nil for a report that is no epoch.
    @inlinable package var time: Timestamp? {
        switch self {
        case .fix(let location): location.timestamp
        case .noFix(let time, _): time
        case .stray, .dispute, .heading, .satellites: nil
        }
    }
}

/// What a gyro, a satellite compass or a boat's own compass reports.
@usableFromInline
package struct ReceiverHeading: Sendable, Equatable {
    package var magneticHeading: Double?
    package var trueHeading: Double?
    /// In degrees, where the receiver states it.
    package var accuracy: Double?

    package init(magneticHeading: Double? = nil, trueHeading: Double? = nil, accuracy: Double? = nil) {
        (self.magneticHeading, self.trueHeading, self.accuracy) = (magneticHeading, trueHeading, accuracy)
    }
}
