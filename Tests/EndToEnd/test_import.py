"""locationctl region import and export."""

import json
import zipfile

import pytest
from shapely.geometry import box, shape

from harness.programs import run

SQUARE = [[8.0, 47.0], [8.1, 47.0], [8.1, 47.1], [8.0, 47.1], [8.0, 47.0]]
HOLE = [[8.04, 47.04], [8.06, 47.04], [8.06, 47.06], [8.04, 47.04]]
KML = """<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>not this</name>
<Placemark><name> Field &amp; pond </name><Polygon>
<innerBoundaryIs><LinearRing><coordinates>8.04,47.04 8.06, 47.04 8.06,47.06</coordinates></LinearRing></innerBoundaryIs>
<outerBoundaryIs><LinearRing><coordinates>
8,47,0 8.1,47,0 8.1,47.1,0 8,47.1,0 8,47,0</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>
<Placemark><name>Road</name><LineString><coordinates>8,47 9,47</coordinates></LineString></Placemark>
</Document></kml>"""
STOPS = {"Zürich": (47.375, 8.5, 1200), "Quay": (-33.85, -151.25, 40.5)}


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("fixed:47.02,8.02")


@pytest.fixture
def load(daemon, folder):
    def command(content, *flags, name="file", status=0):
        path = folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        result = run(*daemon.locationctl("region", "import", path, *flags))
        assert result.returncode == status, result
        return result.stdout + result.stderr

    return command


def regions(daemon):
    client, found, page = daemon.connect(), {}, {}
    while True:
        reply = client.call("listRegions", **page)
        found |= {entry.pop("identifier"): entry | {"state": None} for entry in reply["regions"]}
        if "next" not in reply:
            return found
        page = {"after": reply["next"]}


def circles(daemon):
    return {name: (r["latitude"], r["longitude"], r["radius"]) for name, r in regions(daemon).items()}


def collection(*features):
    made = [{"type": "Feature", "properties": p, "geometry": {"type": t, "coordinates": c}} for p, t, c in features]
    return json.dumps({"type": "FeatureCollection", "features": made})


@pytest.mark.parametrize(
    "text",
    [
        "name,latitude,longitude,radius\nZürich,47.375,8.5,1200\nQuay,-33.85,-151.25,40.5",
        "\ufeffsep=;\r\nOur stops;;;\r\n\r\nLON;Lat;Radius (m);Name\r\n8,5;47,375;1.200;Zürich\r\n;;;\r\n"
        "-151,25;-33,85;40,5;Quay\r\n",
        "id\tSite name\tlat\tlng\tradius_km\r1\tZürich\t47° 22.5' N\t8°30'00\"E\t1.2\r"
        '2\t"Quay"\t33.85 S\tW151.25\t40.5 m',
        'name,lat,lon,radius\n Zürich , 47.375 , 8.5 ,"1,200"\n# closed\n'
        "name,lat,lon,radius\nQuay,\u221233.85,-151.25,40.5,,\n",
        '<gpx><wpt lat="47.375" lon="8.5"><name>Zürich</name><extensions><x:Proximity>1200</x:Proximity></extensions>'
        '</wpt><wpt lat="-33.85" lon="-151.25"><name>Quay</name></wpt></gpx>',
        collection(
            ({"NAME": "Zürich", "radius": 1200}, "Point", [8.5, 47.375, 400]),
            ({"title": "Quay"}, "Point", [-151.25, -33.85]),
        ),
    ],
)
def test_points_in_any_form_give_the_same_circles(daemon, load, text):
    assert "Imported 2 regions." in load(text, "--radius", "40.5")
    assert circles(daemon) == STOPS


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("bad,120,8,50", "latitude 120"),
        ("bad,47,200,50", "longitude 200"),
        ("bad,47,3,8,5,50", "more cells"),
        ("bad,8.5E,47N,50", "not a latitude"),
        ('bad,47,8,"1,5"', "not clear"),
        ("bad,47,8,", "--radius"),
        ("bad,47,8,-5", "above 0"),
        ("bad,,8,5", "no latitude"),
    ],
)
def test_a_row_that_is_skipped_is_named_with_its_line_and_reason(daemon, load, row, reason):
    output = load(f"name,lat,lon,radius\r\n\r\ngood,47.5,8.5,50\r\n{row}\r\n")
    assert 'skipped "bad" (line 4)' in output
    assert reason in output
    assert list(regions(daemon)) == ["good"]


