/// Why a stream that carries data gives no position. Where several causes hold, the first of these is named.
@usableFromInline
package enum NoFixCause: Comparable, Sendable {
    case zeroPosition, unreadable, searching, unflagged, frozen, noChecksum, damaged, noPositionSentences

    /// The cause and its cure, to follow the source's name.
    package var explanation: String {
        switch self {
        case .zeroPosition:
            "gives the position 0°, 0°, which stands for none; restart the receiver, or check what feeds the sender"
        case .unreadable:
            "sends sentences whose position or status cannot be read; set the sender to standard NMEA 0183"
        case .searching:
            "sends data but has no fix; give the antenna a clear view of the sky. A cold start can take minutes"
        case .unflagged:
            "sends UBX positions but not whether they are good; switch on NAV-PVT, or NAV-STATUS on an older receiver"
        case .frozen:
            "is frozen: it repeats sentences whose time does not advance; restart the receiver and whatever relays it"
        case .noChecksum:
            "sends positions that lack the checksum that its other sentences have; set the sender to add checksums"
        case .damaged:
            "sends only damaged positions, whose checksums are wrong; check the cable and whatever relays them"
        case .noPositionSentences:
            "sends data but no position sentences (RMC, GGA, GLL, GNS or u-blox's NAV-PVT); check that a receiver is "
                + "connected and that they are switched on"
        }
    }
}
