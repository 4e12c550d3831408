"""What the user puts on the map: pins, files, places and a day of the history."""

import contextlib
import json
import sqlite3
from datetime import timedelta

import pytest
from pytest import approx

from harness.browser import ENTER, RIGHT
from harness.journey import CENTRE, Vehicle
from harness.live_map import LiveMap
from harness.map_page import HERE, MARKUP, VIEW, beside, go_to, paint_at, pull
from harness.places import Places, mock_server
from harness.waiting import wait_for


def pins(live, **change):
    return json.load(live.request("/pins", change))


def fill(browser, identifier, value):
    script = """const field = document.getElementById(arguments[0]);
        field.value = arguments[1];
        for (const type of ["input", "change"]) field.dispatchEvent(new Event(type));"""
    browser.run(script, identifier, value)


def test_a_pin_lasts_is_renamed_and_moved_and_becomes_a_region(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    first = show(daemon, view=VIEW)
    browser.drag(beside(browser.middle("#stage"), east=100))
    browser.wait_for_text(".callout", "No address")
    browser.click(".callout button", "Pin")
    browser.click(".callout button", "Edit pin")
    fill(browser, "pin-name", MARKUP)
    browser.click("#pin-save")
    browser.wait_for_text("#pin-list", MARKUP)
    first.close()

    live = show(daemon, view=VIEW)
    (before,) = pins(live)["pins"]
    assert (before["name"], before["longitude"]) == (MARKUP, approx(8.5 + 100 * 360 / 2**25, abs=2e-5))
    pull(browser, browser.middle(".pin"), south=60)
    browser.wait_for_text(".notice", "Moved")
    assert pins(live)["pins"][0]["latitude"] < before["latitude"] - 3e-4
    browser.click(".notice button", "Undo")
    wait_for(lambda: pins(live)["pins"] == [before], "the pin to be back")

    browser.click("#tab-pins")
    browser.click("#pin-list button")
    browser.click("#pin-remove")
    browser.wait_for_texts(".pin", [])
    browser.click(".notice button", "Undo")
    browser.click("#pin-list button")
    client = daemon.connect()
    client.call("addRegion", identifier=MARKUP, latitude=1, longitude=1, radius=5)
    browser.click("#pin-region")
    browser.wait_for_text(".notice", "a region has that name")
    fill(browser, "pin-name", "berth")
    browser.click("#pin-region")
    browser.wait_for_text("#editor")
    regions = {region["identifier"]: region for region in client.call("listRegions")["regions"]}
    assert (regions[MARKUP]["radius"], regions["berth"]["longitude"]) == (5, approx(before["longitude"]))
    wait_for(lambda: pins(live)["pins"] == [], "the pin to go")


def test_a_change_keeps_what_another_page_changed(browser, show, start_daemon):
    live = show(start_daemon(HERE), view=VIEW)
    pin = {"id": 1, "name": "Quay", **CENTRE.coordinate}
    pins(live, save=pin)
    browser.click("#tab-pins")
    browser.click("#pin-list button")
    pins(live, save=pin | {"latitude": 47.2505})
    fill(browser, "pin-name", "anchor")
    browser.click("#pin-save")
    wait_for(lambda: pins(live)["pins"] == [pin | {"name": "anchor", "latitude": 47.2505}], "both changes")
    browser.wait_for_texts("#pin-editor", [])
    browser.click("#pin-list button")
    browser.click("#pin-region")
    browser.wait_for_text(".notice", "the anchor watch's")
    pins(live, remove=1)
    browser.wait_for_texts(".pin, #pin-editor", [])


def test_pins_and_lines_show_on_both_sides_of_the_antimeridian(browser, show, start_daemon, folder):
    (folder / "fiji.gpx").write_text("""<gpx><wpt lat="-16.8" lon="179.99"/><wpt lat="-16.8" lon="-179.99"/>
        <rte><rtept lat="-16.79" lon="-179.995"/><rtept lat="-16.79" lon="-179.99"/></rte></gpx>""")
    show(start_daemon("fixed:-16.8,179.995"), "--show", folder / "fiji.gpx")
    browser.wait_for_text("#scale", "200 m")
    for longitude in 179.999, -179.999:
        go_to(browser, 15, -16.79, longitude)
        browser.wait_for_texts(".pin", ["", ""])
        line = beside(browser.middle("#stage"), east=(180.007 - longitude % 360) * 2**23 / 360)
        wait_for(lambda line=line: paint_at(browser, "files", line), "the line")


def test_a_large_file_is_drawn_in_pieces_and_a_larger_one_is_refused(browser, show, start_daemon, folder):
    """Between the pieces, an alarm can get through."""
    for name, size in ("large", 3000), ("larger", 47_001):
        rows = (f"{47 + number % 250 / 1000},{8 + number // 250 / 1000}\n" for number in range(size))
        (folder / f"{name}.csv").write_text("lat,lon\n" + "".join(rows))
    show(start_daemon(HERE), view=VIEW)
    browser.run("""const {pins} = await import("./pins.js");
        window.sizes = new Set();
        setInterval(() => sizes.add(pins.size));""")
    drop(browser, folder / "large.csv")
    wait_for(lambda: browser.run("return sizes.has(3000)"), "all pins")
    assert browser.run("return sizes.size") > 4
    drop(browser, folder / "larger.csv")
    browser.wait_for_text("#notice-files", "holds 50,000 points")


def test_bad_pins_and_a_bad_store_name_their_cause(folder):
    with contextlib.closing(LiveMap(folder / "none.sock")) as live:
        good = {"name": "Quay", "latitude": 1, "longitude": 2}
        for fault, cause in [({"name": " "}, "a name"), ({"name": "é" * 129}, "256"), ({"latitude": 91}, "±90")]:
            assert cause in pins(live, save=good | fault)["message"]
        assert "is JSON" in json.load(live.request("/pins", b"["))["message"]
        assert pins(live, save=good) == {"saved": 1, "pins": [{"id": 1, **good}]}
        store = folder / "map-state/locationctl/map/pins.db"
        assert store.parent.stat().st_mode & 0o077 == 0
        with contextlib.closing(sqlite3.connect(store)) as database, database:
            database.executemany("INSERT INTO pins VALUES (NULL, 'Buoy', 3, 4)", [()] * 9999)
        assert pins(live, save=good)["code"] == "limitExceeded"
        assert len(pins(live, save=good | {"id": 1, "name": "Pier"})["pins"]) == 10_000
        with contextlib.closing(sqlite3.connect(store)) as database:
            database.execute("PRAGMA user_version = 2")
        assert "a later locationd wrote it" in pins(live)["message"]
        store.write_bytes(b"damaged " * 600)
        assert "move it away" in pins(live, save=good)["message"]
        assert store.read_bytes() == b"damaged " * 600


def drop(browser, *paths):
    x, y = browser.middle("#stage")
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for step in "dragEnter", "dragOver", "drop":
        browser.devtools("Input.dispatchDragEvent", type=step, x=x, y=y, data=data)


def test_files_are_dropped_chosen_and_closed(browser, show, start_daemon, folder):
    (folder / "berths.csv").write_text(f"Name;Lat;Lon\n{MARKUP};43,7;7,4\nB;43,8;7,5\n")
    (folder / "pond.KML").write_text(
        "<kml><Placemark><name>Pond</name><Point><coordinates>20,-30</coordinates></Point></Placemark></kml>"
    )
    (folder / "broken.json").write_text('{"type": "FeatureCollection", "features": [')
    with (folder / "huge.gpx").open("wb") as huge:
        huge.truncate(33 << 20)
    live = show(start_daemon(HERE), "--tiles", "none", view=VIEW)
    drop(browser, folder / "berths.csv", folder / "broken.json")
    browser.wait_for_text("#notice-files", "broken.json, broken JSON")
    wait_for(lambda: browser.run("return location.hash").split("/")[-1].startswith("7.4"), "the file in view")
    browser.click(".pin:not([title=B])")
    browser.wait_for_text(".callout", MARKUP)
    browser.click(".callout button", "Keep")
    wait_for(lambda: [pin["name"] for pin in pins(live)["pins"]] == [MARKUP], "the pin")

    browser.click("#tab-pins")
    (chooser,) = browser.command("/element", {"using": "css selector", "value": "#file-chooser"}).values()
    browser.command(f"/element/{chooser}/value", {"text": str(folder / "pond.KML")})
    browser.wait_for_texts("#file-list span", ["berths.csv", "pond.KML"])
    browser.wait_for_texts(".pin", [""])
    browser.click("#file-list li:last-child .close")
    browser.wait_for_texts(".pin, #file-list span", ["berths.csv"])
    drop(browser, folder / "huge.gpx")
    browser.wait_for_text("#notice-files", "over 32 MiB; use locationctl map --show")


def test_it_opens_at_a_place_and_with_the_way_there(browser, show, start_daemon):
    daemon = start_daemon("fixed:43.65,7")
    with Places(daemon.socket.parent):
        show(daemon, "--tiles", "none", "Kuala", "Lumpur")
        browser.wait_for_text(".callout", "Malaysia")
        browser.wait_for_text(".label.town", "Kuala Lumpur")
    show(daemon, "43.65,7.5", "--directions", "--mode", "direct")
    browser.wait_for_text("#route-summary", "40.3 km · 90°")
    show(daemon, "43.65,7.5", "--directions", "--from", "43.75,7.5")
    browser.wait_for_text("#route-note", "No directions: ")
    browser.wait_for_text("#route-steps", "11.1 km · 180°")


def test_nearby_places_are_pins_and_a_failure_is_told(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    show(daemon, view=VIEW)
    browser.click("#tab-pins")
    fill(browser, "nearby-kind", "fuel")
    browser.wait_for_text("#nearby-note", "locationd-places is not running")
    with mock_server() as server, Places(daemon.socket.parent, "--nominatim", server.url):
        server.body = [{"lat": lat, "lon": "8.5", "name": name} for lat, name in (("47.27", "Far"), ("47.26", MARKUP))]
        fill(browser, "nearby-kind", "marina")
        browser.wait_for_texts("#nearby-list span", [MARKUP, "Far"])
        browser.wait_for_texts(".pin", ["", ""])
        browser.wait_for_text("#attribution", "OpenStreetMap")
    fill(browser, "nearby-kind", "")
    browser.wait_for_texts(".pin, #nearby-list li", [])


def test_a_day_of_history_is_scrubbed_through(browser, show, make_daemon, receiver, journey, cleanup):
    van = Vehicle(make_daemon(receiver.path), receiver).start()
    van.client.call("setHistory", enabled=True, keepDays=36_500)
    van.send(journey.go(3000))
    journey.skip(3600, to=5000)
    van.send(journey.go(6000))
    # Here midnight falls three hours after the start, and so after the journey.
    hours_east = (21 - CENTRE.time.hour + 11) % 24 - 11
    browser.devtools("Emulation.setTimezoneOverride", timezoneId=f"Etc/GMT{-hours_east:+}")
    cleanup.callback(browser.devtools, "Emulation.setTimezoneOverride", timezoneId="")
    show(van.daemon, "--tiles", "none")
    browser.click("#tab-history")
    fill(browser, "history-day", (CENTRE.time + timedelta(days=1, hours=hours_east)).date().isoformat())
    browser.wait_for_text("#history-note", "sudo locationctl history on")
    browser.click("#history-earlier")
    browser.wait_for_text(".past-position")
    assert browser.run("return document.querySelector('.past').getAttribute('d')").count("M") == 2

    def longitude():
        return float(browser.texts("#history-note")[0].split()[2].rstrip("°"))

    fill(browser, "history-slider", CENTRE.time.timestamp() + 100)
    browser.wait_for_text("#history-time", "36.0 km/h")
    assert longitude() == approx(CENTRE.moved(1000, 90).longitude, abs=7e-5)
    browser.run("document.getElementById('history-slider').focus()")
    browser.press(RIGHT * 10)
    assert longitude() == approx(CENTRE.moved(1100, 90).longitude, abs=7e-5)
    fill(browser, "history-slider", CENTRE.time.timestamp() + 2000)
    browser.wait_for_text("#history-note", "Nothing is recorded from 9:")
    browser.click("#history-clear")
    browser.wait_for_texts(".past-position, #history-slider", [])


@pytest.mark.parametrize(
    ("point", "written"),
    [("-33.9999999,-7.05", "34°00.000' S, 7°03.000' W"), ("47.25875,178.999", "47°15.525' N, 178°59.940' E")],
)
def test_degrees_and_minutes_are_remembered_and_can_be_searched_for(browser, show, start_daemon, point, written):
    daemon = start_daemon(f"fixed:{point}")
    show(daemon, "--tiles", "none")
    browser.click("#coordinates", "°")
    show(daemon, "--tiles", "none")
    browser.wait_for_texts("#coordinates", [written])
    browser.wait_for_text(".label.crossing", "'")
    browser.press("/" + written + ENTER)
    browser.wait_for_text("#results button", written)


def test_a_closed_warning_leaves_a_sign_and_returns_with_the_next_trouble(browser, show, start_daemon):
    daemon = start_daemon(HERE)
    show(daemon, view=VIEW)
    browser.wait_for_text("#health", "Live")
    for _ in range(2):
        daemon.kill()
        browser.wait_for_text("#notice-health", "systemctl")
        browser.click("#notice-health .close")
        browser.wait_for_texts("#warnings, .notice", ["1 warning"])
        browser.click("#warnings")
        browser.click("#notice-health .close")
        daemon.start()
        browser.wait_for_texts("#health, #warnings, .notice", ["Live"])


def test_no_other_news_hides_behind_a_closed_warning_or_replaces_a_failure(browser, show, yacht):
    live = show(yacht.daemon, view=VIEW)
    browser.wait_for_text("#health", "Live")
    yacht.receiver.pause()
    browser.click("#notice-health .close")
    yacht.daemon.kill()
    browser.wait_for_text("#notice-health", "locationd is not running")
    browser.click("#anchor")
    browser.wait_for_text(".alarm", "The anchor is not set")
    pins(live, save={"name": "Quay", **CENTRE.coordinate})
    pull(browser, browser.middle(".pin"), south=60)
    browser.wait_for_text(".notice", "Moved Quay")
    browser.wait_for_text(".alarm", "The anchor is not set")
