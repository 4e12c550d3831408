"""The units, readiness and socket activation, with systemd's own tools."""

import re
import socket

import pytest

from harness.programs import PROJECT, program, run
from harness.waiting import PATIENCE

UNITS = PROJECT / "systemd"
BRIDGES = sorted([*UNITS.glob("locationd-bridge-*.service"), *PROJECT.glob("packaging/geoclue/locationd-bridge-*")])


def setting(key):
    (value,) = re.findall(f"^{key}=(.*)", (UNITS / "locationd.service").read_text(), re.MULTILINE)
    return value


def test_the_units_verify(folder):
    for unit in {*UNITS.glob("*.service"), *UNITS.glob("*.socket"), *BRIDGES}:
        text = re.sub(r"=/usr/bin/(location\S+)", lambda found: f'="{program(found[1])}"', unit.read_text())
        (folder / unit.name).write_text(text)
    result = run("systemd-analyze", "verify", "--man=no", *folder.iterdir())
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
    assert users == {setting("User")}
    assert groups == {setting("Group"), "location"}


def test_the_sandbox_scores_one_and_a_half_or_better():
    result = run("systemd-analyze", "security", "--offline=true", "--threshold=15", UNITS / "locationd.service")
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("unit", BRIDGES, ids=lambda unit: unit.name)
def test_each_bridge_has_its_own_user_and_scores_one_and_a_half_or_better(unit, folder):
    (copy := folder / unit.name.replace("@", "")).write_text(unit.read_text().replace("%i", "ann"))
    result = run("systemd-analyze", "security", "--offline=true", "--threshold=15", copy)
    assert result.returncode == 0, result.stdout
    (user,) = re.findall("^User=(.*)", unit.read_text(), re.MULTILINE)
    accounts = "".join(path.read_text() for path in unit.parent.glob("*.sysusers"))
    assert user == "%i" if "@" in unit.name else f"m {user} location" in accounts
    assert user in ("%i", unit.stem.replace("-bridge", ""))


def test_a_bad_configuration_has_the_status_that_prevents_restarts(make_daemon):
    result = make_daemon("fixed:1,2", config="[location]\nsorce = auto\n").run()
    assert result.returncode == int(setting("RestartPreventExitStatus"))


def test_socket_activation_readiness_status_and_watchdog(make_daemon, folder, cleanup):
    manager = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(str(folder / "notify"))
    manager.settimeout(PATIENCE)
    daemon = make_daemon("fixed:1,2")
    unused, daemon.socket = daemon.socket, folder / "activated.sock"
    activate = ["systemd-socket-activate", "--listen", daemon.socket, "--setenv", f"NOTIFY_SOCKET={folder}/notify"]
    daemon.command = [*activate, "--setenv", "WATCHDOG_USEC=400000", *daemon.command]

    assert daemon.start().connect().call("getLocation")["location"]["latitude"] == 1
    said = []
    while "READY=1" not in said or said.count("WATCHDOG=1") < 3 or not any(line.startswith("STATUS=") for line in said):
        assert len(said) < 100, said
        said += manager.recv(4096).decode().splitlines()
    assert not unused.exists()
    daemon.stop()
    # The socket is systemd's, and must start the daemon again.
    assert daemon.socket.exists()
