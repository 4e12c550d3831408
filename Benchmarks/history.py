"""What the history costs an SD card, and how fast a day of it is read."""

import argparse
import contextlib
import multiprocessing
import os
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np

import voyages
from harness.client import Client, Message
from harness.daemon import Daemon
from harness.journey import circle
from harness.receiver import Receiver
from harness.syncs import SyncLog
from harness.waiting import wait_for
from voyages import Array, Random

# The daemon's timers and the receiver run this many times as fast as real ones.
CLOCK_RATE = 200
WEAR_SECONDS = 3 * 3600
# The files are made in this time, which is not counted.
SETTLING_SECONDS = 300
# Linux writes a changed page to the disk after about this many seconds.
WRITEBACK_SECONDS = 30
DAYS, SECONDS_A_DAY = 365, 7200
ROAD_SPEED, TOWN_SPEED = 20, 12


def road(random: Random, count: int, stops: bool = False) -> Array:
    """It winds all the time. With `stops`, it waits at a light for half a minute out of every three."""
    seconds = np.arange(count)
    heading = random.uniform(0, 7) + 0.8 * np.sin(seconds / 40) + 0.4 * np.sin(seconds / 13) + seconds / 900
    speed = np.clip(abs(seconds % 180 - 90) * 1.5 - 22, 0, TOWN_SPEED) if stops else ROAD_SPEED
    return np.asarray(np.cumsum(speed * np.exp(1j * heading)))


@contextlib.contextmanager
def board() -> Iterator[tuple[Daemon, Receiver]]:
    # /tmp may be in memory, where nothing counts as written.
    with tempfile.TemporaryDirectory(prefix="locationd-", dir="/var/tmp") as name, contextlib.ExitStack() as stack:
        receiver = Receiver(Path(name) / "tty").plug()
        stack.callback(receiver.unplug)
        yield stack.enter_context(contextlib.closing(Daemon(Path(name), [receiver.uri]))), receiver


def written(daemon: Daemon) -> int:
    """Bytes that it has sent towards the disk, in whole pages."""
    assert daemon.process
    return int(Path(f"/proc/{daemon.process.pid}/io").read_text().split("\nwrite_bytes:")[1].split()[0])


def write_back(folder: Path) -> None:
    for path in folder.glob("*.db*"):
        with path.open("rb") as file:
            os.fsync(file.fileno())


def wear(path: Array, request: Message) -> str:
    reception = voyages.receive(path, voyages.ORDINARY, np.random.default_rng(1))
    lines = voyages.nmea(reception).splitlines(keepends=True)
    with board() as (daemon, receiver):
        log = SyncLog(daemon, CLOCK_RATE)
        daemon.start().connect().call(**request)
        daemon.wait_for_source("searching")
        start, before = time.perf_counter(), None
        for index, second in enumerate(reception.seconds):
            if not before and second >= SETTLING_SECONDS:
                before = time.perf_counter(), log.counts(), written(daemon)
            time.sleep(max(0, start + second / CLOCK_RATE - time.perf_counter()))
            receiver.write(lines[2 * index] + lines[2 * index + 1])
            if second % WRITEBACK_SECONDS == 0:
                write_back(daemon.state_dir)
        assert before
        minutes, syncs = (time.perf_counter() - before[0]) * CLOCK_RATE / 60, log.counts() - before[1]
        megabytes = (written(daemon) - before[2]) / 1e6 / minutes * 60
    return f"{syncs['history'] / minutes:.2f} | {syncs['locationd'] / minutes:.2f} | {megabytes:.2f} MB"


def span(day: int) -> dict[str, str]:
    start = voyages.MIDNIGHT + timedelta(days=day)
    return {"from": f"{start:%Y-%m-%d}T00:00:00Z", "to": f"{start:%Y-%m-%d}T23:59:59Z"}


def read_day(client: Client, day: int) -> int:
    count = 0
    after: Message = {}
    while True:
        page = client.call("getHistory", limit=2000, **span(day), **after)
        count += len(page["locations"])
        if "next" not in page:
            return count
        after = {"after": page["next"]}


def read_days(daemon: Daemon) -> None:
    client = daemon.connect()
    for day in range(DAYS):
        read_day(client, day)


