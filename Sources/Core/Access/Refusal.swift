import LocationModel
import LocationSupport

/// Why a user may not have something. It is worded later, since a user's name takes a look-up.
package enum Refusal: Error, Equatable {
    case lacking(String, code: LocationError.Code, Permission)
    case notAdministrator, onlyRootKeepsHistory
    /// It takes being named under this key of `[access]`.
    case notNamed(key: String, to: String)
    case isApplication
    /// Root tried to decide on a user who is not open to that.
    case alwaysAuthorized, restrictedByConfiguration

    /// Names the command that cures it.
    package func error(naming user: String) -> LocationError {
        switch self {
        case .lacking(let what, let code, let permission):
            Self.error(lacking: what, code: code, permission, user: user)
        case .notAdministrator:
            LocationError(.denied, "only root may see or change permissions; use sudo")
        case .onlyRootKeepsHistory:
            LocationError(.denied, "only root may switch the history on or off, or erase it; use sudo")
        case .notNamed(let key, let action):
            LocationError(
                .denied,
                "the user \(user) may not \(action); add the name to `\(key)` under [access] in locationd.conf, and reload"
            )
        case .isApplication:
            LocationError(.denied, "an application may not see or change what applications get; use `locationctl apps`")
        case .alwaysAuthorized:
            .invalid("\"user\" \(user) is always authorized; `locationctl disable` stops everybody")
        case .restrictedByConfiguration:
            LocationError(
                .denied, "\(user) is restricted by locationd.conf; take the name out of [access] there, and reload")
        }
    }

    private static func error(lacking what: String, code: LocationError.Code, _ permission: Permission, user: String)
        -> LocationError
    {
        let (subject, cure) =
            switch permission.subject {
            case .user, .otherUser: ("the user \(user)", "`sudo locationctl access allow \(user)`")
            case .unit(let name): ("the unit \(name)", "`sudo locationctl access allow --unit \(name)`")
            case .application(let name): ("the application \(name.quoted)", "`locationctl apps allow` with its name")
            }
        if permission.authorization == .restricted {
            return LocationError(
                .denied, "the user \(user) is restricted by [access] in locationd.conf; only a change there cures it")
        }
        guard permission.isAuthorized else {
            return LocationError(.denied, "\(subject) may not see the location; run \(cure)")
        }
        guard permission.isEnabled else {
            return LocationError(.denied, "location services are switched off; run `sudo locationctl enable`")
        }
        let limit = permission.isApproximate ? "only an approximate location" : "the location only while connected"
        return LocationError(code, "\(subject) is allowed \(limit), and so not \(what); run \(cure)")
    }
}
