/// An ordinary user's folders, by the XDG rules.
package enum UserFolder {
    case runtime, configuration, state, cache

    /// Nil if the environment does not say. A relative path there counts as none.
    package func path(in environment: [String: String]) -> String? {
        func folder(_ name: String) -> String? { environment[name].flatMap { $0.hasPrefix("/") ? $0 : nil } }
        return switch self {
        case .runtime: folder("XDG_RUNTIME_DIR")
        case .configuration: folder("XDG_CONFIG_HOME") ?? folder("HOME").map { $0 + "/.config" }
        case .state: folder("XDG_STATE_HOME") ?? folder("HOME").map { $0 + "/.local/state" }
        case .cache: folder("XDG_CACHE_HOME") ?? folder("HOME").map { $0 + "/.cache" }
        }
    }
}
