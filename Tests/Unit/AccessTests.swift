import LocationModel
import LocationProtocol
import LocationSupport
import Testing

@testable import Access

private let ann: UInt32 = 1001

private func permission(_ authorization: Authorization, approximate: Bool = false, enabled: Bool = true) -> Permission {
    Permission(authorization: authorization, isApproximate: approximate, isEnabled: enabled)
}

@Suite struct AccessPolicyTests {
    @Test(
        arguments: [
            (0, [], nil, true, .authorizedAlways), (999, [], nil, true, .authorizedAlways),
            (ann, [], nil, false, .notDetermined), (ann, [7], nil, false, .notDetermined),
            (ann, [7, 50], nil, false, .authorizedAlways), (ann, [50], .denied, false, .denied),
            (ann, [50], .authorizedWhenInUse, false, .authorizedWhenInUse),
            (ann, [50], .notDetermined, false, .authorizedAlways), (ann, [], .authorizedAlways, true, .restricted),
            (ann, [50], nil, true, .restricted),
        ] as [(UInt32, Set<UInt32>, Authorization?, Bool, Authorization)])
    func theConfigurationOverrulesRootWhoOverrulesTheGroup(
        user: UInt32, groups: Set<UInt32>, decision: Authorization?, isRestricted: Bool, expected: Authorization
    ) throws {
        var policy = AccessPolicy(daemonUser: 999)
        policy.group = 50
        if let decision { try policy.decide(decision, isApproximate: false, for: user) }
        if isRestricted { policy.restricted = [user] }
        #expect(policy.permission(of: Principal(user: user, groups: groups)).authorization == expected)
    }

    @Test(arguments: [(50, true), (60, true), (70, false), (nil, false)] as [(UInt32?, Bool)])
    func aMemberWhoHasGoneIsJudgedByTodaysGroup(group: UInt32?, isWatched: Bool) {
        var policy = AccessPolicy(daemonUser: 999)
        policy.group = 50
        let news = (0..<2).map { _ in policy.noteGroups(of: Principal(user: ann, groups: [50, 60])) }
        #expect(news == [true, false])
        policy.group = group
        #expect(policy.watchesStoredRegions(of: ann) == isWatched)
        #expect(
            policy.entries(requests: [:], connected: []).map(\.authorization) == [
                isWatched ? .authorizedAlways : .notDetermined
            ])
    }

    @Test(
        arguments: [(0, .alwaysAuthorized), (999, .alwaysAuthorized), (ann, .restrictedByConfiguration)]
            as [(UInt32, Refusal)])
    func someUsersAreNotForRootToDecideOn(user: UInt32, expected: Refusal) {
        var policy = AccessPolicy(daemonUser: 999)
        policy.restricted = [ann]
        #expect(throws: expected) { try policy.decide(.denied, isApproximate: false, for: user) }
    }

    @Test(
        arguments: [
            (permission(.notDetermined), [.status]), (permission(.denied), [.status]),
            (permission(.restricted), [.status]), (permission(.authorizedAlways, enabled: false), [.status]),
            (permission(.authorizedAlways, approximate: true), [.status, .location]),
            (permission(.authorizedWhenInUse), [.status, .location, .heading, .satellites, .region, .proximity]),
            (permission(.authorizedAlways), Topic.allCases),
        ] as [(Permission, [Topic])])
    func theTopicsOfEachPermission(permission: Permission, expected: [Topic]) {
        #expect(Set(Topic.allCases.filter { permission.refusal(of: .subscribe($0, .init())) == nil }) == Set(expected))
    }

    @Test(arguments: [
        (permission(.denied), "`sudo locationctl access allow ann`"), (permission(.restricted), "[access]"),
        (permission(.authorizedAlways, enabled: false), "`sudo locationctl enable`"),
        (permission(.authorizedAlways, approximate: true), "only an approximate location"),
        (permission(.authorizedWhenInUse), "only while connected"),
    ])
    func aRefusalNamesItsCause(permission: Permission, expected: String) {
        #expect(permission.refusal(of: Topic.visit)?.error(naming: "ann").message.contains(expected) == true)
    }
}

@Suite struct AdmissionTests {
    private static let root = Permission(authorization: .authorizedAlways, isAdministrator: true)

    private func fill(_ policy: inout AdmissionPolicy, _ user: UInt32, _ given: Permission) -> [AdmissionPolicy.Ticket]
    {
        var tickets: [AdmissionPolicy.Ticket] = []
        while let ticket = try? policy.admit(user, with: given) { tickets.append(ticket) }
        return tickets
    }

    @Test(arguments: [
        (10_000, permission(.authorizedAlways), 2048), (132, permission(.authorizedWhenInUse), 50),
        (10_000, permission(.denied), 16), (52, permission(.notDetermined), 5), (10_000, root, 2048), (132, root, 100),
    ])
    func oneUsersShare(descriptors: Int, given: Permission, expected: Int) {
        var policy = AdmissionPolicy(descriptors: descriptors)
        let tickets = fill(&policy, ann, given)
        #expect(tickets.count == expected)
        for ticket in tickets.prefix(3) { policy.release(ticket) }
        #expect(fill(&policy, ann, given).count == 3)
    }

    @Test func strangersShareOneLimitAndRootGetsInWhenAllIsTaken() {
        var policy = AdmissionPolicy(descriptors: 10_000)
        #expect((1...20).map { fill(&policy, $0, permission(.denied)).count }.reduce(0, +) == 256)
        #expect((21...23).map { fill(&policy, $0, permission(.authorizedAlways)).count } == [2048, 1792, 0])
        #expect(fill(&policy, 0, Self.root).count == 4)
    }
}

@Test(arguments: [
    (199_999, 0, 1, 0, true), (200_000, 0, 1, 0, false), (1, 1_999_997, 1, 3, true), (1, 1_999_998, 1, 3, false),
    (200_001, 2_000_001, 0, 0, true), (1, 3_000_000, 0, -5, true),
])
func aQuotaBarsOnlyGrowthPastIt(regions: Int, vertices: Int, moreRegions: Int, moreVertices: Int, fits: Bool) {
    var quotas = Quotas()
    let (held, change) = (
        Quotas.Usage(regions: regions, vertices: vertices), Quotas.Usage(regions: moreRegions, vertices: moreVertices)
    )
    func hasRoom(_ user: UInt32) -> Bool { (try? quotas.checkRoom(for: change, of: user)) != nil }
    quotas.charge(held, to: ann)
    #expect([hasRoom(ann), hasRoom(ann + 1)] == [fits, true])
    quotas.refund(held, to: ann)
    #expect(hasRoom(ann))
}

@Test(
    arguments: [(ann, "a", 10, nil), (ann, "b", 10, 60), (ann, "b", 70, 70), (2, "a", 10, 10)]
        as [(UInt32, String, Double, Double?)])
func aChangedRequestIsStoredAtMostOnceAMinute(user: UInt32, purpose: String, seconds: Double, due: Double?) {
    var requests = AuthorizationRequests([ann: AuthorizationRequest(level: .always, purpose: "a")])
    requests.noteWritten(now: Uptime(seconds: 0))
    let request = AuthorizationRequest(level: .always, purpose: purpose)
    #expect(requests.note(request, of: user, now: Uptime(seconds: seconds))?.seconds == due)
}

@Test func theRequestsOf256UsersAreKept() {
    var requests = AuthorizationRequests([:])
    for user: UInt32 in 1...300 { _ = requests.note(.init(level: .always, purpose: nil), of: user, now: at(0).uptime) }
    #expect(requests.byUser.keys.sorted() == Array(1...256))
}