@pytest.mark.parametrize("zipped", [False, True])
def test_kml_and_kmz(daemon, load, folder, zipped):
    with zipfile.ZipFile(folder / "made.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("files/icon.png", "")
        archive.writestr("Map.KML", KML)
    assert 'skipped "Road" (line 6): a line' in load((folder / "made.kmz").read_bytes() if zipped else KML)
    assert regions(daemon)["Field & pond"]["geometry"]["coordinates"] == [SQUARE, HOLE]


def test_names_are_made_distinct_and_a_crossed_ring_is_repaired(daemon, load):
    names = [{"name": "a"}, {"name": "a"}, {"name": "a (2)"}, None, {"name": "é" * 200}]
    bow_tie = ({"name": "bow"}, "Polygon", [[[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]]])
    output = load(collection(*[(name, "Polygon", [SQUARE]) for name in names], bow_tie), name="farm.json")
    assert 'repaired "bow"' in output
    assert set(regions(daemon)) == {"a", "a (2)", "a (3)", "farm-4", "é" * 122, "bow"}
    assert len(regions(daemon)["bow"]["geometry"]["coordinates"]) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (collection(({}, "Polygon", [SQUARE]))[:-3], "broken JSON"),
        ('{"a":1}', "not GeoJSON"),
        (KML[:-20], ":6: broken XML"),
        (b"PK\x03\x04junk", "zip archive is broken"),
        ("name,lat,lon,radius\nZürich,1,1,1".encode("latin-1"), "save it as UTF-8"),
        ('name,lat,lon,radius\na,1,1,1\n"b,1,1,1\nc,1,1,1', ":3: a quote"),
        ("start lat,end lat,lon\n1,2,3", "two columns"),
        ("home,47,8,50", "name,latitude,longitude,radius"),
        ("", "empty"),
        ("name,lat,lon\n", "no placemark, waypoint, feature or row"),
        ("<kml><GroundOverlay/></kml>", "no placemark"),
        pytest.param("lat,lon\n" + "1,2\n" * 200_001, "limit of 200000", id="too many rows"),
    ],
)
def test_an_unreadable_file_changes_nothing(daemon, load, content, cause):
    assert cause in load(content, status=2)
    assert regions(daemon) == {}


def test_an_export_imports_to_the_same_regions(daemon, load, start_daemon):
    first = start_daemon("fixed:0,0")
    client = first.connect()
    client.call("addRegion", identifier=' "odd"\n\x1b ', latitude=0.1 + 0.2, longitude=-180, radius=1e-3, margin=0)
    client.call("addRegion", identifier="quiet", latitude=1, longitude=1, radius=1200, notifyOnExit=False, dwellTime=60)
    parts = {"type": "MultiPolygon", "coordinates": [[SQUARE, HOLE[::-1]], [[[1, 0], [2, 0], [2, 1], [1, 0]]]]}
    client.call("addRegion", identifier="parts", geometry=parts, confirmTime=2.5)
    load(run(*first.locationctl("region", "export")).stdout)
    assert regions(daemon) == regions(first)
    assert len(regions(daemon)) == 3


@pytest.mark.parametrize(
    ("name", "count", "place", "inside"),
    [
        ("ne_110m_admin_0_countries.geojson", 177, "-29.31,27.48", "Lesotho"),
        ("ne_110m_admin_0_countries.geojson", 177, "15.5,32.5", "Sudan"),
        ("ne_110m_admin_0_countries.geojson", 177, "-89.99,180", "Antarctica"),
        ("ne_110m_admin_0_countries.geojson", 177, "67,-180", "Russia"),
        ("ne_110m_geography_marine_polys.geojson", 31, "30,-40", "NORTH ATLANTIC OCEAN"),
        ("fiji-hiQ.geojson", 1, "-16.535,-179.99", None),
        ("kmlsamples.kml", 9, None, None),
        ("buildings.kmz", 9, None, None),
    ],
)
def test_every_reference_polygon_imports(shared, start_daemon, name, count, place, inside):
    daemon = start_daemon(f"fixed:{place or '0,0'}")
    client = daemon.connect().subscribe("region")
    result = run(*daemon.locationctl("region", "import", shared / "regions" / name))
    assert f"Imported {count} region" in result.stdout, result
    assert len(regions(daemon)) == count
    assert ('repaired "Sudan"' in result.stdout) == (count == 177)
    if inside or count == 1:
        entered = client.next("region", event="enter")["identifier"]
        assert entered == (inside or entered)
        assert client.drain("region") == []


