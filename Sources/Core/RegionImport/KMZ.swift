import CZip
import GeoFiles

enum KMZ {
    /// The archive's `doc.kml`, or else its first KML file.
    static func document(in bytes: [UInt8]) throws(FileFault) -> [UInt8] {
        try bytes.withUnsafeBytes { raw in Result { () throws(FileFault) in try unzip(raw) } }.get()
    }

    private static func unzip(_ bytes: UnsafeRawBufferPointer) throws(FileFault) -> [UInt8] {
        guard let archive = locationd_zip_open(bytes.baseAddress, bytes.count) else {
            throw FileFault("this zip archive is broken or cut short; export the KMZ again")
        }
        defer { zip_discard(archive) }
        let names = (0..<UInt64(max(zip_get_num_entries(archive, 0), 0))).map {
            zip_get_name(archive, $0, 0).map { String(cString: $0).lowercased() } ?? ""
        }
        guard
            let index = names.firstIndex(of: "doc.kml")
                ?? names.firstIndex(where: { $0.hasSuffix(".kml") && !$0.hasPrefix("__macosx/") })
        else { throw FileFault("this zip archive holds no KML file; if it is a spreadsheet, save it as CSV UTF-8") }
        guard let file = zip_fopen_index(archive, UInt64(index), 0) else {
            throw FileFault("cannot unpack it: \(String(cString: zip_strerror(archive))); export the KMZ again")
        }
        defer { zip_fclose(file) }
        var document: [UInt8] = []
        var piece = [UInt8](repeating: 0, count: 65_536)
        while case let count = zip_fread(file, &piece, UInt64(piece.count)), count != 0 {
            guard count > 0 else {
                throw FileFault("cannot unpack it: \(String(cString: zip_file_strerror(file))); export the KMZ again")
            }
            document += piece[..<Int(count)]
            guard document.count <= FeatureFile.largest else { throw FeatureFile.tooLarge }
        }
        return document
    }
}
