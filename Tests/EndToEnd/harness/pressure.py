"""Heavy clients, and what they cost a daemon."""

import itertools
import json
import math
import os
import resource
import socket
import threading
from collections.abc import Iterable
from pathlib import Path

from .client import Client, Message
from .daemon import Daemon
from .waiting import PATIENCE

MIB = 1 << 20


class Gauge:
    """Reads the entries in /proc of a running daemon, or of any process."""

    def __init__(self, process: Daemon | int) -> None:
        if isinstance(process, Daemon):
            assert process.process
            process = process.process.pid
        self.pid = process
        self._folder = Path(f"/proc/{self.pid}")

    def memory(self, field: str = "RssAnon") -> int:
        return self._status(self._folder, field) * 1024

    @property
    def cpu(self) -> float:
        return sum(int(path.read_text().split()[0]) for path in self._folder.glob("task/*/schedstat")) / 1e9

    @property
    def loop_cpu(self) -> float:
        return int((self._folder / "schedstat").read_text().split()[0]) / 1e9

    @property
    def wakeups(self) -> int:
        return sum(self._status(task, "voluntary_ctxt_switches") for task in self._folder.glob("task/*"))

    @property
    def descriptors(self) -> int:
        return len(os.listdir(self._folder / "fd"))

    @property
    def state(self) -> str:
        return (self._folder / "stat").read_text().rsplit(") ", 1)[1][0]

    def cap(self, more_memory: int, cpu_seconds: int) -> None:
        """The kernel ends a daemon that passes either."""
        resource.prlimit(self.pid, resource.RLIMIT_DATA, (self.memory("VmData") + more_memory,) * 2)
        resource.prlimit(self.pid, resource.RLIMIT_CPU, (cpu_seconds,) * 2)

    @staticmethod
    def _status(folder: Path, field: str) -> int:
        return int((folder / "status").read_text().split(f"\n{field}:")[1].split()[0])


def lines(requests: Iterable[Message]) -> bytes:
    return "".join(json.dumps(request, separators=(",", ":")) + "\n" for request in requests).encode()


def pipeline(client: Client, data: bytes, count: int, start: bytes = b"") -> list[bytes]:
    """Sends while it reads, and returns the next `count` lines with this start, unparsed."""
    sender = threading.Thread(target=send_until_refused, args=[client.socket, data, PATIENCE], daemon=True)
    client.socket.settimeout(PATIENCE)
    sender.start()
    with client.socket.makefile("rb") as reader:
        answers = list(itertools.islice((line for line in reader if line.startswith(start)), count))
    sender.join()
    assert len(answers) == count, "the connection was closed"
    return answers


def send_until_refused(peer: socket.socket, data: bytes, patience: float = 1) -> int:
    """Returns how many bytes went before the daemon took none for `patience` seconds."""
    sent = 0
    peer.settimeout(patience)
    try:
        while sent < len(data):
            sent += peer.send(data[sent : sent + 65_536])
    except TimeoutError:
        pass
    peer.settimeout(PATIENCE)
    return sent


def circles(count: int, persistent: bool = True) -> bytes:
    """Far from the harness's fixes, and not in the order of their identifiers."""
    form = b'{"op":"addRegion","identifier":"place %d","latitude":%.2f,"longitude":%.2f,"radius":50,"persistent":%b}\n'
    flag = json.dumps(persistent).encode()
    return b"".join(form % (n, n % 500 / 100, n // 500 / 100, flag) for n in range(count))


def polygon(identifier: str, vertices: int, **options: object) -> Message:
    """About 21 bytes a vertex."""
    turns = (2 * math.pi * n / vertices for n in range(vertices))
    ring = [[round(4 * math.cos(turn), 6), round(4 * math.sin(turn), 6)] for turn in turns]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"op": "addRegion", "identifier": identifier, "geometry": geometry, **options}


def list_identifiers(client: Client, limit: int = 10_000) -> list[str]:
    pages = [client.call("listRegions", limit=limit)]
    while "next" in pages[-1]:
        pages.append(client.call("listRegions", limit=limit, after=pages[-1]["next"]))
    return [region["identifier"] for page in pages for region in page["regions"]]
