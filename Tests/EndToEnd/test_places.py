"""locationd-places with no server: Debian's gazetteer, users' data, the socket and the commands."""

import json
import random
import re
import shlex
import socket
import tempfile
import unicodedata
from pathlib import Path

import pytest
from pytest import approx

from harness import schema
from harness.daemon import Daemon
from harness.places import Places, point
from harness.programs import PROJECT, program, run
from harness.waiting import PATIENCE

CITIES = Path("/usr/share/libtimezonemap/ui/cities15000.txt")


@pytest.fixture(scope="module")
def places():
    with tempfile.TemporaryDirectory(prefix="locationd-") as path, Places(Path(path)) as running:
        yield running


@pytest.fixture
def client(places):
    return places.connect()


def town(name, latitude, longitude, country="CH", kind="P\tPPL"):
    return f"1\t{name}\t\t\t{latitude}\t{longitude}\t{kind}\t{country}\t\tZH\t\t\t\t900\t\t0\tEurope/Zurich\t\n"


def outlines(path, *boxes):
    features = [
        {
            "type": "Feature",
            "properties": properties,
            "geometry": {"type": "Polygon", "coordinates": [[[w, s], [e, s], [e, n], [w, n], [w, s]]]},
        }
        for properties, (w, s, e, n) in boxes
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.mark.parametrize(
    ("where", "locality", "state", "country", "code", "zone", "distance"),
    [
        ((3.139, 101.68685), "Kuala Lumpur", "Kuala Lumpur", "Malaysia", "MY", "Asia/Kuala_Lumpur", 250),
        ((-31.93285, 115.86194), "Perth", "Western Australia", "Australia", "AU", "Australia/Perth", 2160),
        ((48.8584, 2.2945), "Paris", "Île-de-France", "France", "FR", "Europe/Paris", 4030),
    ],
)
def test_a_point_gets_its_town(client, where, locality, state, country, code, zone, distance):
    (place,) = client.reverse(*where)
    keys = ["locality", "administrativeArea", "country", "isoCountryCode", "timeZone", "provider"]
    assert [place[key] for key in keys] == [locality, state, country, code, zone, "offline"]
    assert place["distance"] == approx(distance, abs=30)
    assert "GeoNames" in place["attribution"]


def test_far_from_a_town_only_the_country_is_claimed(client):
    (place,) = client.reverse(-24.7, 133.88)
    assert place["name"] == "111 km south of Alice Springs"
    assert (place["country"], {"locality", "timeZone"} & place.keys()) == ("Australia", set())
    lands = {(-90, 180): "AQ", (-85, -179.9): "AQ", (67, -178): "RU", (-29.6, 28.3): "LS"}
    assert {where: client.reverse(*where)[0]["isoCountryCode"] for where in lands} == lands


@pytest.mark.parametrize(
    ("where", "code", "zone"),
    [
        pytest.param((42.3173, -83.0389), None, None, id="downtown Windsor"),
        pytest.param((42.30, -82.99), "CA", "America/Toronto", id="east Windsor"),
        pytest.param((65.8355, 24.1368), None, None, id="Haparanda"),
        pytest.param((65.83, 24.0), "SE", "Europe/Stockholm", id="west of Haparanda"),
        pytest.param((48.573, 7.815), "DE", "Europe/Berlin", id="Kehl"),
        pytest.param((43.7311, 7.4213), "MC", "Europe/Monaco", id="Monaco's harbour"),
        pytest.param((40.758, -73.9855), "US", "America/New_York", id="between two states with one time"),
        pytest.param((35.168, -114.6), "US", None, id="Nevada, across the river from a town of Arizona"),
        pytest.param((36.615, 27.838), None, None, id="Symi, which the outlines give to Turkey"),
        pytest.param((60.2, 20.0), "AX", "Europe/Mariehamn", id="Aland, which two outlines hold"),
        pytest.param((35.06, -85.62), "US", None, id="a zone that ends between two towns of a state"),
        pytest.param((-0.7, -90.3), "EC", None, id="the Galapagos"),
    ],
)
def test_near_a_border_the_country_and_the_zone_are_right_or_absent(client, where, code, zone):
    (place,) = client.reverse(*where)
    assert (place.get("isoCountryCode"), place.get("timeZone")) == (code, zone)
    assert code or ("locality" not in place and "near the border of" in place["formattedAddress"])


def test_seas_are_named(client):
    seas = {
        (0.1, -140): "North Pacific Ocean",
        (90, 0): "Arctic Ocean",
        (43.5, 7.3): "Mediterranean Sea",
        (56, 3): "North Sea",
        (8.2, -79.3): "North Pacific Ocean",
        (9.8, -80): "Caribbean Sea",
        (58, 180): "Bering Sea",
        (47.6, -87.5): None,
    }
    assert {where: client.reverse(*where)[0].get("ocean") for where in seas} == seas


@pytest.mark.parametrize(
    "text", ["43°39.0'N 7°30.0'E", "geo:43.65,7.5", "(43.65, 7.5)", "MG22+22 Nice", "32TLP7903434093"]
)
def test_written_coordinates_are_that_very_point(places, client, text):
    for (place,) in client.geocode(text), json.loads(places.ctl("geocode", text, "--json").stdout)["placemarks"]:
        assert (place["latitude"], place["longitude"]) == approx((43.65, 7.5), abs=1e-4)
        assert place["ocean"] == "Mediterranean Sea"


@pytest.mark.parametrize("text", ["https://maps.app.goo.gl/Paris", "43°61'N 7°30'E", "MG22+22 Xyzzy"])
def test_coordinates_that_cannot_be_read_find_nothing_and_say_why(client, text):
    reply = client.call("geocode", query=text)
    assert (reply["placemarks"], bool(reply["warning"])) == ([], True)


@pytest.mark.parametrize(
    ("query", "name", "unmatched"),
    [
        ("10115 Berlin", "Berlin", "10115"),
        ("1 Infinite Loop, Cupertino, CA", "Cupertino", "1 Infinite Loop"),
        ("1 Infinite Loop Cupertino CA 95014 USA", "Cupertino", "1 Infinite Loop, 95014"),
        ("Hauptstraße 5, 80331 München", "Munich", "Hauptstraße 5, 80331"),
        ("10 Downing Street, London SW1A 2AA, UK", "London", "10 Downing Street, SW1A 2AA"),
        ("1 Deansgate, Manchester", "Manchester", "1 Deansgate"),
        ("St. Louis 63101", "St. Louis", "63101"),
        ("Washington 20500", "Washington, D.C.", "20500"),
        ("5 High St, Maidstone, Kent, ME14 1AA, UK", "Maidstone", "5 High St, Kent, ME14 1AA"),
        ("Via Roma 10, 20121 Milano MI", "Milano", "Via Roma 10, 20121, MI"),
        ("101 Reykjavik", "Reykjavík", "101"),
        ("75008 Paris Cedex 08", "Paris", "75008, Cedex 08"),
        ("350 5th Ave, New York", "New York City", "350 5th Ave"),
    ],
)
def test_a_street_or_a_postcode_does_not_spoil_its_town(client, query, name, unmatched):
    best = client.geocode(query)[0]
    assert (best["name"], best["unmatched"]) == (name, unmatched)


@pytest.mark.parametrize("query", ["Singapore", "Monaco", "Berlin", "Luxembourg", "Hong Kong", "Paris", "San Jose"])
def test_nothing_is_listed_twice(client, query):
    found = client.geocode(query, limit=40)
    assert len({(place["name"], place["latitude"]) for place in found}) == len(found)


def test_a_command_says_what_it_assumed(places):
    def said(start):
        return places.ctl("directions", "--from", start, "0.5,0.5", "--mode", "direct").stderr

    assert re.search(r"for Washington, D\.C\..*\n.*may also be Washington, United States", said("Washington"))
    assert "a whole state, placed at its largest town, Houston" in said("Texas")
    assert 'the town\'s centre, since "10115" was not matched' in said("10115 Berlin")


def test_the_nearest_town_may_lie_across_the_antimeridian(client):
    assert client.reverse(-16.5, -179.9)[0]["formattedAddress"].endswith("Fiji")


@pytest.mark.parametrize(
    ("query", "name", "code"),
    [
        ("北京", "Beijing", "CN"),
        ("ЛОНДОН", "London", "GB"),
        ("القاهرة", "Cairo", "EG"),
        ("zurich", "Zürich", "CH"),
        (unicodedata.normalize("NFD", " ZÜRICH\u00a0"), "Zürich", "CH"),
        ("GIESSEN", "Gießen", "DE"),
        ("lodz", "Łódź", "PL"),
        ("Saint John\u2019s, Canada", "St. John's", "CA"),
        ("Perth", "Perth", "AU"),
        ("Perth, Scotland", "Perth", "GB"),
        ("perth uk", "Perth", "GB"),
        ("Perth WA Australia", "Perth", "AU"),
        ("Paris TX", "Paris", "US"),
        ("Paris, Texas, U.S.A.", "Paris", "US"),
        ("New York", "New York City", "US"),
        ("Frankfurt", "Frankfurt am Main", "DE"),
        ("France", "France", "FR"),
        ("USA", "United States", "US"),
        ("U.S.", "United States", "US"),
        ("日本", "Japan", "JP"),
        ("Москва, Россия", "Moscow", "RU"),
        ("München Deutschland", "Munich", "DE"),
        ("London ON", "London", "CA"),
        ("Melbourne VIC", "Melbourne", "AU"),
        ("Ft. Worth", "Fort Worth", "US"),
        ("NYC", "New York City", "US"),
        ("Brooklyn NYC", "Brooklyn", "US"),
        ("Newcastle UK", "Newcastle upon Tyne", "GB"),
        ("Mexico", "Mexico", "MX"),
        ("Tonga", "Tonga", "TO"),
        ("Grenada", "Grenada", "GD"),
        ("Virginia", "Virginia", "US"),
        ("Victoria, Australia", "Victoria", "AU"),
        ("Bali", "Bali", "ID"),
        ("Landsberg", "Landsberg am Lech", "DE"),
        ("Canton", "Canton", "US"),
        ("Geneva", "Genève", "CH"),
        ("Cologne", "Köln", "DE"),
        ("3°08.34'N 101°41.211'E", "Kuala Lumpur", "MY"),
    ],
)
def test_a_name_finds_its_place(client, query, name, code):
    best = client.geocode(query)[0]
    assert (best["name"], best["isoCountryCode"]) == (name, code)


@pytest.mark.parametrize("query", ["Xyzzyplugh", "Paris, Narnia", "Perth, Japan", "?!", "\0", "a " * 500])
def test_an_unknown_place_is_an_empty_list(client, query):
    assert client.geocode(query) == []


@pytest.mark.parametrize(
    "query",
    [
        "Mount Washington",
        "Cape Florida",
        "Port Sydney",
        "South London",
        "North Sea",
        "Manchester, London",
        "the",
        "10 Oxford Street",
        "5 Rue de Paris",
        "Forks, Washington",
        "Smallville, Kansas",
        "Forks WA 98331, USA",
        "5 Main St, Paris, Maine",
        "5 Main St, Paris, ME",
        "43.65, 7.5 Nice",
    ],
)
def test_words_that_merely_fit_a_town_do_not_find_it(client, query):
    assert client.geocode(query) == []


def test_an_airport_code_is_not_a_name(client):
    assert "Genoa" not in [place["name"] for place in client.geocode("Goa")]


def test_a_nearby_town_goes_before_a_country(client):
    assert client.geocode("Lebanon", near=point(36.16, -86.78))[0]["administrativeArea"] == "Tennessee"


def test_an_address_does_not_repeat_its_town(client):
    assert client.geocode("Bangkok")[0]["formattedAddress"] == "Bangkok, Thailand"


def test_near_outranks_population_and_limit_cuts(client):
    assert [place["isoCountryCode"] for place in client.geocode("Perth", near=point(55.95, -3.19), limit=2)] == [
        "GB",
        "AU",
    ]


def test_any_town_is_found_by_its_name_and_by_its_point(client):
    rows = [line.split("\t") for line in CITIES.read_text().splitlines()]
    for row in random.Random(1).sample(rows, 300):
        if row[7] in {"PPLH", "PPLQ", "PPLW", "PPLCH"}:
            continue
        where = point(float(row[4]), float(row[5]))
        found = client.geocode(f"{row[1].swapcase()}, {row[8]}", near=where)
        assert any(where.items() <= place.items() for place in found), row[:3]
        assert row[7] == "PPLX" or client.reverse(*where.values())[0]["distance"] == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"Perth\n", "geocode, reverseGeocode, directions"),
        ({"op": "subscribe"}, "geocode, reverseGeocode, directions"),
        ({"op": "geocode", "x" * 5000: 1}, "unknown field of over"),
        ({"op": "geocode"}, '"query" is missing'),
        ({"op": "geocode", "query": " "}, '"query" must be'),
        ({"op": "geocode", "query": "x" * 1025}, "1024 bytes"),
        ({"op": "geocode", "query": "a", "limt": 1}, 'did you mean "limit"'),
        ({"op": "geocode", "query": "a", "limit": 0}, "above 0"),
        ({"op": "geocode", "query": "a", "language": "de&x=1"}, "language tag"),
        ({"op": "reverseGeocode", **point(91, 0)}, "-90 to 90"),
        ({"op": "directions", "to": point(1, 2)}, '"from" is missing'),
        ({"op": "directions", "from": point(1, 2), "to": point(1, 2), "mode": "flying"}, "driving, walking, cycling"),
        ({"op": "directions", "from": point(1, 2), "to": point(1, 2), "departure": "2026-03-14T10:00:00Z"}, "transit"),
        ({"op": "searchNearby", "kind": "a=b]&x", "near": point(1, 2)}, "fuel, charging"),
    ],
)
def test_a_bad_request_is_explained(client, line, message):
    client.send(line)
    error = client.answer()
    assert error["code"] == "invalidRequest"
    assert message in error["message"]
    assert isinstance(line, bytes) or schema.faults(line, "request", schema.PLACES)
    assert client.call("geocode", query="Perth")["op"] == "geocode"


