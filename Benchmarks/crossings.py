"""False, missed and late region events on simulated days, beside a plain inside test."""

import argparse
import contextlib
import functools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

import voyages
from harness.daemon import Daemon
from voyages import Array, Random, Reception, Voyage

# The second at which it was reported, and whether it is an entry.
Event = tuple[float, bool]

# Each with its number of seeded runs.
SCENARIOS: dict[str, tuple[Callable[[Random], Voyage], int]] = {
    "At anchor, 40 m": (voyages.at_anchor, 30),
    "Dragging, 40 m": (voyages.dragging, 30),
    "Walking, 15 m": (functools.partial(voyages.moving, speed=1.4, radius=15), 12),
    "Cycling, 50 m": (functools.partial(voyages.moving, speed=5, radius=50), 12),
    "Driving, 100 m": (functools.partial(voyages.moving, speed=14, radius=100), 12),
}


@dataclass
class Score:
    days: float = 0
    false: int = 0
    missed: int = 0
    missed_with_good_fixes: int = 0
    delays: list[float] = field(default_factory=list)

    def add(self, events: list[Event], depth: Array, reception: Reception) -> None:
        """A true crossing goes from over 5 m on one side to over 5 m on the other. All other events are false."""
        clear = np.flatnonzero(abs(depth) > 5)
        turns = np.flatnonzero(np.diff(depth[clear] > 0))
        is_initial = bool(events) and bool((depth[: int(events[0][0]) + 1] > 0).all())
        events = events[is_initial:]
        for turn in turns:
            left, arrived = clear[turn], clear[turn + 1]
            is_entry = bool(depth[arrived] > 0)
            crossed = left + np.argmax((depth[left:] > 0) == is_entry) - 0.5
            # Error may bring a report forward, but not to before the approach.
            near = np.flatnonzero(abs(depth[:left]) > 15)
            earliest = max(near[-1] if len(near) else 0, left - 600)
            match = next((event for event in events if event[1] == is_entry and event[0] >= earliest), None)
            if match is None:
                self.missed += 1
                good = (abs(reception.seconds - crossed) < 20) & (reception.hdop < 3)
                self.missed_with_good_fixes += int(good.sum() == 40)
            else:
                events.remove(match)
                self.delays.append(match[0] - crossed)
        self.false += len(events)

    def cells(self) -> str:
        delays = "{:.1f} s, {:.1f} s".format(*np.percentile(self.delays, [50, 95])) if self.delays else ""
        crossings = self.missed + len(self.delays)
        missed = f"{self.missed} ({self.missed_with_good_fixes}) of {crossings}"
        return f"{self.false:,} ({self.false / self.days:.2f}) | {missed} | {delays}"


def plain_events(reception: Reception, centre: complex, radius: float) -> list[Event]:
    inside = abs(reception.position - centre) < radius
    return [(reception.seconds[n], inside[n]) for n in np.flatnonzero(np.diff(inside, prepend=False))]


def daemon_events(reception: Reception, voyage: Voyage) -> list[list[Event]]:
    config = "".join(
        "[region {}]\nlatitude = {:.9f}\nlongitude = {:.9f}\nradius = {}\n".format(
            index, *voyages.coordinate(complex(centre)), radius
        )
        for index, (centre, radius) in enumerate(voyage.circles)
    )
    with tempfile.TemporaryDirectory(prefix="locationd-") as folder:
        log = Path(folder) / "day.nmea"
        log.write_bytes(voyages.nmea(reception))
        with contextlib.closing(Daemon(Path(folder), [f"replay:{log}?speed=0"], config)) as daemon:
            daemon.start()
            while "has finished" not in daemon.wait_for_source("unavailable")["reason"]:
                pass
            client = daemon.connect()
            # Its reply follows the commit of all events so far.
            client.call("addRegion", identifier="last", latitude=0, longitude=0, radius=1)
            messages = client.subscribe("region", since=0).drain("region")
    events: list[list[Event]] = [[] for _ in voyage.circles]
    for message in messages:
        reported = datetime.fromisoformat(message["location"]["timestamp"].replace("Z", "+00:00")) - voyages.MIDNIGHT
        events[int(message["identifier"])].append((reported.total_seconds(), message["event"] == "enter"))
    return events


def run(_: argparse.Namespace) -> None:
    print("| Errors | Scenario | Days | Rule | False events (a day) | Missed (with good fixes) | Delay: median, p95 |")
    print("|---|---|---|---|---|---|---|")
    for label, errors in ("ordinary", voyages.ORDINARY), ("harsh", voyages.HARSH):
        for name, (make, runs) in SCENARIOS.items():
            ours, plain = Score(), Score()
            for seed in range(runs):
                random = np.random.default_rng([seed, *name.encode()])
                voyage = make(random)
                reception = voyages.receive(voyage.path, errors, random)
                ours.days = plain.days = ours.days + len(voyage.path) / voyages.DAY
                for events, (centre, radius) in zip(daemon_events(reception, voyage), voyage.circles, strict=True):
                    depth = radius - abs(voyage.path - centre)
                    ours.add(events, depth, reception)
                    plain.add(plain_events(reception, centre, radius), depth, reception)
            for rule, score in ("locationd", ours), ("inside test", plain):
                print(f"| {label} | {name} | {score.days:.1f} | {rule} | {score.cells()} |", flush=True)
