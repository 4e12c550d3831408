"""Where the project and its built programs are."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from .waiting import PATIENCE

PROJECT = Path(__file__).resolve().parents[3]


def program(name: str) -> Path:
    path = Path(os.environ.get("LOCATIOND_BIN", PROJECT / ".build/release")).resolve() / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run scripts/build, or set LOCATIOND_BIN")
    return path


def tool(name: str) -> str:
    """A program that is installed, or that scripts/install-packages has only unpacked."""
    unpacked = PROJECT / ".build/gpsd/usr"
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:{unpacked}/sbin:{unpacked}/bin")
    assert path, f"{name} is missing: run scripts/install-packages test"
    return path


def run(*command: str | Path, stdin: str = "", **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs a command that ends by itself. `options` are those of `subprocess.run`."""
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=PATIENCE, check=False, **options
    )


def preloadable(name: str, folder: Path) -> Path:
    """Builds NAME.c of the end-to-end tests as a library for LD_PRELOAD."""
    library, source = folder / f"{name}.so", PROJECT / f"Tests/EndToEnd/{name}.c"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


def stop(process: subprocess.Popen[bytes]) -> int:
    """Sends SIGTERM and returns the exit status, which is that of SIGKILL if the process ignored it."""
    process.terminate()
    try:
        return process.wait(PATIENCE)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()