def test_directions_need_a_server(client):
    error = client.ask("directions", **{"from": point(1, 2), "to": point(1, 3)})
    assert error["code"] == "network"
    assert "[osrm]" in error["message"]
    assert "direct" in error["message"]
    assert "[nominatim]" in client.ask("searchNearby", kind="fuel", near=point(1, 2))["message"]


def test_the_direct_line_needs_none_and_is_offered(places, client):
    (route,) = client.call("directions", mode="direct", **{"from": point(0, 179), "to": point(0, -179)})["routes"]
    assert (route["distance"], route["bearing"]) == (222639, 90)
    assert [round(longitude, 1) for longitude, _ in route["geometry"]["coordinates"]] == [
        179,
        179.4,
        179.8,
        -179.8,
        -179.4,
        -179,
    ]
    command = ["directions", "--from", "0,179", "0,-179"]
    assert "--mode direct gives 222.6 km, bearing 90.0°" in places.ctl(*command, status=1).stderr
    alone = run(program("locationctl"), "--socket", "/nonexistent", *command, "--mode", "direct", "--json")
    assert json.loads(alone.stdout)["routes"] == [route]


def test_the_schema_has_the_ops_and_their_fields_and_the_manual_names_them(client):
    definitions, manual = schema.PLACES["$defs"], (PROJECT / "docs/places.md").read_text()
    ops = re.search("the ops are (.*?);", client.ask("?")["message"])[1].split(", ")
    assert ops == definitions["op"]["enum"]
    for op in ops:
        fields = client.ask(op, **{"?" * 30: 1})["message"].split("the fields here are ")[1].split(", ")
        assert set(fields) == set(definitions[f"{op}Request"]["properties"])
    framing = {"type", "id", "code", "message", "protocol", "version", "try", "coordinates"}
    named = {field for definition in definitions.values() for field in definition.get("properties", {})}
    assert {field for field in named - framing if f"`{field}`" not in manual} == set()


