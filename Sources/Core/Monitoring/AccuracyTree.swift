/// Regions in order of the accuracy that they need, each with a time. It finds those with the least times in a range of
/// accuracies without visiting the others.
///
/// It is a treap: a search tree that scattered priorities keep shallow. Each node knows the least time beneath it.
struct AccuracyTree {
    struct Item: Equatable {
        let id: Int
        let accuracy: Double
        let time: Double

        fileprivate func precedes(_ other: Item) -> Bool { (accuracy, id) < (other.accuracy, other.id) }

        /// SplitMix64's finalizer, so that the tree has the same shape in every run.
        fileprivate var priority: UInt64 {
            var bits = UInt64(truncatingIfNeeded: id) &* 0x9E37_79B9_7F4A_7C15
            bits = (bits ^ (bits >> 30)) &* 0xBF58_476D_1CE4_E5B9
            return (bits ^ (bits >> 27)) &* 0x94D0_49BB_1331_11EB
        }
    }

    private struct Node {
        let item: Item
        var leastTime: Double
        var left: Int32?
        var right: Int32?
    }

    private var nodes: [Node] = []
    private var freeNodes: [Int32] = []
    private var root: Int32?

    mutating func insert(_ item: Item) {
        let node = freeNodes.popLast() ?? Int32(nodes.count)
        let leaf = Node(item: item, leastTime: item.time)
        if node == nodes.count { nodes.append(leaf) } else { self[node] = leaf }
        let (before, after) = split(root, at: item)
        let head = join(before, node)
        root = join(head, after)
    }

    mutating func remove(_ item: Item) {
        root = removing(item, from: root)
        if root == nil { self = AccuracyTree() }
    }

    /// Infinite if there is no item in the range.
    func leastTime(in accuracies: Range<Double>) -> Double {
        leastTime(under: root, from: accuracies.lowerBound, below: accuracies.upperBound)
    }

    /// The items whose time is at most `time`.
    func items(in accuracies: Range<Double>, through time: Double = .infinity) -> [Item] {
        var found: [Item] = []
        func visit(_ index: Int32?) {
            guard let index, case let node = self[index], node.leastTime <= time else { return }
            if node.item.accuracy >= accuracies.lowerBound { visit(node.left) }
            if accuracies.contains(node.item.accuracy), node.item.time <= time { found.append(node.item) }
            if node.item.accuracy < accuracies.upperBound { visit(node.right) }
        }
        visit(root)
        return found
    }

    private subscript(index: Int32) -> Node {
        get { nodes[Int(index)] }
        set { nodes[Int(index)] = newValue }
    }

    /// A bound is nil once the whole subtree is known to lie within it.
    private func leastTime(under index: Int32?, from lower: Double?, below upper: Double?) -> Double {
        guard let index, case let node = self[index] else { return .infinity }
        if lower == nil, upper == nil { return node.leastTime }
        if let lower, node.item.accuracy < lower { return leastTime(under: node.right, from: lower, below: upper) }
        if let upper, node.item.accuracy >= upper { return leastTime(under: node.left, from: lower, below: upper) }
        return min(
            node.item.time, leastTime(under: node.left, from: lower, below: nil),
            leastTime(under: node.right, from: nil, below: upper))
    }

    private mutating func link(_ index: Int32, left: Int32?, right: Int32?) -> Int32 {
        let item = self[index].item
        let least = min(
            item.time, left.map { self[$0].leastTime } ?? .infinity, right.map { self[$0].leastTime } ?? .infinity)
        self[index] = Node(item: item, leastTime: least, left: left, right: right)
        return index
    }

    private mutating func split(_ index: Int32?, at item: Item) -> (before: Int32?, after: Int32?) {
        guard let index, case let node = self[index] else { return (nil, nil) }
        if node.item.precedes(item) {
            let (before, after) = split(node.right, at: item)
            return (link(index, left: node.left, right: before), after)
        }
        let (before, after) = split(node.left, at: item)
        return (before, link(index, left: after, right: node.right))
    }

    private mutating func join(_ before: Int32?, _ after: Int32?) -> Int32? {
        guard let before, let after else { return before ?? after }
        let (first, second) = (self[before], self[after])
        if first.item.priority > second.item.priority {
            let right = join(first.right, after)
            return link(before, left: first.left, right: right)
        }
        let left = join(before, second.left)
        return link(after, left: left, right: second.right)
    }

    private mutating func removing(_ item: Item, from index: Int32?) -> Int32? {
        guard let index, case let node = self[index] else { return nil }
        if node.item.id == item.id {
            freeNodes.append(index)
            return join(node.left, node.right)
        }
        if item.precedes(node.item) {
            let left = removing(item, from: node.left)
            return link(index, left: left, right: node.right)
        }
        let right = removing(item, from: node.right)
        return link(index, left: node.left, right: right)
    }
}
