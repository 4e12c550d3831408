import EventLoop
import Glibc
import LocationSupport

/// The users and groups of the configuration, by name or number.
enum ConfiguredAccounts {
    static func group(_ name: String) -> UInt32? { Accounts.group(named: name) ?? UInt32(name) }

    static func users(_ list: String) throws(Failure) -> [UInt32] {
        try list.split { $0 == "," || $0.isWhitespace }.map(String.init).map { name throws(Failure) in
            guard let user = Accounts.user(named: name) ?? UInt32(name) else {
                throw Failure("there is no user \(name.quoted); give login names or uids")
            }
            guard user != 0, user != geteuid() else {
                throw Failure("\(name.quoted) is always authorized; `locationctl disable` stops everybody")
            }
            return user
        }
    }
}