def test_a_client_that_has_finished_writing_gets_every_answer_and_is_closed(client):
    client.send("\r\n".join(json.dumps({"op": "geocode", "query": "Perth", "id": n}) for n in range(1000)).encode())
    client.socket.shutdown(socket.SHUT_WR)
    assert [answer["id"] for answer in client.until_closed()] == list(range(1000))


def test_a_line_past_the_limit_ends_the_connection(client):
    client.send(b"x" * 70_000)
    assert [answer["code"] for answer in client.until_closed()] == ["limitExceeded"]


def test_a_client_that_does_not_read_holds_up_nobody(places, client):
    places.connect().send(b'{"op":"geocode","query":"San Jose"}\n' * 2000)
    assert client.geocode("Perth")


def test_outlines_name_countries_seas_and_lakes(folder):
    countries = outlines(
        folder / "countries", ({"NAME": "France", "ISO_A2": "-99", "ADM0_A3": "FRA"}, (0, 43.7, 7.6, 46.4))
    )
    seas = outlines(
        folder / "seas", ({"name": "GREAT  OCEAN"}, (-60, 20, 9, 43.7)), ({"name": "Bay"}, (-41, 29, -39, 31))
    )
    lakes = outlines(folder / "lakes", ({"name": "Lake Geneva"}, (6.4, 46.42, 6.8, 46.5)))
    with Places(folder, config=f"[offline]\ncountries = {countries}\nseas = {seas}\nlakes = {lakes}\n") as places:
        client = places.connect()
        assert [client.reverse(30, longitude)[0]["ocean"] for longitude in (-50, -40)] == ["Great Ocean", "Bay"]
        (offshore,), (alps,), (monaco,) = (client.reverse(*at) for at in [(43.5, 7.3), (44.2, 6.9), (43.7397, 7.4273)])
        assert (offshore["ocean"], offshore.get("locality")) == ("Great Ocean", None)
        assert (alps["isoCountryCode"], alps["timeZone"], alps.get("locality")) == ("FR", "Europe/Paris", None)
        assert (monaco["isoCountryCode"], monaco.get("ocean")) == ("MC", None)
        assert client.reverse(46.45, 6.6)[0]["inlandWater"] == "Lake Geneva"


