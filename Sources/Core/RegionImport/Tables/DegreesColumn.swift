import GeoFiles
import LocationSupport

/// A column of latitudes or of longitudes, with what its title and its neighbours say of the hemisphere.
struct DegreesColumn {
    private static let otherUnits = ["rad", "radian", "radians", "gon", "mm", "mmm", "mmss", "ddmm", "dddmm", "ddmmss"]
    private static let otherDatums = ["nad27", "ed50", "osgb", "gcj"]
    private static let minuteWords = ["min", "mins", "minute", "minutes"]

    private let axis: WrittenDegrees.Axis
    private let index: Int
    private let columns: TableColumns
    private let hemispheres: Hemispheres
    private let titleSign: Hemispheres.TitleSign
    /// The other columns in which every cell so far is empty or a hemisphere, and whether one was south or west.
    private var hemisphereCandidates: [Int: Bool] = [:]
    private(set) var hemisphereColumn: Int?
    private var hasFractions = false
    private var hasPlainNumbers = false

    init(_ axis: WrittenDegrees.Axis, at index: Int, of columns: TableColumns) {
        (self.axis, self.index, self.columns) = (axis, index, columns)
        hemispheres = Hemispheres(axis)
        titleSign = hemispheres.sign(of: columns.titles[index])
        for other in columns.titles.indices where other != index && other != columns[.name] {
            if abs(other - index) == 1 || columns.namesHemisphere(at: other) { hemisphereCandidates[other] = false }
        }
    }

    func isReadable(in row: CSV.Row) -> Bool { row.cell(index).flatMap(WrittenDegrees.init) != nil }

    /// Call it for every row, and then `settle`.
    mutating func survey(_ row: CSV.Row) {
        guard let text = row.cell(index), let degrees = WrittenDegrees(text) else { return }
        hasFractions = hasFractions || degrees.value != degrees.value.rounded()
        hasPlainNumbers = hasPlainNumbers || !text.contains { $0.isWhitespace || "°º:".contains($0) }
        for (other, hasNegative) in hemisphereCandidates {
            guard let word = row.cell(other) else { continue }
            if let isNegative = hemispheres.isNegative(word),
                word.count != 2 || word.last == "." || columns.namesHemisphere(at: other)
            {
                let isCertain = columns.namesHemisphere(at: other) || columns.titles[other].written.isEmpty
                if isCertain, hemisphereColumn == nil { hemisphereColumn = other }
                hemisphereCandidates[other] = hasNegative || isNegative
            } else if !columns.namesHemisphere(at: other) {
                hemisphereCandidates[other] = nil
            }
        }
    }

    /// Refuses a table whose numbers may mean something other than they seem to.
    func settle() throws(FileFault) {
        let title = columns.titles[index]
        let squeezed = title.written.lowercased().filter { $0.isLetter || $0.isNumber }
        if Self.otherDatums.contains(where: { squeezed.firstRange(of: $0) != nil })
            || (hasPlainNumbers && title.hasAny(of: Self.otherUnits))
        {
            throw columns.refusal(
                "\(title.written.quoted) is not in decimal degrees of WGS84; convert it, and rename it")
        }
        if titleSign == .unclear {
            throw columns.refusal(
                "\(title.written.quoted) may name a hemisphere; call it \(axis), or \(axis) "
                    + "\(axis == .latitude ? "(S)" : "(W)") if its numbers count that way")
        }
        if !hasFractions, let minutes = columns.titles.first(where: { $0.hasAny(of: Self.minuteWords) }),
            !TableColumns.axes(in: minutes).isEmpty
                || minutes.written == columns.titles.dropFirst(index + 1).first?.written
        {
            throw columns.refusal(
                "\(minutes.written.quoted) may hold the minutes; put degrees and minutes in one cell, as in 47 18.76")
        }
        if hemisphereColumn == nil, let other = hemisphereCandidates.filter(\.value).keys.max() {
            throw columns.refusal(
                "\(columns.titles[other].written.quoted) may give the hemisphere of the \(axis); if so, call it "
                    + "\(axis == .latitude ? "N/S" : "E/W"), and if not, move it away from that column")
        }
    }

    func degrees(in row: CSV.Row) throws(FeatureFault) -> Double {
        guard let text = row.cell(index) else { throw FeatureFault("it has no \(axis)") }
        guard let read = WrittenDegrees(text), read.axis ?? axis == axis else {
            throw FeatureFault("\(text.quoted) is not a \(axis); write degrees, such as -33.857")
        }
        guard let word = row.cell(hemisphereColumn) else {
            if read.axis == nil, read.value > 0, hemisphereColumn.flatMap({ hemisphereCandidates[$0] }) == true {
                throw FeatureFault("the hemisphere of its \(axis) is missing")
            }
            return read.axis == nil ? try signed(read.value) : read.value
        }
        guard let isNegative = hemispheres.isNegative(word) else {
            throw FeatureFault("\(word.quoted) is not a hemisphere of a \(axis)")
        }
        guard (read.axis == nil && read.value >= 0) || (read.value < 0) == isNegative else {
            throw FeatureFault("its \(axis) \(text.quoted) contradicts the hemisphere \(word.quoted)")
        }
        return isNegative ? -abs(read.value) : read.value
    }

    private func signed(_ value: Double) throws(FeatureFault) -> Double {
        switch titleSign {
        case .usual, .unclear: return value
        case .reversed: return -value
        case .negative where value >= 0: return -value
        case .negative:
            let title = columns.titles[index].written.quoted
            throw FeatureFault("its \(axis) has a minus, and its title \(title) a hemisphere; drop one of them")
        }
    }
}
