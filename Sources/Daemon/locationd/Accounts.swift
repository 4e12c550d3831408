import Glibc
import LocationSupport

/// Unix users and groups, by name or number.
enum Accounts {
    static func group(_ name: String) -> UInt32? { getgrnam(name)?.pointee.gr_gid ?? UInt32(name) }

    static func users(_ list: String) throws(Failure) -> [UInt32] {
        try list.split { $0 == "," || $0.isWhitespace }.map(String.init).map { name throws(Failure) in
            guard let user = getpwnam(name)?.pointee.pw_uid ?? UInt32(name) else {
                throw Failure("there is no user \(name.quoted); give login names or uids")
            }
            guard user != 0, user != geteuid() else {
                throw Failure("\(name.quoted) is always authorized; `locationctl disable` stops everybody")
            }
            return user
        }
    }
}
