import LocationModel
import LocationProtocol
import Testing

@testable import Access

@Suite struct ApplicationAccessTests {
    private static let levels: [Authorization] = [.denied, .authorizedWhenInUse, .authorizedAlways]

    /// Each number is one combination of the bridge's permission, the caller's, the user's decision and the wish.
    @Test(arguments: 0..<216) func aCallerGetsTheLeastOfAll(number: Int) throws {
        let (bridge, user) = (Principal(user: 1), Principal(user: 2))
        var policy = AccessPolicy(daemonUser: 999)
        try policy.decide(Self.levels[number % 3], isApproximate: number / 3 % 2 == 1, for: bridge.user)
        try policy.decide(Self.levels[number / 6 % 3], isApproximate: number / 18 % 2 == 1, for: user.user)
        var (records, identity) = (ApplicationRecords(), Identity(application: "maps"))
        let access = ApplicationAccess.allCases[number / 36 % 3]
        try records.decide(access, on: "maps", for: user.user)
        (identity.user, identity.isApproximate) = (user.user, number >= 108)

        let least = policy.permission(of: bridge, for: Caller(identity), in: records)
        let both = [policy.permission(of: bridge), policy.permission(of: user)]
        let (areAuthorized, arePrecise) = (both.allSatisfy(\.isAuthorized), both.allSatisfy(\.isPrecise))
        #expect(least.isAuthorized == (areAuthorized && access != .denied))
        #expect(least.isPrecise == (arePrecise && access == .allowed && !identity.isApproximate))
        #expect(!least.isAlwaysAndPrecise)
    }

    @Test func aFloodOfNamesPushesOutNoDecision() throws {
        var records = ApplicationRecords()
        try records.decide(.denied, on: "spy", for: 1)
        for number in 0..<300 {
            _ = records.noteAsked("name \(number)", of: 1, at: Timestamp(milliseconds: Int64(number)))
        }
        let names = records.entries(of: 1).map(\.application)
        #expect(names.count == Limits.applicationsPerUser && names.contains("name 299") && !names.contains("name 0"))
        #expect(records.access(of: "spy", for: 1) == .denied)
    }

    @Test func theConfigurationOverrulesAUnitAndAUnitOverrulesRoot() {
        var policy = AccessPolicy(daemonUser: 999)
        policy.restricted = [7]
        policy.decide(.authorizedAlways, isApproximate: false, forUnit: "good.service")
        policy.decide(.denied, isApproximate: false, forUnit: "bad.service")
        #expect(policy.permission(of: Principal(user: 7, unit: "good.service")).authorization == .restricted)
        let root = policy.permission(of: Principal(user: 0, unit: "bad.service"))
        #expect(root.authorization == .denied && root.isAdministrator)
    }
}
