"""Headings from IIO sensors, from receivers and from the course."""

import math
import os
import shutil
from dataclasses import replace
from datetime import datetime, timezone

import pytest
from pytest import approx

from harness import iio
from harness.iio import EARTH, IDENTITY, Magnetometer, aboard, apart
from harness.nmea import Fix, epoch, sentence, track
from harness.programs import run
from harness.waiting import wait_for

# WMM2025's declination in these places changes by under 0.2 degrees in its five years, so any date will do.
SYDNEY = ("fixed:-33.9,151.2", 12.85)
RIO_DE_JANEIRO = ("fixed:-22.9,-43.2", -23.02)
QUARTER_TURN = ((0, 1, 0), (-1, 0, 0), (0, 0, 1))
UPSIDE_DOWN = ((0, 1, 0), (1, 0, 0), (0, 0, -1))


def status_text(daemon):
    return " ".join(run(*daemon.locationctl("status", "--no-wake")).stdout.split())


def failure(client):
    return client.next("error", topic="heading", code="headingFailure")["message"]


def upcoming(client, **fields):
    client.drain("heading")
    return client.next("heading", **fields)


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
    [
        (iio.AK8975, QUARTER_TURN),
        (iio.HMC5883L, UPSIDE_DOWN),
        (iio.LIS3MDL, QUARTER_TURN),
        (iio.BMC150, UPSIDE_DOWN),
        (iio.MMC35240, IDENTITY),
        (iio.RM3100, IDENTITY),
        (iio.HID, IDENTITY),
        (iio.MPU9250, QUARTER_TURN),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_magnetic_heading_with_each_drivers_files(start_daemon, folder, driver, matrix):
    compass = Magnetometer(folder / "iio", driver, matrix, index=1)
    (compass.root / "iio:device0").mkdir()
    (compass.root / "iio:device0/name").write_text("ads1015\n")
    compass.point(60)
    client = start_daemon(SYDNEY[0], iio_root=compass.root).connect().subscribe("heading", headingFilter=0)

    first = client.next("heading")
    assert (first["magneticHeading"], first["source"]) == (approx(60, abs=0.5), "magnetometer")
    assert (first["x"], first["y"], first["z"]) == approx(aboard(EARTH, 60), abs=0.3)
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


@pytest.mark.parametrize("reading", ["garbage", "nan", "1e999", "", "9999999999"])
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
    assert "blocks" in failure(client)
    axis.unlink()
    compass.point(90)
    reach(client, 90)


@pytest.fixture
def listen(start_daemon, receiver, folder):
    """A subscriber to every heading; by default with no position."""

    def start(source=receiver.path, config=""):
        daemon = start_daemon(source, iio_root=folder / "iio", config=f"[compass]\n{config}\n")
        return daemon.connect().subscribe("heading", headingFilter=0)

    return start


def test_zeros_read_errors_and_a_dead_accelerometer_name_their_cause(listen, compass):
    compass.with_accelerometer()
    client = listen()
    reach(client, 0)
    compass.set((0, 0, 0))
    assert "zero" in failure(client)
    compass.point(10)
    reach(client, 10)
    compass.accelerometer.set((0, 0, 0.1))
    assert "gravity" in failure(client)
    (compass.folder / "in_magn_y_raw").unlink()
    (compass.folder / "in_magn_y_raw").mkdir()
    client.wait(lambda message: "directory" in message.get("message", ""), "the read's error")


def test_a_misstated_scale_still_gives_headings(listen, folder):
    compass = Magnetometer(folder / "iio", iio.HMC5883L)
    compass.earth = [part / 100 for part in EARTH]
    compass.point(200)
    reach(listen(SYDNEY[0]), 200)


@pytest.mark.parametrize("channel", ["magnetic", "magnetic_tilt_comp", "true", "true_tilt_comp"])
def test_a_hubs_own_heading(listen, folder, channel):
    hub = folder / "iio/iio:device0"
    hub.mkdir(parents=True)
    for name, text in {"name": "magn_3d", f"in_rot_from_north_{channel}_raw": "1234", "in_rot_scale": "0.1"}.items():
        (hub / name).write_text(text + "\n")
    client = listen()
    assert client.next("heading")[channel.split("_")[0] + "Heading"] == approx(123.4)
    assert "calibrates itself" in client.ask("calibrateHeading")["message"]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("device = rm3100", 200),
        ("device = iio:device1", 200),
        ("mounting-angle = -90", 300),
        ("mount-matrix = -1, 0, 0; 0, -1, 0; 0, 0, 1", 210),
    ],
)
def test_the_configuration_chooses_and_turns_the_sensor(listen, compass, config, expected):
    compass.point(30)
    Magnetometer(compass.root, iio.RM3100, index=1).point(200)
    assert listen(config=config).next("heading")["magneticHeading"] == approx(expected, abs=0.5)


