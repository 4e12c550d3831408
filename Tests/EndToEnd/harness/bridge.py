"""A locationd-bridge that touches nothing outside its own folder, and a client of its TCP ports."""

import os
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from .programs import program, run, stop
from .users import User
from .waiting import PATIENCE, wait_for


class Bridge:
    def __init__(
        self,
        folder: Path,
        daemon_socket: Path,
        arguments: Sequence[object],
        config: str = "",
        environment: Mapping[str, str] | None = None,
        user: User | None = None,
    ) -> None:
        folder.mkdir()
        self.state_dir = folder / "state"
        self.config = folder / "bridges.conf"
        self.config.write_text(config)
        self.command = [str(program("locationd-bridge")), *map(str, arguments), "--config", str(self.config)]
        self.command += ["--socket", str(daemon_socket), "--state-dir", str(self.state_dir)]
        self.process: subprocess.Popen[bytes] | None = None
        # No proxy, and never the bus of this machine.
        self._environment = {"DBUS_SYSTEM_BUS_ADDRESS": "unix:path=/nonexistent", "PATH": os.defpath}
        self._environment |= environment or {}
        self._credentials = user.credentials if user else {}
        if user:
            os.chown(folder, user.uid, user.gid)
        self._log = folder / "bridge.log"
        self._log.touch()

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def launch(self, **variables: str) -> "Bridge":
        with self._log.open("ab") as log:
            environment = self._environment | variables
            self.process = subprocess.Popen(self.command, stderr=log, env=environment, **self._credentials)
        return self

    def start(self) -> "Bridge":
        """Returns once it has told systemd that it is ready."""
        name = f"locationd-bridge-{os.getpid()}-{id(self)}"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind(f"\0{name}")
            manager.settimeout(0.1)
            self.launch(NOTIFY_SOCKET=f"@{name}")

            def is_ready() -> bool:
                try:
                    return b"READY=1" in manager.recv(4096)
                except TimeoutError:
                    assert self.process
                    assert self.process.poll() is None, f"the bridge has ended:\n{self.log}"
                    return False

            wait_for(is_ready, "the bridge")
        return self

    def run(self, *flags: str) -> subprocess.CompletedProcess[str]:
        """For a start that ends by itself."""
        return run(*self.command, *flags, env=self._environment)

    def wait_for_log(self, text: str, count: int = 1, timeout: float = PATIENCE) -> None:
        wait_for(lambda: self.log.count(text) >= count, f"the bridge to log {text!r}", timeout)

    def wait_for_place(self) -> None:
        wait_for(lambda: list(self.state_dir.glob("*.json")), "the bridge's first place")

    def kill(self) -> None:
        assert self.process
        self.process.kill()
        self.process.wait()
        self.process = None

    def close(self) -> None:
        """Fails if it had crashed, or does not end cleanly."""
        if process := self.process:
            self.process = None
            assert (status := stop(process)) == 0, f"the bridge ended with status {status}:\n{self.log}"


class Lines:
    def __init__(self, port: int, request: bytes = b"") -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self._lines = self.socket.makefile("rb")
        self.socket.sendall(request)

    def next(self, *parts: bytes) -> bytes:
        """The next line that has all these in it. Each line on the way must end in CRLF."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            line = self._lines.readline()
            assert line.endswith(b"\r\n"), f"got {line!r} while waiting for {parts}"
            if all(part in line for part in parts):
                return line
        raise AssertionError(f"no line has {parts}")

    def rest(self) -> bytes:
        return self._lines.read()

    def close(self) -> None:
        self._lines.close()
        self.socket.close()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def certificate(folder: Path, name: str = "IP:127.0.0.1") -> tuple[Path, Path]:
    """A new self-signed certificate, and its key."""
    paths = folder / f"{name}.pem", folder / f"{name}.key"
    flags = f"req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName={name}".split()
    subprocess.run(["openssl", *flags, "-out", paths[0], "-keyout", paths[1]], check=True, capture_output=True)
    return paths
