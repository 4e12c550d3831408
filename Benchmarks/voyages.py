"""Simulated days: where a receiver really is each second, and the NMEA that it sends.

Positions are complex numbers of metres: east, and north as the imaginary part.
"""

import itertools
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from harness.nmea import KNOT, Fix

Array = np.ndarray[Any, Any]
Random = np.random.Generator

DAY = 86_400
ORIGIN = Fix()
MIDNIGHT = ORIGIN.time - timedelta(hours=ORIGIN.time.hour)
DEGREES_NORTH = ORIGIN.moved(1, 0).latitude - ORIGIN.latitude
DEGREES_EAST = ORIGIN.moved(1, 90).longitude - ORIGIN.longitude


@dataclass(frozen=True)
class Errors:
    # Multiplies the drifting error. The receiver's HDOP does not admit to it.
    scale: float
    reflections_per_hour: float
    # The share of reflections that build up and fade, not come and go at once.
    gradual: float


ORDINARY = Errors(scale=1, reflections_per_hour=2, gradual=0)
HARSH = Errors(scale=1.5, reflections_per_hour=6, gradual=0.5)
# Seconds. A real receiver with a weak signal was off for this long at a time, and took up to 30 s to get there.
LONGEST_REFLECTION = 260
LONGEST_RISE = 30


@dataclass(frozen=True)
class Voyage:
    path: Array
    # Centre and radius.
    circles: list[tuple[complex, float]]


@dataclass(frozen=True)
class Reception:
    seconds: Array
    position: Array
    velocity: Array
    hdop: Array


def white(random: Random, count: int) -> Array:
    return random.normal(size=count) + 1j * random.normal(size=count)


def drift(random: Random, count: int, seconds: float) -> Array:
    """A Gauss-Markov process with this correlation time and a deviation of 1 on each axis."""
    kept = float(np.exp(-1 / seconds))
    pushes = white(random, count)
    pushes[1:] *= np.sqrt(1 - kept**2)
    steps: list[complex] = pushes.tolist()
    values = itertools.accumulate(steps, lambda last, push: last * kept + push)
    return np.array(list(values))


def at_anchor(random: Random, count: int = DAY) -> Voyage:
    """Lies 20 to 30 m from the anchor, yaws, and swings round with the tide, in a circle of 40 m."""
    time = np.arange(count)
    reach = 25 + 5 * np.sin(time / 700 + random.uniform(0, 7))
    bearing = random.uniform(0, 7) + time * 2 * np.pi / 44_700 + 0.3 * np.sin(time * 2 * np.pi / 150)
    return Voyage(reach * np.exp(1j * bearing), [(0, 40)])


def dragging(random: Random) -> Voyage:
    """After half an hour the anchor drags 120 m, at 1 to 20 cm/s."""
    speed = 0.01 * 20 ** random.uniform()
    count = 1800 + int(120 / speed)
    boat = at_anchor(random, count)
    dragged = np.maximum(np.arange(count) - 1800, 0) * speed
    return Voyage(boat.path + dragged * boat.path[1800] / abs(boat.path[1800]), boat.circles)


def moving(random: Random, speed: float, radius: float) -> Voyage:
    """Two hours on a winding way, through a circle every 4 minutes, within a third of its radius from the centre."""
    time = np.arange(7200)
    heading = random.uniform(0, 7) + 0.8 * np.sin(time / 40) + 0.4 * np.sin(time / 13)
    path = np.cumsum(speed * np.exp(1j * heading))
    path -= path[len(path) // 2]
    centres = [place + radius / 3 * random.uniform() * np.exp(7j * random.uniform()) for place in path[120:-60:240]]
    return Voyage(path, [(centre, radius) for centre in centres])


def receive(path: Array, errors: Errors, random: Random) -> Reception:
    count = len(path)
    hdop = np.round(np.clip(1.1 * np.exp(0.2 * drift(random, count, 1800).real), 0.7, 2.5), 1)
    is_heard = np.ones(count, dtype=bool)

    def moments(per_hour: float) -> list[int]:
        return [int(moment) for moment in random.integers(30, count, random.poisson(per_hour * count / 3600))]

    for start in moments(0.25):
        hdop[start : start + random.integers(10, 120)] = random.integers(3, 10)
    for start in moments(0.25):
        is_heard[start : start + random.integers(2, 60)] = False
    error = 2 * drift(random, count, 300) + drift(random, count, 20) + 0.3 * white(random, count)
    error *= hdop * errors.scale
    for start in moments(errors.reflections_per_hour):
        length = min(int(LONGEST_REFLECTION ** random.uniform()), count - start)
        rise = np.arange(1, length + 1) / (random.uniform(3, LONGEST_RISE) if random.uniform() < errors.gradual else 1)
        error[start : start + length] += (
            np.minimum(np.minimum(rise, rise[::-1]), 1) * 10 * 6 ** random.uniform() * np.exp(7j * random.uniform())
        )
    for start in moments(0.25):
        error[start] += random.uniform(100, 500) * np.exp(7j * random.uniform())
    velocity = np.gradient(path) + 0.1 * errors.scale * white(random, count)
    return Reception(np.flatnonzero(is_heard), (path + error)[is_heard], velocity[is_heard], hdop[is_heard])


def coordinate(position: Any) -> tuple[Any, Any]:
    return ORIGIN.latitude + position.imag * DEGREES_NORTH, ORIGIN.longitude + position.real * DEGREES_EAST


def nmea(reception: Reception, day: int = 0) -> bytes:
    """GGA and RMC, built as a table of characters with a row for each fix, since a month has millions."""
    rows = len(reception.seconds)

    def text(characters: str) -> Array:
        return np.tile(np.frombuffer(characters.encode(), np.uint8), (rows, 1))

    def number(values: Array, whole: int, decimals: int) -> Array:
        scaled = np.round(values * 10**decimals).astype(np.int64)
        digits = np.stack([scaled // 10**power % 10 + ord("0") for power in reversed(range(whole + decimals))], axis=1)
        return np.insert(digits.astype(np.uint8), whole, ord("."), axis=1)

    def sentence(*parts: Array) -> Array:
        body = np.hstack(parts)
        checksum = np.bitwise_xor.reduce(body, axis=1)
        hexadecimal = np.frombuffer(b"0123456789ABCDEF", np.uint8)[np.stack([checksum >> 4, checksum & 15], axis=1)]
        return np.hstack([text("$"), body, text("*"), hexadecimal, text("\r\n")])

    seconds, comma = reception.seconds, text(",")
    clock = number(seconds // 3600 * 10_000 + seconds // 60 % 60 * 100 + seconds % 60, 6, 1)
    north, east = (degrees // 1 * 100 + degrees % 1 * 60 for degrees in coordinate(reception.position))
    place = np.hstack([number(north, 4, 5), text(",N,"), number(east, 5, 5), text(",E,")])
    knots = number(abs(reception.velocity) / KNOT, 3, 2)
    course = number(np.round(90 - np.degrees(np.angle(reception.velocity)), 1) % 360, 3, 1)
    gga = sentence(text("GPGGA,"), clock, comma, place, text("1,09,"), number(reception.hdop, 1, 1), text(",2,M,,M,,"))
    rmc = sentence(
        text("GPRMC,"),
        clock,
        text(",A,"),
        place,
        knots,
        comma,
        course,
        text(f",{MIDNIGHT + timedelta(days=day):%d%m%y},,,A"),
    )
    return np.hstack([gga, rmc]).tobytes()
