import LocationModel
import LocationSupport
import Motion
import Positioning
import Scheduling
import Storage

/// Stores the last fix now and then, and gives back the one from before the start.
final class LastPlaceKeeper {
    /// The least seconds between two writes, which spares an SD card.
    private static let writeInterval = 120.0

    private let store: Store
    private let runtime: any Runtime
    private var stored: LastKnownPlace?
    private var unstored: Fix?
    private var (hasHadFix, hasWritten) = (false, false)
    private lazy var pause = Timer(on: runtime) { [unowned self] in write(evenIfSame: false) }

    init(store: Store, on runtime: any Runtime) {
        (self.store, self.runtime, stored) = (store, runtime, store.readLastPlace())
    }

    /// Nil once there has been a fix in this run.
    var fromLastRun: Location? {
        guard !hasHadFix, var location = stored?.location, let age = stored?.age(at: runtime.now) else { return nil }
        (location.cached, location.age) = (true, age)
        return location
    }

    func note(_ fix: Fix) {
        // A test's place must not outlive the test.
        guard fix.origin != .provider || fix.location.quality != .simulated else { return }
        unstored = fix
        guard pause.deadline == nil else { return }
        if !hasHadFix { write(evenIfSame: false) }
        hasHadFix = true
        pause.start(after: Self.writeInterval)
    }

    /// A short run at the same place writes nothing, so a daemon that keeps restarting wears no card.
    func finish() { write(evenIfSame: hasWritten) }

    func forget() {
        if stored != nil { store.keep(lastPlace: nil) }
        (stored, unstored, hasHadFix) = (nil, nil, false)
        pause.cancel()
    }

    private func write(evenIfSame: Bool) {
        guard let place = unstored.map({ LastKnownPlace($0, now: runtime.now) }),
            evenIfSame || stored.map(place.isWorthStoring) ?? true
        else { return }
        store.keep(lastPlace: place)
        (stored, unstored, hasWritten) = (place, nil, true)
    }
}
