import LocationModel

/// The daemon's answer to a request.
package enum Reply: Sendable {
    case done
    /// The journal's end is for those who may read it.
    case subscribed([Topic], end: JournalPlace?)
    case location(Location)
    case distance(metres: Double, bearing: Double)
    case authorization(Authorization)
    case access(users: [AccessEntry], units: [UnitEntry])
    case applications([ApplicationEntry])
    case status(Status)
    case regions([ListedRegion], hasMore: Bool)
    case regionState(Proximity)
    case alarms([Alarm], listeners: Int)
    case history(HistoryPage)
    case error(LocationError)

    /// `done`, unless there is an error.
    package init(_ error: LocationError?) { self = error.map(Reply.error) ?? .done }

    package func line(to address: ReplyAddress) -> [UInt8] {
        if case .error(let error) = self { address.error(error) } else { address.reply { $0.members(of: self) } }
    }
}

/// One entry of the reply to `listRegions`.
package struct ListedRegion: Sendable, Equatable {
    package let region: Region
    package var state: Region.State
    package let isConfigured: Bool
    /// Why it cannot be watched.
    package var blindness: String?

    package init(region: Region, state: Region.State, isConfigured: Bool) {
        (self.region, self.state, self.isConfigured) = (region, state, isConfigured)
    }
}

extension JSONWriter {
    fileprivate mutating func members(of reply: Reply) {
        switch reply {
        case .done, .error:
            break
        case .subscribed(let topics, let end):
            key("topics")
            array(topics) { $0.string($1.rawValue) }
            member("sequence", end?.sequence)
            member("journal", end?.journal)
            if topics.contains(where: Topic.journaled.contains) { member("runs", end?.runs.description) }
        case .location(let location):
            member("location") { $0.members(of: location) }
        case .distance(let metres, let bearing):
            member("distance", metres, decimals: 6)
            member("bearing", direction: bearing, decimals: 9)
        case .authorization(let authorization):
            member("authorization", authorization.rawValue)
        case .access(let users, let units):
            key("users")
            array(users) { json, entry in json.object { $0.members(of: entry) } }
            guard !units.isEmpty else { return }
            key("units")
            array(units) { json, entry in json.object { $0.members(of: entry) } }
        case .applications(let entries):
            key("applications")
            array(entries) { json, entry in json.object { $0.members(of: entry) } }
        case .status(let status):
            members(of: status)
        case .regions(let page, let hasMore):
            members(of: page, hasMore: hasMore)
        case .regionState(let proximity):
            members(of: proximity)
        case .history(let page):
            key("locations")
            array(page.locations) { json, location in json.object { $0.members(of: location) } }
            member("next", page.next?.description)
        case .alarms(let alarms, let listeners):
            key("alarms")
            array(alarms) { json, alarm in json.object { $0.members(of: alarm) } }
            member("listeners", listeners)
        }
    }

    /// A page of large polygons is cut short, and `next` then says where.
    private mutating func members(of page: [ListedRegion], hasMore: Bool) {
        var written = 0
        key("regions")
        array(page, stoppingAt: Limits.regionPageBytes) { json, listed in
            written += 1
            json.object { json in
                json.members(of: listed.region)
                json.member("state", listed.state.rawValue)
                json.member("configured", listed.isConfigured ? true : nil)
                json.member("blindness", listed.blindness)
            }
        }
        if written > 0, hasMore || written < page.count { member("next", page[written - 1].region.identifier) }
    }
}
