"""Which files a daemon syncs, with its clock at any rate."""

from collections import Counter
from pathlib import Path

from .daemon import Daemon
from .programs import preloadable


class SyncLog:
    def __init__(self, daemon: Daemon, clock_rate: int = 1) -> None:
        """Before the daemon starts."""
        library, self._log = preloadable("fast_clock", daemon.config.parent), daemon.config.with_name("syncs")
        daemon.command[:0] = ["env", f"LD_PRELOAD={library}", f"CLOCK_RATE={clock_rate}", f"SYNC_LOG={self._log}"]

    def counts(self) -> Counter[str]:
        """By "history" or "locationd", with a database's log counted as the database."""
        return Counter(Path(line).name.split(".")[0] for line in self._log.read_text().splitlines())
