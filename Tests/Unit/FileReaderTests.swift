import GeoFiles
import LocationModel
import RegionImport
import Testing

/// A file's features as `name point 2,1 radius 5.0; ...`, with longitude first. A problem or a fault starts with `!`.
private func summary(of bytes: [UInt8]) -> String {
    func text(_ points: [Coordinate]) -> String {
        points.map { "\($0.longitude),\($0.latitude)".replacing(/\.0(?!\d)/, with: "") }.joined(separator: " ")
    }
    do {
        return try FeatureFile.features(in: bytes).map { feature in
            if let problem = feature.problem { return "!\(feature.place): \(problem)" }
            var parts = [feature.name ?? "-"]
            parts += feature.points.map { "point " + text([$0]) }
            parts += feature.lines.map { "line " + text($0) }
            parts += feature.polygons.map { "polygon " + $0.rings.map(text).joined(separator: " hole ") }
            if let radius = feature.properties["radius"] { parts.append("radius " + radius) }
            return parts.joined(separator: " ")
        }.joined(separator: "; ")
    } catch {
        return "!file:\(error)"
    }
}

/// An expected text that ends in `…` need only begin the summary.
private func check(_ bytes: some Sequence<UInt8>, _ expected: String, at place: SourceLocation = #_sourceLocation) {
    let found = summary(of: Array(bytes))
    let compared = expected.hasSuffix("…") ? found.prefix(expected.count - 1) + "…" : found
    #expect(compared == expected, "\(found)", sourceLocation: place)
}

