"""`replay:` of GPX files."""

import codecs
from datetime import datetime
from xml.etree import ElementTree

import pytest
from pytest import approx


def point(kind, latitude, inner=""):
    return f'<{kind} lat="{latitude}" lon="8.5">{inner}</{kind}>\n'


def gpx(body):
    return f'<?xml version="1.0"?>\n<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">\n{body}</gpx>\n'


def segment(*points):
    return f"<trk><trkseg>\n{''.join(points)}</trkseg></trk>\n"


WAYPOINTS = point("wpt", 1) + point("wpt", 2)
ROUTE = f"<rte>{point('rtept', 3)}{point('rtept', 4)}</rte>"
TRACK = segment(
    point("trkpt", 5, "<ele>420.5</ele><time>2026-03-14T10:00:00Z</time>"),
    point("trkpt", 5.0001, "<time>2026-03-14T11:00:02.5+01:00</time>"),
)


@pytest.fixture
def play(start_daemon, folder):
    """play(data) is every location, and what the daemon says at the end."""

    def run(data):
        path = folder / "walk.gpx"
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        client = start_daemon(f"replay:{path}?speed=0").connect().subscribe("location")
        ending = client.next("error")["message"]
        return client.drain("location"), ending

    return run


@pytest.mark.parametrize(
    ("body", "latitudes"),
    [(WAYPOINTS + ROUTE + TRACK, [5, 5.0001]), (WAYPOINTS + ROUTE + segment(), [3, 4]), (WAYPOINTS, [1, 2])],
    ids=["tracks", "routes", "waypoints"],
)
def test_tracks_else_routes_else_waypoints(play, body, latitudes):
    locations, ending = play(gpx(body))
    assert [(each["latitude"], each["quality"]) for each in locations] == [(each, "simulated") for each in latitudes]
    assert locations[0]["timestamp"] < locations[1]["timestamp"]
    assert "has finished" in ending


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: "\n  " + text.replace("\n", "\n\t").replace("<time>", "<time>\n "),
        lambda text: text.replace("\n", "").replace("trkpt", "TrkPt").replace("lat=", "LAT="),
        lambda text: text.replace("00:00Z", "00:00"),
    ],
    ids=["clean", "Windows", "UTF-16", "indented", "one line and capitals", "no zone"],
)
def test_files_as_people_save_them(play, save):
    (first, second), _ = play(save(gpx(TRACK)))
    assert (first["timestamp"], first["altitude"]) == ("2026-03-14T10:00:00.000Z", 420.5)
    assert second["timestamp"] == "2026-03-14T10:00:02.500Z"
    assert (second["speed"], second["course"]) == approx((11.06 / 2.5, 0), abs=0.01)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (point("trkpt", 91), "lat from -90 to 90"),
        (point("trkpt", "nan"), "lat from -90 to 90"),
        (point("trkpt", 6, "<time>noon</time>"), "time must look like"),
        (point("trkpt", 6, "<name>Fish & chips</name>"), "broken XML"),
        ("<a>" * 100, "nested deeper"),
        (f'<trkpt lat="{"1" * 3_000_000}', "longer than the limit"),
    ],
    ids=["range", "nan", "time", "ampersand", "deep", "endless"],
)
def test_a_broken_file_plays_up_to_the_fault_and_names_its_line(play, bad, cause):
    locations, ending = play(gpx(segment(point("trkpt", 5), bad)))
    assert [each["latitude"] for each in locations] == [5]
    assert "walk.gpx:5: " in ending
    assert cause in ending


def test_extreme_values_are_left_out(play):
    inner = "<ele>1e308</ele><hdop>1e308</hdop><speed>1e308</speed><course>1e308</course>"
    locations, _ = play(gpx(segment(point("trkpt", 5, inner))))
    assert not {"altitude", "speed", "course"} & locations[0].keys()
    assert locations[0]["horizontalAccuracy"] == 5


def test_every_point_of_real_files_is_published(shared, play):
    paths = sorted((shared / "gpx").glob("*.gpx"))
    assert paths
    for path in paths:
        root = ElementTree.parse(path)
        points = root.findall(".//{*}trkpt") or root.findall(".//{*}rtept") or root.findall(".//{*}wpt")
        locations, _ = play(path.read_bytes())
        assert len(locations) == len(points), path.name
        for location, written in zip(locations, points, strict=True):
            assert location["latitude"] == approx(float(written.get("lat")), abs=1e-9)
            assert location["longitude"] == approx(float(written.get("lon")), abs=1e-9)
            if (time := written.findtext("{*}time", "")).endswith("Z"):
                assert datetime.fromisoformat(location["timestamp"][:19]) == datetime.fromisoformat(time[:19])


def test_an_empty_file(play):
    assert "walk.gpx: the file is empty" in play("\n")[1]
