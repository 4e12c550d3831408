"""Flags, the configuration file, the socket's life, and the end."""

import contextlib
import os
import shutil
import signal
import subprocess

import pytest

from harness.client import Client
from harness.daemon import accepts_connections
from harness.iio import Magnetometer
from harness.programs import PROJECT, program, stop
from harness.waiting import PATIENCE, wait_for

NOBODY = 65534


@pytest.fixture
def daemon(make_daemon):
    return make_daemon("fixed:1,2")


def assert_refused(result, *words):
    assert result.returncode > 0, result
    assert all(word in result.stderr for word in words), result.stderr


def test_help_lists_every_flag(daemon):
    result = daemon.run("--help")
    assert result.returncode == 0
    for flag in ("config", "socket", "state-dir", "source", "iio-root", "check-config", "version"):
        assert f"--{flag}" in result.stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--sauce", "x"], ["--sauce", "--help"]),
        (["--source"], ["--source"]),
        (["stray"], ["stray"]),
        (["--source", "carrier-pigeon:home"], ["carrier-pigeon", "serial"]),
        (["--source", "fixed:91,0"], ["latitude"]),
        (["--source", "fixed:nan,0"], ["fixed:"]),
        (["--source", "fixed:1"], ["fixed:"]),
        (["--source", "serial:/nonexistent/tty?baud=7"], ["baud", "4800"]),
        (["--source", "serial:/nonexistent/tty?buad=4800"], ["buad", "baud"]),
        (["--source", "gpsd://127.0.0.1:99999"], ["port"]),
        (["--source", "replay:drive.nmea?speed=-1"], ["speed"]),
        (["--config", "/nonexistent/locationd.conf"], ["/nonexistent/locationd.conf"]),
    ],
    ids=" ".join,
)
def test_a_bad_flag_stops_the_start(daemon, flags, words):
    assert_refused(daemon.run(*flags), *words)
    assert not daemon.socket.exists()


@pytest.mark.parametrize("flags", [[], ["--check-config"]], ids=["start", "check"])
@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("[location]\n\nlingr = 5\n", 3, ["lingr", "linger"]),
        ("[location]\nlinger = soon\n", 2, ["linger", "seconds"]),
        ("[location]\nlinger = -1\n", 2, ["linger"]),
        ("# on\n[location]\nkeep-on = perhaps\n", 3, ["keep-on", "true"]),
        ("[location]\nsource = fixed:91,0\n", 2, ["latitude"]),
        ("[location]\nkeep-on\n", 2, ["="]),
        ("linger = 5\n", 1, ["[location]"]),
        ("[location\n", 1, ["]"]),
    ],
)
def test_a_bad_line_is_named_with_its_cause_and_cure(daemon, flags, text, line, words):
    daemon.config.write_text(text)
    assert_refused(daemon.run(*flags), f"{daemon.config}:{line}", *words)


def test_the_shipped_configuration_passes_the_check_which_starts_nothing(daemon):
    shutil.copy(PROJECT / "config/locationd.conf", daemon.config)
    assert daemon.run("--check-config").returncode == 0
    assert not daemon.socket.exists()
    assert not daemon.state_dir.exists()


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text, id="plain"),
        pytest.param(lambda text: "\ufeff" + text.replace("\n", "\r\n"), id="as on Windows"),
        pytest.param(lambda text: text.replace("\n", " \n    ").rstrip(), id="indented"),
    ],
)
def test_the_file_can_say_all_that_flags_can(daemon, folder, save):
    compass = Magnetometer(folder / "iio")
    long_source = f"replay:{folder}/{'long/' * 50}drive.nmea"
    text = (
        f"[daemon]\nsocket = {daemon.socket}\nstate-dir = {daemon.state_dir}\n"
        f"[location]\nsource = fixed:3,4\nsource = {long_source}\n[compass]\niio-root = {compass.root}\n"
    )
    daemon.config.write_bytes(save(text).encode())
    daemon.command = [program("locationd"), "--config", daemon.config]

    status = daemon.start().connect().call("getStatus")
    assert [source["source"] for source in status["sources"]] == ["fixed", long_source]
    assert status["headingAvailable"] is True


def test_flags_override_the_file(start_daemon, folder):
    daemon = start_daemon("fixed:1,2", config=f"[daemon]\nsocket = {folder}/other\n[location]\nsource = fixed:3,4\n")
    assert len(daemon.sources()) == 1
    assert daemon.connect().call("getLocation")["location"]["latitude"] == 1
    assert not (folder / "other").exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly(daemon, number):
    client = daemon.start().connect().subscribe("location")
    client.next("location")
    process, daemon.process = daemon.process, None
    process.send_signal(number)
    assert process.wait(PATIENCE) == 0
    client.until_closed()
    assert not daemon.socket.exists()


def test_a_stale_socket_is_replaced(daemon):
    daemon.start().kill()
    assert daemon.socket.exists()
    daemon.start().connect().call("getStatus")


def test_a_live_daemons_socket_is_left_alone(daemon, make_daemon):
    daemon.start()
    assert_refused(make_daemon("fixed:3,4").run("--socket", daemon.socket), str(daemon.socket))
    assert daemon.connect().call("getLocation")["location"]["latitude"] == 1


def test_a_file_at_the_sockets_path_is_left_alone(daemon):
    daemon.socket.write_text("precious")
    assert_refused(daemon.run(), str(daemon.socket))
    assert daemon.socket.read_text() == "precious"


def test_a_socket_path_that_is_too_long_is_refused(daemon, folder):
    assert_refused(daemon.run("--socket", folder / ("s" * 120)), "107")


@pytest.mark.parametrize(
    ("variables", "socket", "state"),
    [
        ({"XDG_RUNTIME_DIR": "run", "XDG_STATE_HOME": "state"}, "run/locationd/locationd.sock", "state/locationd"),
        ({}, ".cache/locationd/locationd.sock", ".local/state/locationd"),
    ],
    ids=["login session", "only a home"],
)
def test_an_ordinary_user_gets_xdg_paths(folder, cleanup, variables, socket, state):
    (folder / "run").mkdir()
    # The checkout may lie where another user cannot look.
    executable = shutil.copy(program("locationd"), folder)
    identity = {}
    if os.geteuid() == 0:
        identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        for path in (folder, folder / "run"):
            os.chown(path, NOBODY, NOBODY)
    log = folder / "log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [executable, "--source", "fixed:1,2", "--config", "/dev/null", "--iio-root", folder / "run"],
            env={"HOME": folder, **{name: folder / value for name, value in variables.items()}},
            cwd=folder,
            stdout=output,
            stderr=output,
            **identity,
        )
    cleanup.callback(stop, process)

    wait_for(lambda: accepts_connections(folder / socket), "the user's socket")
    with contextlib.closing(Client(folder / socket)) as client:
        assert client.call("getLocation")["location"]["latitude"] == 1
    assert stop(process) == 0
    assert str(folder / socket) in log.read_text()
    assert str(folder / state) in log.read_text()
