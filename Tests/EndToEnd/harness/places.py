"""A locationd-places in a folder of its own, and a server that misbehaves on request."""

import contextlib
import http.server
import json
import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .client import Client, Message
from .daemon import accepts_connections
from .programs import program, run, stop
from .waiting import PATIENCE, wait_for

# What every message of locationd-places, and every request that it takes, is shown to.
inspectors: list[Callable[[Message], None]] = []


def point(latitude: float, longitude: float) -> Message:
    return {"latitude": latitude, "longitude": longitude}


class PlacesClient(Client):
    def _inspect(self, lines: list[Message]) -> None:
        for line in lines:
            for inspect in inspectors:
                inspect(line)

    def geocode(self, query: str, **fields: Any) -> list[Message]:
        return list(self.call("geocode", query=query, **fields)["placemarks"])

    def reverse(self, latitude: float, longitude: float, **fields: Any) -> list[Message]:
        return list(self.call("reverseGeocode", **point(latitude, longitude), **fields)["placemarks"])


class Places:
    def __init__(self, folder: Path, *flags: str, config: str = "") -> None:
        folder.mkdir(exist_ok=True)
        self.socket = folder / "places.sock"
        self.config = folder / "places.conf"
        self.config.write_text(config)
        self.log = folder / "places.log"
        self.command: list[str | Path] = [program("locationd-places"), "--config", self.config]
        self.command += ["--socket", self.socket, *flags]
        self._clients = contextlib.ExitStack()

    def __enter__(self) -> "Places":
        direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=direct)
        wait_for(lambda: self.process.poll() is not None or accepts_connections(self.socket), "the places socket")
        assert self.process.poll() is None, self.log.read_text()
        return self

    def __exit__(self, *_: object) -> None:
        with self._clients:
            assert stop(self.process) == 0, self.log.read_text()

    def connect(self) -> PlacesClient:
        return self._clients.enter_context(contextlib.closing(PlacesClient(self.socket)))

    def ctl(self, *arguments: str | Path, status: int = 0) -> subprocess.CompletedProcess[str]:
        """locationctl, which is told only of the daemon's socket in the same folder."""
        result = run(program("locationctl"), "--socket", self.socket.with_name("locationd.sock"), *arguments)
        assert result.returncode == status, result
        return result


@dataclass
class Script:
    """What the mock answers, and what it was asked."""

    url: str = ""
    status: int = 200
    body: Any = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    gate: threading.Event = field(default_factory=threading.Event)
    paths: list[str] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    agent: str = ""


@contextlib.contextmanager
def mock_server() -> Iterator[Script]:
    """Holds its answers back while `gate` is clear."""
    script = Script()
    script.gate.set()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            script.agent = self.headers["User-Agent"]
            script.times.append(time.monotonic())
            script.paths.append(self.path)
            script.gate.wait(PATIENCE)
            body = script.body if isinstance(script.body, bytes) else json.dumps(script.body).encode()
            with contextlib.suppress(OSError):
                self.send_response(script.status)
                for name, value in ({"Content-Length": str(len(body))} | script.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        script.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield script
        finally:
            script.gate.set()
            server.shutdown()
