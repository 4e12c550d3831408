"""Addresses and routes from a real Nominatim and a real OSRM that hold Monaco. scripts/test-places runs these."""

import contextlib
import itertools
import json
import math
import os
import signal
import tempfile
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

from harness.map_servers import PROFILES, start_nominatim, start_osrm
from harness.places import Places, point
from harness.programs import run
from harness.swift import build_client

pytestmark = pytest.mark.skipif("PLACES_TOOLS" not in os.environ, reason="scripts/test-places runs these")

TRIP = {"from": point(43.7311, 7.4213), "to": point(43.7392, 7.4282)}


@pytest.fixture(scope="module")
def places():
    tools, extract = Path(os.environ["PLACES_TOOLS"]), Path(os.environ["MONACO_PBF"])
    with contextlib.ExitStack() as stack:
        # PostgreSQL must not outlive a run that is cancelled.
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="locationd-")))
        folder.chmod(0o711)
        flags = [f"--osrm={mode}={start_osrm(stack, tools, extract, folder / mode, mode)}" for mode in PROFILES]
        flags.append(f"--nominatim={start_nominatim(stack, tools, extract, folder / 'nominatim')}")
        yield stack.enter_context(Places(folder / "places", *flags, config="[network]\nrate = 100\ntimeout = 25\n"))


@pytest.fixture
def client(places):
    return places.connect()


def metres(first, second):
    """Between two GeoJSON positions in Monaco."""
    return math.hypot((first[0] - second[0]) * 80_560, (first[1] - second[1]) * 111_110)


def test_a_landmark(client):
    casino = client.geocode("Casino de Monte-Carlo")[0]
    assert metres((casino["longitude"], casino["latitude"]), (7.4286417, 43.7393675)) < 50
    assert (casino["provider"], casino["isoCountryCode"], casino["timeZone"]) == ("nominatim", "MC", "Europe/Monaco")
    assert casino["areasOfInterest"] == [casino["name"]]
    assert 10 < casino["region"]["radius"] < 200
    assert "OpenStreetMap" in casino["attribution"]


def test_an_address_and_back(client):
    house = client.geocode("54 Boulevard d'Italie, Monaco")[0]
    assert house["formattedAddress"] == "54 Boulevard d'Italie, 98000 Monaco, Monaco"
    (back,) = client.reverse(house["latitude"], house["longitude"])
    keys = ["subThoroughfare", "thoroughfare", "postalCode", "locality", "provider"]
    assert [back[key] for key in keys] == ["54", "Boulevard d'Italie", "98000", "Monaco", "nominatim"]
    assert back["distance"] < 20


def test_language_limit_and_near(client):
    assert client.reverse(43.7393, 7.4286, language="ru")[0]["country"] == "Монако"
    assert len(client.geocode("Boulevard du Larvotto", limit=1, near=TRIP["to"])) == 1


@pytest.mark.parametrize("query", ["Xyzzyplugh", "xyzzy&q=Casino#", "'; DROP TABLE xyzzy; --"])
def test_nothing_found_is_an_empty_list(client, query):
    assert client.geocode(query) == []


def test_outside_the_servers_map_the_gazetteer_answers(client):
    (paris,) = client.reverse(48.8534, 2.3488)
    assert (paris["locality"], paris["provider"]) == ("Paris", "offline")
    assert client.geocode("北京")[0]["name"] == "Beijing"
    assert client.geocode("Singapore")[0]["locality"] == "Singapore"
    assert client.reverse(1, -140)[0]["ocean"] == "North Pacific Ocean"


def test_written_coordinates_keep_their_point_and_get_its_address(client):
    (place,) = client.geocode("43°44.36'N 7°25.7'E")
    assert (place["latitude"], place["longitude"]) == approx((43 + 44.36 / 60, 7 + 25.7 / 60), abs=1e-8)
    assert (place["provider"], place["isoCountryCode"]) == ("nominatim", "MC")


@pytest.mark.parametrize("kind", ["fuel", "marina", "restaurant", "shop=bakery"])
def test_places_of_a_kind_come_nearest_first(client, kind):
    found = client.call("searchNearby", kind=kind, near=TRIP["from"], radius=2000, limit=40)["placemarks"]
    distances = [metres((place["longitude"], place["latitude"]), (7.4213, 43.7311)) for place in found]
    assert distances == approx(sorted(place["distance"] for place in found), abs=3)
    assert distances
    assert distances[-1] <= 2000
    # The server gives at most 40, which must be the nearest.
    close = client.call("searchNearby", kind=kind, near=TRIP["from"], radius=distances[0] + 5)["placemarks"]
    assert close[0] == found[0]


