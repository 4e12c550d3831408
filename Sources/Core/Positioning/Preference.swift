extension Sequence where Element: Equatable {
    /// The rule by which every choice among receivers is made: the one in use is kept while it works, since a change
    /// breaks the path. Otherwise it is the first that works.
    package func preferring(_ current: Element?, where works: (Element) -> Bool) -> Element? {
        if let current, contains(current), works(current) { return current }
        return first(where: works)
    }
}
