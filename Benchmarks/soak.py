"""Ten million epochs while clients, regions and sources come and go. Memory and descriptors must stay flat."""

import argparse
import contextlib
import os
import random
import signal
import socket
import tempfile
import time
from pathlib import Path

from harness.client import Client
from harness.daemon import Daemon
from harness.journey import Journey, circle
from harness.nmea import stream
from harness.pressure import Gauge, lines, polygon
from harness.receiver import Receiver
from harness.waiting import PATIENCE, wait_for

EPOCHS = 10_000_000
STAGE = 50_000


def lap() -> bytes:
    """Out, a stop that is a visit, and home again."""
    journey = Journey()
    return stream(journey.go(3000) + journey.stay(400) + journey.go(0) + journey.stay(4000), ("GGA", "RMC"))


def visit(daemon: Daemon, chance: random.Random) -> socket.socket:
    """A client that asks for much, breaks off anywhere, and never reads."""
    name = f"place {chance.randrange(50)}"
    script = lines(
        [
            {"op": "addRegion", **circle("mine", 100, east=chance.uniform(0, 3000), persistent=False)},
            {"op": "addRegion", **circle(name, 100, east=chance.uniform(0, 3000), dwellTime=60)},
            {"op": "removeRegion", "identifier": f"place {chance.randrange(50)}"},
            polygon("shape", 50, persistent=chance.random() < 0.5),
            {"op": "subscribe", "since": 0, "minimumInterval": chance.choice([30, 600])},
            {"op": "subscribe", "topic": chance.choice(["status", "visit", "significantChange"])},
            {"op": "getLocation", "desiredAccuracy": 0.001},
        ]
    )
    peer = socket.socket(socket.AF_UNIX)
    peer.connect(str(daemon.socket))
    peer.sendall(script[: chance.randrange(2 * len(script))])
    return peer


def wait_for_sentences(daemon: Daemon, count: int) -> None:
    wait_for(lambda: daemon.sources()[0].get("sentences") == count, "every sentence to be read")


def run(options: argparse.Namespace) -> None:
    chance, data = random.Random(1), lap()
    laps = STAGE // data.count(b"RMC")
    with tempfile.TemporaryDirectory(prefix="locationd-") as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        spare = Receiver(folder / "tty").plug()
        stack.callback(spare.unplug)
        daemon = stack.enter_context(contextlib.closing(Daemon(folder, ["fixed:0,0"])))
        # The flag would override the file.
        del daemon.command[-2:]
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]

        def configure(stage: int) -> socket.socket:
            server = servers[stage % 2]
            server.settimeout(PATIENCE)
            sources = [f"tcp://127.0.0.1:{server.getsockname()[1]}"]
            sources += [[spare.uri, "fixed:47.25,8.5", f"replay:{folder}/missing"][stage % 3]]
            daemon.config.write_text(
                "[daemon]\njournal-limit = 1000\n[location]\nkeep-on = true\n"
                + "".join(f"source = {source}\n" for source in sources)
                + f"[region home {stage % 3}]\nlatitude = 47.25\nlongitude = 8.5\nradius = 100\n"
            )
            return server

        server = configure(0)
        gauge, start = Gauge(daemon.start()), time.monotonic()
        print("| Epochs | Resident | Private | Descriptors | Journal's sequence | Seconds | Load average |")
        print("|---|---|---|---|---|---|---|")
        for stage in range(1, EPOCHS // STAGE + 1):
            with server.accept()[0] as feed:
                for done in range(1, laps + 1):
                    with visit(daemon, chance), visit(daemon, chance):
                        feed.sendall(data)
                        wait_for_sentences(daemon, done * data.count(b"\n"))
                if stage == 1 or stage * STAGE % (EPOCHS // 10) == 0:
                    descriptors = gauge.descriptors
                    with contextlib.closing(Client(daemon.socket)) as client:
                        sequence = client.call("subscribe", topic="visit")["sequence"]
                    print(
                        f"| {stage * STAGE:,} | {gauge.memory('VmRSS') / 1e6:.1f} MB | {gauge.memory() / 1e6:.1f} MB "
                        f"| {descriptors} | {sequence:,} | {time.monotonic() - start:.0f} | {os.getloadavg()[0]:.1f} |",
                        flush=True,
                    )
                server = configure(stage)
                os.kill(gauge.pid, signal.SIGHUP)
                feed.settimeout(PATIENCE)
                assert feed.recv(1) == b"", "the reload closes the old source"
