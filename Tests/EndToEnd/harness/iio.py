"""A sysfs tree as the kernel's IIO magnetometer drivers lay it out."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

Vector = tuple[float, float, float]

IDENTITY = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
HORIZONTAL_FIELD = 21.0
VERTICAL_FIELD = -43.5


@dataclass(frozen=True)
class Driver:
    name: str
    scales: Vector
    matrix_file: str | None = None
    offset: int | None = None


AK8975 = Driver("ak8975", (0.003515, 0.003046, 0.002601), "in_mount_matrix")
BMC150 = Driver("bmc150_magn", (0.000625,) * 3, "in_mount_matrix")
LIS3MDL = Driver("lis3mdl", (0.000146,) * 3, "mount_matrix")
HID = Driver("magn_3d", (0.001,) * 3, offset=-120)


def level_field(heading: float) -> Vector:
    """In microtesla, for a level device whose y axis has this magnetic heading."""
    angle = math.radians(heading)
    return (-HORIZONTAL_FIELD * math.sin(angle), HORIZONTAL_FIELD * math.cos(angle), VERTICAL_FIELD)


class Magnetometer:
    def __init__(
        self, root: Path, driver: Driver = BMC150, matrix: tuple[Vector, ...] = IDENTITY, index: int = 0
    ) -> None:
        self.root = root
        self.folder = root / f"iio:device{index}"
        self._driver = driver
        self._matrix = matrix
        self.folder.mkdir(parents=True)
        files: dict[str, object] = {"name": driver.name}
        if driver in (AK8975, LIS3MDL):
            files |= {f"in_magn_{axis}_scale": f"{scale:f}" for axis, scale in zip("xyz", driver.scales, strict=True)}
        else:
            files["in_magn_scale"] = f"{driver.scales[0]:f}"
        if driver.offset is not None:
            files["in_magn_offset"] = driver.offset
        if driver.matrix_file:
            files[driver.matrix_file] = "; ".join(", ".join(map(str, row)) for row in matrix)
        for name, value in files.items():
            (self.folder / name).write_text(f"{value}\n")
        self.point(0)

    def point(self, heading: float) -> None:
        """Turns the device. The axes change one after another, so a reader may see one mixed sample."""
        field = level_field(heading)
        for column, axis in enumerate("xyz"):
            gauss = sum(self._matrix[row][column] * field[row] for row in range(3)) / 100
            self.set_raw(axis, str(round(gauss / self._driver.scales[column]) - (self._driver.offset or 0)))

    def set_raw(self, axis: str, text: str) -> None:
        # Sysfs keeps its inodes and never shows an empty file, so this neither renames nor truncates first.
        descriptor = os.open(self.folder / f"in_magn_{axis}_raw", os.O_WRONLY | os.O_CREAT, 0o644)
        os.ftruncate(descriptor, os.write(descriptor, f"{text}\n".encode()))
        os.close(descriptor)
