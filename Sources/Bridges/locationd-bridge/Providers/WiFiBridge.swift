import CommandOptions
import EventLoop
import Geodesy
import LocationModel
import LocationSupport
import Scheduling
import Surroundings

extension Kind {
    static let wifi = Kind(
        name: "wifi", summary: "Learn the Wi-Fi networks nearby, and give a position from them.",
        options: [
            OptionSpec("survey", value: "FILE", help: "first learn these scans, each with its position"),
            OptionSpec("scans", value: "PATH", help: "take scans from this file or FIFO, and not from the radio"),
            OptionSpec("store-size", value: "MB", help: "forget the oldest scans beyond this (default 128)"),
        ] + Geolocator.Settings.options, example: "--survey office.jsonl"
    ) { settings throws(Failure) in
        let (survey, scans) = (
            try settings.optional("survey", ScanReader.init), try settings.optional("scans", ScanReader.init)
        )
        let megabytes = try settings.number("store-size", of: "megabytes", in: 1...100_000) ?? 128
        let (folder, sockets, server) = (
            try settings.stateFolder(), try settings.sockets(), try Geolocator.Settings(settings)
        )
        return { loop throws(Failure) in
            try Files.makeFolder(folder, mode: 0o700)
            let store = try WiFiStore(path: folder + "/wifi.db", limitInBytes: Int(megabytes * 1e6))
            do throws(Failure) { if let survey { try Survey.learn(survey, into: store) } } catch { end(error) }
            return try WiFiBridge(store, scans: scans, server: server, sockets: sockets, on: loop)
        }
    }
}

/// Feeds `provider:wifi`. Each scan is placed, and then learned if the daemon knows where it was made.
private final class WiFiBridge: Bridge {
    private typealias Mark = (spot: Spot, answer: (Result<Int, LocationError>) -> Void)

    private static let markTimeoutInSeconds = 30.0
    /// Seconds for which a position from a file of scans holds.
    private static let fileValidity = 30.0

    private let store: WiFiStore
    private let geolocator: Geolocator?
    private let sockets: [String]
    private let isFromFile: Bool
    private let loop: EventLoop
    private let radioCondition = Condition(recovery: "scans come again")
    private let storeCondition = Condition(recovery: "the store works again")
    private var scanner: (any Scanner)?
    private var control: SurroundingsSocket?
    /// A scan that waits for the fix of its moment.
    private var unlearned: (scan: Scan, made: Uptime)?
    private var marks: [Mark] = []
    private var scanCount = 0
    private lazy var link = ProviderLink("wifi", sockets: sockets, takesReplays: isFromFile, on: loop) {
        [unowned self] in
        switch $0 {
        case .changed: if isSettled { scanner?.follow(pace) }
        case .reference: learn()
        }
    }
    private lazy var markTimeout = Timer(on: loop) { [unowned self] in refuseMarks("no scan has come in time") }

    init(_ store: WiFiStore, scans: ScanReader?, server: Geolocator.Settings?, sockets: [String], on loop: EventLoop)
        throws(Failure)
    {
        (self.store, self.sockets, self.loop, isFromFile) = (store, sockets, loop, scans != nil)
        geolocator = try Geolocator(server, on: loop)
        let handler: (ScanEvent) -> Void = { [unowned self] in handle($0) }
        if let scans {
            scanner = try ScanFile(scans, on: loop, handler: handler)
        } else {
            scanner = Radio(on: loop, handler: handler)
        }
        control = SurroundingsSocket.open("wifi", beside: link.daemonSocket, store: store, on: loop) { [unowned self] in
            marks.append(($0, $1))
            markTimeout.start(after: Self.markTimeoutInSeconds)
            scanner?.scanNow()
        }
    }

    func finish() { control?.close() }

    private var pace: ScanPace { ScanPace(link.demand, isOutdone: link.isOutdone) }
    /// A file must wait for the daemon's first answer, or its first scans would be lost. The radio must also stop.
    private var isSettled: Bool { link.isSettled || !isFromFile }

