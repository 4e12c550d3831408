"""The map in a real browser."""

import json
import math
import os
import re
from pathlib import Path

import pytest
from pytest import approx

from harness.browser import DELETE, DOWN, ENTER, ESCAPE, PHONE, RIGHT
from harness.journey import CENTRE, Journey, circle
from harness.live_map import png
from harness.map_page import HERE, MARKUP, VIEW, beside, go_to, paint_at, pull
from harness.map_servers import start_osrm
from harness.nmea import epoch, stream
from harness.places import Places, mock_server
from harness.waiting import wait_for

METRES_PER_PIXEL = 40075017 * math.cos(math.radians(CENTRE.latitude)) / 2**25


def stored(daemon, name, where=lambda region: True):
    client = daemon.connect()

    def find():
        return next((r for r in client.call("listRegions")["regions"] if r["identifier"] == name and where(r)), None)

    return wait_for(find, f"the region {name}")


def identifiers(daemon):
    return [region["identifier"] for region in daemon.connect().call("listRegions")["regions"]]


def painted(browser, pixel):
    """The strongest of "red", "green" and "blue" in the regions' paint at a pixel, or None."""
    paint = paint_at(browser, "regions", pixel)
    return ["red", "green", "blue"][paint.index(max(paint))] if paint else None


def test_a_drive_enters_a_region_that_was_drawn(browser, show, start_daemon, receiver):
    daemon = start_daemon(receiver.uri)
    show(daemon)
    daemon.wait_for_source("searching")
    journey = Journey()
    receiver.write(stream(journey.stay(3)))
    browser.wait_for_text("#coordinates", "47.25000° N, 8.50000° E")

    centre = beside(browser.middle("#stage"), east=200)
    browser.click("#draw-circle")
    browser.drag(centre, beside(centre, south=50), beside(centre, south=100))
    browser.wait_for_text("#editor")
    browser.press("depot" + ENTER)
    region = stored(daemon, "depot")
    assert region["radius"] == approx(100 * METRES_PER_PIXEL, abs=2)
    assert region["longitude"] == approx(CENTRE.moved(200 * METRES_PER_PIXEL, 90).longitude, abs=3e-5)
    wait_for(lambda: identifiers(daemon) == ["depot"], "the first name to go")

    receiver.write(stream(journey.stay(6)))
    wait_for(lambda: painted(browser, centre) == "blue", "the colour of outside")
    browser.click("#tab-events")
    receiver.write(stream(journey.go(160)))
    browser.wait_for_text("#event-list", "Entered depot")
    wait_for(lambda: painted(browser, centre) == "green", "the colour of inside")
    browser.wait_for_texts("#speed, #course, #altitude", ["36.0 km/h", "90°", "421 m"])
    trail = "return document.querySelector('.trail').getBBox().width"
    wait_for(lambda: browser.run(trail) == approx(197, abs=4), "the whole trail")
    browser.wait_for_text("#sky-summary", "12 satellites in view, 8 used")
    assert len(browser.texts("#satellites .used")) == 8


def test_following_turning_and_the_view_in_the_address(browser, show, start_daemon, receiver):
    daemon = start_daemon(receiver.uri)
    show(daemon)
    daemon.wait_for_source("searching")
    receiver.play(map(epoch, Journey(period=0.2).go(1000, speed=2)), period=0.2)
    browser.wait_for_text("#health", "Live")
    middle = browser.middle("#stage")

    def is_centred():
        return browser.middle(".position") == approx(middle, abs=3)

    wait_for(is_centred, "the position in the middle")
    assert browser.run("return cone.style.rotate") == "90deg"

    browser.click("#compass")
    assert browser.run("return getComputedStyle(document.querySelector('#map')).rotate") == "-90deg"
    wait_for(is_centred, "the position in the middle")
    # Up is now east.
    browser.drag(beside(middle, south=-200))
    browser.wait_for_text(".callout", "locationd-places is not running")
    latitude, longitude = map(float, re.findall(r"([\d.]+)°", browser.texts(".callout small")[0]))
    assert (latitude, longitude > CENTRE.moved(150, 90).longitude) == (approx(47.25, abs=4e-5), True)
    browser.wait_for_texts("#controls [aria-pressed=true]", [])

    go_to(browser, 12, -33.9, 151.2)
    assert browser.run("return location.search") == ""
    browser.command("/refresh", {})
    browser.wait_for_text("#scale", "2 km")
    browser.click("#follow")
    wait_for(is_centred, "the position in the middle")


