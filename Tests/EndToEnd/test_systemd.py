"""The units, readiness and socket activation, with systemd's own tools."""

import configparser
import socket

from harness.programs import PROJECT, program, run
from harness.waiting import PATIENCE

UNITS = PROJECT / "systemd"


def test_the_units_verify(folder):
    for name in ("locationd.service", "locationd.socket"):
        text = (UNITS / name).read_text()
        (folder / name).write_text(text.replace("=/usr/bin/locationd", f'="{program("locationd")}"'))
    result = run("systemd-analyze", "verify", *folder.iterdir())
    # Unknown keys are only warnings, and this machine's own units may have theirs.
    assert "locationd" not in result.stdout + result.stderr
    assert result.returncode == 0, result.stderr


def test_sysusers_makes_the_accounts_that_the_units_name(folder):
    (folder / "etc").mkdir()
    result = run("systemd-sysusers", "--root", folder, UNITS / "locationd.sysusers")
    assert result.returncode == 0, result.stderr
    users, groups = (
        {line.split(":")[0] for line in (folder / "etc" / name).read_text().splitlines()}
        for name in ("passwd", "group")
    )
    units = configparser.ConfigParser()
    units.read([UNITS / "locationd.service", UNITS / "locationd.socket"])
    assert {units["Service"]["User"], units["Socket"]["SocketUser"]} == users
    assert {units["Service"]["Group"], units["Socket"]["SocketGroup"]} == groups


def test_socket_activation_and_readiness(make_daemon, folder, cleanup):
    manager = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(str(folder / "notify"))
    manager.settimeout(PATIENCE)
    daemon = make_daemon("fixed:1,2")
    unused, daemon.socket = daemon.socket, folder / "activated.sock"
    activate = ["systemd-socket-activate", "--listen", daemon.socket, "--setenv", f"NOTIFY_SOCKET={folder}/notify"]
    daemon.command = activate + daemon.command

    assert daemon.start().connect().call("getLocation")["location"]["latitude"] == 1
    while b"READY=1" not in manager.recv(4096).split(b"\n"):
        pass
    assert not unused.exists()
    daemon.stop()
    # The socket is systemd's, and must start the daemon again.
    assert daemon.socket.exists()
