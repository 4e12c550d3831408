"""The map inside another site's page, in a real browser."""

import contextlib
import functools
import http.server
import json
import re
import shutil
import threading
from urllib.parse import urlsplit

import pytest
from pytest import approx

from harness.browser import ENTER
from harness.journey import CENTRE, circle
from harness.live_map import LiveMap
from harness.map_page import HERE, MARKUP, angles, beside, paint_at, pull
from harness.nmea import epoch
from harness.programs import PROJECT, program, run
from harness.waiting import wait_for

PLACEHOLDER = "http://127.0.0.1:8947/embed/KEY/mapView.js"
REGION = {**CENTRE.coordinate, "radius": 300}
START = """
    document.body.innerHTML = "<div id=box style='position: fixed; inset: 0; width: 800px; height: 600px'></div>";
    window.MapView = (await import(arguments[0])).MapView;
    window.view = await MapView.create(box);
    window.heard = [];
    for (const type of ["tap", "select", "deselect", "move", "trackingMode", "position"]) {
        view.addEventListener(type, ({detail}) => heard.push([type, detail]));
    }"""


@pytest.fixture
def site(folder):
    """The application's origin. Its host is not the map's, so the browser treats the map as a third party."""
    shutil.copytree(PROJECT / "Examples/map", folder / "site")
    (folder / "site/empty.html").write_text("<!doctype html><title>Empty</title>")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://localhost:{server.server_port}"
        server.shutdown()


@pytest.fixture
def serve(site, browser, cleanup):
    def start(daemon, *flags):
        live = LiveMap(daemon.socket, "--tiles", "none", "--embed-origin", site, *flags)
        return cleanup.enter_context(contextlib.closing(live))

    yield start
    faults = browser.faults()
    browser.open("about:blank")
    assert faults == []


@pytest.fixture
def embed(serve, site, browser):
    def start(daemon, *flags):
        live = serve(daemon, *flags)
        browser.open(f"{site}/empty.html")
        browser.run(START, live.script)
        return live

    return start


@contextlib.contextmanager
def inside(browser):
    browser.command("/frame", {"id": 0})
    try:
        yield
    finally:
        browser.command("/frame", {"id": None})


def call(browser, name, argument=None):
    return browser.run("return view[arguments[0]](arguments[1]).catch(error => error.message)", name, argument)


def heard(browser, kind):
    """Waits for events of this kind, and forgets all that have come."""
    script = "return heard.some(([type]) => type === arguments[0]) ? heard.splice(0) : []"
    return [detail for name, detail in wait_for(lambda: browser.run(script, kind), kind) if name == kind]


def test_the_example_runs(browser, serve, site, start_daemon, folder):
    page = folder / "site/index.html"
    page.write_text(page.read_text().replace(PLACEHOLDER, serve(start_daemon(HERE)).script))
    browser.open(site)
    browser.wait_for_text("#news", "Tap the map")
    middle = browser.middle("#map")
    with inside(browser):
        wait_for(lambda: browser.run("return document.querySelector('.annotation img').naturalWidth") == 28, "the buoy")
        browser.wait_for_text(".label.town", "Monaco")
        assert browser.texts("#panel, #search") == []
    browser.drag(beside(middle, east=200))
    with inside(browser):
        browser.wait_for_text(".pin")
    browser.drag(middle)
    browser.wait_for_text("#news", "Selected: buoy")
    with inside(browser):
        browser.wait_for_texts(".callout", ["Visitors' buoy\nFree"])
    browser.click("#follow")
    with inside(browser):
        browser.wait_for_text("#compass[aria-pressed=true]")


def test_the_manuals_page_runs(browser, serve, site, start_daemon, folder):
    (page,) = re.findall(r"```html\n(.*?)```", (PROJECT / "docs/embedding.md").read_text(), re.DOTALL)
    (folder / "site/manual.html").write_text(page.replace(PLACEHOLDER, serve(start_daemon(HERE)).script))
    browser.open(f"{site}/manual.html")
    browser.wait_for_text("iframe")
    with inside(browser):
        browser.wait_for_text(".pin")


