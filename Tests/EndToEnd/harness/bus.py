"""A D-Bus of our own, in place of the system's or a session's."""

import os
import subprocess
from pathlib import Path

from .programs import stop
from .waiting import wait_for

POLICY = """<busconfig><listen>unix:path={path}</listen><auth>EXTERNAL</auth><policy context="default">
<allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


class Bus:
    def __init__(self, path: Path) -> None:
        self.address = f"unix:path={path}"
        self.environment = {
            "DBUS_SYSTEM_BUS_ADDRESS": self.address,
            "DBUS_SESSION_BUS_ADDRESS": "unix:path=/nonexistent",
            "PATH": os.defpath,
            "LC_ALL": "C.UTF-8",
        }
        config = path.with_suffix(".conf")
        config.write_text(POLICY.format(path=path))
        self._process = subprocess.Popen(["dbus-daemon", "--nofork", f"--config-file={config}"])
        wait_for(path.exists, "the bus")

    def close(self) -> None:
        stop(self._process)
