import EventLoop
import FoundationEssentials
import GeoFiles
import Glibc
import LocationSupport
import Places
import RegionImport

/// Where the offline data is.
struct DataFiles {
    private static let debian = ListedTown.debianFolder
    private static let debianBorders = "/usr/share/gmt-dcw/dcw-gmt.nc"

    var towns = ListedTown.debianList
    var stateNames = debian + "admin1Codes.txt"
    var countryNames = debian + "countryInfo.txt"
    var borders: String?
    var countries, seas, lakes: String?

    func load() throws(Failure) -> OfflineGeocoder {
        var geocoder = OfflineGeocoder()
        try Self.read(countryNames) { try geocoder.gazetteer.readCountries($0) }
        try Self.read(stateNames) { try geocoder.gazetteer.readStates($0) }
        try Self.read(towns) { try geocoder.gazetteer.readTowns($0) }
        if let path = borders ?? (Files.exists(Self.debianBorders) ? Self.debianBorders : nil) {
            try Self.check(path)
            geocoder.borders = try ChartFile.borders(at: path)
        } else {
            Log.warning("near a border the country may be wrong, and no sea is named; install gmt-dcw")
        }
        geocoder.countries = try Self.outlines(countries)
        geocoder.seas = try Self.outlines(seas)
        geocoder.lakes = try Self.outlines(lakes)
        return geocoder
    }

    private static func outlines(_ path: String?) throws(Failure) -> Outlines {
        var outlines = Outlines()
        guard let path else { return outlines }
        try read(path) { outlines = try Outlines(Array($0)) }
        if !outlines.skipped.isEmpty {
            Log.warning("\(path): left out, for lack of a valid polygon: \(outlines.skipped.joined(separator: ", "))")
        }
        return outlines
    }

    private static func read(_ path: String, _ use: (UnsafeRawBufferPointer) throws -> Void) throws(Failure) {
        try check(path)
        do { try Data(contentsOf: URL(filePath: path)).withUnsafeBytes(use) } catch {
            throw Failure("\(path):\(error is FileFault ? "" : " ")\(error)")
        }
    }

    private static func check(_ path: String) throws(Failure) {
        var file = stat()
        guard stat(path, &file) == 0, access(path, R_OK) == 0 else {
            throw Failure(
                "cannot read \(path)", code: errno,
                cure: path.hasPrefix(debian)
                    ? "install libtimezonemap-data, or name GeoNames' files under [offline] in places.conf"
                    : "check the path, which under systemd must be outside /home and readable by all")
        }
        guard file.st_mode & S_IFMT == S_IFREG else { throw Failure("\(path) is not a file; name one") }
        guard file.st_size <= FeatureFile.largest else {
            throw Failure(
                "\(path) is larger than the limit of \(FeatureFile.largest >> 20) MiB; take a smaller edition")
        }
    }
}
