import LocationSupport

/// Recent answers, up to a size. The oldest go first.
package struct AnswerCache<Key: Hashable, Value> {
    private let lifetime: Double
    private let capacity: Int
    private var values: [Key: Value] = [:]
    private var order: ArraySlice<(key: Key, size: Int, expiry: Uptime)> = []
    private var size = 0

    /// `lifetime` is in seconds, and `capacity` in the unit of the sizes given to `keep`.
    package init(lifetime: Double, capacity: Int) { (self.lifetime, self.capacity) = (lifetime, capacity) }

    package mutating func value(for key: Key, at now: Uptime) -> Value? {
        trim(at: now)
        return values[key]
    }

    package mutating func keep(_ value: Value, size: Int, for key: Key, at now: Uptime) {
        guard size <= capacity, values.updateValue(value, forKey: key) == nil else { return }
        order.append((key, size, now + lifetime))
        self.size += size
        trim(at: now)
    }

    private mutating func trim(at now: Uptime) {
        while let oldest = order.first, size > capacity || oldest.expiry <= now {
            values[oldest.key] = nil
            size -= oldest.size
            order.removeFirst()
        }
    }
}