def test_natural_earths_own_files(folder, shared):
    base = shared / "regions/ne_110m"
    config = f"[offline]\ncountries = {base}_admin_0_countries.geojson\nseas = {base}_geography_marine_polys.geojson\n"
    with Places(folder, config=config) as places:
        client = places.connect()
        seas = {
            (30, -40): "North Atlantic Ocean",
            (30, 179.9): "North Pacific Ocean",
            (-30, -140): "South Pacific Ocean",
            (35, 18): "Mediterranean Sea",
            (88, 0): "Arctic Ocean",
        }
        assert {where: client.reverse(*where)[0]["ocean"] for where in seas} == seas
        lands = {(69.5, 24): "NO", (-85, 10): "AQ", (67, -178): "RU", (43.7397, 7.4273): "MC"}
        assert {where: client.reverse(*where)[0]["isoCountryCode"] for where in lands} == lands
        assert "left out" not in places.log.read_text()


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_another_gazetteer_replaces_debians(folder, start, end):
    rows = town("Kyburg", 47.458, 8.743) + town("Hörnli", 47.37, 8.94, kind="T\tMT")
    (folder / "CH.txt").write_bytes((start + rows.replace("\n", end)).encode())
    with Places(folder, config=f"[offline]\ngazetteer = {folder}/CH.txt\n") as places:
        client = places.connect()
        assert client.reverse(47.45, 8.74)[0]["formattedAddress"] == "Kyburg, Zurich, Switzerland"
        assert client.geocode("Hörnli") == client.geocode("Perth") == []


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"PK\x03\x04", "unpack it"),
        (town("Zürich", 1, 2).encode("latin-1"), "UTF-8"),
        (town("Zürich", 1, 2).encode("utf-16"), "UTF-8"),
        ((town("A", 1, 2) + town("B", "1,5", 2)).encode(), "towns:2: "),
        (town("A", 1, 2).replace("\t", ",").encode(), "GeoNames file"),
    ],
)
def test_a_bad_gazetteer_is_refused(folder, data, message):
    (folder / "towns").write_bytes(data)
    result = run(*Places(folder, config=f"[offline]\ngazetteer = {folder}/towns\n").command)
    assert result.returncode == 2
    assert message in result.stderr
    assert not (folder / "places.sock").exists()


