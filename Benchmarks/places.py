"""Offline geocoding: the cold start, each answer and memory, beside SciPy's k-d tree and a dictionary."""

import argparse
import json
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.programs import program, stop
from usage import cpu_seconds, megabytes

CITIES = Path("/usr/share/libtimezonemap/ui/cities15000.txt")
QUERIES = 2000
PEER = """
import json, os, sys, unicodedata
from socket import socket
import numpy as np
from scipy.spatial import cKDTree

def fold(text):
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))

def direction(latitude, longitude):
    a, b = np.radians(latitude), np.radians(longitude)
    return np.array([np.cos(a) * np.cos(b), np.cos(a) * np.sin(b), np.sin(a)]).T

rows = [line.split("\\t") for line in open(sys.argv[1], encoding="utf-8")]
names = {}
for row in sorted(rows, key=lambda row: int(row[14])):
    names.update((fold(name), row) for name in [row[1], *row[3].split(",")])
tree = cKDTree(direction([float(row[4]) for row in rows], [float(row[5]) for row in rows]))
stream = socket(fileno=3).accept()[0].makefile("rwb", 0)
stream.write(b"{}\\n")
for line in open(os.dup(stream.fileno()), "rb"):
    ask = json.loads(line)
    if "query" in ask:
        row = names[fold(ask["query"])]
    else:
        row = rows[tree.query(direction(ask["latitude"], ask["longitude"]))[1]]
    stream.write(json.dumps({"placemarks": [{"name": row[1]}]}).encode() + b"\\n")
"""


def request_line(request: object) -> bytes:
    return json.dumps(request).encode() + b"\n"


def measure(command: list[str | Path], batches: list[list[bytes]]) -> list[float]:
    """Starts the program as systemd would, on the first connection."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as client:
        path = f"{folder}/places.sock"
        process = subprocess.Popen(["systemd-socket-activate", "--listen", path, *command], stderr=subprocess.DEVNULL)
        try:
            while client.connect_ex(path) != 0:
                assert process.poll() is None, "systemd-socket-activate failed"
                time.sleep(0.001)
            replies = client.makefile("rb")

            def ask(line: bytes) -> float:
                start = time.perf_counter()
                client.sendall(line)
                reply = replies.readline()
                seconds = time.perf_counter() - start
                assert json.loads(reply)["placemarks"], (line, reply)
                return seconds

            connected = time.perf_counter()
            replies.readline()
            ask(batches[0][0])
            figures = [time.perf_counter() - connected]
            before = cpu_seconds(process.pid)
            for batch in batches:
                times = sorted(map(ask, batch))
                figures += [times[len(times) // 2] * 1e3, times[len(times) * 99 // 100] * 1e3]
            each = (cpu_seconds(process.pid) - before) / sum(map(len, batches))
            return [*figures, each * 1e3, megabytes(process.pid, "VmHWM")]
        finally:
            stop(process)


def run(options: argparse.Namespace) -> None:
    chance = random.Random(1)
    rows = [row for line in CITIES.read_text().splitlines() if (row := line.split("\t"))[7].startswith("PPLA")]
    towns = chance.choices(rows, k=QUERIES)
    names = [{"op": "geocode", "query": town[1]} for town in towns]
    points = [
        {"op": "reverseGeocode", "latitude": float(town[4]) + chance.uniform(-0.5, 0.5), "longitude": float(town[5])}
        for town in towns
    ]
    batches = [list(map(request_line, names)), list(map(request_line, points))]
    contenders: dict[str, list[str | Path]] = {
        "locationd-places": [program("locationd-places"), "--config", "/dev/null"],
        "Python with SciPy": [sys.executable, "-c", PEER, CITIES],
    }
    print("| | First answer, s | Name, ms | 99% | Point, ms | 99% | CPU each, ms | Peak memory, MB |")
    print("|---" * 8 + "|")
    for name, command in contenders.items():
        rounds = [measure(command, batches) for _ in range(options.rounds)]
        medians = [statistics.median(figures[column] for figures in rounds) for column in range(len(rounds[0]))]
        print(f"| {name} | " + " | ".join(f"{median:.3g}" for median in medians) + " |")
