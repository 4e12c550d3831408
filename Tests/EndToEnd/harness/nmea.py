"""Invented fixes and the NMEA that a receiver would send for them."""

import functools
import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone

KNOT = 1852 / 3600
EQUATORIAL_RADIUS = 6378137.0
ECCENTRICITY_SQUARED = 0.00669437999014

# Number, elevation, azimuth, SNR. The first eight are used in the fix.
SKY = [(2 * n + 1, 80 - 6 * n, 29 * n + 10, 46 - 2 * n) for n in range(12)]
USED = 8
EPOCH = ("GGA", "GSA", "GSV", "RMC")


@dataclass(frozen=True)
class Fix:
    time: datetime = datetime(2026, 3, 14, 10, tzinfo=timezone.utc)
    latitude: float = 47.25
    longitude: float = 8.5
    speed: float = 0.0
    course: float = 0.0
    altitude: float = 420.5
    separation: float = 47.3
    hdop: float = 0.9
    sigma: float = 1.5
    valid: bool = True

    @property
    def timestamp(self) -> str:
        return self.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def coordinate(self) -> dict[str, float]:
        return {"latitude": self.latitude, "longitude": self.longitude}

    def moved(self, metres: float, bearing: float) -> "Fix":
        """On the plane that touches WGS84 here: good to a centimetre over a few hundred metres."""
        latitude, direction = math.radians(self.latitude), math.radians(bearing)
        flattening = 1 - ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
        meridian = EQUATORIAL_RADIUS * (1 - ECCENTRICITY_SQUARED) / flattening**1.5
        parallel = EQUATORIAL_RADIUS * math.cos(latitude) / math.sqrt(flattening)
        return replace(
            self,
            latitude=self.latitude + math.degrees(metres * math.cos(direction) / meridian),
            longitude=self.longitude + math.degrees(metres * math.sin(direction) / parallel),
        )

    def after(self, seconds: float) -> "Fix":
        """Where this speed and course lead."""
        return replace(self.moved(self.speed * seconds, self.course), time=self.time + timedelta(seconds=seconds))


def track(start: Fix, count: int, period: float = 1.0) -> list[Fix]:
    """`count` fixes at the first one's speed and course."""
    fixes = [start]
    while len(fixes) < count:
        fixes.append(fixes[-1].after(period))
    return fixes


def sentence(body: str) -> bytes:
    return f"${body}*{functools.reduce(operator.xor, body.encode(), 0):02X}\r\n".encode()


def epoch(fix: Fix, kinds: Sequence[str] = EPOCH, talker: str = "GP") -> bytes:
    bodies = _bodies(fix)
    return b"".join(sentence(f"{talker}{kind},{body}") for kind in kinds for body in bodies[kind])


def stream(fixes: Iterable[Fix], kinds: Sequence[str] = EPOCH, talker: str = "GP") -> bytes:
    return b"".join(epoch(fix, kinds, talker) for fix in fixes)


def _angle(degrees: float, width: int, hemispheres: str) -> str:
    whole, millionths = divmod(round(abs(degrees) * 60e6), 60_000_000)
    return f"{whole:0{width}}{millionths / 1e6:09.6f},{hemispheres[degrees < 0]}"


def _bodies(fix: Fix) -> dict[str, list[str]]:
    time = f"{fix.time:%H%M%S}.{fix.time.microsecond // 10_000:02}"
    position = f"{_angle(fix.latitude, 2, 'NS')},{_angle(fix.longitude, 3, 'EW')}"
    status, mode, quality, dimensions = ("A", "A", 1, 3) if fix.valid else ("V", "N", 0, 1)
    knots = f"{fix.speed / KNOT:.3f}"
    used = ",".join(f"{satellite[0]:02}" if index < USED else "" for index, satellite in enumerate(SKY))
    seen = ["{:02},{:02},{:03},{:02}".format(*satellite) for satellite in SKY]
    return {
        "GGA": [f"{time},{position},{quality},{USED:02},{fix.hdop},{fix.altitude},M,{fix.separation},M,,"],
        "GLL": [f"{position},{time},{status},{mode}"],
        "GNS": [f"{time},{position},{mode}N,{USED:02},{fix.hdop},{fix.altitude},{fix.separation},,"],
        "GSA": [f"A,{dimensions},{used},{math.hypot(fix.hdop, 1.4):.1f},{fix.hdop},1.4"],
        "GST": [f"{time},1.0,{fix.sigma},{fix.sigma},0.0,{fix.sigma},{fix.sigma},{2 * fix.sigma}"],
        "GSV": [f"3,{part + 1},12,{','.join(seen[4 * part : 4 * part + 4])}" for part in range(3)],
        "RMC": [f"{time},{status},{position},{knots},{fix.course:.1f},{fix.time:%d%m%y},,,{mode}"],
        "VTG": [f"{fix.course:.1f},T,,M,{knots},N,{fix.speed * 3.6:.3f},K,{mode}"],
        "ZDA": [f"{time},{fix.time:%d,%m,%Y},00,00"],
    }
