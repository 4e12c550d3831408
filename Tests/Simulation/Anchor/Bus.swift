import Geodesy
import Glibc
import LocationModel

/// The NMEA that a boat's instruments send, troubles and all.
struct Bus {
    private struct Epoch {
        var time: Timestamp
        var coordinate: Coordinate
        var velocity: SIMD2<Double>
        var hdop: Double
        /// As in GGA: 0 is void, 1 measured and 6 reckoned.
        var quality = 1
    }

    /// Metres of standard deviation for each unit of HDOP, and the seconds in which wander changes.
    private static let wanderSize = 1.3
    private static let scatterSize = 0.5
    private static let wanderTime = 100.0
    private static let metresPerSecondPerKnot = 1852.0 / 3600

    /// Seconds between epochs.
    let period: Double
    /// When the boat's own receiver sent a fix that was usable and near the truth.
    private(set) var goodFixTimes: [Double] = []
    private let troubles: Set<Trouble>
    private let voyage: Voyage
    private let dice: Dice
    /// Each trouble's own strength, drawn once.
    private let baseHDOP: Double
    private let flicker: (hdop: Double, every: Int)
    private let reckonedEvery: Int
    private let cover: (start: Double, every: Int)
    private let echo: (talker: String, age: Double, every: Int)
    private let second: (talker: String, lag: Double, offset: SIMD2<Double>)
    /// The last sentences that it sends, and whether they come first in each epoch.
    private let instrument: (sentences: Int, isFirst: Bool, lag: Double, isRestamped: Bool)
    private var wander = SIMD2<Double>.zero
    private var reflection = (offset: SIMD2<Double>.zero, end: 0.0)
    private var count = 0
    private var isTwinsTurn = false

    init(_ troubles: Set<Trouble>, voyage: Voyage, dice: Dice) {
        (self.troubles, self.voyage, self.dice) = (troubles, voyage, dice)
        period = troubles.contains(.slow) ? dice.pick(2, 3, 5) : 1
        baseHDOP =
            troubles.contains(.poor) && !troubles.contains(.rmcOnly) ? dice.between(3, 8) : dice.between(0.7, 1.3)
        flicker = (dice.pick(6, 15, 30), dice.pick(2, 2, 3))
        reckonedEvery = dice.pick(2, 3, 3, 5)
        cover = (voyage.dragStart + dice.between(-20, 30), dice.pick(3, 8, 12, 20))
        echo = (dice.pick("II", "II", "GP"), dice.pick(3, 30, 60), dice.pick(1, 2, 5))
        second = (
            dice.pick("GN", "GN", "GP"), dice.pick(0.4, 0.6, 1.5), SIMD2(dice.between(-3, 3), dice.between(-3, 3))
        )
        instrument = (dice.pick(1, 2), dice.chance(0.5), dice.pick(30, 120, 700), dice.chance(0.3))
    }

    /// What is sent at `now`, which is one period after the last call.
    mutating func bytes(at now: Double, stamped time: Timestamp) -> [UInt8] {
        count += 1
        let kept = exp(-period / Self.wanderTime)
        wander = wander * kept + noise() * (1 - kept * kept).squareRoot()
        let main = mainEpoch(at: now, stamped: time)
        var sentences = self.sentences(of: main, talker: "GP")
        if troubles.contains(.secondReceiver) {
            sentences += self.sentences(
                of: epoch(at: now - second.lag, stamped: time + -second.lag, hdop: baseHDOP, error: second.offset),
                talker: second.talker)
        }
        if troubles.contains(.echo), count % echo.every == 0, now > echo.age {
            let old = epoch(at: now - echo.age, stamped: time + -echo.age, hdop: baseHDOP, error: .zero)
            sentences += self.sentences(of: old, talker: echo.talker).suffix(1)
        }
        if let other = instrumentEpoch(at: now, stamped: time) {
            let lines = self.sentences(of: other, talker: "EC").suffix(instrument.sentences)
            sentences.insert(contentsOf: lines, at: instrument.isFirst ? 0 : sentences.count)
        }
        if troubles.contains(.dropouts), now > cover.start, count % cover.every != 0 { return [] }
        let error = main.coordinate.distance(to: Voyage.coordinate(of: voyage.place(at: now)))
        if main.quality == 1, main.hdop < 10, error < 50 { goodFixTimes.append(now) }
        return sentences.flatMap { sentence in
            var line = Array(sentence.utf8)
            if troubles.contains(.damaged), dice.chance(0.15) { line[7 + dice.index(below: line.count - 12)] ^= 1 }
            return line
        }
    }

    private func instrumentEpoch(at now: Double, stamped time: Timestamp) -> Epoch? {
        if troubles.contains(.stuckInstrument) {
            let place = Voyage.coordinate(of: voyage.place(at: min(now, voyage.dragStart - 20)))
            return Epoch(time: time, coordinate: place, velocity: .zero, hdop: 1)
        }
        guard troubles.contains(.lateInstrument) else { return nil }
        let stamp = instrument.isRestamped ? time : time + -instrument.lag
        return epoch(at: now - instrument.lag, stamped: stamp, hdop: baseHDOP, error: .zero)
    }

