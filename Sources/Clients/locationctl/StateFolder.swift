import FoundationEssentials
import LocationSupport

/// Where locationctl keeps what must outlast it.
func stateFolder() -> String {
    let state = UserFolder.state.path(in: ProcessInfo.processInfo.environment)
    return (state ?? URL.homeDirectory.path + "/.local/state") + "/locationctl"
}
