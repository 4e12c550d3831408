"""locationctl, run against one daemon."""

import contextlib
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from .programs import program, run, stop


class Commands:
    """They run in `folder`, which is also their home."""

    def __init__(self, socket: Path, folder: Path, cleanup: contextlib.ExitStack) -> None:
        self.folder = folder
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TZ": "UTC"}
        self._command: list[str | Path] = [program("locationctl"), "--socket", socket]
        self._cleanup = cleanup

    def __call__(self, *arguments: str | Path, status: int = 0) -> subprocess.CompletedProcess[str]:
        result = run(*self._command, *arguments, cwd=self.folder, env=self.environment)
        assert result.returncode == status, result
        return result

    def objects(self, *arguments: str | Path, status: int = 0) -> list[Any]:
        return [json.loads(line) for line in self("--json", *arguments, status=status).stdout.splitlines()]

    def start(self, *arguments: str | Path) -> subprocess.Popen[bytes]:
        """What it says goes to the file `said`."""
        with (self.folder / "said").open("ab") as said:
            process = subprocess.Popen(
                [*self._command, *arguments], cwd=self.folder, env=self.environment, stdout=said, stderr=said
            )
        self._cleanup.callback(stop, process)
        return process

    def lines(self, name: str) -> list[str]:
        """The finished lines of a file, which need not be there yet."""
        path = self.folder / name
        return path.read_text().split("\n")[:-1] if path.exists() else []
