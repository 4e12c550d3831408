"""The map that needs no network, from Debian's real data, and the layers over it."""

import contextlib
import json
import math
import random

import pytest

from harness.live_map import LiveMap, png, write_mbtiles
from harness.map_page import HERE, VIEW, angles, beside, go_to, paint_at
from harness.nmea import epoch
from harness.places import mock_server
from harness.waiting import wait_for

UNITS = 8192
LAND = {
    "the Sahara": (23, 10),
    "Greenwich, to the west": (51.7, -0.3),
    "Tasmania": (-42.0, 147.5),
    "Chukotka, west of the antimeridian": (67.5, 179.9),
    "Chukotka, east of it": (67.5, -179.9),
    "Isle Royale, in a lake": (47.98, -88.93),
    "Antarctica": (-80, 30),
    "the Ross ice shelf": (-80.5, -175),
}
WATER = {
    "the Gulf of Guinea": (0.01, -0.01),
    "the Pacific on the antimeridian": (-40, 179.99),
    "the Caspian Sea": (42, 50.5),
    "Lake Superior": (47.6, -86.8),
    "Lake Victoria": (-1, 33),
    "the Ligurian Sea": (43.3, 8.5),
    "the Arctic Ocean": (84.9, 100),
}


@pytest.fixture
def live(folder):
    with contextlib.closing(LiveMap(folder / "none.sock", "--tiles", "none")) as live:
        yield live


def place(latitude, longitude, zoom):
    """In tiles."""
    return (longitude / 360 + 0.5) * 2**zoom, (0.5 - math.asinh(math.tan(math.radians(latitude))) / math.tau) * 2**zoom


def tile(live, zoom, x, y):
    return json.load(live.request(f"/tiles/base/{zoom}/{int(x)}/{int(y)}"))


def is_land(data, x, y):
    """In units of the tile."""
    crossings = 0
    for ring in data["land"]:
        xs, ys = ring[::2], ring[1::2]
        for x1, y1, x2, y2 in zip(xs, ys, xs[1:] + xs[:1], ys[1:] + ys[:1], strict=True):
            crossings += (y1 > y) != (y2 > y) and x < x1 + (y - y1) / (y2 - y1) * (x2 - x1)
    return crossings % 2 == 1


@pytest.mark.parametrize("zoom", [2, 5, 7, 10])
def test_land_is_land_and_water_is_water(live, zoom):
    def is_on_land(point):
        x, y = place(*point, zoom)
        return is_land(tile(live, zoom, x, y), x % 1 * UNITS, y % 1 * UNITS)

    assert [name for name, point in (LAND | WATER).items() if is_on_land(point)] == list(LAND)


def test_neighbours_agree_on_the_ground_at_their_edge(live):
    """Among the fjords and skerries of the north. Both tiles round alike, so no point may differ."""
    chance, grounds = random.Random(1), []
    for _ in range(25):
        zoom = chance.randrange(3, 11)
        x, y = place(chance.uniform(58, 64), chance.uniform(4, 24), zoom)
        west, east = tile(live, zoom, x, y), tile(live, zoom, x + 1, y)
        for south in (chance.uniform(0, UNITS) for _ in range(4)):
            grounds.append(is_land(west, UNITS + 0.3, south))
            assert grounds[-1] == is_land(east, 0.3, south), (zoom, x, y, south)
    assert 20 < sum(grounds) < 90


def test_a_tile_has_its_borders_and_its_largest_towns(live):
    alps, ocean = tile(live, 6, *place(47, 8, 6)), tile(live, 6, *place(-40, -120, 6))
    assert {"Milano", "Milan", "Bern"} & {town["name"] for town in alps["towns"][:4]}
    assert (len(alps["borders"]) > 3, ocean["borders"], ocean["towns"], ocean["land"]) == (True, [], [], [])
    assert [live.request(f"/tiles/base/{name}").status for name in ("11/0/0", "1/2/0", "-1/0/0")] == [400] * 3


def colour_at(browser, pixel):
    return "#" + bytes(paint_at(browser, "tile", pixel)).hex()


def named_colour(browser, name):
    return browser.run(f"return getComputedStyle(document.body).getPropertyValue('--{name}').trim()")


def test_without_tiles_there_are_coasts_and_towns_in_light_and_dark(browser, show, start_daemon):
    show(start_daemon(HERE), "--tiles", "none", view="#10/43.7/7.27")
    browser.wait_for_text(".label.town", "Nice")
    browser.wait_for_texts("#caveat, #attribution", ["Coarse map, not a chart", "GSHHG, GeoNames"])
    assert browser.texts("#layers, .notice") == []
    middle, seen = browser.middle("#stage"), set()
    for scheme in "light", "dark":
        browser.emulate(scheme=scheme)
        colours = [named_colour(browser, "land"), named_colour(browser, "water")]
        pixels = [beside(middle, 3, -83), beside(middle, 3, 83)]
        wait_for(lambda c=colours, p=pixels: [colour_at(browser, pixel) for pixel in p] == c, "land and sea")
        seen.update(colours)
    assert len(seen) == 4


