import Positioning

/// Fills in an epoch's missing accuracy from the epochs just before it.
///
/// Fast receivers send GGA and GST only once a second, and many send GSA only every five.
struct RecentAccuracy {
    private static let lifetimeInMilliseconds = 990
    private static let gsaLifetimeInMilliseconds = 5000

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
            if epoch.dilution.horizontal == nil, isRecent(dilutionTime, within: Self.lifetimeInMilliseconds) {
                epoch.dilution = own.dilution
            }
            if epoch.estimate == nil, isRecent(estimateTime, within: Self.lifetimeInMilliseconds) {
                epoch.estimate = own.estimate
            }
        }
        own = (epoch.dilution, epoch.estimate, epoch.quality)
        if let gsa, isRecent(gsa.time, within: Self.gsaLifetimeInMilliseconds) {
            epoch.dilution = epoch.dilution.filling(from: gsa.value)
        }
    }
}
