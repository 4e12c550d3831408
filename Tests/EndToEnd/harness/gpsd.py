"""The real gpsd, or the one that $GPSD names, on a loopback port of its own."""

import json
import os
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from .ports import free_port
from .programs import run, stop, tool
from .receiver import Receiver
from .waiting import PATIENCE, wait_for

WATCH = b'?WATCH={"enable":true,"json":true};\n'


class Gpsd:
    def __init__(self, receivers: Sequence[Receiver], control: Path | None = None) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.uri = f"gpsd://{self.address}"
        self.process: subprocess.Popen[bytes] | None = None
        self._receivers = receivers
        self._control = control
        self._memory_key = hex(0x4C440000 + self.port)

    def start(self) -> "Gpsd":
        """Returns once gpsd reads its receivers."""
        executable = tool(os.environ.get("GPSD", "gpsd"))
        devices = [receiver.device for receiver in self._receivers]
        # A gpsd that relays another must be able to ask it for reports.
        read_only = [] if any(device.startswith("gpsd://") for device in devices) else ["-b"]
        control = ["-F", str(self._control)] if self._control else []
        self.process = subprocess.Popen(
            [executable, "-N", "-n", *read_only, *control, "-S", str(self.port), *devices],
            # Keeps it away from the shared memory and the bus of this machine's own gpsd.
            env={"GPSD_SHM_KEY": self._memory_key, "DBUS_SYSTEM_BUS_ADDRESS": "unix:path=/nonexistent"},
            stderr=subprocess.DEVNULL,
        )
        wait_for(self._connect, "gpsd's port").close()
        self.watch().close()
        return self

    def watch(self) -> socket.socket:
        """A connection on which gpsd has agreed to send reports."""
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        connection.sendall(WATCH)
        with connection.makefile("rb", buffering=0) as lines:
            if not any(json.loads(line)["class"] == "WATCH" for line in lines):
                raise ConnectionRefusedError("gpsd closed the connection")
        return connection

    def hotplug(self, action: Literal["+", "-"], receiver: Receiver) -> None:
        """Adds or removes a device, as udev does. Left alone, gpsd may list a pty that has hung up for good."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE)
            connection.connect(str(self._control))
            connection.sendall(f"{action}{receiver.device}\r\n".encode())
            answer = connection.recv(64)
            # As gpsd 3.22 and 3.25 say it.
            assert answer.startswith((b"OK", b'{"class":"ACK"}')), answer

    def kill(self) -> None:
        if self.process:
            self.process.kill()
        self.close()

    def close(self) -> None:
        if self.process:
            stop(self.process)
            self.process = None
            run("ipcrm", "--shmem-key", self._memory_key)

    def _connect(self) -> socket.socket | None:
        try:
            return socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        except ConnectionRefusedError:
            return None
