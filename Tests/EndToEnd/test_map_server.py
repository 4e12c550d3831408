"""`locationctl map` without a browser: its flags, routes and guards."""

import contextlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness.journey import circle
from harness.live_map import LiveMap, png, write_mbtiles
from harness.programs import program, run
from harness.waiting import wait_for

ROUTES = ["/", "/main.js", "/leaflet/leaflet.min.js", "/setup", "/events", "/tiles/standard/0/0/0", "/locationd"]


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("fixed:47.25,8.5")


@pytest.fixture
def start_map(daemon, cleanup):
    return lambda *flags, **options: cleanup.enter_context(
        contextlib.closing(LiveMap(daemon.socket, *flags, **options))
    )


def refusal(response):
    return response.status, json.load(response)["message"]


def test_it_listens_on_loopback_with_a_new_token_each_time(start_map):
    first, second = start_map(), start_map()
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", first.address)
    assert first.query != second.query
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [row[1] for row in rows if row[1].endswith(f":{first.port:04X}")] == [f"0100007F:{first.port:04X}"]


def test_every_route_needs_the_token_or_its_cookie(start_map):
    live = start_map()
    cookie = live.request("/").headers["Set-Cookie"]
    assert "HttpOnly; SameSite=Strict" in cookie
    pair = cookie.split(";")[0]
    for route in ROUTES:
        for response in (
            live.request(route, token=False),
            live.request(f"{route}?token={'0' * 32}", token=False),
            live.request(route, token=False, Cookie=pair[:-1]),
        ):
            status, message = refusal(response)
            assert (status, "token" in message, response.headers["Set-Cookie"]) == (403, True, None), route
    assert live.request("/setup", token=False, Cookie=pair).status == 200


def test_host_and_origin_are_checked(start_map, daemon):
    live = start_map()
    for host in "example.org", f"127.0.0.1.example.org:{live.port}", f"localhost:{live.port}@example.org":
        assert refusal(live.request("/", Host=host)) == (403, "the Host must be 127.0.0.1 or localhost")
    assert live.request("/", Host="localhost:8080").status == 200
    request = {"op": "addRegion", **circle("home", 50)}
    for origin in "null", "http://example.org", f"http://127.0.0.1:{live.port + 1}":
        assert live.request("/locationd", request, Origin=origin).status == 403
    assert daemon.connect().call("listRegions")["regions"] == []
    assert live.request("/locationd", request, Origin=f"http://127.0.0.1:{live.port}").status == 200
    assert len(daemon.connect().call("listRegions")["regions"]) == 1


def test_the_policy_admits_only_the_page_and_its_tile_servers(start_map):
    headers = start_map("--tiles", "https://{s}.tiles.invalid/{z}/{x}/{y}.png?key=1").request("/").headers
    policy = dict(part.split(" ", 1) for part in headers["Content-Security-Policy"].split("; "))
    assert (policy["default-src"], policy["script-src"], policy["frame-ancestors"]) == ("'none'", "'self'", "'none'")
    assert policy["img-src"] == "'self' data: https://*.tiles.invalid"
    assert headers["Referrer-Policy"] == "strict-origin"


def test_bad_requests_get_their_cause(start_map):
    live = start_map()
    for path, body, status, cause in [
        ("/nothing", None, 404, "nothing at"),
        ("/../MapServer.swift", None, 404, "nothing at"),
        ("/leaflet/%2e%2e/leaflet/leaflet.js", None, 404, "nothing at"),
        ("/locationd", None, 405, "only POST"),
        ("/setup", {}, 405, "only GET"),
        ("/locationd", b"", 400, "JSON"),
        ("/locationd", b"\xff{", 400, "JSON"),
        ("/locationd", b"[" * 100_000, 400, "nested"),
        ("/locationd", b" " * (5 << 20), 413, "4 MiB"),
        ("/locationd", {"op": "addRegion", **circle("home", -1)}, 400, "radius"),
        ("/locationd", {"op": "removeRegion", "identifier": "home"}, 404, "home"),
        ("/locationd", {"op": "setLocationServicesEnabled", "enabled": False}, 400, "passes on only"),
        ("/places", {"op": "geocode"}, 400, "query"),
        ("/places", {"op": "geocode", "query": "Perth"}, 503, "locationd-places is not running"),
    ]:
        got, message = refusal(live.request(path, body))
        assert (got, cause in message) == (status, True), (path, message)


def test_the_receiver_is_released_when_the_page_has_gone(start_daemon, receiver, cleanup):
    daemon = start_daemon(receiver.uri, config="[location]\nlinger = 0\n")
    live = cleanup.enter_context(contextlib.closing(LiveMap(daemon.socket)))
    assert daemon.sources()[0]["state"] == "idle"
    with live.request("/events") as events:
        assert events.headers["Content-Type"] == "text/event-stream"
        daemon.wait_for_source("searching")
    daemon.wait_for_source("idle")


