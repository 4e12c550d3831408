"""A Debian under qemu's software emulation, reached through consoles and serial ports alone."""

import base64
import contextlib
import json
import shlex
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

from harness.client import Message, MessageReader
from harness.nmea import Fix, epoch
from harness.waiting import wait_for

# Emulation is slow, and slower still on a busy machine.
PATIENCE = 900.0
SOCKET = "/run/locationd/locationd.sock"
EVENT_PORT = "/dev/hvc2"


class Guest:
    """`archive` is a tar file, which the guest sees as /dev/vdb."""

    def __init__(self, image: Path, archive: Path, folder: Path) -> None:
        self._folder = folder
        self._running = contextlib.ExitStack()
        self.console = folder / "console.log"
        subprocess.run(["cp", "--sparse=always", image / "disk.img", folder], check=True)
        self._command = ["nice", "-n", "5", f"{image}/qemu"]
        self._command += ["-drive", f"file={folder}/disk.img,format=raw,if=virtio"]
        self._command += ["-drive", f"file={archive},format=raw,if=virtio,readonly=on"]
        self._command += ["-chardev", f"file,id=console,path={self.console}"]
        for name in ("shell", "receiver", "events", "usb"):
            self._command += ["-chardev", f"socket,id={name},path={folder}/{name},server=on,wait=off"]
        self._command += ["-device", "virtconsole,chardev=shell", "-device", "virtconsole,chardev=events"]
        self._command += ["-serial", "chardev:receiver"]
        # The adapter is plugged in while something is connected to its socket.
        self._command += ["-device", "qemu-xhci", "-device", "usb-serial,chardev=usb"]

    def boot(self) -> None:
        qemu = self._running.enter_context(subprocess.Popen(self._command, stdin=subprocess.DEVNULL))
        self._running.callback(qemu.kill)
        self._qemu = qemu
        self._shell = self._running.enter_context(self.connect("shell"))
        self._replies = self._running.enter_context(self._shell.makefile("rb"))
        while not (line := self._replies.readline()).endswith(b"ready\n"):
            assert line, f"qemu ended:\n{self.console.read_text(errors='replace')}"

    def reboot(self) -> None:
        """The ports must be connected again."""
        self._shell.sendall(b"systemctl reboot\n")
        self._qemu.wait(PATIENCE)
        self._running.close()
        self.boot()

    def kill(self) -> None:
        """Whatever the guest has not yet written to its disk is lost."""
        self._running.close()

    def connect(self, port: str) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        wait_for(lambda: connection.connect_ex(str(self._folder / port)) == 0, "qemu's sockets")
        connection.settimeout(PATIENCE)
        return connection

    def attempt(self, script: str, user: str = "root") -> tuple[int, str]:
        """The exit status, and all that was printed."""
        shell = "bash" if user == "root" else f"runuser -u {user} -- bash"
        line = f"{shell} -ec {shlex.quote(script)} </dev/null &>/run/said; echo $? $(base64 -w0 /run/said)\n"
        self._shell.sendall(line.encode())
        status, _, output = self._replies.readline().partition(b" ")
        return int(status), base64.b64decode(output).decode().strip()

    def run(self, script: str, user: str = "root") -> str:
        status, output = self.attempt(script, user)
        assert status == 0, f"{script}\nended with status {status}:\n{output}"
        return output

    def until(self, script: str) -> str:
        return self.run(f"until {script}; do ((SECONDS < 90)); sleep 0.5; done")

    def ask(self, op: str, user: str = "root", **fields: object) -> Message:
        request = shlex.quote(json.dumps({"op": op, "id": 1, **fields}))
        lines = self.run(f"echo {request} | nc -NU {SOCKET}", user).splitlines()
        return next(message for message in map(json.loads, lines) if message.get("id") == 1)

    def service(self, name: str) -> str:
        return self.run(f"systemctl show locationd.service --value --property {name}")

    @contextlib.contextmanager
    def subscribe(self, user: str = "root", **fields: object) -> Iterator[MessageReader]:
        """An nc in the guest, whose output comes here as it is written."""
        request = shlex.quote(json.dumps({"op": "subscribe", **fields}))
        with self.connect("events") as port:
            client = self.run(
                f"exec 3>{EVENT_PORT}; stty raw -echo <&3; echo >&3 '{{}}'\n"
                f"setpriv --reuid {user} --regid {user} --init-groups nc -U {SOCKET} <<<{request} >&3 & echo $!"
            )
            # The last client may have left half a line in the port.
            seen = b""
            while not seen.endswith(b"{}\n"):
                seen += port.recv(1)
            reader = MessageReader(port.fileno())
            reader.next("reply")
            try:
                yield reader
            finally:
                if self._qemu.poll() is None:
                    self.attempt(f"kill {client}")


class Receiver:
    """Sends NMEA to a port of the guest, from each place of `route` in turn."""

    def __init__(self, port: socket.socket, *route: Fix, period: float = 0.5) -> None:
        self.route = route
        self._port = port
        self._period = period
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._send)
        self._thread.start()

    def close(self) -> None:
        self._stopped.set()
        self._thread.join()
        self._port.close()

    def _send(self) -> None:
        self._port.setblocking(False)
        start, count = datetime.fromtimestamp(int(time.time()), timezone.utc), 0
        while not self._stopped.wait(self._period):
            count += 1
            route = self.route
            fix = replace(route[count % len(route)], time=start + timedelta(seconds=count * self._period))
            # A real receiver does not wait for a reader either.
            with contextlib.suppress(OSError):
                self._port.send(epoch(fix, ("GGA", "RMC")))
                # A port echoes until it is set up, and qemu stops the whole guest while its PL011's output is unread.
                self._port.recv(1 << 16)