@pytest.mark.parametrize(("device", "words"), [("none", "no compass"), ("ak09911", "there is bmc150_magn")])
def test_a_device_that_is_not_there(listen, compass, device, words):
    client = listen(config=f"device = {device}")
    assert words in failure(client)
    assert client.call("getStatus")["headingAvailable"] is False


def test_a_sensor_may_come_late_go_and_return(listen, folder):
    client = listen()
    assert "no compass" in failure(client)
    for heading in (40, 140):
        compass = Magnetometer(folder / "iio", index=heading)
        compass.point(heading)
        reach(client, heading)
        client.drain("error")
        shutil.rmtree(compass.folder)
        failure(client)


def test_a_slow_rate_is_raised(listen, folder):
    compass = Magnetometer(folder / "iio", iio.LIS3MDL)
    (compass.folder / "sampling_frequency_available").write_text("1 2 3 5 10 20 40 80\n")
    client = listen()
    reach(client, 0)
    assert (compass.folder / "sampling_frequency").read_text() == "80\n"
    assert not client.call("getStatus")["compass"].get("notes")


def test_a_rate_that_may_not_be_raised_is_in_the_status(make_daemon, folder):
    compass = Magnetometer(folder / "iio", iio.LIS3MDL)
    (compass.folder / "sampling_frequency").chmod(0o444)
    daemon = make_daemon(SYDNEY[0], iio_root=compass.root)
    if os.geteuid() == 0:
        daemon.command[:0] = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    daemon.start()
    wait_for(lambda: "only 1 Hz" in status_text(daemon), "the note")
    assert "Compass lis3mdl Calibrated no" in status_text(daemon)


@pytest.mark.parametrize("index", [0, 7], ids=["one chip", "two chips"])
def test_tilt_is_compensated(listen, compass, index):
    compass.with_accelerometer(QUARTER_TURN, index)
    client = listen()
    for pose in (60, 20, -10), (140, 45, 45), (220, -45, 45), (300, -45, -45), (359, 45, -45):
        compass.point(*pose)
        reach(client, pose[0], tolerance=0.3)
        assert apart(upcoming(client)["magneticHeading"], pose[0]) < 1


def test_accuracy_is_wider_without_an_accelerometer_and_near_a_pole(listen, compass):
    compass.with_accelerometer()

    def accuracy(*arguments):
        return listen(*arguments).wait(lambda message: "trueHeading" in message, "a true heading")["headingAccuracy"]

    assert accuracy("fixed:47.25,8.5") < accuracy("fixed:47.25,8.5", "accelerometer = none") < 30
    assert accuracy("fixed:86,140") == 180


@pytest.mark.parametrize("source", ["fixed:47.25,8.5", None])
@pytest.mark.parametrize("magnet", [(120, 0, 0), (0, 0, 35)])
def test_a_magnet_silences_an_uncalibrated_sensor_until_it_has_gone(listen, compass, source, magnet):
    client = listen(source) if source else listen()
    assert reach(client, 0)["calibrated"] is False
    compass.hard_iron = magnet
    compass.point(0)
    assert "interference" in failure(client)
    assert all(apart(event["magneticHeading"], 0) < 1 for event in client.drain("heading"))
    compass.hard_iron = (0, 0, 0)
    compass.point(20)
    reach(client, 20)


# The first leaves the strength and the dip as they should be while it points north.
@pytest.mark.parametrize("iron", [(21, -21.4, 0), (0, -19, 23), (17, 17, -17)])
def test_an_uncalibrated_sensor_with_iron_keeps_giving_headings(listen, compass, iron):
    compass.hard_iron = iron
    compass.point(0)
    client = listen("fixed:47.25,8.5")
    client.wait(lambda message: "trueHeading" in message, "a true heading")
    with compass.moving(lambda seconds: (60 * seconds, 0, 0)):
        assert all(event["headingAccuracy"] > 10 for event in client.take("heading", 130))
    assert client.drain("error") == []