def drive_a_year(daemon: Daemon, receiver: Receiver, peer: sqlite3.Connection) -> None:
    client = daemon.start().connect()
    client.call("setHistory", enabled=True, keepDays=2 * DAYS)
    daemon.wait_for_source("searching")
    peer.execute("CREATE TABLE fixes (time INTEGER PRIMARY KEY, latitude, longitude, speed, course, hdop)")
    random = np.random.default_rng(2)
    for day in range(DAYS):
        heard = voyages.receive(road(random, SECONDS_A_DAY, stops=day % 2 == 0), voyages.ORDINARY, random)
        receiver.write(voyages.nmea(heard, day))
        columns = day * voyages.DAY + heard.seconds, *voyages.coordinate(heard.position)
        rest = abs(heard.velocity), np.angle(heard.velocity), heard.hdop
        rows = zip(*(column.tolist() for column in (*columns, *rest)), strict=True)
        peer.executemany("INSERT INTO fixes VALUES (?, ?, ?, ?, ?, ?)", rows)
    peer.commit()
    wait_for(lambda: read_day(client, DAYS - 1), "the last day")
    daemon.restart()


def fix_delays(daemon: Daemon, receiver: Receiver) -> tuple[list[float], list[float]]:
    """Milliseconds from the pty to a subscriber: with nobody else, and while another client reads day after day."""
    random, client = np.random.default_rng(3), daemon.listen()
    lines = iter(voyages.nmea(voyages.receive(road(random, 7200), voyages.ORDINARY, random), DAYS).splitlines(True))

    def delay() -> float:
        time.sleep(0.01)
        data, start = next(lines) + next(lines), time.perf_counter()
        receiver.write(data)
        client.next("location")
        return (time.perf_counter() - start) * 1e3

    receiver.write(b"".join(next(lines) for _ in range(20)))
    time.sleep(1)
    client.drain("location")
    alone = [delay() for _ in range(500)]
    beside: list[float] = []
    reader = multiprocessing.get_context("fork").Process(target=read_days, args=[daemon])
    reader.start()
    while reader.is_alive() and len(beside) < 500:
        beside.append(delay())
    reader.join()
    return alone, beside


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.1f} ms, at worst {max(values):.1f} ms"


def year() -> None:
    with board() as (daemon, receiver), contextlib.closing(sqlite3.connect(daemon.config.with_name("peer"))) as peer:
        drive_a_year(daemon, receiver, peer)
        client, points, ours, theirs = daemon.connect(), 0, [], []
        for day in range(DAYS):
            start = time.perf_counter()
            points += read_day(client, day)
            middle = time.perf_counter()
            bounds = day * voyages.DAY, (day + 1) * voyages.DAY
            peer.execute("SELECT * FROM fixes WHERE time >= ? AND time < ?", bounds).fetchall()
            ours.append((middle - start) * 1e3)
            theirs.append((time.perf_counter() - middle) * 1e3)
        size = sum(path.stat().st_size for path in daemon.state_dir.glob("history.db*"))
        (fixes,) = peer.execute("SELECT count(*) FROM fixes").fetchone()
        print("\n| A year of two hours a day | Points | Stored | Reading a day |\n|---|---|---|---|")
        print(f"| locationd, over the socket | {points:,} | {size / 1e6:.0f} MB | {spread(ours)} |")
        size = daemon.config.with_name("peer").stat().st_size
        print(f"| every fix in SQLite, read in-process | {fixes:,} | {size / 1e6:.0f} MB | {spread(theirs)} |")
        alone, beside = fix_delays(daemon, receiver)
        print(f"\nA fix takes {spread(alone)}; while days are read, {spread(beside)}.")


def run(options: argparse.Namespace) -> None:
    random, record = np.random.default_rng(0), {"op": "setHistory", "enabled": True}
    far = {"op": "addRegion", **circle("far", 10, east=-200_000)}
    print("| | Syncs a minute: `history.db` | `locationd.db` | Written an hour, in all |\n|---|---|---|---|")
    cases: list[tuple[str, Array, Message]] = [
        ("Open road, history off", road(random, WEAR_SECONDS), far),
        ("Open road", road(random, WEAR_SECONDS), record),
        ("Town, a stop every 3 minutes", road(random, WEAR_SECONDS, stops=True), record),
        (
            "At anchor, with an alarm",
            voyages.at_anchor(random, WEAR_SECONDS).path,
            far | circle("a", 60, alarm="outside"),
        ),
    ]
    for name, path, request in cases:
        print(f"| {name} | {wear(path, request)} |", flush=True)
    year()
