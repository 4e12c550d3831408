import LocationModel
import Service

/// The rules for the machine as a whole.
extension World {
    /// Seconds that sources may outlast their lingering, for regions that are swept a callback later.
    private static let lingerSlack = 0.01

    /// Whether any source has had trouble since the sources were started.
    var hasHadTrouble: Bool { lastTrouble >= receivers.values.compactMap(\.started).min() ?? 0 }

    func checkAfterStep() {
        let now = timeline.now
        if conditions.values.contains(where: { $0 != .healthy }) { lastTrouble = now }
        journal.note(lastCheck.permissions, since: lastCheck.time)
        let need = process == nil ? false : need
        if need != false || lastCheck.wasNeedPossible { lastPossibleNeed = now }
        lastCheck = (now, permissions, need != false)
        guard process != nil, !isStopping else { return }
        for client in clients { client.checkAfterStep() }
        let listed = settings.sources.map(\.name)
        let isLingering =
            permissions.decisions.isEnabled && now <= lastPossibleNeed + settings.linger + Self.lingerSlack
        for (name, receiver) in receivers {
            if receiver.started == nil {
                timeline.require(need != true || !listed.contains(name), "sources: \(name) is needed, but stopped")
            } else {
                timeline.require(listed.contains(name) && isLingering, "sources: \(name) runs, but is not needed")
            }
        }
    }

    /// After a calm, all that was asked is answered, and the journal says where the boat lies.
    func checkEnd() {
        timeline.require(journal.waiting.isEmpty, "lost: \(journal.waiting[0].event.summary) was never stored")
        for client in clients {
            timeline.require(client.isIdle, "lost: \(client.name) never got an answer")
            for reading in client.readings { reading.checkEnd() }
        }
        guard permissions.decisions.isEnabled else { return }
        for (identifier, region) in regions.sorted(by: { $0.key < $1.key })
        where region.isPresent == true && !journal.mayHaveMissedCrossings(of: identifier, owner: region.user) {
            timeline.count("regions checked against the truth")
            timeline.require(!journal.isBlind, "false alarm: the journal ends blind while all is well")
            timeline.require(
                (journal.lastCrossing[identifier]?.event == .enter) == (region.mooring == boat.mooring),
                "lost: the journal ends with the boat on the wrong side of \(identifier)")
        }
    }

    /// Whether the sources must run; nil if the daemon may know more or less than we can be sure of.
    private var need: Bool? {
        guard permissions.decisions.isEnabled else { return false }
        let isAsked = clients.contains { $0.topics.contains { $0 != .status } || $0.hasTransientRegions }
        if settings.keepsSourcesOn || isAsked { return true }
        var isPossible = clients.contains { $0.waitingLocations > 0 }
        for region in regions.values where region.client == nil && region.isPresent != false {
            let isWatched = region.user.map(permissions.watchesRegions) ?? true
            if isWatched == true, region.isPresent == true { return true }
            isPossible = isPossible || isWatched != false
        }
        return isPossible ? nil : false
    }
}
