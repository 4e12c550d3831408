import GeoFiles
import LocationModel

/// A town as a row of GeoNames' list gives it.
package struct ListedTown {
    /// Where libtimezonemap-data keeps GeoNames' files.
    package static let debianFolder = "/usr/share/libtimezonemap/ui/"
    package static let debianList = debianFolder + "cities15000.txt"
    /// In bytes.
    static let longestName = 1024

    package let name: String
    package let point: Coordinate
    package let population: Int
    /// A part of a town.
    package let isDistrict: Bool
    package let isCapital: Bool

    package static func all(in bytes: UnsafeRawBufferPointer) throws(FileFault) -> [ListedTown] {
        var towns: [ListedTown] = []
        try read(bytes) { town, _ in towns.append(town) }
        return towns
    }

    /// `take` also gets the town's row.
    static func read(_ bytes: UnsafeRawBufferPointer, _ take: (ListedTown, [GeoNamesTable.Cell]) -> Void)
        throws(FileFault)
    {
        try GeoNamesTable.read(bytes, columns: 18, like: "cities15000.txt") { cells in
            guard let latitude = Double(cells[4].text), let longitude = Double(cells[5].text),
                case let point = Coordinate(latitude: latitude, longitude: longitude), point.isValid,
                let population = cells[14].isEmpty ? 0 : Int(cells[14].text), cells[1].count <= longestName
            else { return false }
            // A country's file also has hills and hotels, and places that were abandoned.
            let kind = cells[7].text
            guard cells[6].text == "P", !["PPLH", "PPLQ", "PPLW", "PPLCH"].contains(kind) else { return true }
            take(
                ListedTown(
                    name: cells[1].text, point: point, population: population, isDistrict: kind == "PPLX",
                    isCapital: kind == "PPLC"), cells)
            return true
        }
    }
}