def test_an_address_that_is_typed_just_before_the_view_is_stored_is_followed(browser, show, start_daemon):
    show(start_daemon(HERE), view=VIEW)
    go_to(browser, 16, CENTRE.latitude, CENTRE.longitude)
    browser.run(
        """const [wait, due] = [setTimeout, []];
        window.setTimeout = (action) => due.push(action);
        document.querySelector("#follow").click();
        window.setTimeout = wait;
        location.hash = "#12/-33.9/151.2";
        for (const action of due) action();"""
    )
    browser.wait_for_text("#scale", "2 km")


def test_a_stale_fix_and_lost_programs_are_obvious_and_it_recovers(browser, show, start_daemon, receiver):
    daemon = start_daemon(receiver.uri)
    live = show(daemon)
    daemon.wait_for_source("searching")
    journey = Journey()
    receiver.write(stream(journey.stay(3)))
    browser.wait_for_text("#health", "Stale")
    browser.wait_for_text(".stale .alarm", "This position is old")
    browser.click("#anchor")
    browser.wait_for_text(".alarm", "The anchor is not set")
    assert identifiers(daemon) == []

    daemon.kill()
    browser.wait_for_text(".alarm", "locationd is not running")
    daemon.start().wait_for_source("searching")
    receiver.play(map(epoch, journey.stay(600)))
    browser.wait_for_text("#health", "Live")
    browser.wait_for_texts("#notice-health", [])
    live.close()
    browser.wait_for_text(".alarm", "locationctl map does not answer")


