import Glibc
import LocationSupport
import Positioning

/// Reads the heading of two antennas, or of a receiver with inertial sensors. Each instant gives one.
struct HeadingReader {
    /// Degrees of error beyond which a heading is none, so that a compass or the course can stand in.
    private static let worstAccuracy = 20.0
    /// The inertial solution runs ahead of the navigation messages by less than this.
    private static let longestLeadInMilliseconds = 1000

    private var lastTimeOfWeek: Int?

    mutating func read(_ frame: Frame) -> ReceiverHeading? {
        guard let (degrees, accuracy) = Self.heading(in: frame), accuracy <= Self.worstAccuracy else { return nil }
        if let lastTimeOfWeek,
            (0..<Self.longestLeadInMilliseconds).contains(Frame.step(from: frame.timeOfWeek, to: lastTimeOfWeek))
        {
            return nil
        }
        lastTimeOfWeek = frame.timeOfWeek
        return ReceiverHeading(trueHeading: degrees.compassDegrees, accuracy: accuracy > 0 ? accuracy : nil)
    }

    private static func heading(in frame: Frame) -> (degrees: Double, accuracy: Double)? {
        switch frame.kind {
        case .pvt where frame.count >= 92 && frame.flag(21, bit: 0) && frame.flag(21, bit: 5):
            (frame.signed(84) / 1e5, frame.unsigned(72) / 1e5)
        // Until the sensors are aligned, these messages hold zeros.
        case .att, .hnrAtt: frame.unsigned(28) > 0 ? (frame.signed(16) / 1e5, frame.unsigned(28) / 1e5) : nil
        case .relPosNED: baseline(in: frame)
        default: nil
        }
    }

    /// The direction from the base's antenna to this receiver's. It is a heading only if the base moves along: from
    /// one that stands on the ground, it is a bearing.
    private static func baseline(in frame: Frame) -> (degrees: Double, accuracy: Double)? {
        let statesHeading = frame[0] > 0
        guard !statesHeading || frame.count >= 64 else { return nil }
        let flags = statesHeading ? 60 : 36
        let (isGood, isValid, isMoving) = (
            frame.flag(flags, bit: 0), frame.flag(flags, bit: 2), frame.flag(flags, bit: 5)
        )
        guard isGood, isValid, isMoving else { return nil }
        if statesHeading { return frame.flag(61, bit: 0) ? (frame.signed(24) / 1e5, frame.unsigned(52) / 1e5) : nil }
        // The NEO-M8P gives only the offset, here in tenths of a millimetre.
        let north = frame.signed(8) * 100 + frame.signedByte(20)
        let east = frame.signed(12) * 100 + frame.signedByte(21)
        let (length, error) = (hypot(north, east), max(frame.unsigned(24), frame.unsigned(28)))
        return length > 0 ? (atan2(east, north).degrees, atan2(error, length).degrees) : nil
    }
}