    private mutating func mainEpoch(at now: Double, stamped time: Timestamp) -> Epoch {
        if troubles.contains(.reflections), now > max(reflection.end + 30, 60), dice.chance(0.01 * period) {
            reflection = (SIMD2(length: dice.between(15, 55), bearing: dice.between(0, 360)), now + dice.between(2, 60))
        }
        var error = now < reflection.end ? reflection.offset : .zero
        if troubles.contains(.strays), count % 10 == 5, dice.chance(0.3) {
            error += SIMD2(length: dice.between(100, 2000), bearing: dice.between(0, 360))
        }
        let flickers = troubles.contains(.flickering) && !troubles.contains(.rmcOnly) && count % flicker.every == 0
        var epoch = epoch(at: now, stamped: time, hdop: flickers ? flicker.hdop : baseHDOP, error: error)
        if troubles.contains(.reckoned), count % reckonedEvery == 1 { epoch.quality = 6 }
        if troubles.contains(.void), dice.chance(0.25) { epoch.quality = 0 }
        if troubles.contains(.cover), now > cover.start, count % cover.every != 0 { epoch.quality = 0 }
        // If the frozen position took every good epoch, nothing in the stream would tell of the drag.
        if epoch.quality == 1, !flickers { isTwinsTurn.toggle() }
        if troubles.contains(.frozenTwin), isTwinsTurn, now > voyage.dragStart {
            (epoch.coordinate, epoch.velocity) = (Voyage.coordinate(of: voyage.place(at: voyage.dragStart)), .zero)
        }
        if troubles.contains(.zeros), dice.chance(0.08) { epoch.coordinate = Coordinate(latitude: 0, longitude: 0) }
        if troubles.contains(.wrongDate), dice.chance(0.03) {
            epoch.time = time + 86_400 * dice.pick(-400, -1, 1, 7168)
        }
        return epoch
    }

    private func epoch(at now: Double, stamped time: Timestamp, hdop: Double, error: SIMD2<Double>) -> Epoch {
        let drift = wander * Self.wanderSize * baseHDOP + noise() * (Self.scatterSize + hdop / baseHDOP - 1) * baseHDOP
        return Epoch(
            time: time, coordinate: Voyage.coordinate(of: voyage.place(at: now) + drift + error),
            velocity: voyage.velocity(at: now) + noise() * 0.05, hdop: hdop)
    }

    /// Nearly normal, with a deviation of 1 on each axis.
    private func noise() -> SIMD2<Double> {
        func one() -> Double { dice.between(-1, 1) + dice.between(-1, 1) + dice.between(-1, 1) }
        return SIMD2(one(), one())
    }

    /// GGA, then RMC.
    private func sentences(of epoch: Epoch, talker: String) -> [String] {
        func number(_ value: Double, _ whole: Int, _ decimals: Int = 0) -> String {
            var digits = String(Int((value * pow(10, Double(decimals))).rounded()))
            digits = String(repeating: "0", count: max(whole + decimals - digits.count, 0)) + digits
            return decimals == 0 ? digits : "\(digits.dropLast(decimals)).\(digits.suffix(decimals))"
        }
        func angle(_ degrees: Double, _ whole: Int) -> String {
            number(degrees.rounded(.down) * 100 + (degrees - degrees.rounded(.down)) * 60, whole, 5)
        }
        let (milliseconds, (year, month, day)) = (epoch.time.millisecondOfDay, epoch.time.calendarDate)
        let clock = number(
            Double(milliseconds / 3_600_000 * 10_000 + milliseconds / 60_000 % 60 * 100)
                + Double(milliseconds % 60_000) / 1000, 6, 3)
        let isVoid = epoch.quality == 0
        let place =
            isVoid ? ",,," : "\(angle(epoch.coordinate.latitude, 4)),N,\(angle(epoch.coordinate.longitude, 5)),E"
        let speed = epoch.velocity.length
        let degrees = (atan2(epoch.velocity.x, epoch.velocity.y) * 180 / .pi + 360).truncatingRemainder(dividingBy: 360)
        let course = troubles.contains(.noCourse) && speed < 1.5 ? "" : number(degrees, 1, 1)
        let date = number(Double(day * 10_000 + month * 100 + year % 100), 6)
        let bodies = [
            "GGA,\(clock),\(place),\(epoch.quality),09,\(number(epoch.hdop, 1, 1)),3.0,M,40.0,M,,",
            "RMC,\(clock),\(isVoid ? "V" : "A"),\(place),\(number(speed / Self.metresPerSecondPerKnot, 1, 2)),\(course),"
                + "\(date),,,\(isVoid ? "N" : epoch.quality == 6 ? "E" : "A")",
        ]
        return bodies.suffix(troubles.contains(.rmcOnly) ? 1 : 2).map { body in
            let sum = (talker + body).utf8.reduce(0, ^)
            return "$\(talker)\(body)*\(sum < 16 ? "0" : "")\(String(sum, radix: 16, uppercase: true))\r\n"
        }
    }
}