def test_a_refusal_is_shown_until_it_is_lifted(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    daemon.connect().call("setLocationServicesEnabled", enabled=False)
    show(daemon)
    browser.wait_for_text("#health", "Denied")
    daemon.connect().call("setLocationServicesEnabled", enabled=True)
    browser.wait_for_text("#health", "Live")


@pytest.mark.parametrize("pointer", ["mouse", "touch"])
def test_the_anchor_is_dropped_moved_and_resized_and_only_other_regions_go_unasked(
    browser, show, start_daemon, pointer
):
    if pointer == "touch":
        browser.emulate(PHONE, "dark")
    daemon = start_daemon(HERE)
    show(daemon, view=VIEW)
    browser.click("#anchor", pointer=pointer)
    assert stored(daemon, "anchor").items() >= {**CENTRE.coordinate, "radius": 40}.items()
    browser.click("#anchor-adjust", pointer=pointer)
    browser.wait_for_text("#editor")
    go_to(browser, 17, CENTRE.latitude, CENTRE.longitude)
    assert browser.run("return document.documentElement.scrollWidth <= innerWidth")

    pull(browser, browser.middle(".handle.resize"), east=50, pointer=pointer)
    assert stored(daemon, "anchor", lambda r: r["radius"] != 40)["radius"] == approx(40 + 50 * METRES_PER_PIXEL, abs=2)
    browser.wait_for_text("#region-list", "radius 8")
    pull(browser, browser.middle(".handle.move"), south=30, pointer=pointer)
    moved = stored(daemon, "anchor", lambda region: region["latitude"] != CENTRE.latitude)
    assert moved["latitude"] == approx(CENTRE.moved(30 * METRES_PER_PIXEL, 180).latitude, abs=2e-5)

    browser.click("#region-delete", pointer=pointer)
    browser.wait_for_text("#anchor-end")
    assert identifiers(daemon) == ["anchor"]

    daemon.connect().call("addRegion", **circle("buoy", 9, east=300))
    browser.click("#region-list button", "buoy", pointer=pointer)
    browser.click("#region-delete", pointer=pointer)
    browser.wait_for_text(".notice", "Deleted buoy")
    assert identifiers(daemon) == ["anchor"]
    browser.click(".notice button", "Undo", pointer=pointer)
    assert stored(daemon, "buoy")["radius"] == 9


def test_a_polygon_is_drawn_and_reshaped_and_a_bad_change_is_refused(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    daemon.connect().call("addRegion", **circle("taken", 10, east=300))
    show(daemon, view=VIEW)
    middle = browser.middle("#stage")
    corners = [beside(middle, *offset) for offset in [(-100, -100), (100, -100), (100, 100), (-100, 100)]]
    browser.click("#draw-polygon")
    for corner in [*corners, corners[0]]:
        browser.drag(corner)
    browser.wait_for_text("#region-list", "4 corners")
    browser.press("taken" + ENTER)
    browser.wait_for_text(".alarm", "another region has that name")
    pull(browser, beside(middle, east=100), east=80)
    browser.wait_for_text("#region-list", "5 corners")
    before = stored(daemon, "Region 1")["geometry"]
    pull(browser, corners[0], east=100, south=300)
    browser.wait_for_text(".alarm", "Self-intersection")
    assert stored(daemon, "Region 1")["geometry"] == before
    assert stored(daemon, "taken")["radius"] == 10


def test_regions_from_the_keyboard_alone(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    show(daemon, view=VIEW)
    browser.press("c" + ENTER + RIGHT)
    wait_for(lambda: browser.run("return location.hash").split("/")[-1].startswith("8.5008"), "the map to pan")
    browser.press(ENTER)
    radius = stored(daemon, "Region 1")["radius"]
    assert radius == approx(80 * METRES_PER_PIXEL, abs=2)
    browser.wait_for_text("#editor")
    browser.run("document.querySelector('.handle.resize').focus()")
    browser.press(RIGHT)
    larger = stored(daemon, "Region 1", lambda region: region["radius"] != radius)["radius"]
    assert larger == approx(radius + 10 * METRES_PER_PIXEL, abs=2)
    browser.press(ESCAPE + "/region" + DOWN + ENTER)
    browser.wait_for_text("#editor")
    browser.press(DELETE)
    wait_for(lambda: identifiers(daemon) == [], "the region to go")


def test_regions_on_the_antimeridian_with_holes_and_among_thousands(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    client = daemon.connect()
    rings = [[[180 - d, -d], [d - 180, -d], [d - 180, d], [180 - d, d], [180 - d, -d]] for d in (2, 1)]
    client.call("addRegion", identifier="reef", geometry={"type": "Polygon", "coordinates": rings})
    for number in range(1100):
        client.send({"op": "addRegion", **circle(f"buoy {number}", 5, east=number * 20)})
    show(daemon, view="#6/0/180")
    browser.wait_for_text("#region-summary", "1,101 regions")
    middle = browser.middle("#stage")
    wait_for(lambda: painted(browser, beside(middle, east=68)), "the reef")
    samples = [bool(painted(browser, beside(middle, east))) for east in (-120, -68, 0, 68, 120)]
    assert samples == [False, True, False, True, False]
    client.call("removeRegion", identifier="reef")
    wait_for(lambda: not painted(browser, beside(middle, east=68)), "the reef to go")


def test_files_are_drawn_and_users_text_stays_text(browser, show, start_daemon, folder):
    def feature(kind, coordinates, **properties):
        return {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}

    features = [
        feature("Point", [8.5, 47.252], title=MARKUP, subtitle=f"{MARKUP}!", **{"marker-color": "00f"}),
        feature("Point", [8.5, 95]),
        *[feature("Point", [8.503 + n * 1e-5, 47.25]) for n in range(30)],
    ]
    (folder / "pins.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    (folder / "walk.gpx").write_text(
        '<gpx><rte><rtept lat="47.249" lon="8.49"/><rtept lat="47.249" lon="8.51"/></rte></gpx>'
    )
    (folder / "pond.kml").write_text(f"""<kml><Placemark><name>Pond</name>
        <description><![CDATA[<b>Deep</b>{MARKUP}]]></description><Polygon><outerBoundaryIs><LinearRing>
        <coordinates>8.496,47.2495 8.498,47.2495 8.497,47.251</coordinates>
        </LinearRing></outerBoundaryIs></Polygon></Placemark></kml>""")
    daemon = start_daemon(HERE)
    files = [part for name in ("pins.json", "walk.gpx", "pond.kml") for part in ("--show", folder / name)]
    show(daemon, *files, view=VIEW)
    browser.wait_for_text("#notice-files", "feature 2: latitude 95")
    browser.wait_for_texts(".cluster", ["30"])
    assert browser.run("return document.querySelector('.pin div').style.color") == "rgb(0, 0, 255)"

    middle = browser.middle("#stage")
    for pixel, words in (beside(middle, 100, 137), "walk.gpx\n"), (beside(middle, east=-280), "Pond\nDeep\n"):
        browser.drag(pixel)
        browser.wait_for_text(".callout", words)
    start = browser.middle(".pin")
    pull(browser, start, south=150)
    assert browser.middle(".pin") == approx(beside(start, south=150), abs=2)
    browser.click(".pin")
    browser.wait_for_text(".callout", f"{MARKUP}\n{MARKUP}!\n47.2509")

    daemon.connect().call("addRegion", **circle(MARKUP, 50, confirmTime=0))
    browser.wait_for_text("#region-list", MARKUP)
    browser.click("#tab-events")
    browser.wait_for_text("#event-list", MARKUP)
    browser.press("/<img")
    assert [MARKUP in text for text in browser.texts("#results li")] == [True, True]
    assert browser.run("return document.querySelectorAll('img:not(.leaflet-tile)').length") == 0

    browser.click("#fit")
    browser.wait_for_text("#scale", "200 m")


def test_search_and_addresses_with_and_without_the_places_service(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    show(daemon)
    browser.press("/kuala lumpur" + ENTER)
    browser.wait_for_text("#results", "locationd-places is not running")
    with Places(daemon.socket.parent):
        browser.press(ENTER)
        browser.click("#results button", "Kuala Lumpur")
        browser.wait_for_text(".callout", "Malaysia")
        browser.wait_for_text(".callout", "GeoNames")
        browser.press(ESCAPE)
        browser.drag(beside(browser.middle("#stage"), 20, 20))
        browser.wait_for_text(".callout", "km from Kuala Lumpur")
        wait_for(lambda: len(browser.texts(".callout")) == 1, "the first callout to fade")
        browser.click(".callout button", "Directions")
        browser.wait_for_text("#route-note", "No directions: ")


def test_coordinates_and_the_direct_line_need_no_places_service(browser, show, start_daemon):
    show(start_daemon("fixed:43.65,7"))
    browser.press("/43°39.0'N 7°30.0'E" + ENTER)
    browser.click("#results button", "43.65000° N, 7.50000° E")
    browser.click(".callout button", "Directions")
    browser.wait_for_text("#route-note", "No directions: ")
    browser.click("#route-steps button", "Show the direct line")
    browser.wait_for_text("#route-summary", "40.3 km · 90°")


def test_no_tile_is_loaded_before_the_one_question(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    with mock_server() as tiles:
        tiles.body = png(9, 9, 99)
        flags = [f"--{name}tiles={tiles.url}/{name}tiles/{{z}}/{{x}}/{{y}}" for name in ("", "satellite-", "label-")]
        show(daemon, *flags, "--attribution", f"© {MARKUP}", view=VIEW)
        browser.wait_for_text("#notice-consent", tiles.url.removeprefix("http://"))
        browser.click("#notice-consent button", "Do not load")
        browser.wait_for_text("#health", "Live")
        assert tiles.paths == []
        browser.click("#layer-standard")
        browser.click("#notice-consent button", "Load tiles")
        wait_for(lambda: "/tiles/17/68630/45967" in tiles.paths, "the middle tile")
        browser.wait_for_texts("#attribution", [f"© {MARKUP}"])

        show(daemon, *flags, view=VIEW)
        browser.click("#layer-hybrid")
        wait_for(lambda: len({path.split("/")[1] for path in tiles.paths}) == 3, "both other layers")
        assert browser.texts(".notice") == []
        tiles.status, tiles.body = 500, b""
        browser.click("#zoom-in")
        browser.wait_for_text("#notice-tiles", "did not load")


def test_a_chart_needs_no_question_and_says_where_it_ends(browser, show, start_daemon):
    show(start_daemon(HERE), view=VIEW)
    browser.wait_for_text("img.leaflet-tile-loaded")
    assert browser.texts(".notice") == []
    assert browser.texts("#layers button") == ["Standard", "Offline"]
    browser.wait_for_texts("#caveat", [])
    browser.run("location.hash = '#17/10/10'")
    browser.wait_for_text("#notice-tiles", "part of this view")
    browser.wait_for_text("#caveat", "not a chart")
    browser.run("location.hash = '#5/10/10'")
    browser.wait_for_text("#notice-tiles", "this zoom")
    browser.click("#notice-tiles button", "Zoom in")
    browser.wait_for_text("#notice-tiles", "part of this view")


@pytest.mark.skipif("PLACES_TOOLS" not in os.environ, reason="scripts/test-places installs the real OSRM")
def test_directions_are_drawn_with_their_steps_and_time(browser, show, start_daemon, cleanup, folder):
    tools, extract = Path(os.environ["PLACES_TOOLS"]), Path(os.environ["MONACO_PBF"])
    osrm = start_osrm(cleanup, tools, extract, folder / "osrm", "driving")
    daemon = start_daemon("fixed:43.7311,7.4213")
    cleanup.enter_context(Places(daemon.socket.parent, "--osrm", f"driving={osrm}"))
    show(daemon)
    browser.press("/43.7392, 7.4282" + ENTER)
    browser.click("#results button")
    browser.click(".callout button", "Directions")
    browser.wait_for_text("#route-summary", "min · 2.8 km")
    steps = browser.texts("#route-steps li")
    assert (len(steps) > 5, "Arrive" in steps[-1]) == (True, True)
    assert browser.run("return document.querySelector('.route').getTotalLength()") > 500
    browser.wait_for_text("#attribution", "OpenStreetMap")
    browser.click("#mode-walking")
    browser.wait_for_text("#route-note", "No directions: ")
    browser.wait_for_texts(".route", [])


def test_a_degraded_region_is_shown_and_keeps_its_options_when_it_is_resized(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    options = {"requiredAccuracy": 0.5, "blindTime": 0}
    daemon.connect().call("addRegion", **circle(MARKUP, 40, **options))
    show(daemon, view=VIEW)
    browser.wait_for_text("#notice-degraded", f"{MARKUP} is not watched")
    browser.click("#tab-regions")
    browser.click("#region-list button")
    browser.wait_for_text("#editor")
    browser.run("document.getElementById('region-radius').value = 60; document.getElementById('region-save').click()")
    assert stored(daemon, MARKUP, lambda region: region["radius"] == 60).items() >= options.items()
    daemon.connect().call("addRegion", **circle(MARKUP, 60))
    wait_for(lambda: browser.run("return !document.getElementById('notice-degraded')"), "the notice to go")
