"""A serial receiver, played on a pty."""

import contextlib
import os
import select
import threading
import tty
from collections.abc import Iterable
from pathlib import Path

from .waiting import PATIENCE


class Receiver:
    """`path` is a link, as in /dev/serial/by-id, so it keeps its name when the receiver is plugged in again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._ends: tuple[int, int] | None = None
        self._player: threading.Thread | None = None
        self._paused = threading.Event()

    @property
    def uri(self) -> str:
        return f"serial:{self.path}"

    @property
    def device(self) -> str:
        return os.readlink(self.path)

    def plug(self) -> "Receiver":
        self._ends = master, slave = os.openpty()
        tty.setraw(slave)
        os.set_blocking(master, False)
        # gpsd gives up root before it opens the device again.
        os.fchmod(slave, 0o666)
        self.path.symlink_to(os.ttyname(slave))
        return self

    def unplug(self) -> None:
        self.pause()
        if self._ends:
            self.path.unlink()
            for end in self._ends:
                os.close(end)
            self._ends = None

    def write(self, data: bytes) -> None:
        while data:
            if not (taken := self._offer(data, PATIENCE)):
                raise TimeoutError(f"nobody reads {self.path}")
            data = data[taken:]

    def read(self) -> bytes:
        """What has been written to the receiver since the last call."""
        assert self._ends, "not plugged in"
        data = b""
        while select.select([self._ends[0]], [], [], 0)[0]:
            data += os.read(self._ends[0], 1 << 16)
        return data

    def play(self, epochs: Iterable[bytes], period: float = 0.1) -> None:
        """Sends one epoch each period, in the background."""
        self.pause()
        self._paused.clear()

        def send() -> None:
            for epoch in epochs:
                while epoch := epoch[self._offer(epoch, 0.1) :]:
                    if self._paused.is_set():
                        return
                if self._paused.wait(period):
                    return

        self._player = threading.Thread(target=send, daemon=True)
        self._player.start()

    def pause(self) -> None:
        self._paused.set()
        if self._player:
            self._player.join()
            self._player = None

    def is_open_in(self, pid: int) -> bool:
        for link in Path(f"/proc/{pid}/fd").iterdir():
            # A descriptor may close after it is listed.
            with contextlib.suppress(FileNotFoundError):
                if os.readlink(link) == self.device:
                    return True
        return False

    def _offer(self, data: bytes, timeout: float) -> int:
        """How many of the bytes the pty had room for."""
        assert self._ends, "not plugged in"
        return os.write(self._ends[0], data) if select.select([], [self._ends[0]], [], timeout)[1] else 0
