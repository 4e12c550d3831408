"""How often the offline country, time zone and sea are right, absent or wrong, beside the nearest town's."""

import argparse
import collections
import json
import math
import random
import tempfile
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from scipy.spatial import cKDTree  # type: ignore[import]
from shapely.geometry import Point, shape  # type: ignore[import]

from harness.places import Places
from harness.programs import PROJECT
from places import CITIES

SEAS = PROJECT.parent / "shared/regions/ne_110m_geography_marine_polys.geojson"
FOLDS = 4


def clocks(zone: str | None) -> object:
    """Two zones agree if their clocks did in the winter and the summer of the gazetteer's year."""
    return zone and [ZoneInfo(zone).utcoffset(datetime(2015, month, 15)) for month in (1, 7)]


def verdict(found: object, true: object) -> str:
    return "absent" if found is None else "right" if found == true else "wrong"


def direction(row: list[str]) -> list[float]:
    north, east = math.radians(float(row[4])), math.radians(float(row[5]))
    return [math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)]


def towns(folder: Path) -> None:
    """Each town is asked about with a gazetteer that lacks it."""
    rows = [line.split("\t") for line in CITIES.read_text().splitlines()]
    tallies: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for fold in range(FOLDS):
        known = [row for index, row in enumerate(rows) if index % FOLDS != fold]
        (folder / "towns").write_text("".join("\t".join(row) + "\n" for row in known))
        tree = cKDTree(np.array([direction(row) for row in known]))
        with Places(folder, config=f"[offline]\ngazetteer = {folder}/towns\n") as places:
            client = places.connect()
            for row in rows[fold::FOLDS]:
                (place,) = client.reverse(float(row[4]), float(row[5])) or [{}]
                nearest = known[tree.query(direction(row))[1]]
                tallies["Country"][verdict(place.get("isoCountryCode"), row[8])] += 1
                tallies["Country of the nearest town"][verdict(nearest[8], row[8])] += 1
                tallies["Time zone"][verdict(clocks(place.get("timeZone")), clocks(row[17]))] += 1
                tallies["Time zone of the nearest town"][verdict(clocks(nearest[17]), clocks(row[17]))] += 1
    for name, tally in tallies.items():
        print(f"| {name} | {tally['right']} | {tally['absent']} | {tally['wrong']} |")


def seas(folder: Path) -> None:
    """Up to 200 points in each of Natural Earth's named seas. Its oceans take in many seas that we name."""
    chance, tally = random.Random(1), collections.Counter[str]()
    with Places(folder) as places:
        client = places.connect()
        for feature in json.loads(SEAS.read_text())["features"]:
            name, area = " ".join(feature["properties"]["name"].lower().split()), shape(feature["geometry"])
            west, south, east, north = area.bounds
            points = (Point(chance.uniform(west, east), chance.uniform(south, north)) for _ in range(2000))
            for point in [] if "ocean" in name else [point for point in points if area.contains(point)][:200]:
                (place,) = client.reverse(point.y, point.x) or [{}]
                if "isoCountryCode" not in place:
                    tally[verdict(place.get("ocean", "").lower() or None, name)] += 1
    print(f"| Sea, by Natural Earth's | {tally['right']} | {tally['absent']} | {tally['wrong']} |")


def run(_: argparse.Namespace) -> None:
    print("| | Right | Absent | Wrong |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        towns(Path(folder))
        if SEAS.exists():
            seas(Path(folder))
