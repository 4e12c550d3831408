"""What an epoch costs in instructions, by callgrind, and which functions it runs."""

import argparse
import contextlib
import math
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from contenders import Contender, listening_to
from epochs import measure
from harness.daemon import Daemon
from harness.nmea import Fix
from harness.programs import PROJECT, program
from harness.receiver import Receiver

ORDER = PROJECT / "packaging/hot-functions.txt"
HEADER = """# The functions that run for each epoch. Linked side by side, they cost fewer cache and TLB misses.
# `scripts/benchmark instructions --write-order` makes this list. A name that no longer exists does no harm.
"""
CALLGRIND = ["valgrind", "--tool=callgrind", "--demangle=no", "--compress-strings=no", "--separate-recs=1"]
# A short run is subtracted from a longer one, which leaves out the start and the end.
SHORT_RUN = 100
# The vehicle drives along inside it, so that it is judged in every epoch.
REGION = {"identifier": "near", **Fix().moved(50_000, 340).coordinate, "radius": 53_000}


def profile(executable: Path, epochs: int, has_region: bool) -> Counter[str]:
    """The instructions of each function, from the daemon's start to its end."""
    output = executable.with_name("callgrind.out")

    def start(receiver: Receiver, folder: Path, stack: contextlib.ExitStack) -> Contender:
        daemon = stack.enter_context(contextlib.closing(Daemon(folder, [receiver.uri])))
        daemon.command[:1] = [*CALLGRIND, f"--callgrind-out-file={output}", executable]
        daemon.start()
        if has_region:
            daemon.connect().call("addRegion", **REGION)
        return listening_to(daemon)

    measure(start, 1, epochs)
    counts: Counter[str] = Counter()
    function, previous = "", ""
    for line in output.read_text().splitlines():
        if line.startswith("fn="):
            function = line.removeprefix("fn=")
        # The line after a call holds the callee's instructions.
        elif (cost := re.fullmatch(r"[-+*\d]+ (\d+)", line)) and not previous.startswith("calls="):
            counts[function] += int(cost[1])
        previous = line
    return counts


def function_sizes(executable: Path) -> dict[str, int]:
    listing = subprocess.run(["nm", "--size-sort", executable], check=True, capture_output=True, text=True)
    rows = (line.split(maxsplit=2) for line in listing.stdout.splitlines())
    return {name: int(size, 16) for size, _, name in rows}


def run(options: argparse.Namespace) -> None:
    listed = set(ORDER.read_text().splitlines())
    heat: dict[str, float] = {}
    print("| Work | Instructions per epoch | Functions of the program | Of those, in the link order |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="locationd-") as folder:
        executable = Path(folder, "locationd")
        # Debian 12's valgrind cannot read the compiler's debugging data.
        subprocess.run(["strip", "--strip-debug", "-o", executable, program("locationd")], check=True)
        sizes = function_sizes(executable)
        for name, has_region in (("one client", False), ("one client and a region", True)):
            counts = profile(executable, SHORT_RUN + options.epochs, has_region)
            counts.subtract(profile(executable, SHORT_RUN, has_region))
            functions = {function for function in sizes if counts[function] >= options.epochs}
            heat |= {function: counts[function] / sizes[function] for function in functions}
            print(f"| {name} | {counts.total() / options.epochs:,.0f} | {len(functions)} | {len(functions & listed)} |")
    if options.write_order:
        # By instructions run for each byte, which puts last what only an occasional commit runs.
        order = sorted(heat, key=lambda function: (-round(math.log2(heat[function] / options.epochs)), function))
        ORDER.write_text(HEADER + "".join(f"{function}\n" for function in order))
