import LocationModel
import Positioning

/// What one RMC, GGA, GLL or GNS says.
struct PositionReport {
    private(set) var time: Int?
    private(set) var date: Timestamp?
    private(set) var position: (coordinate: Coordinate, decimals: Int)?
    private(set) var isVoid = false
    private(set) var quality: FixQuality?
    private(set) var motion: GroundVelocity?
    private(set) var satellites: Int?
    private(set) var hdop: Double?
    private(set) var altitude: Double?
    private(set) var geoidSeparation: Double?

    init(_ sentence: Sentence) {
        var fields = sentence.fields
        switch sentence.kind {
        case .rmc:
            time = fields.timeOfDay()
            let status = fields.letter()
            position = fields.position()
            motion = GroundVelocity(knots: fields.number(), course: fields.direction())
            date = fields.date()
            fields.skip(2)
            read(status: status, mode: fields.letter())
        case .gll:
            position = fields.position()
            time = fields.timeOfDay()
            // The oldest GLL ends before its status.
            read(status: fields.letter() ?? "A", mode: fields.letter())
        case .gga:
            time = fields.timeOfDay()
            position = fields.position()
            quality = fields.integer().flatMap(FixQuality.init(indicator:))
            isVoid = quality == nil
            satellites = fields.integer()
            hdop = fields.estimate()
            altitude = fields.height()
            geoidSeparation = fields.height()
        default:
            time = fields.timeOfDay()
            position = fields.position()
            // GNS has one mode letter for each system. The fix has the best of them.
            quality = fields.field().lazy.compactMap { FixQuality(mode: Unicode.Scalar($0)) }.max()
            isVoid = quality == nil
            satellites = fields.integer()
            hdop = fields.estimate()
            altitude = fields.number(in: Plausible.altitudeInMeters)
            geoidSeparation = fields.number(in: Plausible.geoidSeparationInMeters)
        }
    }

    private mutating func read(status: Unicode.Scalar?, mode: Unicode.Scalar?) {
        isVoid = (status != "A" && status != "D") || mode == "N"
        quality = mode.flatMap(FixQuality.init(mode:)) ?? (status == "D" ? .differential : nil)
    }
}

/// Speed in m/s and true course, from RMC or VTG.
struct GroundVelocity {
    var speed: Double?
    var course: Double?

    init(knots: Double?, course: Double?) {
        speed = knots.flatMap { Plausible.speed.contains($0) ? $0 * (1852.0 / 3600.0) : nil }
        self.course = course
    }

    func filling(from other: GroundVelocity?) -> GroundVelocity {
        var filled = self
        filled.speed = speed ?? other?.speed
        filled.course = course ?? other?.course
        return filled
    }

    init?(vtg sentence: Sentence) {
        var fields = sentence.fields
        // The oldest form has four values and no unit letters.
        let unitFields = fields.remaining > 4 ? 1 : 0
        let course = fields.direction()
        fields.skip(1 + 2 * unitFields)
        let knots = fields.number()
        fields.skip(unitFields)
        let kilometresPerHour = fields.number()
        fields.skip()
        guard fields.letter() != "N" else { return nil }
        self.init(knots: knots ?? kilometresPerHour.map { $0 / 1.852 }, course: course)
    }
}
