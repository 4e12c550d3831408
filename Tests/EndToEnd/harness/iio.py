"""Sysfs trees as the kernel's IIO drivers lay them out, and a board that can be turned."""

import contextlib
import math
import os
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

Vector = Sequence[float]
Matrix = Sequence[Vector]
# Heading, pitch and roll in degrees, by the seconds since it began.
Motion = Callable[[float], tuple[float, float, float]]

IDENTITY = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
EARTH = (0.0, 21.0, -43.5)


@dataclass(frozen=True)
class Driver:
    name: str
    # One that is shared, or one for each axis; likewise the offsets.
    scales: Vector
    matrix_file: str | None = None
    offsets: Vector = ()
    rate_file: str | None = None
    rate: int = 10
    channel: str = "magn"


RATE = "in_magn_sampling_frequency"
AK8975 = Driver("ak8975", (0.003515, 0.003046, 0.002601), "in_mount_matrix")
HMC5883L = Driver("hmc5883l", (0.000009174,), "in_mount_matrix", rate_file=RATE)
LIS3MDL = Driver("lis3mdl", (0.000146,) * 3, "mount_matrix", rate_file="sampling_frequency", rate=1)
BMC150 = Driver("bmc150_magn", (0.000625,), "in_mount_matrix", rate_file=RATE)
MMC35240 = Driver("mmc35240", (0.001,), rate_file=RATE)
RM3100 = Driver("rm3100", (0.000133,), rate_file=RATE)
HID = Driver("magn_3d", (0.001,), offsets=(-120,), rate_file=RATE)
MPU9250 = Driver("mpu9250", (0.0015,) * 3, "in_magn_mount_matrix", offsets=(40, -75, 12))
ACCELEROMETER = Driver("adxl355", (0.000598,), "in_accel_mount_matrix", channel="accel")


def apart(first: float, second: float) -> float:
    return abs((first - second + 180) % 360 - 180)


def aboard(vector: Vector, heading: float, pitch: float = 0, roll: float = 0) -> Vector:
    """From east, north and up to the board's axes."""

    def turn(first: float, second: float, degrees: float) -> tuple[float, float]:
        sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
        return first * cosine - second * sine, first * sine + second * cosine

    x, y = turn(vector[0], vector[1], heading)
    z, y = turn(vector[2], y, pitch)
    x, z = turn(x, z, roll)
    return x, y, z


def times(matrix: Matrix, vector: Vector) -> Vector:
    return [sum(a * b for a, b in zip(row, vector, strict=True)) for row in matrix]


def tumble(seconds: float) -> tuple[float, float, float]:
    return 67 * seconds, 85 * math.sin(seconds * 0.86), 41 * seconds


def figure_of_eight(seconds: float) -> tuple[float, float, float]:
    return 30 * seconds, 50 * math.sin(seconds * 1.5), 50 * math.sin(seconds * 3)


def level_circle(seconds: float) -> tuple[float, float, float]:
    return 45 * seconds, 0, 0


class Sensor:
    """Three axes in a device's folder."""

    def __init__(self, root: Path, driver: Driver, matrix: Matrix = IDENTITY, index: int = 0) -> None:
        self.root = root
        self.folder = root / f"iio:device{index}"
        self._driver = driver
        self._matrix = matrix
        self.folder.mkdir(parents=True, exist_ok=True)
        files: dict[str, object] = {"name": driver.name}
        for kind, values in ("scale", driver.scales), ("offset", driver.offsets):
            for axis, value in zip([""] if len(values) == 1 else ["x_", "y_", "z_"], values, strict=False):
                files[f"in_{driver.channel}_{axis}{kind}"] = f"{value:.9f}"
        if driver.matrix_file:
            files[driver.matrix_file] = "; ".join(", ".join(map(str, row)) for row in matrix)
        if driver.rate_file:
            files[driver.rate_file] = driver.rate
        for name, content in files.items():
            (self.folder / name).write_text(f"{content}\n")

    def set(self, vector: Vector) -> None:
        """The axes change one after another, so a reader may see one mixed sample."""
        scales, offsets = self._driver.scales, self._driver.offsets or (0,)
        for index, value in enumerate(times(list(zip(*self._matrix, strict=True)), vector)):
            raw = value / scales[index % len(scales)] - offsets[index % len(offsets)]
            self.set_raw("xyz"[index], str(round(raw)))

    def set_raw(self, axis: str, text: str) -> None:
        # Sysfs keeps its inodes and never shows an empty file, so this neither renames nor truncates first.
        descriptor = os.open(self.folder / f"in_{self._driver.channel}_{axis}_raw", os.O_WRONLY | os.O_CREAT, 0o644)
        os.ftruncate(descriptor, os.write(descriptor, f"{text}\n".encode()))
        os.close(descriptor)


class Magnetometer(Sensor):
    def __init__(self, root: Path, driver: Driver = BMC150, matrix: Matrix = IDENTITY, index: int = 0) -> None:
        super().__init__(root, driver, matrix, index)
        self.earth: Vector = EARTH
        self.hard_iron: Vector = (0, 0, 0)
        self.soft_iron: Matrix = IDENTITY
        self.noise = 0.0
        self.random = random.Random(0)
        self.accelerometer: Sensor | None = None
        self.point(0)

    def with_accelerometer(self, matrix: Matrix = IDENTITY, index: int = 7) -> "Magnetometer":
        self.accelerometer = Sensor(self.root, ACCELEROMETER, matrix, index)
        self.point(0)
        return self

    def with_iron(self, seed: int = 0) -> "Magnetometer":
        """30 µT of hard iron, 15% of soft iron each way, and 0.5 µT of noise."""
        self.random = random.Random(seed)
        self.hard_iron = aboard((30, 0, 0), *(self.random.uniform(0, 360) for _ in range(3)))
        pose = [self.random.uniform(0, 360) for _ in range(3)]
        long, short = aboard((1, 0, 0), *pose), aboard((0, 1, 0), *pose)
        self.soft_iron = [
            [(i == j) + 0.15 * (long[i] * long[j] - short[i] * short[j]) for j in range(3)] for i in range(3)
        ]
        self.noise = 0.5
        self.point(0)
        return self

    def point(self, heading: float, pitch: float = 0, roll: float = 0) -> None:
        field = zip(times(self.soft_iron, aboard(self.earth, heading, pitch, roll)), self.hard_iron, strict=True)
        self.set([(part + iron + self.random.gauss(0, self.noise)) / 100 for part, iron in field])
        if self.accelerometer:
            gravity = aboard((0, 0, 9.81), heading, pitch, roll)
            self.accelerometer.set([part + self.random.gauss(0, self.noise / 10) for part in gravity])

    @contextlib.contextmanager
    def moving(self, motion: Motion) -> Iterator[None]:
        """Follows the motion in the background, with fresh noise for every sample."""
        start, over = time.monotonic(), threading.Event()

        def move() -> None:
            while not over.wait(0.02):
                self.point(*motion(time.monotonic() - start))

        self.point(*motion(0))
        mover = threading.Thread(target=move)
        mover.start()
        try:
            yield
        finally:
            over.set()
            mover.join()