@pytest.mark.parametrize(
    ("config", "flag", "message"),
    [
        ("[network]\nrat = 2", "", ':2: unknown key "rat"; did you mean rate?'),
        ("[osrm]\nrate = 2", "", "under [network]"),
        ("[network]\nrate = 0", "", "from 0.001"),
        ("[network]\nrate = 1\nrate = 2", "", "already set on line 2"),
        ("[offline]\nseas = /no/such/file", "", "cannot read /no/such/file"),
        ("[offline]\nborders = /etc/passwd", "", "has no outlines"),
        ("[network]\nurl = http://127.0.0.1", "", "under [nominatim] or [valhalla]"),
        ("", "--osrm=transit=http://127.0.0.1", "MODE=URL"),
        ("", "--nominatim=ftp://127.0.0.1", "https://HOST"),
        ("", "--osrm=http://127.0.0.1", "MODE=URL"),
    ],
)
def test_bad_settings_are_explained(folder, config, flag, message):
    result = run(*Places(folder, *flag.split(), config=config).command, "--check-config")
    assert result.returncode == 2
    assert message in result.stderr


def test_the_shipped_settings_name_no_server_and_their_examples_are_valid(folder):
    text = (PROJECT / "config/places.conf").read_text()
    assert not re.search(r"^\w", text, re.MULTILINE)
    examples = re.sub(r"^#(?=\w)(?!.*geojson)", "", text, flags=re.MULTILINE)
    assert run(*Places(folder, config=examples).command, "--check-config").returncode == 0