def test_an_alarm_is_taken_from_any_file_or_said_to_be_left_out(daemon, load):
    said = load("Name;Lat;Lon;Radius;Alarm\nvan;47;8;50; Outside\npond;47;8;5;yes\nhome;47;8;90;\n")
    shoal = {"type": "Feature", "properties": {"name": "shoal", "Alarm": "inside"}}
    load(json.dumps(shoal | {"geometry": {"type": "Polygon", "coordinates": [SQUARE]}}))
    alarms = {name: region.get("alarm") for name, region in regions(daemon).items()}
    assert alarms == {"van": "outside", "pond": None, "home": None, "shoal": "inside"}
    assert said.count("its alarm must be") == 1


def test_an_export_is_cut_at_the_antimeridian_and_wound_anticlockwise(daemon):
    across = {"type": "Polygon", "coordinates": [[[179, 0], [179, 1], [-179, 1], [-179, 0], [179, 0]]]}
    daemon.connect().call("addRegion", identifier="strait", geometry=across)
    export = json.loads(run(*daemon.locationctl("region", "export")).stdout)
    parts = shape(export["features"][0]["geometry"])
    assert parts.equals(box(179, 0, 180, 1).union(box(-180, 0, -179, 1)))
    assert [part.exterior.is_ccw for part in parts.geoms] == [True, True]


def test_a_kmzs_own_layers_are_read_and_other_links_are_named(daemon, load, folder):
    def links(*targets):
        return (
            "<kml>" + "".join(f"<NetworkLink><Link><href>{to}</href></Link></NetworkLink>" for to in targets) + "</kml>"
        )

    with zipfile.ZipFile(folder / "made.kmz", "w") as archive:
        archive.writestr("doc.kml", links("layers/My%20index.kml", "https://maps.invalid/layers/farm.kml"))
        archive.writestr("layers/My index.kml", links("./Farm.kml", "../doc.kml", "farm.kml", "../../etc/x.kml"))
        archive.writestr("layers/farm.kml", KML)
        archive.writestr("old.kml", KML)
    output = load((folder / "made.kmz").read_bytes())
    assert list(regions(daemon)) == ["Field & pond"]
    assert (output.count("only a link"), output.count("does not link to it")) == (2, 1)
    assert "(line 6 of layers/farm.kml)" in output
    assert "maps.invalid" in load(links("https://maps.invalid/1"), status=1)


def test_the_column_of_names_can_be_chosen(daemon, load):
    table = "name,Customer,lat,lon,radius\nx,Acme,1,2,3"
    assert '"name", "Customer", "lat"' in load(table, "--name-column", "Client", status=2)
    load(table, "--name-column", "customer")
    load(collection(({"name": "y", "Ref": 7}, "Polygon", [SQUARE])), "--name-column", "ref")
    assert list(regions(daemon)) == ["7", "Acme"]


def test_replace_makes_the_regions_match_but_spares_the_anchor_and_a_mistyped_row(daemon, load):
    daemon.connect().call("addRegion", identifier="anchor", latitude=1, longitude=1, radius=40, alarm="outside")
    load("name,lat,lon,radius\n,1,0,5\n,2,0,5\ngate,3,0,5\nyard,4,0,5", name="stops.csv")
    before, edited = circles(daemon), "name,lat,lon,radius\n,2,0,5\ngate,3x,0,5"
    assert "Would import 1 region, skipped 1, remove 2." in load(edited, "--replace", "--dry-run", name="stops.csv")
    load("name,lat,lon,radius\nbad,x,0,5", "--replace", status=1)
    assert circles(daemon) == before
    output = load(edited, "--replace", name="stops.csv")
    assert circles(daemon) == {name: before[name] for name in ("anchor", "gate", "stops-2")}
    assert all(line in output for line in ('removed "yard"', 'removed "stops-1"', 'kept "anchor"', 'kept "gate"'))


def test_the_options_of_region_add_apply_where_the_file_has_none(daemon, load):
    flags = ["--radius", "9", "--alarm", "outside", "--no-entry", "--margin", "10ft", "--dwell-time", "60"]
    assert "NOBODY IS LISTENING" in load("name,lat,lon,alarm\nvan,1,2,\nshoal,3,4,inside", *flags)
    van, shoal = (regions(daemon)[name] for name in ("van", "shoal"))
    assert van.items() >= {"alarm": "outside", "notifyOnEntry": False, "margin": 3.048, "dwellTime": 60}.items()
    assert shoal["alarm"] == "inside"
