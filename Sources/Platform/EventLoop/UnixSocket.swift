import CLinux
import Glibc
import LocationSupport

package enum UnixSocket {
    /// Makes a socket that does not block, and binds or connects it. `code` is the error of that call, or 0.
    package static func attach(
        _ path: String, isDatagram: Bool = false, with call: (Int32, UnsafePointer<sockaddr>?, socklen_t) -> Int32
    ) throws(Failure) -> (socket: Descriptor, code: Int32) {
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        guard path.utf8.count < MemoryLayout.size(ofValue: address.sun_path) else {
            throw Failure("the socket's path \(path) is too long: the limit is 107 bytes; name a shorter --socket")
        }
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: path.utf8) }
        guard let socket = Descriptor(locationd_socket(AF_UNIX, isDatagram)) else {
            throw Failure("cannot make a socket", code: errno)
        }
        let status = withUnsafeBytes(of: &address) {
            call(socket.number, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count))
        }
        return (socket, status == 0 ? 0 : errno)
    }
}
