"""The UBX frames that a u-blox receiver would send for invented fixes."""

import itertools
import struct
from datetime import datetime, timezone

from .nmea import SKY, USED, Fix

STANDARD, RTK_FIXED = 0x01, 0x83
GPS_ORIGIN = datetime(1980, 1, 6, tzinfo=timezone.utc)
LEAP_SECONDS = 18


def frame(kind: int, number: int, payload: bytes) -> bytes:
    body = struct.pack("<BBH", kind, number, len(payload)) + payload
    return b"\xb5\x62" + body + bytes([sum(body) % 256, sum(itertools.accumulate(body)) % 256])


def _time_of_week(fix: Fix) -> bytes:
    return struct.pack("<I", round(((fix.time - GPS_ORIGIN).total_seconds() + LEAP_SECONDS) * 1000) % 604_800_000)


def pvt(fix: Fix, flags: int = STANDARD, course_accuracy: float = 5) -> bytes:
    """The fix's `sigma` is its accuracy."""
    time = struct.pack("<H5BBIi", *fix.time.timetuple()[:6], 7, 30, fix.time.microsecond * 1000)
    state = struct.pack("<4B", 3, flags if fix.valid else 0, 0, USED)
    metres = (fix.altitude + fix.separation, fix.altitude, fix.sigma, 2 * fix.sigma)
    place = struct.pack(
        "<6i", *(round(each * 1e7) for each in (fix.longitude, fix.latitude)), *(round(each * 1e3) for each in metres)
    )
    motion = struct.pack("<12x4i", round(fix.speed * 1e3), round(fix.course * 1e5), 40, round(course_accuracy * 1e5))
    return frame(1, 0x07, _time_of_week(fix) + time + state + place + motion + struct.pack("<H14x", 170))


def dop(fix: Fix) -> bytes:
    return frame(1, 0x04, _time_of_week(fix) + struct.pack("<7H", 190, 170, 90, 140, round(fix.hdop * 100), 60, 60))


def sat(fix: Fix) -> bytes:
    entries = (
        struct.pack("<3BbhhI", 0, number, snr, elevation, azimuth, 0, 8 * (index < USED))
        for index, (number, elevation, azimuth, snr) in enumerate(SKY)
    )
    return frame(1, 0x35, _time_of_week(fix) + struct.pack("<BB2x", 1, len(SKY)) + b"".join(entries))


def baseline(fix: Fix, heading: float) -> bytes:
    """NAV-RELPOSNED of two antennas a metre apart on one vehicle."""
    direction = struct.pack("<12xii24xI4xI", 100, round(heading * 1e5), 40_000, 0x137)
    return frame(1, 0x3C, b"\x01\0\0\0" + _time_of_week(fix) + direction)


def epoch(fix: Fix, flags: int = STANDARD) -> bytes:
    return pvt(fix, flags) + sat(fix) + dop(fix) + frame(1, 0x61, _time_of_week(fix))