@Suite struct GPXReaderTests {
    @Test(arguments: [
        (#"<wpt lat="1.5" lon="2"><name> A &amp; B </name></wpt>"#, "A & B point 2,1.5"),
        (#"<wpt lat="1,5" lon=" 2 "/>"#, "- point 2,1.5"),
        (#"<wpt lat="90" lon="180"/><wpt lat="-90" lon="-180"/>"#, "- point 180,90; - point -180,-90"),
        (#"<wpt lat="90.001" lon="0"/>"#, "!line 1: a point needs lat…"),
        (#"<wpt lat="0" lon="-180.001"/>"#, "!line 1: a point needs lat…"),
        (#"<wpt lat="nan" lon="0"/>"#, "!line 1: a point needs lat…"),
        ("<wpt lat='1' lon='2'/>\n\n<wpt lat='1'/>", "- point 2,1; !line 3: a point needs lat…"),
        ("<wpt lat='1' lon='2'><extensions><x:Proximity>30</x:Proximity></extensions></wpt>", "- point 2,1 radius 30"),
        ("<wpt lat='1' lon='2'><proximity>30</proximity><radius>5</radius></wpt>", "- point 2,1 radius 5"),
        ("<rte><rtept lat='1' lon='2'/><rtept lat='3' lon='4'/></rte>", "- line 2,1 4,3"),
        (
            "<trk><trkseg><trkpt lat='1' lon='2'/></trkseg><trkseg><trkpt lat='3' lon='4'/></trkseg></trk>",
            "- line 2,1; - line 4,3"
        ),
        ("", ""),
        ("\n<wpt lat='1' lon='2'></trk>", "!file:2: broken XML (mismatched tag)…"),
    ])
    func pointsAreRead(body: String, expected: String) { check("<gpx>\(body)</gpx>".utf8, expected) }

    @Test(arguments: [(63, ""), (64, "!file:1: nested deeper than the limit of 64")])
    func nestingIsLimited(depth: Int, expected: String) {
        let body = String(repeating: "<a>", count: depth) + String(repeating: "</a>", count: depth)
        check("<gpx>\(body)</gpx>".utf8, expected)
    }

    /// Feeds the player `size` bytes at a time, from the start again when it asks.
    private func play(_ body: String, size: Int = 4096) -> (fixes: [Location], fault: FileFault?) {
        let (player, bytes) = (GPXPlayer(start: noon), Array("<gpx>\(body)</gpx>".utf8))
        var fixes: [Location] = []
        while true {
            let steps =
                stride(from: 0, to: bytes.count, by: size).map {
                    bytes[$0...].prefix(size).withUnsafeBufferPointer(player.consume)
                } + [player.consume(nil)]
            fixes += steps.flatMap(\.locations)
            if steps.last?.needsRewind != true { return (fixes, steps.compactMap(\.fault).first) }
        }
    }

    @Test(
        arguments: [
            ("<wpt lat='1' lon='0'/><wpt lat='2' lon='0'/>", [1, 2]),
            ("<wpt lat='1' lon='0'/><rte><rtept lat='2' lon='0'/></rte>", [2]),
            ("<rte><rtept lat='2' lon='0'/></rte><trk><trkseg><trkpt lat='3' lon='0'/></trkseg></trk>", [3]),
        ] as [(String, [Double])], [1, 7, 4096])
    func tracksPlayBeforeRoutesBeforeWaypoints(file: (body: String, latitudes: [Double]), size: Int) {
        let fixes = play(file.body, size: size).fixes
        #expect(fixes.map(\.latitude) == file.latitudes)
        #expect(fixes.map { $0.timestamp - noon } == file.latitudes.indices.map(Double.init))
    }

    @Test(
        arguments: [
            ("", 5, nil), ("<hdop>1.5</hdop>", 6, nil), ("<hdop>0</hdop>", 5, nil), ("<speed>0</speed>", 5, 0),
            ("<speed>-0.1</speed>", 5, nil), ("<extensions><g:speed>2,5</g:speed></extensions>", 5, 2.5),
        ] as [(String, Double, Double?)])
    func impossibleValuesAreIgnored(children: String, accuracy: Double, speed: Double?) throws {
        let fix = try #require(play("<trkpt lat='0' lon='0'>\(children)</trkpt>").fixes.first)
        #expect(fix.horizontalAccuracy == accuracy)
        #expect(fix.speed == speed)
    }

    /// 0.001° of the equator is 111.32 m.
    @Test(
        arguments: [
            ("", "12:00:10Z", 11), ("", "13:00:10+01:00", 11), ("", "12:00:00Z", nil),
            ("</trkseg><trkseg>", "12:00:10Z", nil),
        ] as [(String, String, Double?)])
    func speedComesFromTheTimesWithinASegment(between: String, time: String, speed: Double?) {
        let fixes = play(
            "<trkseg><trkpt lat='0' lon='0'><time>2026-03-14T12:00:00Z</time></trkpt>\(between)"
                + "<trkpt lat='0' lon='0.001'><time>2026-03-14T\(time)</time></trkpt></trkseg>"
        ).fixes
        #expect(fixes.map { $0.speed?.rounded() } == [nil, speed])
        #expect(fixes.map { $0.course?.rounded() } == [nil, speed == nil ? nil : 90])
    }

    @Test func aBadTimeEndsThePlayAtItsLine() {
        let (fixes, fault) = play("<trkpt lat='1' lon='0'/>\n<trkpt lat='2' lon='0'><time>noon</time></trkpt>")
        #expect(fixes.map(\.latitude) == [1])
        #expect(fault?.line == 2)
    }
}

@Suite struct KMLReaderTests {
    private static func point(_ text: String) -> String { "<Point><coordinates>\(text)</coordinates></Point>" }

    private static func ring(_ side: String, _ text: String) -> String {
        "<\(side)BoundaryIs><LinearRing><coordinates>\(text)</coordinates></LinearRing></\(side)BoundaryIs>"
    }

    // Swift 6.0 crashes on an interpolation inside `@Test`.
    private static let placemarks: [(String, String)] = [
        ("<name><![CDATA[A & B]]></name>" + point("2,1.5"), "A & B point 2,1.5"),
        (point("\n 2 , 1 ,300\n"), "- point 2,1"),
        (point("360,90"), "- point 360,90"),
        (point("360.001,0"), "!line 1: longitude 360.001 is not within…"),
        (point("0,-90.001"), "!line 1: latitude -90.001 is not within…"),
        (point("0,90.0000000001"), "- point 0,90"),
        (point("2"), "!line 1: a position must be…"),
        (point("2,5,1,5"), "!line 1: a position must be…"),
        ("<LineString><coordinates>2,1,0\t4,3,0</coordinates></LineString>", "- line 2,1 4,3"),
        ("<gx:Track><gx:coord>2 1 0</gx:coord><gx:coord>4 3 0</gx:coord></gx:Track>", "- line 2,1 4,3"),
        ("<Polygon>\(ring("outer", "0,0 9,0 9,9"))</Polygon>", "- polygon 0,0 9,0 9,9 0,0"),
        ("<Polygon>\(ring("outer", "0,0 9,0 0,0"))</Polygon>", "!line 1: a ring has fewer than three corners"),
        (
            "<Polygon>\(ring("inner", "5,1 8,1 8,4"))\(ring("outer", "0,0 9,0 9,9 0,0"))</Polygon>",
            "- polygon 0,0 9,0 9,9 0,0 hole 5,1 8,1 8,4 5,1"
        ),
        ("<MultiGeometry>\(point("2,1"))\(point("4,3"))</MultiGeometry>", "- point 2,1 point 4,3"),
        ("<ExtendedData><Data name='Radius'><value>40</value></Data></ExtendedData>", "- radius 40"),
        (
            "<ExtendedData><SchemaData><SimpleData name='radius'>7</SimpleData></SchemaData></ExtendedData>",
            "- radius 7"
        ),
    ]

    @Test(arguments: placemarks)
    func placemarksAreRead(body: String, expected: String) {
        check("<kml><Folder><name>folder</name><Placemark>\(body)</Placemark></Folder></kml>".utf8, expected)
    }

    /// KML's order is alpha, blue, green, red.
    @Test(
        arguments: [
            ("<styleUrl>#plain</styleUrl>", "#332211"), ("<styleUrl>#both</styleUrl>", "#332211"),
            ("<styleUrl>#missing</styleUrl>", nil),
            ("<styleUrl>#plain</styleUrl><Style><LineStyle><color>ff0000aa</color></LineStyle></Style>", "#aa0000"),
            ("<Style><LineStyle><color>0000aa</color></LineStyle></Style>", nil),
        ] as [(String, String?)])
    func coloursComeFromStyles(body: String, stroke: String?) throws {
        let file = """
            <kml><Style id="plain"><LineStyle><color>ff112233</color></LineStyle></Style>
            <Style id="lit"><LineStyle><color>ffffffff</color></LineStyle></Style>
            <StyleMap id="both"><Pair><key>normal</key><styleUrl>#plain</styleUrl></Pair>
            <Pair><key>highlight</key><styleUrl>#lit</styleUrl></Pair></StyleMap>
            <Placemark>\(body)</Placemark></kml>
            """
        #expect(try KMLReader.features(in: Array(file.utf8), limit: 1).map { $0.properties["stroke"] } == [stroke])
    }

    @Test(arguments: [
        (["a.kml", "doc.kml"], "doc.kml; !a.kml: the archive's main file does not link to it…"),
        (["icon.png", "B.KML", "c.kml"], "B.KML; !c.kml…"),
        (["__MACOSX/a.kml", "a.kml"], "a.kml"), (["sheet.xml"], "!file: this zip archive holds no KML file…"),
    ])
    func aKMZGivesItsMainDocument(names: [String], expected: String) { check(archive(of: names), expected) }

    @Test func aKMZThatIsCutShortIsRefused() {
        check(archive(of: ["doc.kml"]).dropLast(30), "!file: this zip archive is broken or cut short…")
    }

    /// An uncompressed zip archive. Each file has one placemark, which is called as the file is.
    private func archive(of names: [String]) -> [UInt8] {
        func field(_ value: Int, _ size: Int) -> [UInt8] { (0..<size).map { UInt8(value >> (8 * $0) & 0xFF) } }
        var (files, directory) = ([UInt8](), [UInt8]())
        for name in names.map({ Array($0.utf8) }) {
            let content = Array("<kml><Placemark><name>".utf8) + name + "</name></Placemark></kml>".utf8
            var crc = 0xFFFF_FFFF
            for byte in content {
                crc ^= Int(byte)
                for _ in 0..<8 { crc = crc & 1 == 0 ? crc >> 1 : crc >> 1 ^ 0xEDB8_8320 }
            }
            let size = field(content.count, 4)
            let header = [field(10, 2), field(0, 8), field(~crc, 4), size, size, field(name.count, 4)].flatMap { $0 }
            directory += [[0x50, 0x4B, 1, 2, 10, 0], header, field(0, 10), field(files.count, 4), name].joined()
            files += [[0x50, 0x4B, 3, 4], header, name, content].joined()
        }
        let count = field(names.count, 2)
        let end: [[UInt8]] = [
            [0x50, 0x4B, 5, 6, 0, 0, 0, 0], count, count, field(directory.count, 4), field(files.count, 6),
        ]
        return Array(([files, directory] + end).joined())
    }
}

@Suite struct GeoJSONReaderTests {
    @Test(arguments: [
        ("Point", "[2, 1.5]", "- point 2,1.5"),
        ("point", "[2, 1, 300]", "- point 2,1"),
        ("Point", "[2]", "!feature 1: a position must be [longitude, latitude]"),
        ("Point", "[-360, -90]", "- point -360,-90"),
        ("Point", "[-360.001, 0]", "!feature 1: longitude -360.001 is not within…"),
        ("Point", "[0, 90.001]", "!feature 1: latitude 90.001 is not within…"),
        ("Point", #"["2", "1"]"#, "!feature 1: its coordinates are not numbers…"),
        ("MultiPoint", "[[2, 1], [4, 3]]", "- point 2,1 point 4,3"),
        ("LineString", "[[2, 1], [4, 3]]", "- line 2,1 4,3"),
        ("MultiLineString", "[[[2, 1], [4, 3]], [[6, 5], [8, 7]]]", "- line 2,1 4,3 line 6,5 8,7"),
        (
            "Polygon", "[[[0,0],[9,0],[9,9]], [[5,1],[8,1],[8,4],[5,1]]]",
            "- polygon 0,0 9,0 9,9 0,0 hole 5,1 8,1 8,4 5,1"
        ),
        ("Polygon", "[[[0,0],[9,0]]]", "!feature 1: a ring has fewer than three corners"),
        ("Polygon", "[]", "!feature 1: a ring has fewer than three corners"),
        ("Polygon", "[[0,0],[9,0],[9,9]]", "!feature 1: its coordinates are not numbers…"),
        (
            "MultiPolygon", "[[[[0,0],[1,0],[1,1]]], [[[5,5],[6,5],[6,6]]]]",
            "- polygon 0,0 1,0 1,1 0,0 polygon 5,5 6,5 6,6 5,5"
        ),
        ("Circle", "[2, 1]", #"!feature 1: "circle" is not a type of GeoJSON geometry"#),
    ])
    func geometriesAreRead(type: String, coordinates: String, expected: String) {
        check(#"{"type": "\#(type)", "coordinates": \#(coordinates)}"#.utf8, expected)
    }

    @Test(arguments: [
        (#"{"name": "b", "identifier": "a"}"#, "a"), (#"{"title": "c", "NAME": "b"}"#, "b"),
        (#"{"name": "", "label": "d"}"#, "d"), (#"{"name": 12}"#, "12"), (#"{"name": {"en": "x"}}"#, "7"),
        ("null", "7"),
        (#"{"Radius": 2.5}"#, "7 radius 2.5"),
    ])
    func theNameIsTheBestPropertyOrElseTheID(properties: String, expected: String) {
        check(#"{"type": "Feature", "id": 7, "geometry": null, "properties": \#(properties)}"#.utf8, expected)
    }

    @Test(arguments: [
        (#"{"type": "FeatureCollection", "features": []}"#, ""),
        (
            #"{"type": "FeatureCollection", "features": [{"type": "Point", "coordinates": [2, 1]}, 5, {"type": "Feature"}]}"#,
            #"- point 2,1; !feature 2: it has no "type"; -"#
        ),
        (#"{"type": "GeometryCollection", "geometries": [{"type": "Point", "coordinates": [2, 1]}]}"#, "- point 2,1"),
        (#"{"type": "FeatureCollection"}"#, "!file: a FeatureCollection needs an array…"),
        (#"{"features": []}"#, "!file: this JSON is not GeoJSON…"),
        (#"{"type": "Point", "#, "!file: broken JSON…"),
    ])
    func aProblemStaysWithItsFeature(file: String, expected: String) { check(file.utf8, expected) }
}

@Suite struct PointTableTests {
    @Test(arguments: [
        ("name,latitude,longitude,radius\na,1,2,30", "a point 2,1 radius 30.0"),
        ("Lng\tLat\tSite name\r\n2\t1\ta\r\n", "a point 2,1"),
        ("x|y\n2|1", "- point 2,1"),
        ("name;lat;lon\na;1,5;2,25", "a point 2.25,1.5"),
        ("id,Stop name,lat,lon\n7,a,1,2", "a point 2,1"),
        ("id,lat,lon\n7,1,2", "7 point 2,1"),
        ("lat,lon,lat error\n1,2,3", "- point 2,1"),
        ("start lat,end lat,lon\n1,3,2", "!file:1: two columns could be the latitude…"),
        ("My places\n\nlat,lon\n1,2\n# a note\n,\nlat,lon\n3,4", "- point 2,1; - point 4,3"),
        ("name,lat,lon\n#1,1,2", "#1 point 2,1"),
        ("name,lat,lon\n\"a, \"\"b\"\"\",1,2", "a, \"b\" point 2,1"),
        ("name,lat,lon\r\n\"a\nb\",1,2\r\n\r\nc,,2", "a\nb point 2,1; !line 5: it has no latitude"),
        ("name,lat,lon\na,1,2\n\"b,3,4", "!file:3: a quote opens here…"),
        ("a,1,2", "!file: this is not GeoJSON, KML, KMZ or GPX, nor a table with a header…"),
    ])
    func columnsAreFoundByTheirTitles(file: String, expected: String) { check(file.utf8, expected) }

    @Test(arguments: [(99, "- point 2,1"), (100, "!file: this is not GeoJSON…")])
    func theHeaderIsAmongTheFirstHundredRows(before: Int, expected: String) {
        check((String(repeating: "note\n", count: before) + "lat,lon\n1,2").utf8, expected)
    }

    @Test(arguments: [
        ("a,33°30'S,151 15 E", "a point 151.25,-33.5"), ("a,-90,180", "a point 180,-90"),
        ("a,90.001,0", "!line 2: latitude 90.001 is not within…"), ("a,1 E,2 N", #"!line 2: "1 E" is not a latitude…"#),
        ("a,1 60,2", #"!line 2: "1 60" is not a latitude…"#), ("a,1", "!line 2: it has no longitude"),
        ("a,1,2,,", "a point 2,1"), ("a,1,5,2,5", "!line 2: it has more cells than the header…"),
        ("Total,1,2", "!line 2: it looks like a spreadsheet's sum…"), ("Total garage,1,2", "Total garage point 2,1"),
    ])
    func rowsAreRead(row: String, expected: String) { check("name,lat,lon\n\(row)".utf8, expected) }

    @Test(
        arguments: [
            ("radius", "1.5", "1.5 km", 1500), ("radius (km)", "1.5", "2", 2000), ("radius (km)", "1.5", "20 m", 20),
            ("radius", "1.5", "2 nm", 3704), ("radius", "1.5", "1,000", 1000), ("radius", "1,5", "1,000", 1),
            ("radius", "1,5", "1.000", 1000), ("radius", "1.5", "1,00", nil), ("radius", "1.5", "3 paces", nil),
        ] as [(String, String, String, Double?)])
    func aRadiusIsReadAsTheLatitudeIsWritten(title: String, latitude: String, radius: String, metres: Double?) {
        check(
            "lat;lon;\(title)\n\(latitude);2;\(radius)".utf8,
            metres.map { "- point 2,1.5 radius \($0)" } ?? "!line 2: the radius \"\(radius)\" is not clear…")
    }
}

@Suite struct FeatureFileTests {
    private static let gpx = "<gpx><wpt lat='1' lon='2'><name>é</name></wpt></gpx>"

    @Test(
        arguments: [
            ("\u{FEFF}lat,lon\n1,2", "- point 2,1"),
            ("\u{FEFF}\n {\"type\": \"Point\", \"coordinates\": [2, 1]}", "- point 2,1"),
            ("\n\n<?xml version='1.0'?>" + gpx, "é point 2,1"),
            ("\n\n<kml>\n<Placemark>", "!file:4: broken XML (it ends too early)…"),
            ("<html/>", "!file:1: this XML is neither KML nor GPX…"),
            ("", "!file: the file is empty"), (" \n", "!file: the file is empty"),
        ] as [(String, String)])
    func theFormatIsToldByTheContent(file: String, expected: String) { check(file.utf8, expected) }

    @Test(arguments: [(gpx, "é point 2,1"), ("lat,lon\n1,2", "!file: this is not UTF-8 text…")])
    func onlyXMLMayBeUTF16(file: String, expected: String) {
        check(("\u{FEFF}" + file).utf16.flatMap { [UInt8($0 & 0xFF), UInt8($0 >> 8)] }, expected)
    }
}

@Suite struct TableMeaningTests {
    @Test(arguments: [
        ("Latitude (N),Longitude (W)\n42,71.5", "- point -71.5,42"), ("lat_S,lonE\n33.5,151", "- point 151,-33.5"),
        ("Lat,Long (°W)\n1,2.5\n1,2.5 E", "- point -2.5,1; - point 2.5,1"),
        ("lat,lon (W)\n1,-2.5", "!line 2: its longitude has a minus…"),
        ("lat,lon (W negative)\n1,2.5", "- point 2.5,1"), ("lat (+N/-S),lon (-W)\n-1,2.5", "- point 2.5,-1"),
        ("lat,lon (west positive)\n1,-2.5", "- point 2.5,1"), ("lat,Lon-W\n1,2.5", "- point -2.5,1"),
        ("lat,N/S,lon,E/W\n22.5,S,43,w\n1,North,2,E", "- point -43,-22.5; - point 2,1"),
        ("lat,,lon,\n22.5,S,43,W", "- point -43,-22.5"),
        ("GPSLatitudeRef,GPSLongitudeRef,GPSLatitude,GPSLongitude\nS,W,1.5,2", "- point -2,-1.5"),
        ("lat,NS,lon\n1.5,S,2\n1.5,,2", "- point 2,-1.5; !line 3: the hemisphere of its latitude is missing"),
        ("lat,NS,lon\n-1.5,N,2", "!line 2: its latitude \"-1.5\" contradicts…"),
        ("lat,lon,side\n1.5,2,W", "!file:1: \"side\" may give the hemisphere of the longitude…"),
        ("lat,lon,direction\n1.5,2,W\n1.5,2,N", "- point 2,1.5; - point 2,1.5"),
        ("lat,lon (rad)\n1.5,0.5", "!file:1: \"lon (rad)\" is not in decimal degrees…"),
        ("lat NAD27,lon\n1.5,0.5", "!file:1: \"lat NAD27\" is not in decimal degrees of WGS84…"),
        ("lat,min,lon,min\n47,18.7,9,41", "!file:1: \"min\" may hold the minutes…"),
        ("Store's Lat,Store's Lon\n1.5,2", "- point 2,1.5"), ("Latitude(s),Lon (D M S)\n1.5,2", "- point 2,1.5"),
        ("Lat (D M S),Lon (U.S.)\n1.5,2", "- point 2,1.5"), ("Depot lat (S),Depot lon (°W)\n1.5,2", "- point -2,-1.5"),
        ("S_LAT,S_LON\n1.5,2", "!file:1: \"S_LAT\" may name a hemisphere…"),
        ("lat,West gate lon\n1.5,2", "!file:1: \"West gate lon\" may name a hemisphere…"),
        ("Latitud S,Longitud O\n1.5,2", "!file:1: \"Longitud O\" may name a hemisphere…"),
        ("Latitud (Sur),Western Longitude\n1.5,2", "- point -2,-1.5"),
        ("lat,lon,hemisphere\n1.5,2,SW", "- point -2,-1.5"), ("lat,N-S,lon,E-W\n1.5,S.,2,W.", "- point -2,-1.5"),
        ("lat,lon,hemisphere\n1.5,2,unten", "!file:1: the hemisphere that \"hemisphere\" gives cannot be read…"),
        ("coordinates;N/S\n1.5,2;S", "!file:1: the hemisphere that \"N/S\" gives cannot be read…"),
        ("name;Coordinates (S/W)\na;1.5,2", "!file:1: the hemisphere that \"Coordinates (S/W)\" gives…"),
        ("lat,lon\ndeg S,deg W\n1.5,2", "!file:2: this row seems to give units…"),
        ("lat,lon,geometry\n1.5,2,POINT (1.5 2)", "- point 2,1.5"),
        ("lat;lon;radius\n1°30'N;2°E;1,250", "!line 2: the radius \"1,250\" is not clear…"),
        ("lat;lon;radius\n1°30'N;2°E;1,25", "- point 2,1.5 radius 1.25"),
        ("lat,lon,minutes\n47.5,9.5,10", "- point 9.5,47.5"),
    ])
    func aHemisphereIsReadOrNamed(file: String, expected: String) { check(file.utf8, expected) }

    @Test(arguments: [
        ("km radius\n2", "2000.0"), ("Mile Radius\n2", "3218.688"), ("radiusKm\n2", "2000.0"),
        ("RADIUSFT\n10", "3.048"),
        ("Radius in nautical miles\n1", "1852.0"), ("Geofence radius\n2", "2.0"), ("radius,unit\n2,km", "2000.0"),
        ("units,x1,radius\nft,,10", "3.048"), ("radius,\n2,km", "2000.0"), ("unit,note,radius\nVan 7,,2", "2.0"),
        ("radius,unit\n2,chains", "!file:1: \"unit\" may give the unit…"),
        ("radius,radius unit\n2,chains", "!line 2: the radius \"2 chains\" is not clear…"),
        ("unit,radius\nKM 4,2", "2.0"), ("radius,unit\n2,FT-12", "2.0"), ("radius,Business unit\n2,Retail", "2.0"),
        ("radius (km),unit\n2,mi", "!line 2: the radius \"2 mi\" is not clear…"),
        ("radius (cables)\n2", "!line 2: the radius \"2\" is not clear…"),
        ("radius,measure\n2,km", "!file:1: \"measure\" may give the unit…"),
    ])
    func aUnitIsReadOrNamed(columns: String, expected: String) {
        let file = "lat,lon," + columns.replacing("\n", with: "\n1,2,")
        check(file.utf8, expected.hasPrefix("!") ? expected : "- point 2,1 radius " + expected)
    }

    @Test(arguments: [
        ("WKT,name\n\"POLYGON Z ((0 0 1,9 0 1,9 9 1,0 0 1))\",a", "a polygon 0,0 9,0 9,9 0,0"),
        ("name;geom\na;SRID=4326;POINT(2 1)", "!file:1: no row has coordinates…"),
        ("name,the_geom\na,SRID=4326;point(2 1)", "a point 2,1"),
        ("name,wkt\na,SRID=3857;POINT(2 1)", "!line 2: its \"SRID=3857\" is not WGS84…"),
        ("name,wkt\na,\"POLYGON ((0 0,9 0\"", "!line 2: its WKT is broken…"),
        ("name,wkt\na,POINT (2 1) POINT (4 3)", "!line 2: its WKT is broken…"),
        ("lat,lon,wkt\n5,5,\"POLYGON ((0 0,9 0,9 9,0 0))\"", "- polygon 0,0 9,0 9,9 0,0"),
        ("lat,lon,shape\n1,2,circle", "- point 2,1"),
        (
            "Depot coordinates\nname,GPS\nRocky Point,\"1.5, 2\"\nb,geo:3,4",
            "Rocky Point point 2,1.5; !line 4: it has more…"
        ),
        ("name;Position\na;1°30'S 2°W\nb;Main Street", "a point -2,-1.5; !line 3: \"Main Street\" is not coordinates…"),
        ("name;lon/lat\na;[2, 1.5]", "a point 2,1.5"), ("Lat, Lng;name\n1.5,2;a", "a point 2,1.5"),
        ("name;coordinates\na;[2, 1.5]", "!file:1: \"[2, 1.5]\" on line 2 may have the longitude first…"),
        ("name;coordinates\na;2,1.5\nb;151,-33.5", "!file:1: \"151,-33.5\" on line 3 may have the longitude first…"),
        ("coordinates;radius\n1.5, 2;1.200", "!line 2: the radius \"1.200\" is not clear…"),
        ("name,location\na,Berlin", "!file:1: no row has coordinates or WKT…"),
    ])
    func oneColumnMayHoldThePlace(file: String, expected: String) { check(file.utf8, expected) }

    @Test(arguments: [
        ("name,lat,lon\n\"a,1,2\nb,3,4\n\"c\",5,6", "!file:2: a quote opens here and takes in the rows below…"),
        ("name,lat,lon,note\na,1,2,\"x\nb,3,4,\"y\"", "!file:2: a quote opens here and takes in the rows below…"),
        ("name,lat,lon,note\na,1,2,\"Main St, 5\nBerlin, 10115, DE\"", "a point 2,1"),
    ])
    func aStrayQuoteHidesNoRow(file: String, expected: String) { check(file.utf8, expected) }

    @Test func aRefusalNamesTheColumns() {
        #expect(summary(of: Array("Stops\nHalt;Nord;Ost\na;1;2".utf8)).firstRange(of: #""Halt", "Nord", "Ost""#) != nil)
    }

    @Test(arguments: [
        "lat,lon\n1,2\n3,4\n5,6", "<gpx><wpt lat='1' lon='2'/><wpt lat='1' lon='2'/><wpt lat='1' lon='2'/></gpx>",
        "<kml><Placemark/><Placemark/><Placemark/></kml>", #"{"type":"FeatureCollection","features":[1,2,3]}"#,
    ])
    func featuresAreLimited(file: String) throws {
        #expect(try FeatureFile.features(in: Array(file.utf8), limit: 3).count == 3)
        #expect(throws: FileFault.self) { try FeatureFile.features(in: Array(file.utf8), limit: 2) }
    }
}

@Test(
    arguments: [
        ("windows-1252", [0x80, 0xE9], "€é"), ("ISO-8859-2", [0xB3], "ł"), ("koi8-r", [0xC4], "д"),
        ("utf-16", [0xC3, 0xA9], "é"), ("UTF8", [0xC3, 0xA9], "é"),
    ] as [(String, [UInt8], String)])
func xmlMayHaveAnyUsualEncodingAndAPrefix(encoding: String, name: [UInt8], expected: String) {
    let start = "<?xml version='1.0' encoding='\(encoding)'?><g:gpx xmlns:g='g'><g:wpt lat='1' lon='2'><g:name>"
    check(Array(start.utf8) + name + "</g:name></g:wpt></g:gpx>".utf8, expected + " point 2,1")
}
