"""Routes from a real Valhalla that holds Helsinki's timetable for 2022-02-22. scripts/test-places runs these."""

import contextlib
import itertools
import json
import math
import os
import tempfile
from pathlib import Path

import pytest
from pytest import approx

from harness.browser import ENTER, chromium
from harness.live_map import LiveMap
from harness.map_servers import start_valhalla
from harness.places import Places, point
from harness.programs import run
from harness.swift import build_client

pytestmark = pytest.mark.skipif("HELSINKI" not in os.environ, reason="scripts/test-places runs these")

TRIP = {"from": point(60.169, 24.941), "to": point(60.178, 24.9505)}
RIDE = "Take line 66 toward Paloheinä from Rautatientori at 08:38, and get off at Hakaniemi at 08:42"


@pytest.fixture(scope="module")
def places():
    tools, data = Path(os.environ["PLACES_TOOLS"]), Path(os.environ["HELSINKI"])
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="locationd-")))
        server = start_valhalla(stack, tools, data, folder / "valhalla")
        yield stack.enter_context(Places(folder / "places", "--valhalla", server, config="[network]\nrate = 100\n"))


def transit(places, departure):
    return places.connect().call("directions", mode="transit", departure=departure, **TRIP)["routes"]


@pytest.mark.parametrize(
    "departure", ["2022-02-22T08:30:00+02:00", "2022-02-22T06:29:30Z", "2022-02-21T22:30:00-08:00"]
)
def test_a_ride_has_its_line_stops_and_times(places, departure):
    (route,) = transit(places, departure)
    (ride,) = [step["transit"] for step in route["steps"] if "transit" in step]
    assert [stop["name"] for stop in ride.pop("stops")] == ["Rautatientori", "Kaisaniemenpuisto", "Hakaniemi"]
    assert ride == {
        "line": "66",
        "headsign": "Paloheinä",
        "from": "Rautatientori",
        "to": "Hakaniemi",
        "departure": "2022-02-22T06:38:00.000Z",
        "arrival": "2022-02-22T06:42:00.000Z",
    }
    assert sum(step["distance"] for step in route["steps"]) == approx(route["distance"], rel=0.02)
    line = route["geometry"]["coordinates"]
    assert line[-1] == approx([24.9505, 60.178], abs=1e-3)
    length = sum(math.hypot((a[0] - b[0]) * 55_500, (a[1] - b[1]) * 111_400) for a, b in itertools.pairwise(line))
    assert length == approx(route["distance"], rel=0.1)


@pytest.mark.parametrize("departure", ["2022-02-21T06:30:00Z", "2022-02-23T06:30:00Z", "2022-07-01T06:30:00Z"])
def test_a_day_without_service_has_no_route(places, departure):
    assert transit(places, departure) == []


def test_it_serves_the_other_modes_too(places):
    client = places.connect()
    trip = {"from": point(60.1665, 24.9440), "to": point(60.1745, 24.9510)}
    routes = [client.call("directions", mode=mode, **trip)["routes"][0] for mode in ("driving", "cycling", "walking")]
    assert all(900 < route["distance"] < 2500 and len(route["steps"]) > 2 for route in routes)
    assert sorted(routes, key=lambda route: route["expectedTravelTime"]) == routes
    assert client.call("directions", alternatives=True, **trip)["routes"][0] == routes[0]


@pytest.mark.parametrize("mode", ["driving", "transit"])
@pytest.mark.parametrize("end", ["from", "to"])
def test_a_point_off_the_map_is_an_error(places, mode, end):
    assert places.connect().ask("directions", mode=mode, **TRIP | {end: point(60.3, 25)})["code"] == "notFound"


def test_the_command(places, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Helsinki")
    command = ["directions", "--from", "60.169,24.941", "60.178,24.9505", "--mode", "transit", "--departure"]
    text = places.ctl(*command, "2022-02-22 08:30").stdout
    assert RIDE in text
    assert "via Kaisaniemenpuisto" in text
    assert json.loads(places.ctl(*command, "2022-02-22 08:30", "--json").stdout)["routes"][0]["name"] == "66"
    assert "at that time" in places.ctl(*command, "tomorrow 08:30", status=6).stderr


def test_the_library(places, folder):
    result = run(build_client(Path(__file__).with_name("swift_places.swift"), folder), places.socket, "helsinki")
    assert result.stdout.splitlines() == [
        "66 2022-02-22T06:38:00Z 2022-02-22T06:42:00Z",
        "Rautatientori",
        "Kaisaniemenpuisto",
        "Hakaniemi",
    ], result.stderr


def test_the_map(places, start_daemon, cleanup, folder):
    daemon = start_daemon("fixed:60.169,24.941")
    live = cleanup.enter_context(contextlib.closing(LiveMap(daemon.socket, "--places-socket", places.socket)))
    browser = cleanup.enter_context(chromium(folder))
    browser.open(live.address)
    browser.devtools("Emulation.setTimezoneOverride", timezoneId="Europe/Helsinki")
    browser.click(".notice button", "Do not load")
    browser.press("/60.178, 24.9505" + ENTER)
    browser.click("#results button")
    browser.click(".callout button", "Directions")
    browser.wait_for_text("#route-summary", "min")
    browser.click("#mode-transit")
    browser.wait_for_text("#route-note", "Nothing runs then")
    browser.run(
        "const box = document.getElementById('route-departure'); box.value = arguments[0]; box.onchange()",
        "2022-02-22T08:30",
    )
    browser.wait_for_text("#route-steps", RIDE)
    browser.wait_for_text("#route-steps", "Kaisaniemenpuisto")
    assert browser.run("return document.querySelectorAll('.route.stop').length") == 3
    browser.wait_for_text("#route-summary", "line 66")
    assert browser.run(
        "const pane = document.getElementById('route').parentNode; return pane.scrollWidth <= pane.clientWidth"
    )
    assert browser.faults() == []
