import Glibc

/// The run's only source of chance. POSIX fixes the generator, so a seed means the same on every machine.
final class Dice {
    private var state: [UInt16]

    init(seed: Int) {
        // Neighbouring seeds would otherwise begin alike.
        let spread = UInt64(seed) &* 0x9E37_79B9_7F4A_7C15
        state = [16, 32, 48].map { UInt16(truncatingIfNeeded: spread >> $0) }
    }

    func between(_ low: Double, _ high: Double) -> Double { low + (high - low) * erand48(&state) }
    func chance(_ probability: Double) -> Bool { between(0, 1) < probability }
    func index(below count: Int) -> Int { Int(between(0, Double(count))) }
    func pick<Value>(_ values: Value...) -> Value { values[index(below: values.count)] }
    func any<Value>(of values: [Value]) -> Value? { values.isEmpty ? nil : values[index(below: values.count)] }
}
