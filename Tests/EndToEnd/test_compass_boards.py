"""Compass boards as they are sold and mounted, and real hands that tumble them."""

import bisect
import csv
import lzma
import re
from dataclasses import replace

import pytest
from pytest import approx

from harness import iio
from harness.iio import Magnetometer, aboard, apart
from harness.programs import PROJECT, preloadable
from harness.waiting import PATIENCE, wait_for

# Its field is the one that the simulated sensor reads.
ZURICH = "fixed:47.25,8.5"
# The MPU-9250's magnetometer has x and y swapped, and z reversed, against its accelerometer.
SWAPPED = ((0, 1, 0), (1, 0, 0), (0, 0, -1))
RECORDINGS = sorted((PROJECT.parent / "shared/recordings").glob("compass-*.csv.xz"))


@pytest.fixture
def listen(start_daemon, folder):
    def start(config="", source=ZURICH):
        daemon = start_daemon(source, iio_root=folder / "iio", config=f"[compass]\n{config}\n")
        return daemon.connect().subscribe("heading", headingFilter=0)

    return start


def listen_where_files_can_be_busy(make_daemon, folder):
    daemon = make_daemon(ZURICH, iio_root=folder / "iio")
    daemon.command[:0] = ["env", f"LD_PRELOAD={preloadable('busy_file', folder)}"]
    return daemon.start().connect().subscribe("heading", headingFilter=0)


def note(client, words):
    def find():
        return next((each for each in client.call("getStatus")["compass"].get("notes", []) if words in each), None)

    return wait_for(find, f"a note with {words}")


def reach(client, heading):
    def matches(message):
        return message["type"] == "heading" and apart(message["magneticHeading"], heading) < 0.5

    client.drain("heading")
    return client.wait(matches, f"a heading of {heading}")


@pytest.fixture
def mpu9250(folder):
    return Magnetometer(folder / "iio", iio.MPU9250, SWAPPED).with_accelerometer(index=0)


def test_mount_matrix_warns_where_a_chips_sensors_have_different_axes(listen, mpu9250):
    assert "board-matrix" in note(listen("mount-matrix = 0, 1, 0; -1, 0, 0; 0, 0, 1"), "mirrored or wrong")


@pytest.mark.parametrize(
    ("matrix", "pose", "heading"),
    [
        ("0, 1, 0; -1, 0, 0; 0, 0, 1", (130, 0, 20), 40),
        ("-1, 0, 0; 0, 1, 0; 0, 0, -1", (40, 15, 180), 40),
        ("1, 0, 0; 0, 0, -1; 0, 1, 0", (40, 90, 0), 40),
    ],
    ids=["a quarter turn", "upside down", "on a bulkhead"],
)
def test_board_matrix_turns_both_sensors_on_top_of_their_own(listen, mpu9250, matrix, pose, heading):
    mpu9250.point(*pose)
    client = listen(f"board-matrix = {matrix}")
    reach(client, heading)
    assert not client.call("getStatus")["compass"].get("notes")


def test_a_board_matrix_that_mirrors_is_refused(make_daemon):
    result = make_daemon(ZURICH, config="[compass]\nboard-matrix = 0, 1, 0; 1, 0, 0; 0, 0, 1\n").run()
    assert result.returncode != 0
    assert "mirrors" in result.stderr


def test_reversed_gravity_is_named_with_a_cure_that_works(listen, folder, receiver):
    compass = Magnetometer(folder / "iio").with_accelerometer()
    compass.point(60)
    compass.accelerometer.set((0, 0, -9.81))
    # Without a position, the field's dip cannot show it.
    note(listen(source=receiver.path), "upside down")
    message = listen().next("error", code="headingFailure")["message"]
    assert "opposite sign" in message
    reach(listen(re.search("`(accelerometer-matrix.*?)`", message)[1]), 60)


def test_a_busy_accelerometer_is_done_without(make_daemon, folder):
    compass = Magnetometer(folder / "iio").with_accelerometer()
    compass.point(60)
    compass.accelerometer.set_raw("x", "busy")
    client = listen_where_files_can_be_busy(make_daemon, folder)
    reach(client, 60)
    assert "another program" in note(client, "is busy")
    assert client.drain("error") == []

    compass.point(100, 30, -20)
    reach(client, 100)
    assert not client.call("getStatus")["compass"].get("notes")
    compass.set_raw("x", "busy")
    client.wait(lambda message: "another program" in message.get("message", ""), "the magnetometer's cause")


@pytest.mark.parametrize("stated", ["0.006250", "0.000625"], ids=["wrong", "mended"])
def test_a_bno055_gives_its_field_in_microtesla(listen, folder, stated):
    compass = Magnetometer(folder / "iio", replace(iio.BMC150, name="bno055"))
    (compass.folder / "in_magn_scale").write_text(stated + "\n")
    compass.point(60)
    heading = listen().next("heading")
    assert (heading["x"], heading["y"], heading["z"]) == approx(aboard(iio.EARTH, 60), abs=0.1)


def test_a_busy_accelerometer_widens_the_accuracy_enough_for_a_heel(make_daemon, folder):
    compass = Magnetometer(folder / "iio").with_accelerometer()
    client = listen_where_files_can_be_busy(make_daemon, folder)
    with compass.moving(iio.tumble):
        client.call("calibrateHeading")
        client.next("calibration", state="done")
    compass.point(0, 0, 15)
    reach(client, 0)
    compass.accelerometer.set_raw("x", "busy")
    client.wait(lambda message: 325 < message.get("magneticHeading", 0) < 335, "the heading of a level board")
    client.drain("heading")
    assert client.take("heading", 20)[-1]["headingAccuracy"] > 25


def test_a_weak_room_widens_the_accuracy_and_a_magnet_still_shows(listen, folder):
    compass = Magnetometer(folder / "iio").with_accelerometer()
    client = listen()
    with compass.moving(iio.tumble):
        client.call("calibrateHeading")
        client.next("calibration", state="done")
    compass.point(60)
    reach(client, 60)
    usual = client.take("heading", 20)[-1]["headingAccuracy"]
    client.drain("error")

    compass.earth = [0.83 * part for part in iio.EARTH]
    compass.point(60)
    client.drain("heading")
    heading = client.take("heading", 40)[-1]
    assert heading["headingAccuracy"] > 3 * usual
    assert apart(heading["magneticHeading"], 60) < 1
    assert client.drain("error") == []

    compass.hard_iron = (0, 0, -22)
    compass.point(60)
    assert "too strong" in client.next("error", code="headingFailure")["message"]


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.name.split(".")[0])
def test_a_real_tumble_calibrates(listen, folder, path):
    with lzma.open(path, "rt") as text:
        rows = [[float(cell) for cell in row[1:8]] for row in csv.reader(text) if row[0] == "tumble"]
    times = [row[0] for row in rows]
    compass = Magnetometer(folder / "iio").with_accelerometer()

    def show(seconds, *_):
        row = rows[bisect.bisect_left(times, seconds % times[-1])]
        compass.set([part / 100 for part in row[1:4]])
        compass.accelerometer.set(row[4:7])

    compass.point = show
    client = listen()
    with compass.moving(lambda seconds: (seconds, 0, 0)):
        client.call("calibrateHeading")
        end = client.wait(lambda message: message.get("state") in ("done", "failed"), "the end", 10 * PATIENCE)
    assert end == {"type": "calibration", "state": "done", "coverage": 1, "fit": "tumbled"}
