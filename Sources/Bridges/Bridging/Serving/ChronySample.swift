import LocationModel
import Positioning

/// The datagram that chrony's SOCK driver reads, in the layout of a 64-bit machine.
package enum ChronySample {
    private static let magic: Int32 = 0x534F_434B

    /// Why this fix does not tell the present time.
    package static func objection(to fix: Location) -> String? {
        if fix.quality == .simulated || fix.source?.hasPrefix("replay:") != false {
            return "the source is a replay or a fixed place, and not a receiver"
        }
        // Its time is this machine's own, or has come by way of polling.
        if fix.source?.hasPrefix(SourceAddress.providerPrefix) == true {
            return "the source is a provider, and not a receiver"
        }
        return fix.dateAssumed == true ? "the receiver states no date; set it to send RMC or ZDA" : nil
    }

    package static func bytes(of fix: Location, arrivedAtMicroseconds arrival: Int64) -> [UInt8] {
        let offset = Double(fix.timestamp.milliseconds * 1000 - arrival) / 1e6
        let time: [Int64] = [arrival / 1_000_000, arrival % 1_000_000]
        // It is no pulse and announces no leap second. The third is padding.
        let flags: [Int32] = [0, 0, 0, magic]
        var bytes = time.withUnsafeBytes { [UInt8]($0) }
        bytes += withUnsafeBytes(of: offset) { [UInt8]($0) }
        return bytes + flags.withUnsafeBytes { [UInt8]($0) }
    }
}
