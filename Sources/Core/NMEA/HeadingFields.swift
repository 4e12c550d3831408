import LocationSupport
import Positioning

extension ReceiverHeading {
    /// From HDT, THS, HDG or HDM.
    init?(_ sentence: Sentence) {
        var fields = sentence.fields
        guard let reading = fields.number(in: 0...360) else { return nil }
        switch sentence.kind {
        case .hdt:
            self.init(trueHeading: reading.compassDegrees)
        case .ths:
            guard let mode = fields.letter(), mode != "V" else { return nil }
            self.init(trueHeading: reading.compassDegrees)
        case .hdg:
            let magnetic = (reading + (fields.eastward() ?? 0)).compassDegrees
            self.init(magneticHeading: magnetic, trueHeading: fields.eastward().map { (magnetic + $0).compassDegrees })
        default:
            self.init(magneticHeading: reading.compassDegrees)
        }
    }
}
