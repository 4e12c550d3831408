/// A magnetometer, with its accelerometer if it has one. It is read only while it is wanted.
package protocol CompassSensor: AnyObject {
    var owner: (any CompassSensorOwner)? { get set }
    var isWanted: Bool { get set }
    var sensor: SensorDescription? { get }
    /// Why it cannot be read.
    var problem: String? { get }
    /// This never blocks. If the answer is new, `sensor` follows shortly.
    func isPresent() -> Bool
}

package protocol CompassSensorOwner: AnyObject {
    func receive(_ reading: SensorReading)
    /// `sensor` or `problem` has changed.
    func sensorChanged()
}

package enum SensorReading: Sendable {
    case sample(CompassSample)
    case hub(degrees: Double, isTrue: Bool, isTiltCompensated: Bool)
}

package struct SensorDescription: Sendable, Equatable {
    package let identity: String
    package let accelerometer: String?
    /// From the magnetometer's axes to the vehicle's.
    package let matrix: Matrix
    package let isHub: Bool
    /// What the user should mend.
    package var notes: [String]
    /// What `accelerometer-matrix` would replace.
    package var accelerometerMatrix = Matrix.identity
    /// The factor by which the driver's scale is known to be wrong, and has been corrected.
    package var scaleCorrection = 1.0

    package init(identity: String, accelerometer: String?, matrix: Matrix, isHub: Bool, notes: [String]) {
        (self.identity, self.accelerometer, self.matrix) = (identity, accelerometer, matrix)
        (self.isHub, self.notes) = (isHub, notes)
    }
}
