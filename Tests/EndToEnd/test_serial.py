"""NMEA on a serial port becomes one location per epoch."""

import itertools
import random
from dataclasses import replace

import pytest
from pytest import approx

from harness.nmea import EPOCH, Fix, epoch, sentence, stream, track

DRIVE = track(Fix(speed=12, course=70), 30)


def timestamps(locations):
    return [location["timestamp"] for location in locations]


def test_an_epoch_reaches_nc_with_all_its_values(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    netcat = daemon.netcat({"op": "subscribe"})
    daemon.wait_for_source("searching")
    receiver.write(stream(DRIVE, [*EPOCH, "GST"]))

    for fix, location in zip(DRIVE, netcat.take("location", len(DRIVE)), strict=True):
        assert location == {
            "type": "location",
            "timestamp": fix.timestamp,
            "latitude": approx(fix.latitude, abs=1e-8),
            "longitude": approx(fix.longitude, abs=1e-8),
            # 68% of a round two-dimensional normal distribution lies within 1.51 sigma.
            "horizontalAccuracy": approx(1.51 * fix.sigma, rel=0.1),
            "altitude": 420.5,
            "ellipsoidalAltitude": approx(467.8),
            "verticalAccuracy": approx(2 * fix.sigma, rel=0.1),
            "speed": approx(12, abs=0.01),
            "course": 70,
            "quality": "standard",
            "satellites": 8,
            "dilution": {"horizontal": 0.9, "vertical": 1.4, "position": 1.7},
            "source": receiver.uri,
        }


@pytest.mark.parametrize(
    ("talker", "kinds", "present", "absent"),
    [
        ("GP", ["RMC"], {"speed", "course"}, {"altitude", "horizontalAccuracy", "satellites"}),
        ("GN", ["GGA", "ZDA"], {"altitude", "horizontalAccuracy", "satellites"}, {"speed", "course"}),
        ("GL", ["GLL", "ZDA"], set(), {"altitude", "speed", "horizontalAccuracy"}),
        ("GA", ["GNS", "VTG", "ZDA"], {"altitude", "speed", "course", "horizontalAccuracy"}, set()),
        ("BD", ["RMC", "VTG", "GGA", "GSA", "GSV", "GLL", "GST", "ZDA"], {"verticalAccuracy", "speed"}, set()),
    ],
)
def test_any_talker_and_mix_of_sentences(start_daemon, receiver, talker, kinds, present, absent):
    fixes = track(Fix(latitude=-33.05, longitude=-71.6, speed=5, course=200), 5)
    client = start_daemon(receiver.path).listen()
    receiver.write(stream(fixes, kinds, talker))

    locations = client.through("location", timestamp=fixes[-1].timestamp)
    assert timestamps(locations) == [fix.timestamp for fix in fixes]
    for fix, location in zip(fixes, locations, strict=True):
        assert (location["latitude"], location["longitude"]) == approx((fix.latitude, fix.longitude), abs=1e-8)
        assert present <= location.keys()
        assert not absent & location.keys()


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda fix: epoch(fix).replace(b",4715.", b",4815."), id="bad checksum"),
        pytest.param(lambda fix: epoch(replace(fix, valid=False)), id="no fix"),
        pytest.param(lambda fix: epoch(fix, ["GGA"]) + epoch(replace(fix, valid=False), ["RMC"]), id="voided"),
        pytest.param(lambda fix: epoch(replace(fix, latitude=97)), id="beyond the pole"),
        pytest.param(lambda fix: epoch(fix, ["GGA"])[:30], id="cut short"),
        pytest.param(lambda fix: random.Random(fix.timestamp).randbytes(3000), id="noise"),
        pytest.param(lambda fix: b"$GPGGA," + b"9" * 100_000, id="endless line"),
    ],
)
def test_a_spoilt_epoch_gives_no_location_and_spares_its_neighbours(start_daemon, receiver, spoil):
    spoilt = DRIVE[10:20:3]
    client = start_daemon(receiver.path).listen()
    receiver.write(b"".join(spoil(fix) if fix in spoilt else epoch(fix) for fix in DRIVE))

    locations = client.through("location", timestamp=DRIVE[-1].timestamp)
    assert timestamps(locations) == [fix.timestamp for fix in DRIVE if fix not in spoilt]


def test_no_field_traps_the_daemon(start_daemon, receiver):
    extremes = ["", "-1", "0", "nan", "inf", "1e400", "9" * 19, "9" * 40, "-" + "9" * 19, ".", "-", "0x1p9", "é"]
    lines = epoch(Fix(), ["GGA", "GLL", "GNS", "GSA", "GST", "GSV", "RMC", "VTG", "ZDA"]).decode().split()
    daemon = start_daemon(receiver.path)
    client = daemon.listen().subscribe("satellites").subscribe("heading")
    client.call("addRegion", identifier="here", radius=50, **Fix().coordinate)
    for line, extreme in itertools.product(lines, extremes):
        fields = line[1:-3].split(",")
        for index in range(1, len(fields)):
            receiver.write(sentence(",".join([*fields[:index], extreme, *fields[index + 1 :]])))
        receiver.write(epoch(DRIVE[1]))
    receiver.write(stream(DRIVE[20:]))

    for location in client.through("location", timestamp=DRIVE[-1].timestamp):
        assert (location["latitude"], location["longitude"]) == approx((47.25, 8.5), abs=0.01)


def test_bytes_may_arrive_in_any_pieces(start_daemon, receiver):
    client = start_daemon(f"serial:{receiver.path}?baud=4800").listen()
    data = stream(DRIVE[:5])
    receiver.play((data[start : start + 7] for start in range(0, len(data), 7)), period=0.001)

    locations = client.through("location", timestamp=DRIVE[4].timestamp)
    assert timestamps(locations) == [fix.timestamp for fix in DRIVE[:5]]


def test_satellites(start_daemon, receiver):
    client = start_daemon(receiver.path).listen("satellites")
    receiver.write(stream(DRIVE[:3]))

    satellites = client.next("satellites")["satellites"]
    assert satellites[1] == {"system": "gps", "id": 3, "elevation": 74, "azimuth": 39, "snr": 44, "used": True}
    assert [satellite["used"] for satellite in satellites] == [True] * 8 + [False] * 4
    assert client.drain("location") == []
