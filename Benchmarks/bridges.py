"""What a bridge adds to a fix, what it costs beside gpsd, whether it rests, and how steady chrony's samples are."""

import argparse
import contextlib
import itertools
import os
import select
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import contenders
import epochs
from harness.bridge import Bridge
from harness.broker import Broker
from harness.bus import Bus
from harness.chrony import Chrony
from harness.daemon import Daemon
from harness.gpsd import WATCH
from harness.nmea import Fix, epoch, track
from harness.ports import free_port
from harness.pressure import Gauge
from harness.programs import stop
from harness.receiver import Receiver
from harness.waiting import PATIENCE, wait_for


class Rig:
    def __init__(self, receiver: Receiver, folder: Path, stack: contextlib.ExitStack) -> None:
        self.receiver, self.folder, self.stack = receiver, folder, stack
        self._pids: list[int] = []
        self.daemon = stack.enter_context(contextlib.closing(Daemon(folder, [receiver.uri]))).start()

    def bridge(self, *arguments: object, environment: dict[str, str] | None = None) -> int:
        """Starts one, and returns its pid."""
        bridge = Bridge(self.folder / str(arguments[0]), self.daemon.socket, arguments, environment=environment)
        self.stack.enter_context(contextlib.closing(bridge)).start()
        assert bridge.process
        self._pids.append(bridge.process.pid)
        return bridge.process.pid

    @property
    def cpu(self) -> float:
        """Of its bridges."""
        return sum(Gauge(pid).cpu for pid in self._pids)

    def connect(self, port: int, request: bytes = b"") -> socket.socket:
        connection = self.stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        connection.sendall(request)
        return connection

    def bus(self) -> Bus:
        return self.stack.enter_context(contextlib.closing(Bus(self.folder / "bus")))


@contextlib.contextmanager
def rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="locationd-") as name, contextlib.ExitStack() as stack:
        receiver = Receiver(Path(name) / "tty").plug()
        stack.callback(receiver.unplug)
        yield Rig(receiver, Path(name), stack)


@dataclass(frozen=True)
class Road:
    """Where a fix comes out, what shows that it has, and what the far end answers."""

    open: Callable[[], int]
    mark: bytes
    answer: bytes = b""


def direct(rig: Rig) -> Road:
    return Road(rig.daemon.listen().socket.fileno, b'"type":"location"')


def served(kind: str, mark: bytes) -> Callable[[Rig], Road]:
    def start(rig: Rig) -> Road:
        rig.bridge(kind, "--listen", port := free_port())
        return Road(rig.connect(port, WATCH).fileno, mark)

    return start


def mqtt(rig: Rig) -> Road:
    broker = rig.stack.enter_context(
        contextlib.closing(Broker(rig.folder / "broker", "set_tcp_nodelay true\n"))
    ).start()
    rig.bridge("mqtt", "--broker", broker.url, "--device", "van", "--interval", 1)
    # CONNECT and SUBSCRIBE of MQTT 3.1.1, since a client's process would add its own delay.
    topic = b"locationd/van/position"
    packets = b"\x10\x0d\0\4MQTT\4\2\0\0\0\1b" + bytes([0x82, len(topic) + 5, 0, 1, 0, len(topic)]) + topic + b"\0"
    return Road(rig.connect(broker.port, packets).fileno, b"latitude")


def traccar(rig: Rig) -> Road:
    server = rig.stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    rig.bridge("traccar", "--url", f"http://127.0.0.1:{server.getsockname()[1]}", "--device", "van", "--interval", 1)
    return Road(
        lambda: rig.stack.enter_context(server.accept()[0]).fileno(),
        b"GET",
        b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n",
    )


def geoclue(rig: Rig) -> Road:
    bus = rig.bus()
    rig.bridge("geoclue", environment=bus.environment)
    script = """import gi, os
gi.require_version("Geoclue", "2.0")
from gi.repository import Geoclue, GLib
client = Geoclue.ClientProxy.create_sync("benchmark", Geoclue.AccuracyLevel.EXACT, None)
client.connect("location-updated", lambda *_: os.write(1, b"moved"))
client.call_start_sync()
GLib.MainLoop().run()"""
    client = subprocess.Popen(["/usr/bin/python3", "-c", script], env=bus.environment, stdout=subprocess.PIPE)
    rig.stack.callback(stop, client)
    assert client.stdout
    return Road(client.stdout.fileno, b"moved")


ROADS: dict[str, Callable[[Rig], Road]] = {
    "the daemon's socket": direct,
    "`gpsd`": served("gpsd", b'"mode":3'),
    "`nmea`": served("nmea", b",A,47"),
    "`traccar`": traccar,
    "`mqtt`, with mosquitto's share": mqtt,
    "`geoclue`, with the bus's and a Python client's share": geoclue,
}


