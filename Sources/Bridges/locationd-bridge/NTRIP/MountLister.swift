import Bridging
import EventLoop
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport
import Scheduling

/// `--list`: prints a caster's mounts and ends. The position is not sent to the caster.
final class MountLister: Bridge {
    private static let fixTimeoutInSeconds = 5.0
    /// Any fix of the last day tells which base is near.
    private static let oldestFixInSeconds = 86_400.0
    private static let tableTimeoutInSeconds = 60.0

    private let caster: Caster
    private let loop: EventLoop
    private var connection: CasterConnection?
    private var link: DaemonLink?
    private var table = SourceTable()
    private var here: Coordinate?
    private var (hasTable, hasAnswer) = (false, false)
    private lazy var timeout = Timer(on: loop) { [unowned self] in fail("it does not answer; check the address") }

    init(_ caster: Caster, sockets: [String], on loop: EventLoop) throws(Failure) {
        (self.caster, self.loop) = (caster, loop)
        connection = try CasterConnection(to: caster, mount: "", gga: nil, on: loop) { [unowned self] in handle($0) }
        link = DaemonLink(sockets, on: loop) { [unowned self] event in
            if case .ready = event { locate() }
            if case .lost = event { note(nil) }
        }
        timeout.start(after: Self.tableTimeoutInSeconds)
    }

    private func locate() {
        struct Reply: Decodable { let location: Location }
        link?.ask(
            .getLocation(desiredAccuracy: nil, maximumAge: Self.oldestFixInSeconds, timeout: Self.fixTimeoutInSeconds)
        ) { [unowned self] answer in
            note(try? decodeJSON(Reply.self, from: answer.get()).location.coordinate)
        }
    }

    private func note(_ place: Coordinate?) {
        (here, hasAnswer) = (here ?? place, true)
        printIfReady()
    }

    private func handle(_ event: CasterConnection.Event) {
        switch event {
        case .received(let verdict, let body):
            guard verdict != .notFound else { return fail("it has no list of its mounts; ask its operator") }
            if verdict != .table, let refusal = caster.refusal(by: verdict) { return fail(refusal) }
            table.consume(body)
            guard !table.isTooLong else {
                return fail("its list is longer than the limit of \(SourceTable.longestInBytes >> 20) MiB")
            }
            guard table.isComplete else { return }
        case .ended(let reason):
            // The last line may lack its end.
            table.consume([0x0A])
            guard table.isComplete else {
                return fail(table.mounts.isEmpty ? reason : "its list was cut short; try again")
            }
        }
        connection?.close()
        hasTable = true
        printIfReady()
    }

    private func printIfReady() {
        guard hasTable, hasAnswer else { return }
        if here == nil { Log.warning("there is no fix, so the mounts are in the caster's order") }
        let mounts = table.ranked(from: here).map { mount, distance in
            [
                mount.name, distance.map { ($0 / 1000).written(decimals: 1) + " km" } ?? "", mount.format,
                mount.systems, mount.place,
            ]
        }
        let rows = [["MOUNT", "DISTANCE", "FORMAT", "SYSTEMS", "PLACE"]] + mounts
        let widths = rows[0].indices.map { column in rows.map { $0[column].count }.max() ?? 0 }
        for row in rows {
            print(zip(row, widths).map { $0 + String(repeating: " ", count: $1 + 2 - $0.count) }.joined().trimmed)
        }
        exit(0)
    }

    private func fail(_ reason: String) { end(Failure("no list from \(caster.address.server): \(reason)"), status: 1) }
}