def test_the_browser_gets_an_address_that_works_once(start_map, folder):
    opener = folder / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$1" > {folder}/part && mv {folder}/part {folder}/opened\n')
    opener.chmod(0o755)
    live = start_map(opens=True, env=os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"})
    wait_for((folder / "opened").exists, "the browser")
    path = (folder / "opened").read_text().strip().removeprefix(f"http://127.0.0.1:{live.port}")
    assert [live.request(path, token=False).status for _ in range(2)] == [200, 403]


def test_an_installed_program_serves_the_page_under_its_prefix(start_map, folder, monkeypatch):
    for part in "bin", "share/locationd/map":
        (folder / part).mkdir(parents=True)
    shutil.copy(program("locationctl"), folder / "bin")
    (folder / "share/locationd/map/index.html").write_text("installed")
    monkeypatch.setenv("LOCATIOND_BIN", str(folder / "bin"))
    assert start_map().request("/").read() == b"installed"


def test_mbtiles_rows_count_from_the_south(start_map, folder):
    south, north = png(1, 2, 3), b"\xff\xd8\xff a JPEG"
    live = start_map("--tiles", write_mbtiles(folder / "a chart?.mbtiles", {(1, 0, 0): south, (1, 0, 1): north}))
    for row, tile, kind in (0, north, "image/jpeg"), (1, south, "image/png"):
        response = live.request(f"/tiles/standard/1/0/{row}")
        assert (response.read(), response.headers["Content-Type"]) == (tile, kind)
    for place, status in ("1/1/1", 404), ("1/2/0", 400), ("99/0/0", 400), ("-1/0/0", 400), ("1/0/x", 404):
        assert live.request(f"/tiles/standard/{place}").status == status


def test_kml_colours_come_from_shared_mapped_and_own_styles(start_map, folder):
    point = "<Point><coordinates>8.5,47.25</coordinates></Point>"
    (folder / "pins.kml").write_text(f"""<kml xmlns:gx="gx"><Document>
        <Placemark><styleUrl>#both</styleUrl>{point}</Placemark>
        <Placemark><styleUrl>#red</styleUrl>
        <Style><IconStyle><color>ff332211</color></IconStyle></Style>{point}</Placemark>
        <Placemark><styleUrl>#web</styleUrl>{point}</Placemark>
        <Placemark><styleUrl>#absent</styleUrl>{point}</Placemark>
        <Style id="red"><IconStyle><color>ff0000ff</color></IconStyle>
        <LabelStyle><color>ffffffff</color></LabelStyle></Style>
        <gx:CascadingStyle id="web"><Style><IconStyle><color>ff00ff00</color></IconStyle></Style></gx:CascadingStyle>
        <StyleMap id="both"><Pair><key>normal</key><styleUrl>#red</styleUrl></Pair>
        <Pair><key>highlight</key><styleUrl>#web</styleUrl></Pair></StyleMap></Document></kml>""")
    features = json.load(start_map("--show", folder / "pins.kml").request("/setup"))["files"][0]["features"]
    colours = [dict(feature["properties"]).get("marker-color") for feature in features]
    assert colours == ["#ff0000", "#112233", "#00ff00", None]


def test_bad_flags_name_their_cause(start_map, daemon, folder):
    (folder / "text").write_text("{ this is neither a database nor JSON" * 20)
    for flags, status, cause in [
        (["--port", "65536"], 2, "up to 65535"),
        (["--port", str(start_map().port)], 1, "already in use"),
        (["--tiles", "https://tiles.invalid/map.png"], 2, "{z}"),
        (["--tiles", "https://tiles.invalid/{z}/{x}/{y}?key={key}"], 2, "{z}"),
        (["--tiles", "https://a; script-src */{z}/{x}/{y}"], 2, "cannot be a tile server"),
        (["--tiles", folder / "absent"], 2, "cannot open"),
        (["--tiles", folder / "text"], 2, "not an MBTiles file"),
        (["--tiles", write_mbtiles(folder / "empty", {})], 2, "no tiles"),
        (["--satellite-tiles", write_mbtiles(folder / "vector", {(0, 0, 0): b"\x1f\x8b"})], 2, "vector"),
        (["--show", folder / "text"], 2, "broken JSON"),
        (["--overlay-tiles", "https://tiles.invalid/{z}/{x}/{y}?key=1"], 2, "the button's name"),
        (["--overlay-tiles=A=https://a.invalid/{z}/{x}/{y}"] * 2, 2, "two layers are called"),
        (["--directions"], 2, "needs a PLACE"),
        (["47,8", "--mode", "walking"], 2, "only applies with --directions"),
        (["47,8", "--directions", "--mode", "flying"], 2, "must be one of"),
        *[(["--embed-origin", text], 2, "is no origin") for text in ("*", "localhost", "http://a/b", "http://a; b")],
    ]:
        result = run(program("locationctl"), "map", "--no-open", "--socket", daemon.socket, *flags)
        assert (result.returncode, result.stdout, cause in result.stderr) == (status, "", True), result.stderr
