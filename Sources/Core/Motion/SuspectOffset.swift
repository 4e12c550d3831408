import Geodesy
import Glibc
import LocationModel

/// The sum of a receiver's recent unexplained movement.
///
/// While it is small it is wander, and fades. Once it is large it is a reflection, and is held until the fixes come
/// back, or until it has outlasted any reflection of its size. The position is then believed.
struct SuspectOffset {
    /// Seconds in which wander fades.
    private static let fadingTime = 18.0
    /// A reflection is larger than this many metres and this many accuracies. It has ended at this share of that.
    private static let leastReflection = 6.0
    private static let accuracyMultiple = 1.5
    private static let endShare = 0.5

    /// Seconds that a reflection can last: at rest, under way or after a leap, and if it is huge.
    private static let longLife = 300.0
    private static let shortLife = 12.0
    private static let shortestLife = 4.0
    /// Metres up to which it can have the long life, and from which it is huge. Its life shrinks steadily between them.
    private static let largeSize = 80.0
    private static let hugeSize = 100.0
    /// Two reflections add up, so at a standstill this many metres of a last, outward jump do not count towards those.
    private static let secondReflectionSize = 25.0
    /// Those sizes grow in step with an accuracy that is worse than this many metres.
    private static let sizeAccuracy = 20.0
    /// Metres in one step that are a leap.
    private static let leapSize = 65.0
    /// A jump that multiplies the offset by this much is another reflection, and so is a leap.
    private static let newReflectionMultiple = 2.5
    /// An offset that grows by this many m/s for this many seconds is movement that Doppler has missed.
    private static let growthSpeed = 0.3
    private static let longestGrowth = 45.0
    /// What a second without growth takes off those seconds. Reflections grow in spells, and a drag goes on.
    private static let growthFading = 0.5
    /// The position before a reflection may itself have been wrong, so it is trusted for at most this many times as
    /// long as it had lasted.
    private static let trustMultiple = 10.0
    /// A jump is a correction if the stated accuracy becomes this many times better with it than it has lately been,
    /// and it is shorter than this many times that. A good accuracy is forgotten over these seconds.
    private static let correctionGain = 1.9
    private static let correctionReach = 5.0
    private static let accuracyMemory = 20.0
    /// A jump undoes a reflection if it leaves at most this share of it.
    private static let undoneShare = 0.3

    private struct Reflection {
        /// The share of its life that is over.
        var spent = 0.0
        var growthTime = 0.0
        var hasLeapt = false
        /// Metres of the offset that may be a second reflection's.
        var secondSize = 0.0
        /// An older one that this has come on top of. Each has its own life, so neither cuts short or renews the other.
        private var beneath: (spent: Double, size: Double)?

        mutating func noteJump(of length: Double, from before: Double, to size: Double) {
            let hadLeapt = hasLeapt
            if length >= leapSize { hasLeapt = size >= leapSize }
            secondSize = hasLeapt ? 0 : min(max(size - before, 0), before, secondReflectionSize)
            if let older = beneath, !hasLeapt, size < newReflectionMultiple * older.size {
                (spent, beneath) = (older.spent, nil)
            } else if (hasLeapt && !hadLeapt) || size >= newReflectionMultiple * before {
                (spent, beneath) = (0, (spent, before))
            }
        }
    }

    /// East and north.
    private(set) var metres = SIMD2<Double>.zero
    private var reflection: Reflection?
    /// Seconds without a reflection since the position was last believed anew.
    private var trustedTime = 0.0
    /// The last reflection that was believed, for as long as it may still end. Its end is a correction too.
    private var believed = SIMD2<Double>.zero
    private var bestRecentAccuracy = Double.infinity

    var isHeld: Bool { reflection != nil }

    /// Wander is no larger than the accuracy allows, whatever Doppler says.
    func likelyError(accuracy: Double) -> SIMD2<Double> {
        isHeld ? metres : metres.scaled(to: min(metres.length, Self.accuracyMultiple * accuracy))
    }

    mutating func add(_ movement: Movement, miss: StepPredictor.Miss, sample: VelocityFilter.Sample) {
        bestRecentAccuracy = min(
            bestRecentAccuracy * (1 + movement.duration / Self.accuracyMemory),
            movement.first.statedAccuracy ?? .infinity)
        guard !miss.endsJumps, !(miss.isJump && isCorrection(movement, jump: miss.residual)) else {
            (metres, reflection, believed) = (.zero, nil, .zero)
            return
        }
        let (duration, accuracy, sizeBefore) = (movement.duration, movement.second.accuracy, metres.length)
        if !isHeld { metres /= 1 + duration / Self.fadingTime }
        metres += sample.trueVelocity.map { movement.offset - $0 * duration } ?? (miss.isJump ? miss.residual : .zero)
        let (size, least) = (metres.length, max(Self.leastReflection, Self.accuracyMultiple * accuracy))
        guard size > (isHeld ? Self.endShare * least : least) else {
            (reflection, trustedTime) = (nil, trustedTime + duration)
            if trustedTime > Self.longLife { believed = .zero }
            return
        }
        var held = reflection ?? Reflection()
        if miss.isJump { held.noteJump(of: miss.residual.length, from: sizeBefore, to: size) }
        if !movement.isStanding { held.secondSize = 0 }
        if isHeld {
            let isShort = held.hasLeapt || sample.isUnderWay
            let life = Self.life(
                size: (size - held.secondSize) / max(accuracy / Self.sizeAccuracy, 1), isShort: isShort)
            held.spent += duration / min(life, Self.trustMultiple * trustedTime)
        }
        let isGrowing = sample.unexplained.dot(metres) > Self.growthSpeed * size
        held.growthTime = max(held.growthTime + (isGrowing ? duration : -Self.growthFading * duration), 0)
        reflection = held
        // The shares of a life do not add up exactly.
        if held.spent > 0.999 || held.growthTime > Self.longestGrowth {
            (believed, metres, reflection, trustedTime) = (metres, .zero, nil, 0)
        }
    }

    private static func life(size: Double, isShort: Bool) -> Double {
        guard size < hugeSize else { return shortestLife }
        guard !isShort else { return shortLife }
        return longLife * pow(shortLife / longLife, max(size - largeSize, 0) / (hugeSize - largeSize))
    }

    private func isCorrection(_ movement: Movement, jump: SIMD2<Double>) -> Bool {
        if !isHeld, (believed + jump).length < Self.undoneShare * believed.length { return true }
        guard movement.second.location.quality != .simulated else { return true }
        guard bestRecentAccuracy.isFinite, let accuracy = movement.second.statedAccuracy else { return false }
        return bestRecentAccuracy > Self.correctionGain * accuracy
            && jump.length < Self.correctionReach * bestRecentAccuracy
    }
}
