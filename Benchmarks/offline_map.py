"""How long the offline map takes to draw a view, beside the same view from a file of ready-made tiles."""

import argparse
import contextlib
import math
import os
import statistics
import tempfile
from pathlib import Path

from harness.browser import Browser, chromium
from harness.daemon import Daemon
from harness.live_map import LiveMap, png, write_mbtiles
from harness.waiting import wait_for

# Some of the world's most intricate shores, and an ordinary one.
PLACES = {"Stockholm": (59.4, 18.6), "Bergen": (60.4, 5.2), "Chile": (-51, -74.5), "Nice": (43.7, 7.3)}
ZOOMS = [3, 5, 6, 8, 11, 15]

# A task that is queued in an animation frame runs once that frame is drawn.
DRAW = """
    const [{map}, {isLoading}] = await Promise.all([import("./map.js"), import("./baseTiles.js")]);
    const [centre, zoom, isOffline] = arguments;
    const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const isBusy = isOffline ? isLoading : () => [...document.images].some(image => !image.complete);
    const start = performance.now();
    map.setView(centre, zoom, {animate: false});
    while (isBusy()) await new Promise(done => setTimeout(done, 2));
    await frame();
    const time = performance.now() - start;
    while (isLoading()) await frame();
    await new Promise(done => setTimeout(done, 400));
    return time;"""


def plain_tiles() -> dict[tuple[int, int, int], bytes]:
    tiles: dict[tuple[int, int, int], bytes] = {}
    for zoom in ZOOMS:
        for latitude, longitude in PLACES.values():
            x = int((longitude / 360 + 0.5) * 2**zoom)
            y = int((0.5 + math.asinh(math.tan(math.radians(latitude))) / math.tau) * 2**zoom)
            tiles |= {(zoom, x + east, y + north): png(9, 99, 9) for east in range(-3, 4) for north in range(-3, 4)}
    return tiles


def views(browser: Browser, daemon: Daemon, tiles: str | Path) -> tuple[dict[int, list[float]], int]:
    """Milliseconds by zoom, and the server's peak memory in kB. Each place gets a new page, which has kept nothing."""
    times: dict[int, list[float]] = {zoom: [] for zoom in ZOOMS}
    with contextlib.closing(LiveMap(daemon.socket, "--tiles", tiles)) as live:
        for centre in PLACES.values():
            browser.open("about:blank")
            browser.open(live.address + "#12/-40/-120")
            wait_for(lambda: bool(browser.run("return layers.children.length")), "the map to start")
            browser.run(DRAW, (-40, -120), 12, True)
            for zoom in ZOOMS:
                times[zoom].append(browser.run(DRAW, centre, zoom, tiles == "none"))
        return times, int(Path(f"/proc/{live.process.pid}/status").read_text().split("VmHWM:")[1].split()[0])


def run(options: argparse.Namespace) -> None:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="locationd-")))
        daemon = stack.enter_context(contextlib.closing(Daemon(folder, ["fixed:0,0"]))).start()
        browser = stack.enter_context(chromium(folder))
        print("Milliseconds: the median and the worst of " + ", ".join(PLACES) + ".\n")
        print("| Zoom | " + " | ".join(map(str, ZOOMS)) + " | The server's peak memory |")
        print("|---" * (len(ZOOMS) + 2) + "|")
        sources: dict[str, str | Path] = {
            "the offline map": "none",
            "one-colour tiles from a file": write_mbtiles(folder / "tiles", plain_tiles()),
        }
        for name, tiles in sources.items():
            times, memory = views(browser, daemon, tiles)
            cells = [f"{statistics.median(each):.0f}, {max(each):.0f}" for each in times.values()]
            print(f"| {name} | " + " | ".join(cells) + f" | {memory / 1000:.0f} MB |")
        print(f"\nLoad: {os.getloadavg()[0]:.1f}")
