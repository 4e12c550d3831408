"""What a process has used, in the units of the tables."""

from harness.pressure import Gauge


def cpu_seconds(pid: int) -> float:
    """Of the threads that are alive."""
    return Gauge(pid).cpu


def megabytes(pid: int, field: str) -> float:
    return Gauge(pid).memory(field) / 1e6
