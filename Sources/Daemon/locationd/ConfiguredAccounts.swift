import EventLoop
import Glibc
import LocationSupport

/// The users and groups of the configuration, by name or number.
enum ConfiguredAccounts {
    static func group(_ name: String) -> UInt32? { Accounts.group(named: name) ?? UInt32(name) }

    static func ifPresent(_ names: [String]) -> Set<UInt32> { Set(names.compactMap(Accounts.user(named:))) }

    static func restrictable(_ list: String) throws(Failure) -> [UInt32] {
        try names(in: list).map { name throws(Failure) in
            let user = try user(name)
            guard user != 0, user != geteuid() else {
                throw Failure("\(name.quoted) is always authorized; `locationctl disable` stops everybody")
            }
            return user
        }
    }

    /// The usual users exist only once the package has made them.
    static func trusted(_ list: String, usually usual: [String]) throws(Failure) -> Set<UInt32> {
        var users: Set<UInt32> = []
        for name in names(in: list) where name != "none" {
            users.formUnion(usual.contains(name) ? ifPresent([name]) : [try user(name)])
        }
        return users
    }

    private static func names(in list: String) -> [String] {
        list.split { $0 == "," || $0.isWhitespace }.map(String.init)
    }

    private static func user(_ name: String) throws(Failure) -> UInt32 {
        guard let user = Accounts.user(named: name) ?? UInt32(name) else {
            throw Failure("there is no user \(name.quoted); give login names or uids")
        }
        return user
    }
}