def test_the_library(places, client, folder):
    result = run(build_client(Path(__file__).with_name("swift_places.swift"), folder), places.socket, "monaco")
    assert result.returncode == 0, result.stderr
    country, provider, walk, *marinas = result.stdout.splitlines()
    assert (country, provider, float(walk)) == ("MC", "nominatim", approx(1657, rel=0.01))
    found = client.call("searchNearby", kind="marina", near=TRIP["from"], radius=2000)["placemarks"]
    assert marinas == [place.get("name", "") for place in found]
    assert any("Port" in name for name in marinas)


def test_the_nearby_command(places):
    assert "Port" in places.ctl("nearby", "marina", "--near", "43.7311,7.4213").stdout
    wide = places.ctl("nearby", "marina", "--near", "43.7311,7.4213", "--radius", "30km", "--limit", "40")
    assert ("Port" in wide.stdout, "special phrases" in wide.stderr) == (True, True)
    assert "larger --radius" in places.ctl("nearby", "fuel", "--near", "43.6,7.5", status=6).stderr


def test_the_map_shows_the_way_to_a_place_and_what_is_nearby(places, browser, show, start_daemon):
    flags = ["--places-socket", places.socket, "Casino de Monte-Carlo", "--directions", "--mode", "walking"]
    show(start_daemon("fixed:43.7311,7.4213"), *flags)
    browser.wait_for_text("#route-summary", "min · 1.")
    browser.wait_for_text("#route-note", "From here to Casino de Monte")
    browser.press("/marinas")
    browser.click("#results button", "Marina nearby")
    browser.click("#nearby-list button", "Port")
    browser.wait_for_text(".callout", "Port")


@pytest.mark.parametrize(("mode", "distance"), [("driving", 2776.6), ("walking", 1657), ("cycling", 2516.5)])
def test_each_mode_has_its_route(client, mode, distance):
    (route,) = client.call("directions", mode=mode, **TRIP)["routes"]
    line, steps = route["geometry"]["coordinates"], route["steps"]
    assert route["distance"] == approx(distance, rel=0.01)
    assert sum(itertools.starmap(metres, itertools.pairwise(line))) == approx(distance, rel=0.02)
    assert sum(step["distance"] for step in steps) == approx(distance, rel=0.01)
    assert sum(step["expectedTravelTime"] for step in steps) == approx(route["expectedTravelTime"], rel=0.01)
    assert metres(line[0], (7.4213, 43.7311)) < 100
    assert metres(line[-1], (7.4282, 43.7392)) < 100
    assert steps[0]["instruction"].startswith("Head ")
    assert steps[-1]["instruction"].startswith("Arrive at the destination")
    assert any(" onto Avenue " in step["instruction"] for step in steps)
    assert "OpenStreetMap" in route["attribution"]


def test_alternatives_follow_the_best_route(client):
    trip = {"from": point(43.7275, 7.4130), "to": point(43.7490, 7.4375), "mode": "walking"}
    best, *others = client.call("directions", alternatives=True, **trip)["routes"]
    assert client.call("directions", **trip)["routes"] == [best]
    assert others
    assert all(other["geometry"] != best["geometry"] for other in others)


@pytest.mark.parametrize(("end", "which"), [("from", "the start is"), ("to", "the destination is")])
def test_a_point_far_from_any_road_is_an_error(client, end, which):
    error = client.ask("directions", **TRIP | {end: point(48.8534, 2.3488)})
    assert error["code"] == "notFound"
    assert error["message"].startswith(which)


def test_directions_to_a_name_replay_from_their_gpx(places, folder, start_daemon):
    command = ["directions", "--from", "43°43.866'N 7°25.278'E", "Casino", "de", "Monte-Carlo"]
    text = places.ctl(*command, "--gpx", folder / "way.gpx").stdout
    assert "Turn sharp left onto Avenue du Port" in text
    assert "OpenStreetMap" in text
    (route,) = json.loads(places.ctl(*command, "--json").stdout)["routes"]
    count = len(ElementTree.parse(folder / "way.gpx").findall(".//{*}trkpt"))
    assert count == approx(route["expectedTravelTime"], abs=3)

    fixes = start_daemon(f"replay:{folder}/way.gpx?speed=0").connect().subscribe("location").take("location", count)
    track = [(fix["longitude"], fix["latitude"]) for fix in fixes]
    line = route["geometry"]["coordinates"]
    assert max(metres(track[0], line[0]), metres(track[-1], line[-1])) < 0.1
    assert max(itertools.starmap(metres, itertools.pairwise(track))) < 30
    assert all(min(metres(corner, fix) for fix in track) < 15 for corner in line)
    first, last = (datetime.fromisoformat(fix["timestamp"][:-1]) for fix in (fixes[0], fixes[-1]))
    assert (last - first).total_seconds() == count - 1
