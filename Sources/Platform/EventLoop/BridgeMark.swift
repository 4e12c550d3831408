import Glibc

/// Names one daemon by the file of its socket. A gpsd bridge greets with it, so that daemon knows not to read it.
package func bridgeMark(ofSocket path: String) -> String? {
    var file = stat()
    guard stat(path, &file) == 0 else { return nil }
    let parts: [Int] = [Int(truncatingIfNeeded: file.st_ino), Int(file.st_mtim.tv_sec), Int(file.st_mtim.tv_nsec)]
    return "locationd-" + parts.map { String($0, radix: 36) }.joined(separator: ".")
}