def test_regions_pixels_taps_and_moves(browser, embed, start_daemon):
    embed(start_daemon(HERE))
    call(browser, "setRegion", REGION)
    shown = call(browser, "getRegion")
    assert (shown["latitude"], 300 <= shown["radius"] < 600) == (approx(47.25, abs=2e-5), True)
    call(browser, "setRegion", shown)
    assert heard(browser, "move")[-1] == approx(shown, abs=0.01)
    north = CENTRE.moved(shown["radius"] / 2, 0).coordinate
    assert call(browser, "toPixel", north) == approx({"x": 400, "y": 150}, abs=1.5)
    assert call(browser, "toCoordinate", {"x": 400, "y": 150}) == approx(north, abs=3e-5)
    browser.drag((400, 150))
    (tap,) = heard(browser, "tap")
    assert (tap["latitude"], tap["y"]) == (approx(north["latitude"], abs=3e-5), approx(150, abs=1))
    pull(browser, (300, 300), south=150, pointer="touch")
    wait_for(lambda: heard(browser, "move")[-1]["latitude"] == approx(north["latitude"], abs=3e-4), "the move")

    with inside(browser):
        zoom = """const {map} = await import("./map.js");
            await new Promise(done => map.once("zoomstart", done).zoomIn());"""
        browser.run(zoom)
    call(browser, "setRegion", REGION | {"latitude": 10})
    assert call(browser, "getRegion")["latitude"] == approx(10, abs=1e-4)

    browser.run("box.style.width = '400px'")
    centre = call(browser, "getRegion")
    wait_for(lambda: call(browser, "toPixel", centre) == approx({"x": 200, "y": 300}, abs=1.5), "the new middle")


def test_tracking_turns_the_pixels_but_not_the_annotations(browser, embed, start_daemon, receiver, journey):
    daemon = start_daemon(receiver.uri)
    embed(daemon)
    daemon.wait_for_source("searching")
    receiver.play(map(epoch, journey.go(600, speed=1)))
    call(browser, "setRegion", REGION)
    ahead = CENTRE.moved(400, 90).coordinate
    call(browser, "addAnnotations", [{"id": "a", **ahead, "image": "buoy.svg"}, {"id": "b", **CENTRE.coordinate}])
    call(browser, "setTrackingMode", "followWithHeading")
    assert heard(browser, "trackingMode") == [{"mode": "followWithHeading"}]
    wait_for(lambda: call(browser, "toPixel", ahead)["x"] == approx(400, abs=2), "east to be up")
    pixel = call(browser, "toPixel", ahead)
    assert (pixel["y"] < 150, call(browser, "toCoordinate", pixel)) == (True, approx(ahead, abs=1e-4))
    with inside(browser):
        assert angles(browser, ".annotation img, .pin div") == {0}
    pull(browser, (200, 400), east=60)
    assert heard(browser, "trackingMode") == [{"mode": "none"}]
    assert heard(browser, "position")[-1]["latitude"] == approx(47.25)
    receiver.pause()
    wait_for(lambda: "is old" in heard(browser, "position")[-1].get("problem", ""), "the page to hear of it")
    with inside(browser):
        browser.wait_for_text(".stale .notice", "This position is old")


def test_annotations_stay_text_and_are_replaced_and_removed(browser, embed, start_daemon):
    embed(start_daemon("fixed:1,1"))
    call(browser, "setRegion", REGION)
    annotation = {"id": MARKUP, **CENTRE.coordinate, "title": MARKUP, "subtitle": f"{MARKUP}!", "image": "absent.png"}
    call(browser, "addAnnotations", [annotation])
    with inside(browser):
        browser.wait_for_text(".pin")
        browser.run("document.querySelector('.pin').focus()")
        browser.press(ENTER)
        browser.wait_for_texts(".callout", [f"{MARKUP}\n{MARKUP}!"])
        assert browser.texts("img") == []
    assert heard(browser, "select") == [{"id": MARKUP}]
    call(browser, "addAnnotations", [annotation | {"subtitle": "moved", "latitude": 47.249}])
    with inside(browser):
        browser.wait_for_texts(".callout", [f"{MARKUP}\nmoved"])
        assert (len(browser.texts(".pin")), browser.middle(".pin")[1] > 330) == (1, True)
    browser.drag((100, 500))
    assert heard(browser, "deselect") == [{"id": MARKUP}]
    call(browser, "selectAnnotation", MARKUP)
    call(browser, "setTrackingMode", "followWithHeading")
    assert heard(browser, "deselect") == [{"id": MARKUP}]
    browser.run("await view.addAnnotations([new Proxy({id: 'b', latitude: 1, longitude: 1, title: 'B'}, {})])")
    call(browser, "selectAnnotation", "b")
    with inside(browser):
        browser.wait_for_texts(".callout", ["B"])
    call(browser, "removeAnnotations", [MARKUP, "b", "unknown"])
    with inside(browser):
        browser.wait_for_texts(".pin, .callout", [])


