"""Heading error before and after calibration, and the cost of 20 Hz, on simulated sensors read by the real daemon."""

import argparse
import contextlib
import math
import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import iio
from harness.client import Client
from harness.daemon import Daemon
from usage import cpu_seconds

SEEDS = 6
POSES = 16
# Each with whether there is an accelerometer, and the greatest tilt at which it is then judged.
SCENARIOS: dict[str, tuple[iio.Motion, bool, float]] = {
    "Tumble, tilted to 45°": (iio.tumble, True, 45),
    "Figure of eight, tilted to 45°": (iio.figure_of_eight, True, 45),
    "Level circle, no accelerometer": (iio.level_circle, False, 0),
}

# The error and the stated accuracy.
Reading = tuple[float, float]


@dataclass
class Trial:
    before: list[Reading]
    after: list[Reading]
    seconds: float


@contextlib.contextmanager
def board(seed: int, has_accelerometer: bool) -> Iterator[tuple[iio.Magnetometer, Daemon]]:
    with tempfile.TemporaryDirectory(prefix="locationd-") as folder:
        sensor = iio.Magnetometer(Path(folder) / "iio").with_iron(seed)
        if has_accelerometer:
            sensor.with_accelerometer()
        # The simulated field is that of this place.
        with contextlib.closing(Daemon(Path(folder), ["fixed:47.25,8.5"], iio_root=sensor.root)) as daemon:
            yield sensor, daemon.start()


def survey(sensor: iio.Magnetometer, client: Client, seed: int, tilt: float) -> list[Reading]:
    """The last heading after 0.7 s in each pose, if there is one."""
    chance = random.Random(seed)
    readings = []
    for step in range(POSES):
        pose = (360 * step / POSES, chance.uniform(-tilt, tilt), chance.uniform(-tilt, tilt))
        with sensor.moving(lambda _, pose=pose: pose):  # type: ignore[misc]
            time.sleep(0.5)
            client.drain("heading")
            time.sleep(0.2)
            events = client.drain("heading")[-1:]
        readings += [(iio.apart(event["magneticHeading"], pose[0]), event["headingAccuracy"]) for event in events]
    return readings


def trial(seed: int, motion: iio.Motion, has_accelerometer: bool, tilt: float) -> Trial:
    with board(seed, has_accelerometer) as (sensor, daemon):
        client = daemon.connect().subscribe("heading", headingFilter=0)
        before = survey(sensor, client, seed, tilt)
        start = time.monotonic()
        with sensor.moving(motion):
            client.call("calibrateHeading")
            end = client.wait(lambda message: message.get("state") in ("done", "failed"), "the calibration", 300)
        if end["state"] == "failed":
            raise RuntimeError(f"seed {seed}: {end['reason']}")
        seconds = time.monotonic() - start
        return Trial(before, survey(sensor, client, seed, tilt), seconds)


def cells(readings: list[Reading]) -> str:
    error = math.sqrt(sum(error**2 for error, _ in readings) / len(readings))
    within = sum(error <= accuracy for error, accuracy in readings) / len(readings)
    stated = sorted(accuracy for _, accuracy in readings)[len(readings) // 2]
    return f"{len(readings)} of {SEEDS * POSES} | {error:.1f}° | {stated:.1f}° | {within:.0%}"


def cost() -> str:
    with board(0, True) as (sensor, daemon), sensor.moving(iio.level_circle):
        client = daemon.connect().subscribe("heading", headingFilter=0)
        client.take("heading", 20)
        assert daemon.process
        start, used = time.monotonic(), cpu_seconds(daemon.process.pid)
        client.take("heading", 300)
        seconds, used = time.monotonic() - start, cpu_seconds(daemon.process.pid) - used
    return f"{300 / seconds:.1f} headings a second, with an accelerometer, cost {used / seconds:.2%} of a core."


def run(_: argparse.Namespace) -> None:
    print("These figures are simulated: 30 µT of hard iron, 15% soft iron, 0.5 µT of noise, and files for sysfs.\n")
    print("| Motion | Calibration | Poses with a heading | RMS error | Median `headingAccuracy` | Within it |")
    print("|---|---|---|---|---|---|")
    for name, scenario in SCENARIOS.items():
        with ThreadPoolExecutor(SEEDS) as pool:
            trials = [job.result() for job in [pool.submit(trial, seed, *scenario) for seed in range(SEEDS)]]
        print(f"| {name} | none | {cells([reading for one in trials for reading in one.before])} |")
        took = f"took up to {max(one.seconds for one in trials):.0f} s"
        print(f"| {name} | {took} | {cells([reading for one in trials for reading in one.after])} |", flush=True)
    print(f"\n{cost()}")
