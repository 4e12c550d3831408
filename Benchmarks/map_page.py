"""How soon the map shows a fix, and how smoothly it pans, beside Leaflet's own canvas renderer."""

import argparse
import contextlib
import random
import statistics
import tempfile
import time
from pathlib import Path

from harness.browser import Browser, chromium
from harness.client import Message
from harness.daemon import Daemon
from harness.journey import CENTRE, Journey
from harness.live_map import LiveMap, png, write_mbtiles
from harness.nmea import epoch
from harness.receiver import Receiver
from harness.waiting import wait_for
from regions import add_all

COUNT = 10_000
FIXES = 100

# A task that is queued in an animation frame runs once that frame is drawn.
WATCH = """
    window.shown = {};
    new MutationObserver(() => {
        const text = coordinates.textContent;
        requestAnimationFrame(() => setTimeout(() => (shown[text] = Date.now())));
    }).observe(coordinates, {childList: true});"""
PAN = """
    const {map} = await import("./map.js");
    const frame = () => new Promise(requestAnimationFrame);
    (await import("./camera.js")).setMode("free");
    map.setView(arguments[0], arguments[1], {animate: false});
    await frame();
    const times = [await frame()];
    while (times.length <= 120 && times.at(-1) - times[0] < 10000) {
        map.panBy([times.length <= 60 ? 8 : -8, 0], {animate: false});
        times.push(await frame());
    }
    return times.slice(1).map((time, index) => time - times[index]);"""
LEAFLET = """
    const {map} = await import("./map.js");
    const renderer = L.canvas();
    for (const {latitude, longitude, radius} of arguments[0]) {
        L.circle([latitude, longitude], {radius, renderer, weight: 1}).addTo(map);
    }"""


def scattered() -> list[Message]:
    """Over 10 by 10 km."""
    chance = random.Random(1)
    places = [CENTRE.moved(chance.uniform(-5e3, 5e3), 0).moved(chance.uniform(-5e3, 5e3), 90) for _ in range(COUNT)]
    return [
        {"op": "addRegion", "identifier": str(number), **place.coordinate, "radius": chance.uniform(20, 60)}
        for number, place in enumerate(places)
    ]


def spread(milliseconds: list[float]) -> str:
    return f"{statistics.median(milliseconds):.0f} / {statistics.quantiles(milliseconds, n=20)[-1]:.0f} ms"


def delays(browser: Browser, receiver: Receiver, journey: Journey) -> list[float]:
    browser.run(WATCH + "(await import('./camera.js')).setMode('follow')")
    sent = {}
    for fix in journey.go(journey.place + 4 * FIXES, speed=20):
        sent[f"{fix.latitude:.5f}° N, {fix.longitude:.5f}° E"] = time.time() * 1000
        receiver.write(epoch(fix))
        time.sleep(journey.period)
    wait_for(lambda: list(sent)[-1] in browser.run("return shown"), "the last fix")
    shown = browser.run("return shown")
    # The daemon learns from the first epochs where one ends.
    return [shown[text] - start for text, start in list(sent.items())[5:] if text in shown]


def run(options: argparse.Namespace) -> None:
    regions = scattered()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="locationd-")))
        receiver = Receiver(folder / "tty").plug()
        stack.callback(receiver.unplug)
        daemon = stack.enter_context(contextlib.closing(Daemon(folder, [receiver.uri]))).start()
        tiles = write_mbtiles(folder / "tiles", {(21, 0, 0): png(0, 0, 0)})
        live = stack.enter_context(contextlib.closing(LiveMap(daemon.socket, "--tiles", tiles)))
        browser = stack.enter_context(chromium(folder))
        journey = Journey(period=0.2)

        def load(summary: str) -> None:
            browser.open(live.address)
            browser.wait_for_text("#region-summary", summary)
            daemon.wait_for_source("searching", "tracking")

        def measure(name: str) -> None:
            delay = spread(delays(browser, receiver, journey))
            centre = [CENTRE.latitude, CENTRE.longitude]
            print(f"| {name} | {delay} | " + " | ".join(spread(browser.run(PAN, centre, z)) for z in (16, 13)) + " |")

        print("Median / 95th percentile.\n")
        print("| Regions | From the pty to the drawn frame | A frame, panning a street view | With all in view |")
        print("|---|---|---|---|")
        load("No regions")
        measure("none")
        load("No regions")
        browser.run(LEAFLET, regions)
        measure(f"{COUNT:,} as Leaflet's canvas circles")
        add_all(daemon.connect(), regions)
        load(f"{COUNT:,} regions")
        measure(f"{COUNT:,} in the map")
