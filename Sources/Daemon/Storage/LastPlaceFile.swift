import EventLoop
import FoundationEssentials
import Glibc
import LocationProtocol
import Motion

/// `last-place.json` in the state folder. It is never synced, since a power cut may well take it.
extension DatabaseFile {
    private var lastPlacePath: String { folder + "/last-place.json" }

    package func lastPlace() -> LastKnownPlace? {
        let place = try? decodeJSON(LastKnownPlace.self, from: Files.text(at: lastPlacePath).utf8)
        return place?.isValid == true ? place : nil
    }

    package func keep(lastPlace: LastKnownPlace?) {
        guard let lastPlace, let bytes = try? Array(JSONEncoder().encode(lastPlace)) else {
            unlink(lastPlacePath)
            return
        }
        let new = lastPlacePath + ".new"
        guard let file = Descriptor(open(new, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0o600)) else { return }
        if write(file.number, bytes, bytes.count) == bytes.count { rename(new, lastPlacePath) } else { unlink(new) }
    }
}
