"""Other Unix users, who need no account. Only root can be one."""

import socket
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .waiting import PATIENCE

CONNECT = "import socket, sys\nfor fd in sys.argv[2:]: socket.socket(fileno=int(fd)).connect(sys.argv[1])"


@dataclass(frozen=True)
class User:
    uid: int
    gid: int = 64_999
    groups: Sequence[int] = ()

    @property
    def credentials(self) -> dict[str, Any]:
        """For subprocess."""
        return {"user": self.uid, "group": self.gid, "extra_groups": self.groups, "cwd": "/"}

    def sockets(self, path: Path, count: int = 1) -> list[socket.socket]:
        """The kernel credits a connection to whoever called connect, so a child does that and leaves it to us."""
        sockets = [socket.socket(socket.AF_UNIX) for _ in range(count)]
        numbers = [each.fileno() for each in sockets]
        command = [sys.executable, "-IS", "-c", CONNECT, str(path), *map(str, numbers)]
        subprocess.run(command, pass_fds=numbers, check=True, timeout=PATIENCE, **self.credentials)
        return sockets
