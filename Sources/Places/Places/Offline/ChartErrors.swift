import Geodesy
import LocationModel

/// Islands and exclaves that the Digital Chart of the World gives to a neighbour.
///
/// They were found by comparing it with OpenStreetMap's borders, as JOSM has them. Disputed land is not listed.
enum ChartErrors {
    /// The country that is missing there, and a circle with its radius in kilometres.
    private static let all: [(code: String, latitude: Double, longitude: Double, radius: Double)] = [
        ("AU", -9.4, 142.68, 16),  // Saibai
        ("AU", -9.26, 142.21, 12),  // Boigu
        ("AU", -9.59, 143.77, 4),  // Erub
        ("BE", 51.44, 4.93, 3),  // Baarle-Hertog
        ("BH", 25.66, 50.79, 12),  // Hawar
        ("DK", 55.64, 12.76, 5),  // Saltholm
        ("GD", 12.48, -61.44, 10),  // Carriacou
        ("GR", 36.59, 27.83, 10),  // Symi
        ("GR", 36.13, 29.59, 7),  // Kastellorizo
        ("HN", 16.1, -86.93, 9),  // Utila
        ("IT", 45.97, 8.97, 2.5),  // Campione
        ("KR", 37.5, 130.86, 10),  // Ulleungdo
        ("KR", 37.88, 124.68, 16),  // Baengnyeongdo
        ("KR", 37.66, 125.7, 8),  // Yeonpyeong
        ("MM", 14.1, 93.37, 22),  // Coco Islands
        ("MO", 22.14, 113.565, 4.5),  // Cotai
        ("OM", 25.28, 56.32, 9),  // Madha
        ("RU", 65.79, -169.06, 8),  // Big Diomede
        ("TJ", 40.94, 70.64, 6),  // Sarvan
        ("TO", -15.6, -175.64, 8),  // Niuafo'ou
        ("TO", -19.72, -175.06, 12),  // Tofua
        ("TW", 24.45, 118.35, 15),  // Kinmen
        ("UZ", 39.975, 71.79, 8),  // Shohimardon
        ("VG", 18.32, -64.62, 3),  // Norman Island
        ("VN", 9.3, 103.48, 5),  // Thổ Chu
    ]

    static func missingCountry(at point: Coordinate) -> String? {
        all.first {
            abs($0.latitude - point.latitude) < 1
                && Coordinate(latitude: $0.latitude, longitude: $0.longitude).distance(to: point) <= $0.radius * 1000
        }?.code
    }
}
