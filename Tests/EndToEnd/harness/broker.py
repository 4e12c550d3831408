"""A real mosquitto, a subscriber that misses nothing, and a link to it that can be cut."""

import contextlib
import getpass
import json
import select
import socket
import subprocess
import threading
from pathlib import Path
from typing import Any

from .bridge import listens
from .ports import free_port
from .programs import stop, tool
from .waiting import PATIENCE, wait_for


class Broker:
    """`settings` are for a second listener, on `guarded_port`."""

    def __init__(self, folder: Path, settings: str = "") -> None:
        folder.mkdir()
        self.port, self.guarded_port = free_port(), free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._folder = folder
        self._processes = contextlib.ExitStack()
        (folder / "mosquitto.conf").write_text(
            f"per_listener_settings true\nuser {getpass.getuser()}\nmax_queued_messages 0\nlog_type subscribe\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nlistener {self.guarded_port} 127.0.0.1\n{settings}"
        )

    def start(self) -> "Broker":
        with (self._folder / "log").open("w") as log, (self._folder / "heard").open("a") as heard:
            broker = subprocess.Popen([tool("mosquitto"), "-c", self._folder / "mosquitto.conf"], stderr=log)
            self._processes.callback(stop, broker)
            wait_for(lambda: listens(self.port), "the broker")
            self._processes.callback(stop, subprocess.Popen(self._subscriber, stdout=heard))
        wait_for(lambda: "#" in (self._folder / "log").read_text(), "the subscriber")
        return self

    def messages(self) -> list[tuple[str, str]]:
        """The topic and the payload of all that was published, in order."""
        lines = (self._folder / "heard").read_text().split("\n")[:-1]
        return [(topic, payload) for topic, _, payload in (line.partition("\t") for line in lines)]

    def payloads(self, topic: str) -> list[str]:
        return [payload for name, payload in self.messages() if name == topic]

    def objects(self, topic: str) -> list[Any]:
        return [json.loads(payload) for payload in self.payloads(topic)]

    def wait_for_state(self, topic: str, payload: str, timeout: float = PATIENCE) -> None:
        wait_for(lambda: self.payloads(topic)[-1:] == [payload], f"{topic} to be {payload!r}", timeout)

    def retained(self) -> dict[str, str]:
        result = subprocess.run(
            [*self._subscriber, "--retained-only", "-W", "1"], capture_output=True, text=True, check=False
        )
        return {topic: payload for topic, _, payload in (line.partition("\t") for line in result.stdout.splitlines())}

    def close(self) -> None:
        self._processes.close()

    @property
    def _subscriber(self) -> list[str]:
        return ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(self.port), "-q", "1", "-t", "#", "-F", "%t\t%p"]


class Link:
    """Passes TCP connections on to a port, until it is cut."""

    def __init__(self, to: int) -> None:
        self.port = free_port()
        # While it is set, bytes are taken and lost, as in a tunnel.
        self.swallows = False
        self.swallowed = 0
        self._to = to
        self._ended = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> "Link":
        self._ended.clear()
        self.swallows = False
        server = socket.create_server(("127.0.0.1", self.port), backlog=512)
        self._thread = threading.Thread(target=self._serve, args=(server,))
        self._thread.start()
        return self

    def close(self) -> None:
        self._ended.set()
        if self._thread:
            self._thread.join()

    def _serve(self, server: socket.socket) -> None:
        ends: dict[int, tuple[socket.socket, socket.socket]] = {}
        with server, select.epoll() as poll:
            poll.register(server, select.EPOLLIN)
            while not self._ended.is_set():
                for number, _ in poll.poll(0.02, maxevents=1):
                    if number == server.fileno():
                        pair = server.accept()[0], socket.create_connection(("127.0.0.1", self._to))
                        for one, other in pair, pair[::-1]:
                            ends[one.fileno()] = one, other
                            poll.register(one, select.EPOLLIN)
                    elif not self._pass_on(*ends[number]):
                        for end in ends[number]:
                            del ends[end.fileno()]
                            end.close()
        for end, _ in ends.values():
            end.close()

    def _pass_on(self, source: socket.socket, target: socket.socket) -> bool:
        try:
            data = source.recv(1 << 16)
            if self.swallows:
                self.swallowed += len(data)
            else:
                target.sendall(data)
        except OSError:
            return False
        return bool(data)
