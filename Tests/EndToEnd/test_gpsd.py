"""Locations through the real gpsd."""

from dataclasses import replace

import pytest
from pytest import approx

from harness.nmea import EPOCH, Fix, epoch, sentence, stream, track

DRIVE = track(Fix(speed=12, course=70), 2000)


def assert_same_by_both_roads(direct, through_gpsd):
    assert [location["timestamp"] for location in through_gpsd] == [location["timestamp"] for location in direct]
    for ours, theirs in zip(direct, through_gpsd, strict=True):
        assert (theirs["latitude"], theirs["longitude"]) == approx((ours["latitude"], ours["longitude"]), abs=2e-9)
        assert theirs["horizontalAccuracy"] == approx(ours["horizontalAccuracy"], rel=0.25)
        assert theirs["quality"] == ours["quality"]
        for field in ("altitude", "ellipsoidalAltitude", "speed", "course"):
            assert theirs.get(field) == approx(ours.get(field), abs=0.01), field


@pytest.fixture
def both_roads(start_daemon, start_gpsd, make_receiver):
    """Plays epochs on a port and through gpsd, and returns what each gave up to the last timestamp."""

    def play(epochs, last):
        direct, behind_gpsd = make_receiver().plug(), make_receiver().plug()
        clients = [start_daemon(source).listen() for source in (direct.path, start_gpsd(behind_gpsd).uri)]
        for receiver in (direct, behind_gpsd):
            receiver.play(epochs, period=0.05)
        return [client.through("location", timestamp=last) for client in clients]

    return play


@pytest.mark.parametrize("kinds", [EPOCH, ("RMC", "VTG", "GGA", "GSA", "GSV", "GLL"), (*EPOCH, "GST")], ids="-".join)
def test_one_event_per_epoch_with_the_serial_roads_values(both_roads, kinds):
    direct, through_gpsd = both_roads([epoch(fix, kinds) for fix in DRIVE[:25]], DRIVE[20].timestamp)

    assert len(direct) == 21
    assert len({location["timestamp"] for location in through_gpsd}) == len(through_gpsd)
    # gpsd spends the first epochs on recognising the receiver and its cycle.
    assert_same_by_both_roads(direct[-18:], through_gpsd[-18:])


def test_a_real_receiver_gives_the_same_by_both_roads(shared, both_roads):
    _, *rest = (shared / "receivers/ublox-8.nmea").read_bytes().split(b"$GNRMC")
    direct, through_gpsd = both_roads([b"$GNRMC" + each for each in rest], "2017-01-10T00:10:40.000Z")

    assert len(direct) == 60
    assert len({location["timestamp"] for location in through_gpsd}) == len(through_gpsd)
    assert_same_by_both_roads(direct[-57:], through_gpsd[-57:])


def test_gpsd_may_be_killed_and_started_again(start_daemon, start_gpsd, receiver):
    gpsd = start_gpsd(receiver)
    daemon = start_daemon(gpsd.uri)
    client = daemon.listen()
    receiver.play(map(epoch, DRIVE[:1000]))
    assert client.next("location")["source"] == gpsd.uri

    receiver.pause()
    client.drain("error")
    gpsd.kill()
    assert daemon.wait_for_source("unavailable")["reason"]
    assert gpsd.address in client.next("error", topic="location", code="locationUnknown")["message"]

    gpsd.start()
    receiver.play(map(epoch, DRIVE[1000:]))
    client.wait(lambda message: message.get("timestamp", "") >= DRIVE[1000].timestamp, "a location from the new gpsd")


def empty_epoch(fix):
    time = f"{fix.time:%H%M%S}.00"
    bodies = (f"GPGGA,{time},,,,,0,00,,,M,,M,,", "GPGSA,A,1" + "," * 15, f"GPRMC,{time},V,,,,,,,{fix.time:%d%m%y},,,N")
    return b"".join(map(sentence, bodies))


def void_epoch(fix):
    return epoch(replace(fix, valid=False))


@pytest.mark.parametrize("without_fix", [empty_epoch, void_epoch])
def test_epochs_without_a_fix_give_no_location(start_daemon, start_gpsd, receiver, without_fix):
    client = start_daemon(start_gpsd(receiver).uri).listen()
    lost = DRIVE[8:12]
    receiver.play((without_fix(fix) if fix in lost else epoch(fix) for fix in DRIVE), period=0.05)

    heard = {location["timestamp"] for location in client.through("location", timestamp=DRIVE[16].timestamp)}
    assert DRIVE[7].timestamp in heard
    assert not heard & {fix.timestamp for fix in lost}


def test_a_named_device_is_the_only_one_heard(start_daemon, start_gpsd, make_receiver):
    other, chosen = make_receiver().plug(), make_receiver().plug()
    client = start_daemon(start_gpsd(other, chosen).uri + chosen.device).listen()
    other.write(stream(track(Fix(latitude=10), 3)))
    other.play(map(epoch, track(Fix(latitude=10).after(3), 500)))
    chosen.play(map(epoch, DRIVE))

    assert [location["latitude"] for location in client.take("location", 10)] == approx([47.25] * 10, abs=0.01)


def test_satellites(start_daemon, start_gpsd, receiver):
    client = start_daemon(start_gpsd(receiver).uri).listen("satellites")
    receiver.play(map(epoch, DRIVE))

    satellites = client.take("satellites", 3)[-1]["satellites"]
    assert satellites[1] == {"system": "gps", "id": 3, "elevation": 74, "azimuth": 39, "snr": 44, "used": True}
    assert len(satellites) == 12


def test_auto_finds_the_configured_gpsd(start_daemon, start_gpsd, receiver):
    gpsd = start_gpsd(receiver)
    client = start_daemon("auto", config=f"[location]\ngpsd = {gpsd.address}\n").listen()
    receiver.play(map(epoch, DRIVE))

    assert client.next("location")["latitude"] == approx(47.25, abs=0.01)
