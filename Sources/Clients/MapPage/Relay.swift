import Dispatch
import Geodesy
import LocationClient
import LocationProtocol
import Synchronization

/// Passes the page's requests on to the two sockets.
struct Relay {
    /// As many as the page lists.
    private static let recentEventCount = 200

    let manager: LocationManager

    func askDaemon(_ body: [UInt8]) -> HTTPResponse {
        wait {
            let request = try RequestLine(body).request.get()
            switch request {
            case .getLocation, .addRegion, .removeRegion, .listRegions, .getRegionState, .listAlarms, .acknowledgeAlarm,
                .getHistory:
                return try await manager.send(request).line
            default:
                throw LocationError.invalid(
                    "the map passes on only getLocation, getHistory, and the requests on regions and alarms")
            }
        }
    }

    func askPlaces(_ body: [UInt8]) -> HTTPResponse {
        wait {
            var address = ReplyAddress.none
            let request = try PlacesRequest(line: body, address: &address)
            if let reply = Self.ownReply(to: request, at: address) { return reply }
            return try await manager.askPlaces(request).line
        }
    }

    /// Written coordinates and the direct line need neither a server nor locationd-places.
    private static func ownReply(to request: PlacesRequest, at address: ReplyAddress) -> [UInt8]? {
        switch request {
        case .geocode(let query, _, _, _):
            WrittenPoint(query).coordinate.map { point in
                address.reply { $0.member(placemarks: [Placemark(name: nil, coordinate: point)]) }
            }
        case .directions(let start, let end, .direct, _, _):
            address.reply { $0.member(routes: [.direct(from: start, to: end)]) }
        default: nil
        }
    }

    /// The journal's last events of regions and alarms, as a JSON array, oldest first.
    func recentEvents() -> HTTPResponse {
        wait {
            let lines = try await manager.lastEvents(Self.recentEventCount, of: [.region, .alarm])
            return Array("[".utf8) + lines.joined(separator: ",".utf8) + "]".utf8
        }
    }

    /// Blocks the connection's own thread, not one of Swift's.
    private func wait(for call: @escaping @Sendable () async throws -> [UInt8]) -> HTTPResponse {
        let outcome = Mutex<Result<[UInt8], any Error>>(.failure(CancellationError()))
        let done = DispatchSemaphore(value: 0)
        Task {
            do {
                let reply = try await call()
                outcome.withLock { $0 = .success(reply) }
            } catch {
                outcome.withLock { $0 = .failure(error) }
            }
            done.signal()
        }
        done.wait()
        switch outcome.withLock({ $0 }) {
        case .success(let reply): return HTTPResponse(json: reply)
        case .failure(let error as LocationError): return HTTPResponse(error)
        case .failure(let error): return HTTPResponse(503, code: "unreachable", "\(error)")
        }
    }
}
