"""What many regions and a large polygon cost, beside Shapely."""

import argparse
import contextlib
import json
import sqlite3
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from shapely.geometry import Point, Polygon, box  # type: ignore[import]
from shapely.prepared import prep  # type: ignore[import]
from shapely.strtree import STRtree  # type: ignore[import]

import voyages
from harness.client import Client, Message
from harness.daemon import Daemon
from harness.nmea import Fix, stream, track
from usage import cpu_seconds, megabytes
from voyages import Array

COUNT = 100_000
FIXES = 50_000


@dataclass(frozen=True)
class Cost:
    adding: float
    slowest_addition: float
    restart: float
    per_fix: float
    resident: float
    events: int


def circle(name: str, centre: complex, radius: float) -> Message:
    latitude, longitude = voyages.coordinate(centre)
    return {"op": "addRegion", "identifier": name, "latitude": latitude, "longitude": longitude, "radius": radius}


def add_all(client: Client, requests: list[Message]) -> float:
    lines = b"".join(json.dumps(request).encode() + b"\n" for request in requests)
    start = time.perf_counter()
    sender = threading.Thread(target=client.send, args=[lines])
    sender.start()
    with client.socket.makefile("rb") as replies:
        for _ in requests:
            assert (line := replies.readline()).startswith(b'{"type":"reply"'), line
    sender.join()
    return time.perf_counter() - start


def measure(requests: list[Message], log: bytes) -> Cost:
    """The log appears only after the restart, so that its cost stands alone."""
    with tempfile.TemporaryDirectory(prefix="locationd-") as name:
        folder = Path(name)
        with contextlib.closing(Daemon(folder, [f"replay:{folder}/log?speed=0"])) as daemon:
            client = daemon.start().connect()
            adding = add_all(client, requests)
            slowest = max(add_all(client, [circle("one more", 9e5, radius)]) for radius in range(1, 21))
            client.call("removeRegion", identifier="one more")
            assert daemon.process
            resident = megabytes(daemon.process.pid, "VmHWM")
            daemon.stop()
            start = time.perf_counter()
            client = daemon.start().connect()
            restart = time.perf_counter() - start
            (folder / "new").write_bytes(log)
            before = cpu_seconds(daemon.process.pid)
            client.subscribe("status")
            (folder / "new").rename(folder / "log")
            client.wait(lambda message: "has finished" in str(message), "the end of the replay")
            cpu = cpu_seconds(daemon.process.pid) - before
            resident = max(resident, megabytes(daemon.process.pid, "VmHWM"))
        with contextlib.closing(sqlite3.connect(daemon.state_dir / "locationd.db")) as database:
            (events,) = database.execute("SELECT count(*) FROM journal WHERE topic = 'region'").fetchone()
    return Cost(adding, slowest, restart, cpu / FIXES, resident, events)


def shapely_row(name: str, build: Callable[[], Callable[[Any], object]], path: Array) -> None:
    start = time.process_time()
    ask = build()
    built = time.process_time()
    points = [Point(place.real, place.imag) for place in path]
    start_asking = time.process_time()
    for point in points:
        ask(point)
    per_fix = (time.process_time() - start_asking) / len(points)
    print(f"| {name} | {built - start:.2f} s | | | {per_fix * 1e6:.1f} µs | | |")


def run(options: argparse.Namespace) -> None:
    random = np.random.default_rng(1)
    # A ring road of 5 km radius, at 14 m/s, among circles that are spread over 300 km by 300 km.
    angles = np.arange(FIXES) * 14 / 5000
    path = 5000 * np.exp(1j * angles)
    centres = (random.uniform(-1.5e5, 1.5e5, COUNT) + 1j * random.uniform(-1.5e5, 1.5e5, COUNT)).tolist()
    radii = random.uniform(30, 200, COUNT).tolist()
    turn = np.linspace(0, 2 * np.pi, COUNT)
    # A ragged coast that the road crosses six times a lap.
    coast = (5000 + 400 * np.sin(3 * turn) + 10 * np.sin(500 * turn)) * np.exp(1j * turn)
    coast[-1] = coast[0]
    ring = np.round(np.stack(voyages.coordinate(coast)[::-1], axis=1), 8).tolist()
    fixes = [
        Fix(fix.time, *voyages.coordinate(place), speed=14, course=-np.degrees(angle) % 360)
        for fix, place, angle in zip(track(Fix(), FIXES), path.tolist(), angles.tolist(), strict=True)
    ]
    log = stream(fixes)
    loads: dict[str, list[Message]] = {
        "1 circle": [circle("c", 400, 5000)],
        f"{COUNT:,} circles": [circle(f"place {n}", centres[n], radii[n]) for n in range(COUNT)],
        f"a polygon of {COUNT:,} vertices": [
            {"op": "addRegion", "identifier": "coast", "geometry": {"type": "Polygon", "coordinates": [ring]}}
        ],
    }
    rounds = [[measure(requests, log) for requests in loads.values()] for _ in range(options.rounds)]
    print("| Regions | Adding | One more, at worst | Restart | CPU per fix | Peak resident | Events |")
    print("|---|---|---|---|---|---|---|")
    base = np.median([costs[0].per_fix for costs in rounds])
    for name, costs in zip(loads, zip(*rounds, strict=True), strict=True):
        adding, restart, per_fix = np.median([(cost.adding, cost.restart, cost.per_fix) for cost in costs], axis=0)
        print(
            f"| locationd, {name} | {adding:.2f} s | {max(cost.slowest_addition for cost in costs) * 1e3:.0f} ms "
            f"| {restart:.2f} s | {per_fix * 1e6:.1f} µs ({per_fix / base:.2f}x) "
            f"| {max(cost.resident for cost in costs):.1f} MB | {costs[0].events} |"
        )

    def tree() -> Callable[[Any], object]:
        boxes = [box(c.real - r, c.imag - r, c.real + r, c.imag + r) for c, r in zip(centres, radii, strict=True)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            index = STRtree(boxes)
        index.query(Point(0, 0))
        return lambda point: index.query(point)

    def prepared() -> Callable[[Any], object]:
        area = prep(Polygon(np.stack([coast.real, coast.imag], axis=1)))
        return lambda point: area.contains(point)

    shapely_row(f"Shapely STRtree, {COUNT:,} boxes, query alone", tree, path)
    shapely_row("Shapely, the polygon prepared, `contains` alone", prepared, path)
