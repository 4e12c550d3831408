import CommandOptions
import GeoFiles
import Glibc
import RegionImport

private let readBytes = 65_536

/// Reads all of a file before anything is done with it.
func readFeatures(
    at path: String, nameColumn: String? = nil, limit: Int = FeatureFile.mostFeatures,
    keeps: (String) -> Bool = { _ in true }
) throws(UsageError)
    -> [Feature]
{
    guard let file = path == "-" ? fdopen(STDIN_FILENO, "r") : fopen(path, "re") else {
        throw UsageError(message: "cannot open \(path): \(String(cString: strerror(errno)).lowercased())")
    }
    defer { fclose(file) }
    var (bytes, piece) = ([UInt8](), [UInt8](repeating: 0, count: readBytes))
    while bytes.count <= FeatureFile.largest, case let count = fread(&piece, 1, piece.count, file), count > 0 {
        bytes += piece[..<count]
    }
    guard ferror(file) == 0 else {
        throw UsageError(message: "cannot read \(path): \(String(cString: strerror(errno)).lowercased())")
    }
    do { return try FeatureFile.features(in: bytes, nameColumn: nameColumn, limit: limit, keeps: keeps) } catch {
        throw UsageError(message: "\(path):\(error)")
    }
}