    private func handle(_ event: ScanEvent) {
        switch event {
        case .failure(let failure):
            radioCondition.note(failure.description)
            link.report(problem: failure.description)
            refuseMarks(failure.description)
        case .scan(let scan, let age, let isPartial):
            radioCondition.note(nil)
            scanCount += 1
            if !isPartial { takeMarks(scan) }
            if isFromFile || link.demand.wanted { answer(scan, age: age, isPartial: isPartial) }
            unlearned = (scan, .now + -age)
            learn()
        }
    }

    private func answer(_ heard: Scan, age: Double, isPartial: Bool) {
        let (scan, made, number) = (store.withoutTravellers(heard), Now.current.wall + -age, scanCount)
        func finish(_ result: Result<Spot, Failure>) {
            switch result {
            case .success(var spot) where number == scanCount:
                spot.accuracy += RadioCache.drift(after: Now.current.wall - made)
                let validity = isFromFile ? Self.fileValidity : pace.validity
                return link.report(spot.location(at: made, quality: .wifi), validFor: validity) { [self] in
                    scanner?.resume()
                }
            case .failure(let failure) where number == scanCount && !isPartial:
                link.report(problem: failure.description)
            case .success, .failure: break
            }
            scanner?.resume()
        }
        guard scan.hearings.count >= Scan.fewestForServer else {
            return finish(.failure(Failure(sparseness(of: heard))))
        }
        do {
            if let match = try store.place(scan) { return finish(.success(match.spot)) }
        } catch {
            storeCondition.note(error.description)
            return finish(.failure(error))
        }
        let unknown = scan.isSufficient ? "this place has not been learned" : sparseness(of: heard)
        // A server learns where we are, so it is asked only if that helps somebody.
        guard let geolocator, !geolocator.isAsking, !isPartial, link.mayAskServer else {
            let cure = scan.isSufficient ? "; come here with a fix, or run `sudo locationctl wifi mark PLACE`" : ""
            return finish(.failure(Failure(unknown + cure)))
        }
        geolocator.locate(GeolocateQuery(scan)) { result in
            finish(result.mapError { Failure("\(unknown), and \($0)") })
        }
    }

    private func sparseness(of heard: Scan) -> String {
        let travellers = heard.hearings.count - store.withoutTravellers(heard).hearings.count
        let more = ", beside \(travellers) that are taken to travel; `sudo locationctl wifi erase` forgets that"
        return "fewer than three usable access points are heard" + (travellers > 0 ? more : "")
    }

    private func learn() {
        guard let (scan, made) = unlearned, .now - made <= ReferenceFix.lifetime,
            let (spot, time) = link.reference.place(at: .now)
        else { return }
        unlearned = nil
        do {
            try store.learn(scan, at: spot, time: time)
            storeCondition.note(nil)
        } catch {
            storeCondition.note(error.description)
        }
    }

    private func takeMarks(_ scan: Scan) {
        for (spot, answer) in takeAllMarks() {
            do {
                answer(try mark(scan, at: spot))
            } catch {
                answer(.failure(LocationError(.historyFailure, error.description)))
            }
        }
    }

    private func mark(_ scan: Scan, at spot: Spot) throws(Failure) -> Result<Int, LocationError> {
        // A mistyped place would make every access point here look like one that travels.
        if let known = try store.place(scan)?.spot.coordinate, known.distance(to: spot.coordinate) > Whereabouts.reach {
            let kilometres = (known.distance(to: spot.coordinate) / 100).rounded() / 10
            return .failure(
                .init(
                    .invalidRequest,
                    "these access points were learned \(kilometres) km from there; check the place, or run "
                        + "`sudo locationctl wifi erase --near \(known.latitude),\(known.longitude)` first"))
        }
        guard try store.mark(scan, at: spot, time: Now.current.wall) else {
            return .failure(LocationError(.locationUnknown, "nothing was marked: \(sparseness(of: scan))"))
        }
        return .success(store.withoutTravellers(scan).hearings.count)
    }

    private func refuseMarks(_ reason: String) {
        for mark in takeAllMarks() {
            mark.answer(.failure(LocationError(.locationUnknown, "nothing was marked: \(reason)")))
        }
    }

    private func takeAllMarks() -> [Mark] {
        markTimeout.cancel()
        defer { marks = [] }
        return marks
    }
}
