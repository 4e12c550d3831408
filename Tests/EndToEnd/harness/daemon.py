"""A locationd that touches nothing outside its own folder."""

import contextlib
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .client import Client, Message, Netcat
from .programs import program, run, stop
from .waiting import wait_for


def accepts_connections(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Daemon:
    def __init__(
        self, folder: Path, sources: Sequence[str | Path], config: str = "", iio_root: Path | None = None
    ) -> None:
        assert sources, "the default source would reach for this machine's own gpsd"
        folder.mkdir(exist_ok=True)
        self.socket = folder / "locationd.sock"
        self.state_dir = folder / "state"
        self.config = folder / "locationd.conf"
        self.config.write_text(config)
        if iio_root is None:
            iio_root = folder / "iio"
            iio_root.mkdir(exist_ok=True)
        self.command: list[str | Path] = [program("locationd"), "--config", self.config, "--socket", self.socket]
        self.command += ["--state-dir", self.state_dir, "--iio-root", iio_root]
        for source in sources:
            self.command += ["--source", source]
        self.process: subprocess.Popen[bytes] | None = None
        self._log = folder / "locationd.log"
        self._log.touch()
        self._clients = contextlib.ExitStack()

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def start(self) -> "Daemon":
        assert self.process is None, "already running"
        with self._log.open("ab") as log:
            self.process = process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_for(lambda: process.poll() is not None or accepts_connections(self.socket), "the daemon's socket")
        self._require_running()
        return self

    def run(self, *flags: str | Path) -> subprocess.CompletedProcess[str]:
        """For a start that ends by itself."""
        return run(*self.command, *flags)

    def stop(self) -> None:
        """Ends the daemon with SIGTERM, and fails if it had crashed or does not end cleanly."""
        status = stop(self._require_running())
        self.process = None
        assert status == 0, f"SIGTERM ended the daemon with status {status}:\n{self.log}"

    def kill(self) -> None:
        process = self._require_running()
        process.kill()
        process.wait()
        self.process = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def locationctl(self, *arguments: str | Path) -> list[str | Path]:
        """The command line that asks this daemon."""
        return [program("locationctl"), "--socket", self.socket, *arguments]

    def connect(self) -> Client:
        return self._clients.enter_context(contextlib.closing(Client(self.socket)))

    def netcat(self, *requests: Message, flags: str = "-U") -> Netcat:
        return self._clients.enter_context(contextlib.closing(Netcat(self.socket, *requests, flags=flags)))

    def listen(self, topic: str = "location", **options: object) -> Client:
        """A new subscriber, once the first source is open: what a receiver sends before that is lost."""
        client = self.connect().subscribe(topic, **options)
        self.wait_for_source("searching", "tracking")
        return client

    def sources(self) -> list[Message]:
        with contextlib.closing(Client(self.socket)) as client:
            return list(client.call("getStatus")["sources"])

    def wait_for_source(self, *states: str, index: int = 0) -> Message:
        """Waits until a source is in one of these states. Asking does not open it."""

        def reached() -> Message | None:
            source = self.sources()[index]
            return source if source["state"] in states else None

        return wait_for(reached, f"source {index} to be {' or '.join(states)}")

    def close(self) -> None:
        with self._clients:
            if self.process:
                self.stop()

    def _require_running(self) -> subprocess.Popen[bytes]:
        assert self.process, "not started"
        if (status := self.process.poll()) is not None:
            self.process = None
            raise AssertionError(f"the daemon ended by itself with status {status}:\n{self.log}")
        return self.process
