"""What one receiver epoch costs: latency, CPU and memory, beside gpsd and a loop that only copies."""

import argparse
import contextlib
import re
import select
import socket
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from contenders import CONTENDERS, Start
from harness.nmea import Fix, epoch, track
from harness.receiver import Receiver
from harness.waiting import PATIENCE
from usage import cpu_seconds, megabytes

PAUSE = 0.003
# Both daemons must first learn which sentence ends an epoch, and until then report at other moments.
WARM_UP = 50


@dataclass(frozen=True)
class Round:
    latencies: list[float]
    cpu_per_epoch: float
    resident: float
    anonymous: float


class Audience:
    def __init__(self, connections: list[socket.socket]) -> None:
        self._connections = {connection.fileno(): connection for connection in connections}
        self._poll = select.epoll()
        for connection in connections:
            self._poll.register(connection, select.EPOLLIN)

    def discard(self, quiet: float) -> None:
        while ready := self._poll.poll(quiet):
            for descriptor, _ in ready:
                self._receive(descriptor)

    def hear(self, prefix: bytes, clock: re.Pattern[bytes]) -> float:
        """When the last client could read a whole line with this start and this time of day."""
        heard = dict.fromkeys(self._connections, b"")
        while heard:
            ready = self._poll.poll(PATIENCE)
            now = time.perf_counter()
            if not ready:
                raise TimeoutError(f"{len(heard)} clients never got the epoch {clock.pattern!r}")
            for descriptor, _ in ready:
                data = self._receive(descriptor)
                if descriptor in heard:
                    *lines, heard[descriptor] = (heard[descriptor] + data).split(b"\n")
                    if any(line.startswith(prefix) and clock.search(line) for line in lines):
                        del heard[descriptor]
        return now

    def _receive(self, descriptor: int) -> bytes:
        if not (data := self._connections[descriptor].recv(1 << 16)):
            raise EOFError("a client was disconnected")
        return data


def measure(start: Start, clients: int, count: int) -> Round:
    fixes = track(Fix(speed=12, course=70), WARM_UP + count)
    epochs = [(epoch(fix), re.compile(f"[T,]{fix.time:%H:?%M:?%S}\\.".encode())) for fix in fixes]
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="locationd-")))
        receiver = Receiver(folder / "tty").plug()
        stack.callback(receiver.unplug)
        contender = start(receiver, folder, stack)
        audience = Audience([stack.enter_context(contender.subscribe()) for _ in range(clients)])
        for data, _ in epochs[:WARM_UP]:
            receiver.write(data)
            audience.discard(quiet=0.01)

        latencies = []
        pids = (contender.pid, *contender.helpers)
        cpu_before = sum(map(cpu_seconds, pids))
        for data, clock in epochs[WARM_UP:]:
            sent = time.perf_counter()
            receiver.write(data)
            latencies.append(audience.hear(contender.prefix, clock) - sent)
            time.sleep(PAUSE)
        cpu = sum(map(cpu_seconds, pids)) - cpu_before
        resident, anonymous = (sum(megabytes(pid, field) for pid in pids) for field in ("VmRSS", "RssAnon"))
    return Round(latencies, cpu / count, resident, anonymous)


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.0f} µs"


def beside_gpsd(figure: Callable[[Round], float], rounds: list[Round], gpsd: list[Round]) -> str:
    """The median of the rounds, then the median and the range of each round's ratio to gpsd's turn before it."""
    median = microseconds(statistics.median(map(figure, rounds)))
    if rounds is gpsd or len(gpsd) != len(rounds):
        return median
    ratios = [figure(ours) / figure(theirs) for ours, theirs in zip(rounds, gpsd, strict=True)]
    return f"{median}, {statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"


def row(rounds: list[Round], gpsd: list[Round]) -> list[str]:
    p99 = statistics.quantiles([latency for each in rounds for latency in each.latencies], n=100)[-1]
    latency = beside_gpsd(lambda each: statistics.median(each.latencies), rounds, gpsd)
    cpu = beside_gpsd(lambda each: each.cpu_per_epoch, rounds, gpsd)
    resident, anonymous = max(each.resident for each in rounds), max(each.anonymous for each in rounds)
    return [latency, microseconds(p99), cpu, f"{resident:.1f} MB", f"{anonymous:.1f} MB"]


def run(options: argparse.Namespace) -> None:
    print("| Clients | Program | Latency, median | Latency, p99 | CPU per epoch | Resident | Private |")
    print("|---|---|---|---|---|---|---|")
    for clients in options.clients:
        results: dict[str, list[Round]] = {name: [] for name in CONTENDERS}
        # Taking turns spreads a noisy spell over all of them.
        for _ in range(options.rounds):
            for name, start in CONTENDERS.items():
                with contextlib.suppress(ConnectionError):
                    results[name].append(measure(start, clients, options.epochs))
        for name, rounds in results.items():
            cells = row(rounds, results["gpsd"]) if len(rounds) == options.rounds else ["refuses clients", *[""] * 4]
            print(f"| {clients} | {name} | {' | '.join(cells)} |", flush=True)