def test_smoothing_crosses_north_and_settles(listen, compass):
    client = listen()
    with compass.moving(lambda seconds: (4 * math.sin(40 * seconds), 0, 0)):
        assert all(apart(event["magneticHeading"], 0) < 4.5 for event in client.take("heading", 20))
    compass.point(170)
    client.drain("heading")
    # At 20 a second or fewer, the tenth is half a second later at the earliest.
    events = client.take("heading", 21)
    assert apart(events[9]["magneticHeading"], 170) < 0.5
    first, last = (datetime.fromisoformat(events[index]["timestamp"][:-1]) for index in (0, 20))
    assert (last - first).total_seconds() > 0.9


def test_no_sensor_is_read_while_nobody_listens(start_daemon, compass):
    def is_read():
        read = axis.stat().st_atime > 0
        os.utime(axis, (0, 0))
        return read

    axis = compass.folder / "in_magn_x_raw"
    is_read()
    client = start_daemon(SYDNEY[0], iio_root=compass.root).connect().subscribe("location")
    client.take("location", 2)
    assert client.call("getStatus")["headingAvailable"]
    assert not is_read()
    client.subscribe("heading").next("heading")
    if not is_read():
        pytest.skip("this file system keeps no access times")
    client.call("unsubscribe", topic="heading")
    client.drain("location")
    client.take("location", 1)
    is_read()
    client.take("location", 2)
    assert not is_read()


def test_sources_fall_back_and_return(listen, compass, receiver):
    fixes = iter(track(Fix(speed=5, course=80), 5000))
    client = listen()
    compass.point(50)
    receiver.play(epoch(fix) + sentence("HEHDT,10.0,T") for fix in fixes)
    assert client.next("heading", source="receiver")["trueHeading"] == 10
    assert upcoming(client)["source"] == "receiver"
    receiver.play(epoch(fix) for fix in fixes)
    assert upcoming(client, source="magnetometer")["magneticHeading"] == approx(50, abs=0.5)
    compass.set_raw("x", "garbage")
    assert upcoming(client, source="course")["trueHeading"] == 80
    compass.point(50)
    upcoming(client, source="magnetometer")
    client.drain("heading")
    assert {event["source"] for event in client.take("heading", 10)} == {"magnetometer"}
    receiver.play(epoch(fix) + sentence("HEHDT,10.0,T") for fix in fixes)
    upcoming(client, source="receiver")


def test_deviation_and_variation_are_applied(listen, receiver):
    client = listen()
    receiver.play([sentence("HCHDG,358.0,4.0,E,7.5,W")] * 300)
    heading = client.next("heading")
    assert (heading["magneticHeading"], heading["trueHeading"]) == approx((2, 354.5))


def test_gpsds_attitude_is_read(listen, start_gpsd, receiver):
    client = listen(start_gpsd(receiver).uri)
    receiver.play(epoch(fix) + sentence("GPHDT,123.4,T") for fix in track(Fix(), 300))
    assert client.next("heading", source="receiver")["trueHeading"] == approx(123.4)


def test_true_heading_survives_a_restart_without_a_fix(start_daemon, compass, receiver):
    daemon = start_daemon(receiver.path, iio_root=compass.root)
    client = daemon.listen("heading")
    receiver.play(epoch(fix) for fix in track(Fix(latitude=-33.9, longitude=151.2), 300))
    client.wait(lambda message: "trueHeading" in message, "a true heading")
    receiver.pause()
    daemon.restart()
    assert daemon.connect().subscribe("heading").next("heading")["trueHeading"] == approx(SYDNEY[1], abs=0.5)


def test_an_expired_model_warns_and_goes_on(start_daemon, compass, receiver):
    daemon = start_daemon(receiver.path, iio_root=compass.root)
    client = daemon.listen("heading")
    start = replace(Fix(latitude=-33.9, longitude=151.2), time=datetime(2032, 5, 1, tzinfo=timezone.utc))
    receiver.play(epoch(fix) for fix in track(start, 300))
    heading = client.wait(lambda message: "trueHeading" in message, "a true heading")
    assert heading["trueHeading"] == approx(SYDNEY[1], abs=0.7)
    assert "model has expired" in status_text(daemon)
    assert daemon.log.count("model has expired") == 1