class Probe:
    """Sends fixes down one road."""

    def __init__(self, bench: Rig, road: Road, count: int) -> None:
        self.bench, self._road = bench, road
        self._epochs = map(epoch, track(Fix(speed=0.1), count + 3))
        bench.daemon.wait_for_source("searching")
        bench.receiver.write(b"".join(itertools.islice(self._epochs, 3)))
        self._descriptor = road.open()

    def latency(self, pause: float) -> float:
        while self._hear(pause):
            pass
        data, sent = next(self._epochs), time.perf_counter()
        self.bench.receiver.write(data)
        heard = self._hear(PATIENCE)
        assert heard
        return heard - sent

    def _hear(self, timeout: float) -> float | None:
        while select.select([self._descriptor], [], [], timeout)[0]:
            now = time.perf_counter()
            if self._road.mark in os.read(self._descriptor, 1 << 16):
                if self._road.answer:
                    os.write(self._descriptor, self._road.answer)
                return now
        return None


def compare_roads(count: int) -> dict[str, tuple[float, float]]:
    """Each road's median latency, and its bridge's CPU time for a fix. They take turns, so noise hits all alike."""
    with contextlib.ExitStack() as stack:
        benches = [stack.enter_context(rig()) for _ in ROADS]
        probes = [
            Probe(bench, start(bench), epochs.WARM_UP + count)
            for bench, start in zip(benches, ROADS.values(), strict=True)
        ]
        for _, probe in itertools.product(range(epochs.WARM_UP), probes):
            probe.latency(0.02)
        before = [bench.cpu for bench in benches]
        turns = [[probe.latency(epochs.PAUSE) for probe in probes] for _ in range(count)]
        cpus = [(bench.cpu - earlier) / count for bench, earlier in zip(benches, before, strict=True)]
    return {name: (statistics.median(turn[index] for turn in turns), cpus[index]) for index, name in enumerate(ROADS)}


def with_gpsd_bridge(receiver: Receiver, folder: Path, stack: contextlib.ExitStack) -> contenders.Contender:
    bench, port = Rig(receiver, folder, stack), free_port()
    bridge = bench.bridge("gpsd", "--listen", port)

    def subscribe() -> socket.socket:
        connection = bench.connect(port, WATCH)
        bench.daemon.wait_for_source("searching")
        return connection

    return contenders.Contender(Gauge(bench.daemon).pid, subscribe, b'{"class":"TPV"', helpers=(bridge,))


def idle_wakeups() -> str:
    with rig() as bench:
        pids = {kind: bench.bridge(kind, "--listen", free_port()) for kind in ("gpsd", "nmea")}
        pids["geoclue"] = bench.bridge("geoclue", environment=bench.bus().environment)
        # Another client keeps the receiver running.
        bench.daemon.listen()
        bench.receiver.play(map(epoch, track(Fix(), 200)))
        time.sleep(3)
        before = {kind: Gauge(pid).wakeups for kind, pid in pids.items()}
        time.sleep(10)
        return ", ".join(f"`{kind}` {Gauge(pid).wakeups - before[kind]}" for kind, pid in pids.items())


def chrony_delays(count: int = 60) -> list[float]:
    with rig() as bench, contextlib.closing(Chrony(bench.folder / "chronyd")) as chrony:
        bench.bridge("chrony", "--sock", chrony.socket)
        bench.daemon.wait_for_source("searching")
        start = int(time.time()) + 1
        for second in range(start, start + count + 5):
            data = epoch(Fix(time=datetime.fromtimestamp(second, timezone.utc)))
            time.sleep(max(second - time.time() - 0.005, 0))
            while time.time() < second:
                pass
            bench.receiver.write(data)
        wait_for(lambda: len(chrony.offsets()) >= count, "chrony's samples")
        # The daemon holds the first epochs back until it knows which sentence ends one.
        return [-offset for offset in chrony.offsets()[-count:]]


def run(options: argparse.Namespace) -> None:
    rounds = [compare_roads(options.epochs) for _ in range(options.rounds)]
    print("| From the port to | Latency | Added | The bridge's CPU for a fix |\n|---|---|---|---|")
    for name in ROADS:
        latency, cpu = (statistics.median(each[name][column] for each in rounds) for column in (0, 1))
        added = [(each[name][0] - each["the daemon's socket"][0]) * 1e6 for each in rounds]
        cells = f"{statistics.median(added):.0f} µs ({min(added):.0f} to {max(added):.0f}) | {epochs.microseconds(cpu)}"
        print(f"| {name} | {epochs.microseconds(latency)} | {cells if cpu else '|'} |", flush=True)

    print("\n| Clients | Program | Latency, median | Latency, p99 | CPU per epoch | Resident | Private |")
    print("|---|---|---|---|---|---|---|")
    programs = {"gpsd": contenders.gpsd, "locationd and its `gpsd` bridge": with_gpsd_bridge}
    for clients in 1, 50:
        turns = [
            [epochs.measure(start, clients, options.epochs) for start in programs.values()]
            for _ in range(options.rounds)
        ]
        results = [list(column) for column in zip(*turns, strict=True)]
        for name, result in zip(programs, results, strict=True):
            print(f"| {clients} | {name} | {' | '.join(epochs.row(result, results[0]))} |", flush=True)

    print(f"\nWake-ups in 10 s with no client, while the receiver runs at 10 Hz: {idle_wakeups()}.")
    delays = [delay * 1e3 for delay in chrony_delays()]
    print(
        f"chrony's samples, of a receiver that sends on the second, are late by {statistics.median(delays):.2f} ms"
        f" ({min(delays):.2f} to {max(delays):.2f})."
    )
