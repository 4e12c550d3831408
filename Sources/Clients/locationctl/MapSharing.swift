import CommandOptions
import Glibc
import LocationSupport
import MapPage

/// The flags by which the map serves a network, and how its address is handed to a phone.
struct MapSharing {
    static let options = [
        OptionSpec(
            "listen", value: "ADDRESS:PORT", help: "serve a network, with a lasting token; 0.0.0.0:8947 serves all"),
        OptionSpec("host", value: "NAME", help: "a DNS name of this machine for the address; may be repeated"),
        OptionSpec("tls", help: "encrypt, with a certificate of its own"),
        OptionSpec("certificate", value: "FILE", help: "encrypt, with this PEM certificate"),
        OptionSpec("key", value: "FILE", help: "the certificate's key, unless that is in the same file"),
        OptionSpec("show-address", help: "show the address and QR code of the map that has --listen, and end"),
        OptionSpec("revoke", help: "shut out all who have the lasting token, show the new address, and end"),
    ]
    /// How long a service that has just been started may take to say where it listens.
    private static let startTime = Duration.seconds(3)
    private static let startPollPeriod = Duration.milliseconds(100)

    let folder: SharingFolder
    let token: String
    let site: Site
    let certificate: Certificate?

    /// Nil without `--listen`.
    init?(_ options: ParsedOptions) throws {
        guard let text = options.value("listen") else {
            guard let flag = ["host", "tls", "certificate", "key"].first(where: options.has) else { return nil }
            throw UsageError(message: "--\(flag) is for a map that serves a network; give --listen too")
        }
        guard let address = ListenAddress(text) else {
            throw UsageError(
                message: "--listen takes an IP address and a port, such as 0.0.0.0:8947 for every network, "
                    + "192.168.1.5:8947 or [::]:8947, not \(text.quoted)")
        }
        guard !options.has("port") else { throw UsageError(message: "--listen has the port; leave out --port") }
        guard options.has("certificate") || !options.has("key") else {
            throw UsageError(message: "--key needs its --certificate")
        }
        let names = options.values("host")
        for name in names
        where name.isEmpty || !name.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || ".-_".contains($0)) }) {
            throw UsageError(message: "--host takes a name alone, such as boat.example.org, not \(name.quoted)")
        }
        folder = try SharingFolder(inStateFolder: stateFolder())
        token = try folder.token()
        if let path = options.value("certificate") {
            certificate = try Certificate(at: path, keyAt: options.value("key") ?? path)
        } else {
            certificate = options.has("tls") ? try folder.certificate() : nil
        }
        site = Site(address: address, names: names, fingerprint: certificate?.fingerprint)
    }

    /// `--show-address` and `--revoke`.
    static func showAddress(revokes: Bool, asJSON: Bool) async throws {
        let folder = try SharingFolder(inStateFolder: stateFolder())
        if revokes {
            _ = try folder.replaceToken()
            Output.warn("the old token is revoked; pages that had it are cut off, and sound if they watched an alarm")
        }
        let deadline = ContinuousClock.now + startTime
        while !revokes, folder.site == nil, .now < deadline { try await Task.sleep(for: startPollPeriod) }
        if let site = folder.site { return show(site, token: try folder.token(), asJSON: asJSON) }
        guard revokes else {
            throw Failure(
                "this user has served no map with --listen; run: sudo systemctl enable --now locationctl-map@$USER")
        }
    }

    static func show(_ site: Site, token: String, asJSON: Bool) {
        if site.fingerprint == nil, !site.address.isLoopback {
            Output.warn(
                "without --tls, whoever can listen in on this network can read your position and the token, and with "
                    + "that read your history, change your regions and silence your alarms")
        }
        let links = site.links(token: token)
        guard !asJSON else {
            return Output.printJSON { json in
                json.member("address", links[0])
                json.key("addresses")
                json.array(links) { json, link in json.string(link) }
                json.member("fingerprint", site.fingerprint)
                json.member("embedding", site.embeddingLink(token: token))
            }
        }
        // White on black, whatever the terminal's own colours are.
        let (ink, reset) = isatty(STDOUT_FILENO) != 0 ? ("\u{1B}[97;40m", "\u{1B}[0m") : ("", "")
        let lines =
            links.flatMap { [$0.printable] + qrCodeLines(of: $0).map { ink + $0 + reset } }
            + (site.fingerprint.map { ["The certificate's SHA-256 fingerprint is", $0.printable] } ?? [])
        Output.write((lines + Self.lines(forEmbedding: site.embeddingLink(token: token))).map { $0 + "\n" }.joined())
    }

    static func lines(forEmbedding link: String?) -> [String] {
        link.map { ["To embed the map, import MapView from", $0.printable] } ?? []
    }
}
