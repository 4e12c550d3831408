"""Calibrating the compass, through the socket and through locationctl."""

import json
import math
import signal
import subprocess

import pytest

from harness.client import MessageReader
from harness.iio import Magnetometer, apart, figure_of_eight, level_circle, tumble
from harness.programs import run, stop
from harness.waiting import PATIENCE, wait_for

# Its field is the one that the simulated sensor reads.
ZURICH = "fixed:47.25,8.5"


@pytest.fixture
def compass(folder):
    return Magnetometer(folder / "iio").with_iron()


def calibrate(daemon, compass, motion, *flags):
    with compass.moving(motion):
        return subprocess.run(
            daemon.locationctl("calibrate", *flags), capture_output=True, text=True, timeout=10 * PATIENCE
        )


def assert_calibrated(daemon, compass, tilt=0):
    client = daemon.connect().subscribe("heading", headingFilter=0)
    compass.noise = 0
    for heading in (10, 100, 190, 280):
        compass.point(heading, tilt, -tilt)
        client.drain("heading")
        event = client.take("heading", 12)[-1]
        assert event["calibrated"] is True
        assert apart(event["magneticHeading"], heading) < 2.5
    assert client.drain("error") == []
    return client


@pytest.mark.parametrize(
    ("motion", "has_accelerometer", "fit"),
    [
        (tumble, True, "tumbled"),
        (tumble, False, "tumbled"),
        (figure_of_eight, True, "tumbled"),
        (level_circle, True, "level"),
        (level_circle, False, "level"),
    ],
)
def test_calibration_ends_by_itself_and_survives_a_restart(start_daemon, compass, motion, has_accelerometer, fit):
    if has_accelerometer:
        compass.with_accelerometer()
    daemon = start_daemon(ZURICH, iio_root=compass.root)
    result = calibrate(daemon, compass, motion, "--json")
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert (result.returncode, events[-1]) == (0, {"type": "calibration", "state": "done", "coverage": 1, "fit": fit})
    coverage = [event["coverage"] for event in events]
    assert coverage == sorted(coverage)
    assert len(set(coverage)) > 3
    daemon.kill()
    assert_calibrated(daemon.start(), compass, tilt=30 if has_accelerometer and fit == "tumbled" else 0)


def test_a_calibration_belongs_to_its_sensor(start_daemon, compass):
    daemon = start_daemon(ZURICH, iio_root=compass.root)
    said = calibrate(daemon, compass, level_circle).stdout
    for words in ("figure of eight", "level circle", "Coverage 0%\n", "%, keep going", "Calibrated from"):
        assert words in said
    assert "Calibrated yes" in " ".join(run(*daemon.locationctl("status", "--no-wake")).stdout.split())
    compass.folder = compass.folder.rename(compass.root / "iio:device4")
    daemon.restart()
    assert_calibrated(daemon, compass)
    (compass.folder / "name").write_text("another\n")
    daemon.restart()
    assert daemon.connect().subscribe("heading").next("heading")["calibrated"] is False


@pytest.mark.parametrize("reason", ["poor coverage", "poor fit"])
def test_a_refusal_keeps_the_old_calibration(start_daemon, compass, reason):
    daemon = start_daemon(ZURICH, iio_root=compass.root)
    assert calibrate(daemon, compass, level_circle).returncode == 0
    iron = compass.hard_iron

    def beside_a_motor(seconds):
        compass.hard_iron = [20 * math.sin(seconds * rate) for rate in (2.9, 4.7, 6.1)]
        return tumble(seconds)

    motion = beside_a_motor if reason == "poor fit" else lambda seconds: (60 * math.sin(seconds), 0, 0)
    result = calibrate(daemon, compass, motion, "--json")
    last = json.loads(result.stdout.splitlines()[-1])
    assert (result.returncode, last["state"]) == (1, "failed")
    assert last["reason"].startswith(reason)
    assert reason in result.stderr
    compass.hard_iron = iron
    assert_calibrated(daemon, compass)


def test_interference_with_a_calibrated_sensor_passes(start_daemon, compass):
    daemon = start_daemon(ZURICH, iio_root=compass.with_accelerometer().root)
    assert calibrate(daemon, compass, tumble).returncode == 0
    client = assert_calibrated(daemon, compass)
    normal = compass.earth
    for field, words in ((20, 30, -55), "too strong"), ((8, 10, -25), "too weak"), ((25, 25, -33), "dip"):
        compass.earth = field
        compass.point(280)
        assert words in client.next("error", code="headingFailure")["message"]
        client.drain("heading")
        compass.earth = normal
        compass.point(280)
        assert apart(client.next("heading")["magneticHeading"], 280) < 2.5


@pytest.fixture
def begun(start_daemon, compass, cleanup):
    daemon = start_daemon(ZURICH, iio_root=compass.root)
    process = cleanup.enter_context(subprocess.Popen(daemon.locationctl("calibrate", "--json"), stdout=subprocess.PIPE))
    cleanup.callback(stop, process)
    MessageReader(process.stdout.fileno()).next("calibration", state="collecting")
    return daemon, process


def test_one_at_a_time_and_an_interrupt_cancels(begun):
    daemon, process = begun
    client = daemon.connect()
    assert "already" in client.ask("calibrateHeading")["message"]
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == -signal.SIGINT
    wait_for(lambda: client.ask("calibrateHeading")["type"] == "reply", "the compass to be free")


def test_a_lost_daemon_ends_it(begun):
    daemon, process = begun
    daemon.kill()
    daemon.start()
    assert process.wait(PATIENCE) == 3


def test_without_a_magnetometer_it_says_so(start_daemon):
    result = run(*start_daemon(ZURICH).locationctl("calibrate"))
    assert (result.returncode, result.stdout) == (1, "")
    assert "no magnetometer" in result.stderr
