"""A /sys and a udev database of a test's own, in namespaces that the machine never sees."""

import subprocess
import sys
from pathlib import Path

from .daemon import Daemon
from .programs import run

UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
MOUNTS = 'mount --bind "$0/sys" /sys && mount --bind "$0/run" /run && mount --rbind /dev "$0/real" '
MOUNTS += '&& mount --rbind "$0/dev" /dev && mount --rbind "$0/real/pts" /dev/pts && '

# The header that udevd puts before a device's properties, sent to its multicast group.
BROADCAST = """
import socket, struct, sys
properties = "".join(line + "\\0" for line in sys.argv[1:]).encode()
TTY_HASH = 0x8AFA90C8
header = b"libudev\\0" + struct.pack(">I", 0xFEEDCAFE) + struct.pack("=3I", 40, 40, len(properties))
header += struct.pack(">4I", TTY_HASH, 0, 0, 0)
with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 15) as link:
    try:
        link.sendto(header + properties, (0, 2))
    except ConnectionRefusedError:
        pass  # The group has it by then; only the kernel refuses its copy.
"""


class Udev:
    def __init__(self, root: Path, daemon: Daemon, has_own_network: bool = True) -> None:
        """Without a network of its own, devices must be there from the start: the machine would hear of later ones."""
        self.root = root
        self.daemon = daemon
        for name in ("sys/class/tty", "sys/bus", "run/udev/data", "run/lock", "dev/pts", "dev/serial/by-id", "real"):
            (root / name).mkdir(parents=True)
        # Without this, sd-device takes it that no udevd runs.
        (root / "run/udev/control").touch()
        self._has_own_network = has_own_network
        network, start = (["--net"], 'ip link set lo up && exec "$@"') if has_own_network else ([], 'exec "$@"')
        self._enclosure: list[str | Path] = [*UNSHARE, *network, "sh", "-c", MOUNTS + start, root]
        daemon.command[:0] = [*self._enclosure, "env", "SYSTEMD_DEVICE_VERIFY_SYSFS=0"]

    def is_possible(self) -> bool:
        return run(*self._enclosure, "true").returncode == 0

    def add(self, number: int, device: str, is_receiver: bool) -> str:
        """Makes a pty appear as /dev/ttyACM`number`, and returns its stable name."""
        name, link = f"ttyACM{number}", f"serial/by-id/usb-maker_model_{number}-if00"
        entry = self.root / "sys/devices/usb/tty" / name
        entry.mkdir(parents=True)
        (entry / "uevent").write_text(f"MAJOR=166\nMINOR={number}\nDEVNAME={name}\n")
        (entry / "subsystem").symlink_to("../../../../class/tty")
        mark = "E:LOCATIOND_GNSS=1\n" if is_receiver else ""
        (self.root / f"run/udev/data/c166:{number}").write_text(f"S:{link}\nI:1\n{mark}V:1\n")
        (self.root / "dev" / link).symlink_to(device)
        (self.root / "sys/class/tty" / name).symlink_to(f"../../devices/usb/tty/{name}")
        self._announce("add", name)
        return f"/dev/{link}"

    def remove(self, number: int) -> None:
        (self.root / f"sys/class/tty/ttyACM{number}").unlink()
        (self.root / f"dev/serial/by-id/usb-maker_model_{number}-if00").unlink()
        self._announce("remove", f"ttyACM{number}")

    def _announce(self, action: str, name: str) -> None:
        if self.daemon.process:
            assert self._has_own_network
            enter = ["nsenter", "--preserve-credentials", "--user", "--net", "--target", str(self.daemon.process.pid)]
            properties = [f"ACTION={action}", f"DEVPATH=/devices/usb/tty/{name}", "SUBSYSTEM=tty", "SEQNUM=1"]
            subprocess.run([*enter, sys.executable, "-c", BROADCAST, *properties], check=True)
