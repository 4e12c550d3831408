import EventLoop
import Glibc
import LocationModel
import LocationSupport
import Scheduling
import Surroundings

extension Kind {
    static let modem = Kind(
        name: "modem", summary: "Give a position from a modem's receiver or its cell, through ModemManager.",
        options: Geolocator.Settings.options, example: "--geolocate https://api.beacondb.net/v1/geolocate"
    ) { settings throws(Failure) in
        let (folder, sockets, server) = (
            try settings.stateFolder(), try settings.sockets(), try Geolocator.Settings(settings)
        )
        return { loop throws(Failure) in
            try Files.makeFolder(folder, mode: 0o700)
            return try ModemBridge(
                CellStore(path: folder + "/cells.db"), reminder: folder + "/receiver-on", server: server,
                sockets: sockets, on: loop)
        }
    }
}

/// Feeds `provider:modem`: from the modem's receiver while that has a fix, else from its cell. The receiver runs only
/// while the cell is not accurate enough.
private final class ModemBridge: Bridge {
    /// Seconds between looks: at the receiver, at the cell, and for a modem that has failed.
    private static let receiverInterval = 0.5
    private static let cellInterval = 15.0
    private static let retryInterval = 5.0
    /// Seconds for which a position holds.
    private static let receiverValidity = 3.0
    private static let cellValidity = 45.0

    private let store: CellStore
    /// A file that exists while the receiver may be on by our doing, so that it is switched off after a crash too.
    private let reminder: String
    private let geolocator: Geolocator?
    private let sockets: [String]
    private let loop: EventLoop
    private let condition = Condition(recovery: "the modem answers again")
    private let storeCondition = Condition(recovery: "the store works again")
    private var control: SurroundingsSocket?
    private var modem: Modem?
    private var sentences = ModemSentences()
    private var isReceiverOn = false
    private var lastFix: Uptime?
    private var cell: Cell?
    private var cellAccuracy: Double?
    /// When the present cell was last answered for.
    private var cellReported: Uptime?
    private lazy var timer = Timer(on: loop) { [unowned self] in look() }
    private lazy var link = ProviderLink("modem", sockets: sockets, takesReplays: false, on: loop) { [unowned self] in
        guard case .changed = $0 else { return }
        cellReported = nil
        timer.start(after: 0)
    }

    init(_ store: CellStore, reminder: String, server: Geolocator.Settings?, sockets: [String], on loop: EventLoop)
        throws(Failure)
    {
        self.reminder = reminder
        (self.store, self.sockets, self.loop, geolocator) = (store, sockets, loop, try Geolocator(server, on: loop))
        control = SurroundingsSocket.open("modem", beside: link.daemonSocket, store: store, on: loop)
    }

    func finish() {
        release()
        control?.close()
    }

    private func release() {
        let last = modem.take() ?? (Files.exists(reminder) ? try? Modem(ownsReceiver: true) : nil)
        if (try? last?.enable(cell: false, receiver: false)) != nil { unlink(reminder) }
        (isReceiverOn, lastFix, cell, cellAccuracy, cellReported) = (false, nil, nil, nil, nil)
    }

    private func look() {
        guard link.demand.wanted else { return release() }
        do throws(Failure) {
            let modem = if let modem { modem } else { try Modem(ownsReceiver: Files.exists(reminder)) }
            self.modem = modem
            try modem.enable(cell: true, receiver: isReceiverOn)
            try read(modem)
            try switchReceiver(of: modem)
            condition.note(nil)
            timer.start(after: isReceiverOn ? Self.receiverInterval : Self.cellInterval)
        } catch {
            release()
            condition.note(error.description)
            link.report(problem: error.description)
            timer.start(after: Self.retryInterval)
        }
    }

    private func read(_ modem: Modem) throws(Failure) {
        let (cellText, nmea) = try modem.read()
        let new = cellText.flatMap { Cell(modemManager: $0) }
        if new != cell { (cell, cellAccuracy, cellReported) = (new, nil, nil) }
        if isReceiverOn, let fix = nmea.flatMap({ sentences.newFix(in: $0, now: .current) }) {
            (lastFix, cellReported) = (.now, nil)
            link.report(fix, validFor: Self.receiverValidity)
        }
        let learned = learnedSpot()
        cellAccuracy = learned?.accuracy ?? cellAccuracy
        // The cell takes over just before the last fix runs out.
        let hasFix = isReceiverOn && lastFix.map { .now - $0 < Self.receiverValidity - Self.receiverInterval } == true
        guard !hasFix, cellReported.map({ .now - $0 >= Self.cellInterval }) ?? true else { return }
        cellReported = .now
        if let learned { return report(.success(learned)) }
        guard let cell else { return report(.failure(Failure("the modem is registered with no cell"))) }
        let unknown = "this cell has not been learned"
        guard let geolocator, link.mayAskServer,
            let radioType = Cell.radioType(accessTechnologies: try modem.accessTechnologies())
        else { return report(.failure(Failure(unknown))) }
        guard !geolocator.isAsking else { return }
        geolocator.locate(GeolocateQuery(cell, radioType: radioType)) { [self] result in
            guard cell == self.cell, cellReported != nil else { return }
            report(result.mapError { Failure("\(unknown), and \($0)") })
        }
    }

    private func learnedSpot() -> Spot? {
        guard let cell else { return nil }
        do {
            if let (spot, time) = link.reference.place(at: .now) {
                try store.learn(cell, at: spot.coordinate, time: time)
            }
            defer { storeCondition.note(nil) }
            return try store.coverage(of: cell)?.spot
        } catch {
            storeCondition.note(error.description)
            return nil
        }
    }

    private func report(_ result: Result<Spot, Failure>) {
        switch result {
        case .success(let spot):
            cellAccuracy = spot.accuracy
            link.report(spot.location(at: Now.current.wall, quality: .cell), validFor: Self.cellValidity)
        case .failure(let failure):
            link.report(problem: failure.description + (modem?.hasReceiver == true ? "; its receiver has no fix" : ""))
        }
    }

    private func switchReceiver(of modem: Modem) throws(Failure) {
        let isNeeded =
            modem.hasReceiver && !link.isSuperfluous && cellAccuracy ?? .infinity > link.demand.desiredAccuracy ?? 0
        guard isNeeded != isReceiverOn else { return }
        if isNeeded {
            try modem.passOnEveryFix()
            if !modem.isReceiverTheirs { _ = Descriptor(open(reminder, O_WRONLY | O_CREAT | O_CLOEXEC, 0o600)) }
        }
        try modem.enable(cell: true, receiver: isNeeded)
        (isReceiverOn, sentences) = (isNeeded, ModemSentences())
        if !isNeeded, lastFix.take() != nil { try read(modem) }
    }
}
