import LocationModel
import Positioning

/// What one RMC, GGA, GLL or GNS says.
struct PositionReport {
    enum Status {
        case valid, void
        /// The status is empty or unreadable, so the epoch's other sentences decide.
        case unstated
    }

    private(set) var time: Int?
    private(set) var date: Timestamp?
    private(set) var position: (coordinate: Coordinate, decimals: Int)?
    private(set) var status = Status.unstated
    private(set) var quality: FixQuality?
    private(set) var motion: GroundVelocity?
    private(set) var satellites: Int?
    private(set) var hdop: Double?
    private(set) var altitude: Double?
    private(set) var geoidSeparation: Double?
    private(set) var correctionAge: Double?
    private var hasPositionText = false
    private var isPlaceholder = false

    /// `lastTime` is the time of the stream's last sentence.
    init(_ sentence: Sentence, after lastTime: Int? = nil) {
        var fields = sentence.fields
        switch sentence.kind {
        case .rmc:
            time = fields.timeOfDay(after: lastTime)
            let status = fields.field()
            position = fields.position(isGiven: &hasPositionText)
            motion = GroundVelocity(knots: fields.number(), course: fields.direction())
            date = fields.date()
            fields.skip(2)
            read(status: FieldReader.letter(status, orOneOf: ["ACTIVE", "VOID"]), mode: fields.field())
        case .gll:
            position = fields.position(isGiven: &hasPositionText)
            time = fields.timeOfDay(after: lastTime)
            // The oldest GLL ends before its status.
            let status = fields.field()
            read(
                status: status.isEmpty ? "A" : FieldReader.letter(status, orOneOf: ["ACTIVE", "VOID"]),
                mode: fields.field())
        case .gga:
            time = fields.timeOfDay(after: lastTime)
            position = fields.position(isGiven: &hasPositionText)
            if let indicator = fields.number() {
                quality = indicator > 0 ? Int(exactly: indicator).flatMap(FixQuality.init(indicator:)) : nil
                status = quality == nil ? .void : .valid
            }
            satellites = fields.integer()
            hdop = fields.estimate()
            altitude = fields.height()
            geoidSeparation = fields.height()
            correctionAge = fields.number(in: Plausible.correctionAgeInSeconds)
        default:
            time = fields.timeOfDay(after: lastTime)
            position = fields.position(isGiven: &hasPositionText)
            read(modes: fields.field())
            satellites = fields.integer()
            hdop = fields.estimate()
            altitude = fields.number(in: Plausible.altitudeInMeters)
            geoidSeparation = fields.number(in: Plausible.geoidSeparationInMeters)
            correctionAge = fields.number(in: Plausible.correctionAgeInSeconds)
        }
    }

    var isVoid: Bool { status == .void }
    var isFix: Bool { status == .valid && position != nil }
    /// Whether it says that there is no position, or gives one that is none.
    var deniesFix: Bool { isVoid || (position == nil && (hasPositionText || status == .valid)) }

    /// Why it is no fix.
    var cause: NoFixCause { isVoid || !hasPositionText ? .searching : isPlaceholder ? .zeroPosition : .unreadable }

    mutating func dropPlaceholder(by filter: inout ZeroPositionFilter) {
        guard let coordinate = position?.coordinate, !filter.believes(coordinate) else { return }
        (position, isPlaceholder) = (nil, true)
    }

    private mutating func read(status letter: Unicode.Scalar?, mode: FieldReader.Field) {
        if mode.isEmpty { status = .valid } else { read(modes: mode) }
        // A single letter that is not known is some maker's own kind of fix.
        if mode.count == 1, status == .unstated { status = .valid }
        guard let letter else {
            status = isVoid ? .void : .unstated
            return
        }
        if letter != "A", letter != "D" { status = .void }
        if letter == "D", quality == nil { quality = .differential }
    }

    /// There may be one mode letter for each system. The fix has the best of them.
    private mutating func read(modes: FieldReader.Field) {
        var best: FixQuality?
        for byte in modes {
            let letter = Unicode.Scalar(modes.count == 1 ? byte & ~0x20 : byte)
            guard letter != "N" else { continue }
            guard let stated = FixQuality(mode: letter) else { return }
            best = max(best ?? stated, stated)
        }
        if !modes.isEmpty { (quality, status) = (best, best == nil ? .void : .valid) }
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
        guard fields.field().first.map({ $0 & ~0x20 }) != UInt8(ascii: "N") else { return nil }
        self.init(knots: knots ?? kilometresPerHour.map { $0 / 1.852 }, course: course)
    }
}
