"""What one heavy client costs, and how long it holds up another's fix."""

import argparse
import contextlib
import multiprocessing
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.daemon import Daemon, accepts_connections
from harness.journey import Journey, Vehicle, circle
from harness.nmea import epoch
from harness.pressure import Gauge, circles, lines, list_identifiers, pipeline, polygon
from harness.receiver import Receiver

Work = Callable[[], object]
Load = Callable[[Vehicle, Journey, int], Work]


@dataclass(frozen=True)
class Cost:
    cpu: float
    resident: int
    longest_wait: float
    # The loop's own CPU time while a fix was under way, which leaves out other programs' turns.
    longest_hold: float


def nothing(van: Vehicle, journey: Journey, milliseconds: int) -> Work:
    return lambda: time.sleep(milliseconds / 1000)


def sending(van: Vehicle, data: bytes, answers: int, kind: bytes) -> Work:
    client = van.daemon.connect()

    def work() -> None:
        assert (last := pipeline(client, data, answers)[-1]).startswith(b'{"type":"%b"' % kind), last

    return work


def add_polygon(van: Vehicle, journey: Journey, vertices: int) -> Work:
    return sending(van, lines([polygon("coast", vertices)]), 1, b"reply")


def flood(van: Vehicle, journey: Journey, count: int) -> Work:
    return sending(van, lines([{"op": "getStatus"}]) * count, count, b"reply")


def add_circles(van: Vehicle, journey: Journey, count: int) -> Work:
    return sending(van, circles(count), count, b"reply")


def list_circles(van: Vehicle, journey: Journey, count: int) -> Work:
    add_circles(van, journey, count)()
    client = van.daemon.connect()
    return lambda: list_identifiers(client)


def abandon_circles(van: Vehicle, journey: Journey, count: int) -> Work:
    client = van.daemon.connect()
    pipeline(client, circles(count, persistent=False), count)

    def work() -> None:
        client.socket.shutdown(socket.SHUT_RDWR)
        time.sleep(1.5)

    return work


def read_journal(van: Vehicle, journey: Journey, events: int) -> Work:
    van.add(*(circle(f"yard {n}", 15, margin=0, confirmTime=0) for n in range(100)))
    van.client.call("unsubscribe", topic="region")
    while journey.seconds < 2 * events / 100:
        van.drive(journey.go(20) + journey.go(0))
    return sending(van, lines([{"op": "subscribe", "topic": "region", "since": 0}]), events - 100, b"region")


def stall(van: Vehicle, journey: Journey, count: int) -> Work:
    crowd = [van.daemon.connect().subscribe("location") for _ in range(count)]
    van.send(journey.stay(400))

    def work() -> None:
        # Long enough for a thousand events to wait. The last to connect is the last to be thinned out.
        time.sleep(15)
        assert crowd[-1].next("skipped")["count"] >= 999

    return work


LOADS: list[tuple[str, Load, int]] = [
    ("nothing, for {:,} ms", nothing, 2000),
    ("adding a polygon of {:,} vertices", add_polygon, 199_000),
    ("`since` over {:,} events", read_journal, 99_000),
    ("{:,} pipelined `getStatus`", flood, 100_000),
    ("adding {:,} circles", add_circles, 200_000),
    ("listing {:,} circles", list_circles, 200_000),
    ("a connection ends with {:,} circles", abandon_circles, 200_000),
    ("{:,} connections that have stopped reading", stall, 2000),
]


@contextlib.contextmanager
def vehicle() -> Iterator[Vehicle]:
    with tempfile.TemporaryDirectory(prefix="locationd-") as name, contextlib.ExitStack() as stack:
        receiver = Receiver(Path(name) / "tty").plug()
        stack.callback(receiver.unplug)
        daemon = stack.enter_context(contextlib.closing(Daemon(Path(name), [receiver.uri])))
        yield Vehicle(daemon, receiver).start()


def measure(load: Load, size: int) -> Cost:
    with vehicle() as van:
        journey, gauge = Journey(), Gauge(van.daemon)
        work = load(van, journey, size)
        van.send(journey.stay(5))
        # In a thread, the heavy client would hold up this one by itself.
        heavy = multiprocessing.get_context("fork").Process(target=work)
        before, waits, holds = gauge.cpu, [], []
        heavy.start()
        while heavy.is_alive():
            data = epoch(journey.stay(1)[0])
            start, loop_before = time.perf_counter(), gauge.loop_cpu
            van.receiver.write(data)
            van.client.next("location")
            waits.append(time.perf_counter() - start)
            holds.append(gauge.loop_cpu - loop_before)
            heavy.join(0.01)
        assert heavy.exitcode == 0
        return Cost(gauge.cpu - before, gauge.memory("VmHWM"), max(waits), max(holds))


def start_to_reply(daemon: Daemon) -> float:
    start = time.perf_counter()
    daemon.process = subprocess.Popen(daemon.command, stderr=subprocess.DEVNULL)
    while not accepts_connections(daemon.socket):
        assert daemon.process.poll() is None
        time.sleep(0.0005)
    daemon.connect().call("getStatus")
    seconds = time.perf_counter() - start
    daemon.stop()
    return seconds


def run(options: argparse.Namespace) -> None:
    print("| One client | CPU | At a tenth | Peak resident | Another's fix, at worst | The loop's CPU in it | Load |")
    print("|---|---|---|---|---|---|---|")
    for name, load, size in LOADS:
        tenth, cost = measure(load, size // 10), measure(load, size)
        print(
            f"| {name.format(size)} | {cost.cpu:.2f} s | {tenth.cpu:.3f} s | {cost.resident / 1e6:.0f} MB "
            f"| {cost.longest_wait * 1e3:.0f} ms | {cost.longest_hold * 1e3:.0f} ms | {os.getloadavg()[0]:.1f} |",
            flush=True,
        )
    with (
        tempfile.TemporaryDirectory(prefix="locationd-") as name,
        contextlib.closing(Daemon(Path(name), ["fixed:1,2"], "[location]\nlinger = 0\n")) as daemon,
    ):
        starts = [start_to_reply(daemon) * 1e3 for _ in range(11)]
        print(f"\nStart to first reply: median {statistics.median(starts):.0f} ms, at worst {max(starts):.0f} ms.")
        with contextlib.closing(daemon.start().connect()) as client:
            client.call("getLocation")
        daemon.wait_for_source("idle")
        time.sleep(1)
        before = Gauge(daemon).wakeups
        time.sleep(10)
        print(f"Wake-ups in 10 s after the last client has left: {Gauge(daemon).wakeups - before}.")
