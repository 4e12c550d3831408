import Compass
import Geofencing
import LocationModel
import Positioning
import Scheduling
import Storage

/// What the configuration says of the running service.
package struct ServiceSettings: Sendable {
    package var sources: [SourceAddress] = []
    package var localGPSD = HostAndPort.localGPSD
    package var keepsSourcesOn = false
    /// Seconds for which sources stay open after the last need.
    package var linger = 10.0
    package var journalLimit = Store.usualJournalLimit
    package var mountingAngle = 0.0
    package var authorizedGroup: UInt32?
    package var restrictedUsers: Set<UInt32> = []
    /// Beside root and the daemon's user: who may send corrections, who may provide, and who may ask on behalf of other users.
    package var correctors: Set<UInt32> = []
    package var providers: Set<UInt32> = []
    package var delegates: Set<UInt32> = []
    package var ownBridgeMark: String?
    package var regions: [(Region, Boundary)] = []

    package init() {}
}

/// All that the service has of the machine, beside its store. The simulation gives it others.
package struct Machine {
    let runtime: any Runtime
    /// For preparing polygons.
    let background: any WorkQueue
    let history: (file: any HistoryPersistence, worker: any WorkQueue)
    let compassSensor: any CompassSensor
    let daemonUser: UInt32
    let makeDriver: DriverFactory
    /// It may block.
    let userName: @Sendable (UInt32) -> String?
    /// Gets one line on how things stand, whenever that changes.
    let showSummary: (String) -> Void

    package init(
        runtime: any Runtime, background: any WorkQueue,
        history: (file: any HistoryPersistence, worker: any WorkQueue), compassSensor: any CompassSensor,
        daemonUser: UInt32,
        makeDriver: @escaping DriverFactory, userName: @escaping @Sendable (UInt32) -> String?,
        showSummary: @escaping (String) -> Void
    ) {
        (self.runtime, self.background, self.compassSensor) = (runtime, background, compassSensor)
        (self.daemonUser, self.makeDriver, self.userName) = (daemonUser, makeDriver, userName)
        (self.showSummary, self.history) = (showSummary, history)
    }
}
