import LocationModel
import Positioning

/// The stream's last fixes, by which an instrument that repeats them later is known.
struct PositionHistory {
    private struct Entry {
        let time: Int
        let coordinate: Coordinate
        let decimals: Int
        let receiver: Int
    }

    static let capacity = 512

    private var entries: [Entry] = []
    private var oldest = 0

    init() { entries.reserveCapacity(Self.capacity) }

    mutating func add(_ position: (coordinate: Coordinate, decimals: Int), at time: Int, from receiver: Int) {
        let entry = Entry(time: time, coordinate: position.coordinate, decimals: position.decimals, receiver: receiver)
        guard entries.count == Self.capacity else { return entries.append(entry) }
        entries[oldest] = entry
        oldest = (oldest + 1) % Self.capacity
    }

    /// Whether `receiver` gave this position for this time, but for rounding.
    func contains(_ position: (coordinate: Coordinate, decimals: Int), at time: Int, from receiver: Int) -> Bool {
        entries.contains {
            $0.receiver == receiver && abs($0.time - time) <= EpochSequence.toleranceInMilliseconds
                && $0.coordinate.roughDistance(to: position.coordinate)
                    <= Coordinate.metersInLastDigit(of: min($0.decimals, position.decimals))
        }
    }
}
