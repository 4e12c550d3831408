"""The Wi-Fi bridge and the real daemon on UJIIndoorLoc's real scans, beside a plain nearest neighbour."""

import argparse
import contextlib
import lzma
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.bridge import Bridge
from harness.daemon import Daemon
from harness.programs import PROJECT
from harness.surroundings import scan
from usage import megabytes

Table = NDArray[np.float64]

DATA = PROJECT.parent / "shared/wifi"
ACCESS_POINTS, UNHEARD = 520, 100
FLOOR, BUILDING = 522, 523
EARTH_RADIUS = 6_378_137
SURVEY_ACCURACY = 1.0


@dataclass
class Score:
    count: int
    errors: list[float] = field(default_factory=list)
    right_floors: int = 0
    accuracies: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    learning: str = ""

    def note(self, row: Table, latitude: float, longitude: float, floor: float | None) -> None:
        true_latitude, true_longitude = degrees(row)
        east = (longitude - true_longitude) * np.cos(np.radians(latitude))
        self.errors.append(EARTH_RADIUS * np.radians(np.hypot(east, latitude - true_latitude)))
        self.right_floors += floor == row[FLOOR]

    def row(self, name: str) -> str:
        cells = [name, f"{len(self.errors) / self.count:.1%} of {self.count}", "", "", "", ""]
        if self.errors:
            cells[2:5] = [f"{metres:.1f} m" for metres in np.percentile(self.errors, [50, 95])] + [
                f"{self.right_floors / len(self.errors):.1%}"
            ]
        if self.accuracies:
            shares = np.array(self.errors) / self.accuracies
            cells[5] = f"{np.mean(shares <= 1):.0%}; {np.mean(shares <= 3):.0%}"
        placing = ", ".join(f"{seconds * 1000:.1f}" for seconds in np.percentile(self.seconds, [50, 99, 100]))
        return f"| {' | '.join(cells)} | {self.learning} | {placing} ms |"


def degrees(row: Table) -> tuple[float, float]:
    """The files have metres of Web Mercator."""
    east, north = row[ACCESS_POINTS:FLOOR] / EARTH_RADIUS
    return np.degrees(np.arctan(np.sinh(north))), np.degrees(east)


def levels(row: Table, copy: int = 0) -> dict[int, float]:
    heard = np.flatnonzero(row[:ACCESS_POINTS] != UNHEARD)
    # Real addresses are in no order, which costs an index more.
    return {(int(number) + 1000 * copy) * 2_654_435_761 % 2**32: int(row[number]) for number in heard}


def survey(rows: Table, copies: int) -> Iterator[bytes]:
    """Each copy is another town, with other access points."""
    for copy in range(copies):
        for row in rows:
            latitude, longitude = degrees(row)
            place = {"latitude": latitude + copy, "longitude": longitude, "accuracy": SURVEY_ACCURACY}
            yield scan(levels(row, copy), **place, floor=int(row[FLOOR]))


def nearest_neighbour(training: Table, validation: Table) -> Score:
    def strengths(rows: Table) -> Table:
        return np.where(rows[:, :ACCESS_POINTS] == UNHEARD, 0, rows[:, :ACCESS_POINTS] + 105).astype(np.float32)

    score, learned = Score(len(validation)), strengths(training)
    squares = (learned**2).sum(axis=1)
    for row, heard in zip(validation, strengths(validation), strict=True):
        start = time.perf_counter()
        nearest = training[np.argmin(squares - 2 * (learned @ heard))]
        score.seconds.append(time.perf_counter() - start)
        score.note(row, *degrees(nearest), nearest[FLOOR])
    return score


def ours(training: Table, validation: Table, copies: int = 1) -> Score:
    marker = training[np.argmax((training[:, :ACCESS_POINTS] != UNHEARD).sum(axis=1))]
    score = Score(len(validation))
    with tempfile.TemporaryDirectory(prefix="locationd-") as path, contextlib.ExitStack() as stack:
        folder = Path(path)
        with (folder / "survey").open("wb") as file:
            file.writelines(survey(training, copies))
        os.mkfifo(folder / "scans")
        daemon = stack.enter_context(contextlib.closing(Daemon(folder / "daemon", ["provider:wifi"]))).start()
        flags = ["wifi", "--survey", folder / "survey", "--scans", folder / "scans"]
        bridge = stack.enter_context(contextlib.closing(Bridge(folder / "bridge", daemon.socket, flags)))
        start = time.perf_counter()
        bridge.launch().wait_for_log("learned", timeout=900)
        assert bridge.process
        size = sum(each.stat().st_size for each in bridge.state_dir.iterdir()) / 1e6
        peak = megabytes(bridge.process.pid, "VmHWM")
        score.learning = f"{time.perf_counter() - start:.1f} s, {peak:.0f} MB; {size:.0f} MB on disk"
        daemon.wait_for_source("idle")
        client = daemon.connect().subscribe("location")
        fifo = stack.enter_context((folder / "scans").open("wb", buffering=0))
        has_position = False
        for row in validation:
            # A scan that is not placed shows only as the end of the position before it.
            if not has_position:
                fifo.write(scan(levels(marker)))
                client.next("location")
                client.pending.clear()
            line = scan(levels(row))
            start = time.perf_counter()
            fifo.write(line)
            answer = client.wait(lambda message: message["type"] in ("location", "error"), "an answer")
            score.seconds.append(time.perf_counter() - start)
            if has_position := answer["type"] == "location":
                score.note(row, answer["latitude"], answer["longitude"], answer.get("floor"))
                score.accuracies.append(answer["horizontalAccuracy"])
    return score


def run(options: argparse.Namespace) -> None:
    if not DATA.is_dir():
        print(f"Skipped: this needs UJIIndoorLoc's trainingData.csv and validationData.csv, as .xz, in {DATA}.")
        return
    training, validation = (
        np.loadtxt(lzma.decompress((DATA / f"{name}Data.csv.xz").read_bytes()).splitlines(), delimiter=",", skiprows=1)
        for name in ("training", "validation")
    )
    print("| | Placed | Median | 95% | Right floor | Within 1; 3 accuracies | Learning | Placing: 50%, 99%, worst |")
    print("|---|---|---|---|---|---|---|---|")
    print(nearest_neighbour(training, validation).row("Nearest neighbour"))
    print(ours(training, validation).row("locationd"))
    print(ours(training, validation, copies=11).row("with ten times as many elsewhere"))
    for building in range(3):
        others, unseen = training[training[:, BUILDING] != building], validation[validation[:, BUILDING] == building]
        print(ours(others, unseen).row(f"in building {building}, which was not learned"))