def test_from_close_by_the_shore_is_a_band(browser, show, start_daemon):
    show(start_daemon(HERE), "--tiles", "none", view="#18/43.6947/7.2650")
    middle = browser.middle("#stage")
    wait_for(lambda: colour_at(browser, beside(middle, 3, 3)) == named_colour(browser, "shore-band"), "the band")


def test_the_caveat_shows_whenever_the_coarse_map_does(browser, show, start_daemon, folder):
    daemon = start_daemon(HERE)
    area = [(17, x, y) for x in range(68620, 68640) for y in range(85090, 85110)]
    show(daemon, "--tiles", write_mbtiles(folder / "clear", dict.fromkeys(area, png(9, 9, 9, 200))), view=VIEW)
    wait_for(lambda: browser.texts("img.leaflet-tile") == browser.texts("img.leaflet-tile-loaded") != [], "all tiles")
    browser.wait_for_text("#caveat")
    with mock_server() as server:
        server.status, server.body = 500, b""
        show(daemon, "--tiles", server.url + "/{z}/{x}/{y}", view=VIEW)
        browser.click("#notice-consent button", "Load tiles")
        browser.wait_for_text("#notice-tiles", "did not load")
        browser.wait_for_text("#caveat")
        server.status, server.body = 200, png(9, 9, 99)
        browser.click("#notice-tiles button", "Try again")
        browser.wait_for_texts("#caveat, .notice", [])
        browser.click("#layers button", "Offline")
        browser.wait_for_text("#caveat")


def test_a_chart_returns_with_the_server(browser, show, start_daemon, folder, cleanup):
    daemon, flags = start_daemon(HERE), ["--tiles", folder / "plain.mbtiles", "--listen"]
    first = show(daemon, *flags, "127.0.0.1:0", view=VIEW)
    browser.wait_for_texts("#caveat", [])
    first.close()
    browser.wait_for_text("#notice-health", "does not answer")
    go_to(browser, 17, 47.25, 8.51)
    browser.wait_for_text("#caveat")
    assert browser.texts("#notice-tiles") == []
    cleanup.enter_context(contextlib.closing(LiveMap(daemon.socket, *flags, f"127.0.0.1:{first.port}")))
    browser.wait_for_texts("#caveat, .notice", [])


def test_overlays_have_buttons_and_ask_before_they_load(browser, show, start_daemon, folder):
    daemon = start_daemon(HERE)
    marks = write_mbtiles(folder / "marks", {(17, 68630, 85104): png(9, 9, 9, 99)})
    with mock_server() as server:
        server.body = png(99, 9, 9, 99)
        flags = ["--tiles=none", f"--overlay-tiles=<b>Marks={marks}"]
        flags.append(f"--overlay-tiles=Traffic={server.url}/{{z}}/{{x}}/{{y}}?key=1")
        show(daemon, *flags, view=VIEW)
        assert browser.texts("#layers button") == ["Offline", "<b>Marks", "Traffic"]
        browser.click("#notice-consent button", "Do not load")
        wait_for(lambda: len(browser.texts("img.leaflet-tile-loaded")) == 1, "the one tile of sea marks")
        show(daemon, *flags, view=VIEW)
        browser.wait_for_texts("#layers [aria-pressed=false], .notice", ["Traffic"])
        assert server.paths == []
        browser.click("#layers button", "Traffic")
        browser.click("#notice-consent button", "Load tiles")
        wait_for(lambda: "/17/68630/45967?key=1" in server.paths, "the middle tile")
        go_to(browser, 17, 10, 10)
        browser.wait_for_text(".notice", "has nothing for this view")
        browser.click("#layer-overlay-0")
        browser.wait_for_texts(".notice", [])
        browser.wait_for_text("#caveat")


def test_labels_stay_upright_and_apart_with_heading_up(browser, show, start_daemon, receiver, journey):
    daemon = start_daemon(receiver.uri)
    daemon.connect().call("addRegion", identifier="lake", latitude=47.25, longitude=8.6, radius=9000)
    show(daemon, "--tiles", "none", view="#10/47.25/8.5")
    daemon.wait_for_source("searching")
    receiver.play(map(epoch, journey.go(600 + 600j, speed=2)))
    browser.wait_for_text("#course", "45°")
    browser.click("#compass")
    wait_for(lambda: angles(browser, "#map") == {-45}, "the map to turn")
    for kind in "town", "region", "crossing":
        wait_for(lambda kind=kind: angles(browser, f".label.{kind} span") == {0}, f"upright labels: {kind}")
    overlaps = """
        const boxes = [...document.querySelectorAll(".town span")].map(label => label.getBoundingClientRect());
        return boxes.length > 10 && boxes.filter(a => boxes.some(b =>
            a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length + 1;"""
    wait_for(lambda: browser.run(overlaps) == 1, "many towns, none on another")
