"""Headings from an IIO magnetometer."""

import os

import pytest
from pytest import approx

from harness.iio import AK8975, BMC150, HID, IDENTITY, LIS3MDL, Magnetometer, level_field

# WMM2025's declination in these places changes by under 0.2 degrees in its five years, so any date will do.
SYDNEY = ("fixed:-33.9,151.2", 12.85)
RIO_DE_JANEIRO = ("fixed:-22.9,-43.2", -23.02)
QUARTER_TURN = ((0, 1, 0), (-1, 0, 0), (0, 0, 1))
UPSIDE_DOWN = ((0, 1, 0), (1, 0, 0), (0, 0, -1))


def apart(first, second):
    return abs((first - second + 180) % 360 - 180)


def reach(client, heading, tolerance=0.5):
    return client.wait(
        lambda message: message["type"] == "heading" and apart(message["magneticHeading"], heading) <= tolerance,
        f"a magnetic heading of {heading}",
    )


@pytest.fixture
def compass(folder):
    return Magnetometer(folder / "iio")


@pytest.mark.parametrize(
    ("driver", "matrix"),
    [(AK8975, IDENTITY), (AK8975, QUARTER_TURN), (BMC150, UPSIDE_DOWN), (LIS3MDL, QUARTER_TURN), (HID, IDENTITY)],
    ids=["scale for each axis", "turned", "upside down", "mount_matrix", "offset"],
)
def test_magnetic_heading_with_each_drivers_files(start_daemon, folder, driver, matrix):
    compass = Magnetometer(folder / "iio", driver, matrix, index=1)
    (compass.root / "iio:device0").mkdir()
    (compass.root / "iio:device0/name").write_text("ads1015\n")
    compass.point(60)
    client = start_daemon(SYDNEY[0], iio_root=compass.root).connect().subscribe("heading", headingFilter=0)

    first = client.next("heading")
    assert (first["magneticHeading"], first["source"]) == (approx(60, abs=0.5), "magnetometer")
    assert (first["x"], first["y"], first["z"]) == approx(level_field(60), abs=0.3)
    assert client.call("getStatus")["headingAvailable"] is True
    for heading in (135, 270, 0):
        compass.point(heading)
        assert 0 <= reach(client, heading)["magneticHeading"] < 360


@pytest.mark.parametrize(("source", "declination"), [SYDNEY, RIO_DE_JANEIRO])
@pytest.mark.parametrize("magnetic", [10, 355])
def test_true_heading_adds_the_declination(start_daemon, compass, source, declination, magnetic):
    compass.point(magnetic)
    client = start_daemon(source, iio_root=compass.root).connect().subscribe("heading")
    heading = client.wait(lambda message: "trueHeading" in message, "a true heading")
    assert heading["trueHeading"] == approx((magnetic + declination) % 360, abs=0.5)


def test_without_a_position_there_is_no_true_heading(start_daemon, receiver, compass):
    client = start_daemon(receiver.path, iio_root=compass.root).connect().subscribe("heading")
    assert "trueHeading" not in reach(client, 0)


def test_the_heading_filter_measures_round_the_circle(start_daemon, receiver, compass):
    compass.point(355)
    daemon = start_daemon(receiver.path, iio_root=compass.root)
    coarse = daemon.connect().subscribe("heading", headingFilter=20)
    witness = daemon.connect().subscribe("heading", headingFilter=0)
    for heading in (355, 5, 345):
        compass.point(heading)
        reach(witness, heading)
    assert [event["magneticHeading"] for event in coarse.drain("heading")] == approx([355], abs=0.5)

    compass.point(25)
    reach(witness, 25)
    (turned,) = coarse.drain("heading")
    assert 15 <= turned["magneticHeading"] <= 25.5


def test_without_a_magnetometer_everything_else_works(start_daemon):
    client = start_daemon(SYDNEY[0]).connect().subscribe("heading").subscribe("location")
    assert client.next("error", topic="heading")["code"] == "headingFailure"
    client.next("location")
    assert client.call("getStatus")["headingAvailable"] is False


@pytest.mark.parametrize("reading", ["garbage", "nan", "1e999"])
def test_a_failing_sensor_is_reported_and_recovers(start_daemon, compass, reading):
    compass.set_raw("x", reading)
    client = start_daemon(SYDNEY[0], iio_root=compass.root).connect().subscribe("heading")
    assert client.next("error", topic="heading")["code"] == "headingFailure"
    assert client.drain("heading") == []
    compass.point(90)
    reach(client, 90, tolerance=1.5)


def test_a_sensor_that_hangs_delays_no_location(start_daemon, compass, cleanup):
    axis = compass.folder / "in_magn_x_raw"
    axis.unlink()
    os.mkfifo(axis)
    # While this end is open and silent, a read of the axis blocks.
    cleanup.callback(os.close, os.open(axis, os.O_RDWR))
    client = start_daemon(SYDNEY[0], iio_root=compass.root).connect().subscribe("heading").subscribe("location")
    assert len(client.take("location", 3)) == 3
