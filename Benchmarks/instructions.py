"""What an epoch costs in instructions, by callgrind, and which functions it runs."""

import argparse
import contextlib
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from contenders import Contender, listening_to
from epochs import measure
from harness.daemon import Daemon
from harness.nmea import Fix
from harness.programs import PROJECT, program
from harness.receiver import Receiver

ORDER = PROJECT / "packaging/hot-functions.txt"
HEADER = """\
# The functions that run for each epoch. Linked in the order of their calls, they cost fewer cache and TLB misses.
# `scripts/benchmark instructions --write-order` makes this list. A name that no longer exists does no harm.
"""
RARE_HEADER = """\
# Those that run at the start, for a new client or for a commit. The kernel maps 64 kB around each page that is run,
# so scattered they would keep most of the program resident.
"""
CALLGRIND = ["valgrind", "--tool=callgrind", "--demangle=no", "--compress-strings=no", "--separate-recs=1"]
CALLGRIND += ["--dump-instr=yes", "--dump-line=no", "--compress-pos=no"]
# A short run is subtracted from a longer one, which leaves out the start and the end.
SHORT_RUN = 100
# The vehicle drives along inside it, so that it is judged in every epoch.
REGION = {"identifier": "near", **Fix().moved(50_000, 340).coordinate, "radius": 53_000}


@dataclass
class Profile:
    instructions: Counter[str] = field(default_factory=Counter)
    # By the caller, the address of the call and the callee.
    calls: Counter[tuple[str, int, str]] = field(default_factory=Counter)


def profile(executable: Path, epochs: int, has_region: bool) -> Profile:
    """From the daemon's start to its end."""
    output = executable.with_name("callgrind.out")

    def start(receiver: Receiver, folder: Path, stack: contextlib.ExitStack) -> Contender:
        daemon = stack.enter_context(contextlib.closing(Daemon(folder, [receiver.uri])))
        daemon.command[:1] = [*CALLGRIND, f"--callgrind-out-file={output}", executable]
        daemon.start()
        if has_region:
            daemon.connect().call("addRegion", **REGION)
        return listening_to(daemon)

    measure(start, 1, epochs)
    result = Profile()
    function, callee, calls = "", "", None
    for line in output.read_text().splitlines():
        key, _, value = line.partition("=")
        if key == "fn":
            function = value
        elif key == "cfn":
            callee = value
        elif key == "calls":
            calls = int(value.split()[0])
        elif line.startswith("0x"):
            address, cost = line.split()
            # The line after a call holds the callee's instructions.
            if calls is None:
                result.instructions[function] += int(cost)
            else:
                result.calls[function, int(address, 16), callee] += calls
            calls = None
    return result


def in_order_of_calls(calls: list[tuple[str, int, str]]) -> list[str]:
    """Each function, and after it those that it is the first to call."""
    callees = defaultdict(list)
    for caller, _, callee in sorted(calls):
        callees[caller].append(callee)
    order: dict[str, None] = {}

    def visit(function: str) -> None:
        if function not in order:
            order[function] = None
            for callee in callees[function]:
                visit(callee)

    for root in sorted(callees.keys() - {callee for _, _, callee in calls}):
        visit(root)
    return list(order)


def function_names(executable: Path) -> set[str]:
    """Leaves out a name that several objects have, for which the linker would move megabytes of Swift's libraries."""
    command = ["nm", "--defined-only", "--format=just-symbols", str(executable)]
    names = Counter(subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines())
    return {name for name, uses in names.items() if uses == 1}


def run(options: argparse.Namespace) -> None:
    listed = set(ORDER.read_text().partition(RARE_HEADER)[0].splitlines())
    hot: list[str] = []
    ever_run: set[str] = set()
    print("| Work | Instructions per epoch | Functions of the program | Of those, in the link order |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="locationd-") as folder:
        executable = Path(folder, "locationd")
        # Debian 12's valgrind cannot read the compiler's debugging data.
        subprocess.run(["strip", "--strip-debug", "-o", executable, program("locationd")], check=True)
        names = function_names(executable)
        for name, has_region in (("one client", False), ("one client and a region", True)):
            long, short = (profile(executable, SHORT_RUN + more, has_region) for more in (options.epochs, 0))
            each = (long.instructions.total() - short.instructions.total()) / options.epochs
            # Half, since the two runs may differ by a few calls.
            calls = [call for call, count in (long.calls - short.calls).items() if count >= options.epochs / 2]
            functions = [function for function in in_order_of_calls(calls) if function in names]
            hot += [function for function in functions if function not in hot]
            ever_run |= long.instructions.keys() & names
            print(f"| {name} | {each:,.0f} | {len(functions)} | {len(listed.intersection(functions))} |")
    if options.write_order:
        rare = sorted(ever_run.difference(hot))
        ORDER.write_text(HEADER + "\n".join(hot) + "\n" + RARE_HEADER + "\n".join(rare) + "\n")
