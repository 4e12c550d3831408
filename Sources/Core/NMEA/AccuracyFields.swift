import Positioning

extension FixQuality {
    init?(mode: Unicode.Scalar) {
        switch mode {
        case "A", "P": self = .standard
        case "D": self = .differential
        case "E": self = .deadReckoning
        case "F": self = .rtkFloat
        case "R": self = .rtkFixed
        case "M", "S": self = .simulated
        default: return nil
        }
    }

    init?(indicator: Int) {
        switch indicator {
        case 0: return nil
        case 2, 9: self = .differential
        case 4: self = .rtkFixed
        case 5: self = .rtkFloat
        case 6: self = .deadReckoning
        case 7, 8: self = .simulated
        default: self = .standard
        }
    }
}

extension Dilution {
    init(gsa sentence: Sentence) {
        var fields = sentence.fields
        // The list of satellites is not always twelve long, so the dilutions are found from the end.
        let count = fields.remaining
        var last = fields
        if count > 18 { last.skip(count - 1) }
        let endsInSystem = count > 18 && last.field().count == 1
        fields.skip(count == 17 || count == 18 ? 14 : max(count - (endsInSystem ? 4 : 3), 2))
        let position = fields.estimate()
        self.init(horizontal: fields.estimate(), vertical: fields.estimate(), position: position)
    }
}

extension ErrorEstimate {
    /// `fields` stands after a GST's time.
    init(gst fields: inout FieldReader) {
        fields.skip()
        let (major, minor) = (fields.estimate(), fields.estimate())
        fields.skip()
        let (north, east, up) = (fields.estimate(), fields.estimate(), fields.estimate())
        if north != nil, east != nil {
            self.init(deviations: north, east, vertical: up)
        } else {
            self.init(deviations: major, minor, vertical: up)
        }
    }
}
