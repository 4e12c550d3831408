"""What a long log costs: the parser's speed beside gpsd's, and the daemon's memory while it replays one."""

import argparse
import contextlib
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import ubx
from harness.daemon import Daemon
from harness.nmea import Fix, epoch, track
from harness.programs import PROJECT, program
from harness.waiting import PATIENCE
from usage import megabytes

EPOCHS = 10_000
REPEATS = 5
STREAMS: dict[str, Callable[[Fix], bytes]] = {
    "GGA, RMC": lambda fix: epoch(fix, ("GGA", "RMC")),
    "GGA, GSA, 3 GSV, RMC": epoch,
    "NAV-PVT": ubx.pvt,
    "NAV-PVT, SAT, DOP, EOE": ubx.epoch,
}


def drive(encode: Callable[[Fix], bytes]) -> bytes:
    return b"".join(map(encode, track(Fix(speed=12, course=70), EPOCHS)))


def write_log(path: Path, data: bytes, repeats: int) -> None:
    with path.open("wb") as log:
        for _ in range(repeats):
            log.write(data)


def decode(command: list[str | Path], log: Path) -> tuple[float, bytes]:
    """The CPU seconds that the command takes, and what it prints."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with log.open("rb") as source, tempfile.TemporaryFile() as output:
        subprocess.run(command, stdin=source, stdout=output, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output.read()


def parser(options: argparse.Namespace) -> None:
    ours = program("ParserBenchmark")
    commands: dict[str, list[str | Path]] = {
        "locationd": [ours],
        "locationd, reading satellites": [ours, "--satellites"],
        "gpsdecode": [shutil.which("gpsdecode") or PROJECT / ".build/gpsd/usr/bin/gpsdecode"],
    }
    print("| Messages | Parser | Speed | Fixes | Skies |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="locationd-") as folder:
        log = Path(folder) / "log.nmea"
        for title, encode in STREAMS.items():
            write_log(log, drive(encode), REPEATS)
            rounds = [{name: decode(each, log) for name, each in commands.items()} for _ in range(options.rounds)]
            for name, (_, output) in rounds[-1].items():
                speed = log.stat().st_size / 1e6 / statistics.median(each[name][0] for each in rounds)
                if name == "gpsdecode":
                    fixes, skies = output.count(b'"class":"TPV"'), output.count(b'"class":"SKY"')
                else:
                    fixes, skies = map(int, output.split())
                print(f"| {title} | {name} | {speed:.1f} MB/s | {fixes:,} | {skies:,} |", flush=True)


def replay(options: argparse.Namespace) -> None:
    data = drive(epoch)
    repeats = -(-options.log_size * 1_000_000 // len(data))
    total = repeats * EPOCHS
    marks = [total * percent // 100 for percent in (1, 10, 50, 100)]
    print("| Log read | Fixes received | Time | Resident | Private | Peak resident |\n|---|---|---|---|---|---|")
    # /tmp is often memory.
    with tempfile.TemporaryDirectory(prefix="locationd-", dir="/var/tmp") as folder:
        log = Path(folder) / "log.nmea"
        write_log(log, data, repeats)
        with contextlib.closing(Daemon(Path(folder), [f"replay:{log}?speed=0"])) as daemon:
            daemon.start()
            assert daemon.process
            connection = daemon.connect().socket
            connection.settimeout(PATIENCE)
            connection.sendall(b'{"op":"subscribe","topic":"location"}\n')
            started, fixes = time.perf_counter(), 0
            with connection.makefile("rb") as lines:
                for mark in marks:
                    while fixes < mark:
                        if not (line := lines.readline()):
                            raise EOFError(f"the daemon hung up after {fixes} fixes")
                        fixes += line.startswith(b'{"type":"location"')
                    cells = [f"{fixes * len(data) / EPOCHS / 1e6:,.0f} MB", f"{fixes:,}"]
                    cells.append(f"{time.perf_counter() - started:.1f} s")
                    cells += [f"{megabytes(daemon.process.pid, each):.1f} MB" for each in ("VmRSS", "RssAnon", "VmHWM")]
                    print(f"| {' | '.join(cells)} |", flush=True)
