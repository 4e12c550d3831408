"""The real chronyd, which leaves the clock alone and opens no port."""

import getpass
import subprocess
from pathlib import Path

from .programs import stop, tool
from .waiting import wait_for


class Chrony:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700)
        self.socket = folder / "samples.sock"
        self._folder = folder
        (folder / "chrony.conf").write_text(
            f"refclock SOCK {self.socket} refid GNSS poll 0 filter 1\nport 0\ncmdport 0\npidfile {folder}/pid\n"
            f"bindcmdaddress {folder}/commands.sock\nlogdir {folder}\nlog refclocks\nlogbanner 0\n"
        )
        flags = ["-d", "-x", "-U", "-u", getpass.getuser(), "-f", str(folder / "chrony.conf")]
        self._process = subprocess.Popen([tool("chronyd"), *flags], stderr=subprocess.DEVNULL)
        wait_for(self.socket.exists, "chrony's socket")

    def offsets(self) -> list[float]:
        """Of each sample: the seconds by which the receiver's time was ahead of the system's."""
        log = self._folder / "refclocks.log"
        rows = [line.split() for line in log.read_text().split("\n")[:-1]] if log.exists() else []
        return [float(row[6]) for row in rows if row[6] != "-"]

    def has_selected_it(self) -> bool:
        command = [tool("chronyc"), "-h", str(self._folder / "commands.sock"), "sources"]
        return "#* GNSS" in subprocess.run(command, capture_output=True, text=True, check=False).stdout

    def close(self) -> None:
        stop(self._process)