def test_overlays_are_painted_also_across_the_antimeridian(browser, embed, start_daemon):
    embed(start_daemon(HERE))
    rings = [[[180 - d, -d], [d - 180, -d], [d - 180, d], [180 - d, d], [180 - d, -d]] for d in (2, 1)]
    line = {"type": "LineString", "coordinates": [[179, 3], [-179, 3]]}
    overlays = [
        {"id": "reef", "geometry": {"type": "Polygon", "coordinates": rings}, "color": "#00f"},
        {"id": "way", "geometry": line, "color": "lime"},
        {"id": "zone", "latitude": -3, "longitude": -177, "radius": 50_000, "color": "red"},
    ]
    assert call(browser, "addOverlays", overlays) is None
    call(browser, "setRegion", {"latitude": 0, "longitude": -180, "radius": 500_000})
    points = [(0, 178.5), (0, -178.5), (0, 180), (3, 180), (-3.4, -177), (-3.5, -177)]
    pixels = [call(browser, "toPixel", {"latitude": lat, "longitude": lon}) for lat, lon in points]

    def paints():
        with inside(browser):
            return [paint_at(browser, "files", (pixel["x"], pixel["y"])) for pixel in pixels]

    wait_for(lambda: paints() == [[0, 0, 255], [0, 0, 255], [], [0, 255, 0], [255, 0, 0], []], "the overlays")
    call(browser, "removeOverlays", ["reef", "way", "zone"])
    wait_for(lambda: not any(paints()), "them to go")


def test_bad_calls_name_their_cause_and_change_nothing(browser, embed, start_daemon):
    embed(start_daemon(HERE))
    good = {"id": "a", **CENTRE.coordinate}
    for name, argument, cause in [
        ("setRegion", {"lat": 1, "lng": 2}, "latitude must be a number from -90 to 90"),
        ("setRegion", CENTRE.coordinate, "radius must be a number from 0"),
        ("setTrackingMode", "heading", "one of none, follow, followWithHeading"),
        ("toCoordinate", {"x": "1", "y": 1}, 'x must be a number, not "1"'),
        ("addAnnotations", good, "give an array"),
        ("addAnnotations", [good, CENTRE.coordinate], "item 1 needs an id"),
        ("addAnnotations", [good, good | {"id": "b", "title": 5}], '"b": title must be a string'),
        ("addAnnotations", [good | {"image": "https://images.invalid/a.png"}], "on an --embed-origin"),
        ("addAnnotations", [good | {"id": str(number)} for number in range(2001)], "a map takes 2000"),
        ("addOverlays", [good | {"radius": 5, "color": "url(a)"}], "a CSS colour"),
        ("addOverlays", [{"id": "a", "geometry": {"type": "Point", "coordinates": [1, 2]}}], "LineString or Polygon"),
        (
            "addOverlays",
            [{"id": "a", "geometry": {"type": "LineString", "coordinates": [[1, 99]] * 2}}],
            "comes second",
        ),
        ("addAnnotations", [good | {"colour": "red"}], '"colour" is none of the fields'),
        ("addOverlays", [{"id": "a", "latitude": 89, "longitude": 0, "radius": 200_000}], "round a pole"),
        ("setRegion", REGION | {"latitude": 89}, "from -85 to 85"),
        ("selectAnnotation", "a", "the id of an annotation"),
        ("removeOverlays", "a", "an array of ids"),
    ]:
        assert cause in call(browser, name, argument)
    with inside(browser):
        assert browser.texts(".pin") == []
    browser.run("view.remove()")
    assert "was removed" in call(browser, "getRegion")


def test_four_maps_work_together_and_a_fifth_is_refused(browser, embed, start_daemon):
    embed(start_daemon(HERE))
    script = """
        const views = await Promise.all([1, 2, 3].map(() => MapView.create(box)));
        await Promise.all(views.map((view, latitude) => view.setRegion({latitude, longitude: 0, radius: 99})));
        const regions = await Promise.all(views.map(view => view.getRegion()));
        return [regions.map(({latitude}) => Math.round(latitude)), await MapView.create(box).catch(e => e.message)];"""
    assert browser.run(script) == [[0, 1, 2], "a page can have 4 maps; remove one first"]


