"""What a process has used, from /proc."""

from pathlib import Path


def cpu_seconds(pid: int) -> float:
    """Of the threads that are alive."""
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def megabytes(pid: int, field: str) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6
