import LocationModel
import LocationSupport

/// Decides whether a fix's course is good enough to stand in for a heading.
package enum CourseRule {
    /// Degrees between where a craft points and where it goes, which the accuracy allows for.
    private static let leeway = 3.0
    /// The most that a course may be off, in degrees, by the receiver's own figures.
    private static let worstStatedError = 20.0
    /// Below this many m/s, receivers repeat their last course and its accuracy.
    private static let slowestSpeed = 0.1
    /// The error of the velocity in m/s where the receiver states none: of an RTK fix, and of any other.
    private static let assumedErrors = (rtk: 0.05, other: 0.2)
    /// The speed must be this many times an error that is only assumed.
    private static let assumedErrorMultiple = 5.0

    /// In degrees; nil if the course says too little.
    package static func headingAccuracy(of location: Location) -> Double? {
        // A speed within its own error may be no movement, whatever is said of the course.
        guard let speed = location.speed, speed >= max(slowestSpeed, location.speedAccuracy ?? 0) else { return nil }
        if let error = location.courseAccuracy ?? location.speedAccuracy.map({ ($0 / speed).degrees }) {
            return error <= worstStatedError ? leeway + error : nil
        }
        let isRTK = location.quality == .rtkFixed || location.quality == .rtkFloat
        let error = isRTK ? assumedErrors.rtk : assumedErrors.other
        return speed >= assumedErrorMultiple * error ? leeway + (error / speed).degrees : nil
    }
}