def test_maps_in_hidden_tabs_leave_connections_for_the_alarms(browser, embed, site, start_daemon):
    live = embed(start_daemon(HERE))
    first = browser.command("/window", method="GET")
    for _ in range(2):
        browser.run("await MapView.create(box); await MapView.create(box)")
        browser.command("/window", {"handle": browser.command("/window/new", {"type": "tab"})["handle"]})
        browser.open(f"{site}/empty.html")
        browser.run(START, live.script)
    wait_for(lambda: "latitude" in heard(browser, "position")[-1], "the position in the seventh map")
    for handle in {*browser.command("/window/handles", method="GET")} - {first}:
        browser.command("/window", {"handle": handle})
        browser.command("/window", method="DELETE")
    browser.command("/window", {"handle": first})


def test_the_answer_on_tiles_is_remembered(browser, embed, site, start_daemon):
    live = embed(start_daemon(HERE), "--tiles", "https://tiles.invalid/{z}/{x}/{y}")
    with inside(browser):
        browser.click("#notice-consent button", "Load tiles")
        browser.wait_for_text("#notice-tiles", "did not load")
    browser.open(f"{site}/empty.html")
    browser.run(START, live.script)
    with inside(browser):
        browser.wait_for_text("#notice-tiles", "did not load")


def test_a_page_of_another_origin_cannot_embed_it(browser, serve, site, start_daemon):
    live = serve(start_daemon(HERE))
    browser.open(site.replace("localhost", "127.0.0.1") + "/empty.html")
    assert (
        browser.run("return import(arguments[0]).then(() => 'loaded', error => error.name)", live.script) == "TypeError"
    )
    script = """
        const frame = Object.assign(document.createElement("iframe"), {src: arguments[0]});
        await new Promise(done => (document.body.appendChild(frame).onload = done));"""
    browser.run(script, live.script.removesuffix("mapView.js"))
    with inside(browser):
        assert browser.texts("#map") == []
    assert any("frame-ancestors" in fault for fault in browser.faults())


def test_the_key_gives_only_the_map_and_the_position(serve, site, start_daemon, folder):
    daemon = start_daemon(HERE)
    daemon.connect().call("addRegion", **circle("secret", 40, requiredAccuracy=0.5, blindTime=0))
    (folder / "secret.csv").write_text("name,lat,lon\nsecret,1,2\n")
    live = serve(daemon, "--show", folder / "secret.csv")
    base = urlsplit(live.script).path.removesuffix("/mapView.js")
    assert b"secret" not in live.request(f"{base}/setup", token=False).read()
    for route, body in [("/locationd", {"op": "listRegions"}), ("/pins", {}), ("/places", {}), ("/journal", None)]:
        assert live.request(base + route, body, token=False).status in (404, 405)
    key = base.split("/")[-1]
    assert live.request(f"/setup?token={key}", token=False).status == 403
    assert live.request(f"{base}/events", token=False, Origin=site).status == 403
    assert live.request(f"/embed/{'0' * 32}/", token=False).status == 403

    wait_for(lambda: "blindness" in daemon.connect().call("listRegions")["regions"][0], "the region to degrade")
    with contextlib.closing(live.request(f"{base}/events", token=False)) as stream:
        lines = (line for line in stream if line.startswith(b"data: "))
        messages = [json.loads(next(lines).removeprefix(b"data: ")) for _ in range(6)]
    assert {message["type"] for message in messages} - {"heartbeat", "error"} == {"connection", "status", "location"}
    assert "secret" not in json.dumps(messages)


def test_embedding_is_off_by_default_and_a_lasting_key_ends_with_the_token(serve, start_daemon):
    daemon = start_daemon(HERE)
    first = serve(daemon, "--listen", "127.0.0.1:0")
    path = urlsplit(first.script).path
    first.close()
    with contextlib.closing(LiveMap(daemon.socket, "--listen", "127.0.0.1:0")) as plain:
        assert "embedding is off" in json.load(plain.request(path, token=False))["message"]
        assert "frame-ancestors 'none'" in plain.request("/").headers["Content-Security-Policy"]
    second = serve(daemon, "--listen", "127.0.0.1:0")
    assert second.request(path, token=False).status == 200
    state = daemon.socket.with_name("map-state")
    result = run("env", f"XDG_STATE_HOME={state}", program("locationctl"), "map", "--revoke", "--json")
    assert second.request(path, token=False).status == 403
    assert second.request(urlsplit(json.loads(result.stdout)["embedding"]).path, token=False).status == 200
