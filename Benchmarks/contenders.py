"""The programs that are compared, each started on a receiver and stopped by the given stack."""

import contextlib
import socket
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.daemon import Daemon
from harness.gpsd import Gpsd
from harness.programs import stop
from harness.receiver import Receiver
from harness.waiting import wait_for


@dataclass(frozen=True)
class Contender:
    pid: int
    # A new connection that is subscribed to locations.
    subscribe: Callable[[], socket.socket]
    # How the line that carries a location starts.
    prefix: bytes
    # Further processes whose CPU and memory count.
    helpers: tuple[int, ...] = ()


def gpsd(receiver: Receiver, folder: Path, stack: contextlib.ExitStack) -> Contender:
    server = stack.enter_context(contextlib.closing(Gpsd([receiver]))).start()
    assert server.process
    return Contender(server.process.pid, server.watch, b'{"class":"TPV"')


def locationd(receiver: Receiver, folder: Path, stack: contextlib.ExitStack) -> Contender:
    return _locationd_on(receiver.uri, folder, stack)


def locationd_behind_gpsd(receiver: Receiver, folder: Path, stack: contextlib.ExitStack) -> Contender:
    """Its latency is that of both programs; its CPU and memory are locationd's alone."""
    return _locationd_on(stack.enter_context(contextlib.closing(Gpsd([receiver]))).start().uri, folder, stack)


def _locationd_on(source: str, folder: Path, stack: contextlib.ExitStack) -> Contender:
    return listening_to(stack.enter_context(contextlib.closing(Daemon(folder, [source]))).start())


def listening_to(daemon: Daemon) -> Contender:
    assert daemon.process

    def subscribe() -> socket.socket:
        client = daemon.connect().subscribe("location")
        daemon.wait_for_source("searching")
        return client.socket

    return Contender(daemon.process.pid, subscribe, b'{"type":"location"')


def floor(receiver: Receiver, folder: Path, stack: contextlib.ExitStack) -> Contender:
    executable, path = folder / "floor", folder / "floor.sock"
    subprocess.run(["gcc", "-O2", "-o", executable, Path(__file__).with_name("floor.c")], check=True)
    process = subprocess.Popen([executable, receiver.path, path])
    stack.callback(stop, process)

    def subscribe() -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        wait_for(lambda: connection.connect_ex(str(path)) == 0, "the floor's socket")
        # Its greeting says that the connection is accepted.
        connection.recv(1)
        return connection

    return Contender(process.pid, subscribe, b"$GPRMC")


Start = Callable[[Receiver, Path, contextlib.ExitStack], Contender]
CONTENDERS: dict[str, Start] = {
    "gpsd": gpsd,
    "locationd": locationd,
    "locationd behind gpsd": locationd_behind_gpsd,
    "floor": floor,
}
