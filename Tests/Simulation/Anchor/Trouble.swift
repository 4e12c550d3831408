/// What can be wrong with an anchor watch. A run has a few of these at once.
enum Trouble: String, CaseIterable {
    case nearEdge = "near the edge"
    case reshaped
    case confirmTime = "a confirmTime"
    case margin = "a margin"
    case rmcOnly = "RMC only"
    case noCourse = "no course"
    case slow = "a slow receiver"
    case poor = "poor accuracy"
    case flickering = "flickering accuracy"
    case reflections
    case strays = "stray fixes"
    case reckoned = "reckoned epochs"
    case void = "void epochs"
    case cover = "lone fixes under cover"
    case echo = "an echo"
    case secondReceiver = "a second receiver"
    case stuckInstrument = "an instrument that holds its position"
    case lateInstrument = "an instrument whose positions are late"
    case dropouts = "a link that drops out"
    case frozenTwin = "a frozen position between the true ones"
    case damaged = "damaged sentences"
    case wrongDate = "a wrong date"
    case zeros = "fixes at 0,0"

    /// Whether it can leave too few good fixes to confirm an exit by, or no way to tell which they are.
    var mayPreventExit: Bool { self == .cover || self == .frozenTwin || self == .dropouts }

    /// Whether it takes fixes away, or keeps them from deciding.
    var costsFixes: Bool {
        [.slow, .poor, .flickering, .strays, .reckoned, .void, .cover, .frozenTwin, .damaged, .zeros, .dropouts]
            .contains(self)
    }
}
