import CLinux
import Glibc

/// Unix users and groups. A look-up may wait for a directory server, so make it on a worker.
package enum Accounts {
    package static func name(ofUser user: UInt32) -> String? { text(locationd_user_name(user)) }
    package static func name(ofGroup group: UInt32) -> String? { text(locationd_group_name(group)) }
    package static func user(named name: String) -> UInt32? { UInt32(exactly: locationd_user_named(name)) }
    package static func group(named name: String) -> UInt32? { UInt32(exactly: locationd_group_named(name)) }

    private static func text(_ allocated: UnsafeMutablePointer<CChar>?) -> String? {
        defer { free(allocated) }
        return allocated.map { String(cString: $0) }
    }
}