def test_systemd_starts_it_and_it_ends_when_idle(folder):
    places = Places(folder, config="[daemon]\nidle-time = 2\n")
    places.command = ["systemd-socket-activate", "--listen", places.socket, *places.command]
    with places:
        client = places.connect()
        assert client.geocode("Perth")
        client.close()
        assert places.process.wait(PATIENCE) == 0
        assert places.socket.exists()


def test_the_sandbox_scores_one_and_a_half_or_better():
    unit = PROJECT / "systemd/locationd-places.service"
    result = run("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)
    assert result.returncode == 0, result.stdout


def test_locationd_links_neither_http_nor_unicode():
    assert not re.search("curl|utf8proc|libicu", run("ldd", program("locationd")).stdout)


def test_the_geocode_command(places):
    lines = places.ctl("geocode", "Perth,", "Scotland").stdout.splitlines()
    assert re.fullmatch(r"56\.39\d+,-3\.43\d+  Perth, Scotland, United Kingdom  Europe/London", lines[0])
    assert "GeoNames" in lines[-1]
    near = json.loads(places.ctl("geocode", "Perth", "--near", "Edinburgh", "--limit", "1", "--json").stdout)
    assert [place["isoCountryCode"] for place in near["placemarks"]] == ["GB"]
    assert "Perth, Western Australia, Australia (2.2 km away)" in places.ctl("geocode", "-31.93285,115.86194").stdout
    assert "no place is called" in places.ctl("geocode", "Xyzzyplugh", status=6).stderr


def test_the_socket_is_found_by_flag_and_by_variable(places, folder):
    command = [program("locationctl"), "--socket", folder / "locationd.sock", "geocode", "Perth"]
    assert run(*command, "--places-socket", places.socket).returncode == 0
    assert run("env", f"LOCATIOND_PLACES_SOCKET={places.socket}", *command).returncode == 0
    assert f"locationd-places is not running at {folder}/places.sock" in run(*command).stderr


def test_a_clone_is_told_the_very_command_that_starts_it(folder, cleanup):
    (folder / "Ann's boat").mkdir()
    path = folder / "Ann's boat/places.sock"
    command = [program("locationctl"), "--socket", path.with_name("locationd.sock"), "geocode", "Perth"]
    refused = run(*command)
    assert refused.returncode == 3
    assert json.loads(run(*command, "--json").stdout)["code"] == "notRunning"
    if program("locationctl").is_relative_to("/usr"):
        pytest.skip("these programs are installed")
    *advice, last = shlex.split(refused.stderr.partition("start it with: ")[2])
    assert (advice, last) == ([str(program("locationd-places")), "--socket", str(path)], "&")
    with Places(path.parent):
        assert run(*command).returncode == 0


@pytest.fixture
def in_perth(folder, cleanup):
    daemon = Daemon(folder, ["fixed:-31.93285,115.86194"])
    cleanup.callback(daemon.close)
    daemon.start()
    return cleanup.enter_context(Places(folder))


def test_commands_take_names(in_perth):
    assert re.search(r"Address +Perth, Western Australia, Australia", in_perth.ctl("where", "--address").stdout)
    assert json.loads(in_perth.ctl("where", "--address", "--json").stdout)["placemark"]["locality"] == "Perth"
    assert json.loads(in_perth.ctl("distance", "Perth", "--json").stdout)["distance"] == approx(2160, abs=10)
    way = json.loads(in_perth.ctl("distance", "London", "New York", "--json").stdout)
    assert way["distance"] == approx(5_585_000, rel=0.001)
    added = in_perth.ctl("region", "add", "north", "--at", "北京", "--radius", "500")
    assert "39.9075000,116.3972300" in added.stdout
    assert "Beijing" in added.stderr
    in_perth.ctl("region", "add", "none", "--at", "Xyzzyplugh", "--radius", "500", status=6)


def test_a_point_is_read_however_it_is_written(in_perth):
    for text in [
        "-33.85, 151.2",
        "33.85S 151.2E",
        "33,85 S; 151,2 E",
        "-33,85; 151,2",
        "S 33° 51.000' E 151° 12.000'",
        "S33 51 E151 12",
        "33°51'00\"S151°12'00\"E",
        "151°12'E, 33°51'S",
        "-33° 51' 151° 12'",
        "-33 51, 151 12",
        "(-33.85, 151.2)",
        "geo:-33.85,151.2",
        "https://www.openstreetmap.org/#map=9/-33.85/151.2",
    ]:
        for place in (["--at", text], text.split()):
            region = json.loads(in_perth.ctl("region", "add", "a", *place, "--radius", "5", "--json").stdout)
            assert (region["latitude"], region["longitude"]) == approx((-33.85, 151.2)), text
    for text in ["33°61'S 151°12'E", "33.85S 151.2N", "33,85 151,2", "91.0N 5.0E", "33.85", "nan,nan"]:
        in_perth.ctl("region", "add", "a", "--at", text, "--radius", "5", status=2)
