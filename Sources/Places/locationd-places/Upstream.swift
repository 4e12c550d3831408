import EventLoop
import FoundationEssentials
import HTTP
import LocationModel
import LocationSupport
import Places
import Scheduling

/// All that goes to one host: paced, cached, and fetched and read off the loop.
final class Upstream {
    private struct Lane {
        let worker: Worker
        let session: HTTPSession
    }

    /// Each user has a cache of their own, or a quick answer would tell where another one has been.
    private struct Key: Hashable {
        let user: UInt32
        let url: String
    }

    private struct Job {
        let key: Key
        let isWanted: () -> Bool
        let read: @Sendable (Int, Data) -> Outcome
        let finish: (Result<any Sendable, LocationError>) -> Void
    }

    private enum Outcome: Sendable {
        case answer(any Sendable, size: Int)
        case limited(retryAfter: Double?)
        case forbidden
        case failure(reason: String, isDown: Bool)
    }

    private static let mostTransfers = 32
    private static let mostWaiting = 256
    /// A server that has banned a client takes further requests as a reason to keep the ban.
    private static let pauseAfterRefusalInSeconds = 600.0

    private let host: String
    private let settings: NetworkSettings
    private let loop: EventLoop
    private var pacer: Pacer<Job>
    private var cache: AnswerCache<Key, any Sendable>
    private var lanes: [Lane] = []
    private var resumes = Uptime(seconds: 0)
    private var isForbidden = false
    private var isFailing = false
    private lazy var timer = Timer(on: loop) { [unowned self] in advance() }

    init(host: String, settings: NetworkSettings, on loop: EventLoop) {
        (self.host, self.settings, self.loop) = (host, settings, loop)
        pacer = Pacer(interval: 1 / settings.rate)
        cache = AnswerCache(lifetime: settings.cacheTime, capacity: 4 << 20)
    }

    /// Until then, a process that started anew would ask too soon.
    var owesPauseUntil: Uptime { max(resumes, pacer.nextTurn) }

    /// Calls back once, unless the client has gone by its turn.
    func ask<Answer>(
        _ question: ServerQuestion<Answer>, at address: ServerAddress, for client: Client,
        then finish: @escaping (Result<Answer, LocationError>) -> Void
    ) {
        let job = Job(
            key: Key(user: client.user, url: address.url(path: question.path, parameters: question.parameters)),
            isWanted: { [weak client] in client?.isOpen == true },
            read: { status, body in
                do throws(ServerQuestion<Answer>.Nonsense) {
                    return .answer(try question.read(status, body), size: body.count)
                } catch {
                    return .failure(reason: error.reason, isDown: false)
                }
            },
            finish: { [unowned self] result in
                finish(result.flatMap { ($0 as? Answer).map(Result.success) ?? .failure(fault("is of another kind")) })
            })
        if let known = cache.value(for: job.key, at: .now) { return job.finish(.success(known)) }
        guard resumes <= .now else { return job.finish(.failure(limited)) }
        _ = pacer.withdraw { !$0.isWanted() }
        guard pacer.count < Self.mostWaiting else {
            let message = "at most \(Self.mostWaiting) requests may wait for the server \(host); ask again later"
            return job.finish(.failure(LocationError(.limitExceeded, message)))
        }
        pacer.add(job, for: client.number)
        advance()
    }

    private func fault(_ reason: String) -> LocationError { LocationError(.network, "the server \(host) \(reason)") }

    private var limited: LocationError {
        let seconds = Int((resumes - .now).rounded(.up))
        return fault(
            isForbidden
                ? "refuses this client (HTTP 403), and is left alone for \(seconds) s; "
                    + "check its usage policy, the key in its URL, and contact under [network]"
                : "is limiting requests (HTTP 429); try again in \(seconds) s, or lower the rate")
    }

    private func advance() {
        _ = pacer.withdraw { !$0.isWanted() }
        while pacer.count > 0 {
            guard pacer.nextTurn <= .now else {
                timer.deadline = pacer.nextTurn
                return
            }
            guard let lane = freeLane() else {
                // Otherwise the end of a transfer brings us back here.
                if lanes.isEmpty { failWaiting(with: fault("cannot be asked for lack of descriptors")) }
                return
            }
            guard let job = pacer.next(at: .now) else { return }
            lane.worker.run { [session = lane.session, url = job.key.url, read = job.read] () -> Outcome in
                switch session.get(url) {
                case .response(403, _): .forbidden
                case .response(let status, let body): read(status, body)
                case .limited(let pause): .limited(retryAfter: pause)
                case .failure(let reason, let isDown): .failure(reason: reason, isDown: isDown)
                }
            } then: { [unowned self] outcome in
                conclude(job, with: outcome)
                advance()
            }
        }
    }

    private func freeLane() -> Lane? {
        if let idle = lanes.first(where: { !$0.worker.isBusy }) { return idle }
        guard lanes.count < Self.mostTransfers, let worker = try? Worker(on: loop),
            let session = HTTPSession(userAgent: settings.userAgent, timeout: settings.timeout)
        else { return nil }
        lanes.append(Lane(worker: worker, session: session))
        return lanes.last
    }

    private func conclude(_ job: Job, with outcome: Outcome) {
        let error: LocationError
        switch outcome {
        case .answer(let answer, let size):
            isFailing = false
            cache.keep(answer, size: size + job.key.url.utf8.count + 512, for: job.key, at: .now)
            for asker in [job] + pacer.withdraw(where: { $0.key == job.key }) { asker.finish(.success(answer)) }
            return
        case .limited(let pause):
            (resumes, isForbidden) = (.now + min(pause ?? 5 / settings.rate, 3600), false)
            error = limited
            failWaiting(with: error)
        case .forbidden:
            (resumes, isForbidden) = (.now + Self.pauseAfterRefusalInSeconds, true)
            error = limited
            failWaiting(with: error)
        case .failure(let reason, let isDown):
            error = fault(reason)
            if isDown { failWaiting(with: error) }
        }
        // The reason may quote a position, which the log must not hold.
        if !isFailing { Log.warning("the server \(host) fails; clients are told why") }
        isFailing = true
        job.finish(.failure(error))
    }

    private func failWaiting(with error: LocationError) {
        for job in pacer.withdraw(where: { _ in true }) { job.finish(.failure(error)) }
    }
}
