/// One UBX message: `B5 62`, class, id, a 16-bit length, the payload and two running sums.
struct Frame {
    /// The messages that are read, by class and id.
    enum Kind: UInt16 {
        case posECEF = 0x0101
        case posLLH = 0x0102
        case status = 0x0103
        case dop = 0x0104
        case att = 0x0105
        case sol = 0x0106
        case pvt = 0x0107
        case velECEF = 0x0111
        case velNED = 0x0112
        case hpPosECEF = 0x0113
        case hpPosLLH = 0x0114
        case timeGPS = 0x0120
        case timeUTC = 0x0121
        case svInfo = 0x0130
        case sat = 0x0135
        case relPosNED = 0x013C
        case eoe = 0x0161
        case hnrAtt = 0x2801

        /// In the oldest firmware that has the message. Later ones may add fields at the end.
        var shortestPayload: Int {
            switch self {
            case .eoe: 4
            case .svInfo, .sat: 8
            case .status, .timeGPS: 16
            case .dop: 18
            case .posECEF, .velECEF, .timeUTC: 20
            case .posLLH, .hpPosECEF: 28
            case .att, .hnrAtt: 32
            case .velNED, .hpPosLLH: 36
            case .relPosNED: 40
            case .sol: 52
            case .pvt: 84
            }
        }

        var hasVerdict: Bool { self == .pvt || self == .sol || self == .status }

        var hasPosition: Bool {
            switch self {
            case .pvt, .sol, .posLLH, .posECEF, .hpPosLLH, .hpPosECEF: true
            default: false
            }
        }
    }

    static let millisecondsPerWeek = 604_800_000

    let kind: Kind
    private let payload: UnsafeRawBufferPointer

    /// Nil for a message that is not read, or is too short for its kind, as a poll is.
    init?(code: UInt16, payload: UnsafeBufferPointer<UInt8>) {
        guard let kind = Kind(rawValue: code), payload.count >= kind.shortestPayload else { return nil }
        (self.kind, self.payload) = (kind, UnsafeRawBufferPointer(payload))
    }

    var count: Int { payload.count }

    /// Milliseconds of GPS time since Sunday, which name the epoch.
    var timeOfWeek: Int {
        let hasVersionFirst = kind == .hpPosLLH || kind == .hpPosECEF || kind == .relPosNED
        return Int(self[hasVersionFirst ? 4 : 0, as: UInt32.self]) % Self.millisecondsPerWeek
    }

    subscript(offset: Int) -> UInt8 { self[offset, as: UInt8.self] }

    subscript<Value: FixedWidthInteger & BitwiseCopyable>(offset: Int, as type: Value.Type) -> Value {
        precondition(offset + MemoryLayout<Value>.size <= payload.count)
        return Value(littleEndian: payload.loadUnaligned(fromByteOffset: offset, as: type))
    }

    func signed(_ offset: Int) -> Double { Double(self[offset, as: Int32.self]) }
    func unsigned(_ offset: Int) -> Double { Double(self[offset, as: UInt32.self]) }
    func signedByte(_ offset: Int) -> Double { Double(self[offset, as: Int8.self]) }
    func vector(_ offset: Int) -> SIMD3<Double> { SIMD3(signed(offset), signed(offset + 4), signed(offset + 8)) }
    func flag(_ offset: Int, bit: UInt8) -> Bool { self[offset] >> bit & 1 == 1 }

    /// From one time of week to another, the shorter way round the week's end.
    static func step(from start: Int, to end: Int) -> Int {
        let apart = end - start
        return abs(apart) > millisecondsPerWeek / 2 ? apart - apart.signum() * millisecondsPerWeek : apart
    }
}
