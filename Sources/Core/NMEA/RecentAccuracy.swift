import Positioning

/// Lends an epoch the accuracy of the ones just before it.
///
/// Fast receivers send GGA and GST only once a second, and many send GSA only every five.
struct RecentAccuracy {
    var gsa: (value: Dilution, time: Int)?
    private var own: (dilution: Dilution, estimate: ErrorEstimate?, quality: FixQuality)?
    private var dilutionTime = 0
    private var estimateTime = 0

    mutating func complete(_ epoch: inout Epoch) {
        guard let time = epoch.time, !epoch.isVoid else {
            self = RecentAccuracy()
            return
        }
        func isRecent(_ then: Int, within limit: Int) -> Bool { (0...limit).contains(millisecondsApart(then, time)) }
        if epoch.dilution.horizontal != nil { dilutionTime = time }
        if epoch.estimate != nil { estimateTime = time }
        if let own, own.quality == epoch.quality {
            if epoch.dilution.horizontal == nil, isRecent(dilutionTime, within: 990) { epoch.dilution = own.dilution }
            if epoch.estimate == nil, isRecent(estimateTime, within: 990) { epoch.estimate = own.estimate }
        }
        own = (epoch.dilution, epoch.estimate, epoch.quality)
        if let gsa, isRecent(gsa.time, within: 5000) { epoch.dilution = epoch.dilution.filling(from: gsa.value) }
    }
}
