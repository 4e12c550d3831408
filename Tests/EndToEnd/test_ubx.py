"""u-blox's binary protocol, on every road."""

import socket
import subprocess
from dataclasses import replace

import pytest
from pytest import approx

from harness import nmea, ubx
from harness.nmea import Fix, track
from harness.ports import free_port
from harness.programs import stop
from harness.waiting import PATIENCE, wait_for

MOWING = track(Fix(speed=0.35, course=70, sigma=0.014), 2000, period=0.2)


@pytest.fixture(params=["serial", "tcp", "udp"])
def road(request, start_daemon, receiver, cleanup):
    """A subscriber to locations, and a function that sends bytes to its daemon."""
    if request.param == "serial":
        return start_daemon(receiver.path).listen(), receiver.write
    if request.param == "tcp":
        server = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(PATIENCE)
        client = start_daemon(f"tcp://127.0.0.1:{server.getsockname()[1]}").listen()
        return client, cleanup.enter_context(server.accept()[0]).sendall
    port, sender = free_port(), cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    return start_daemon(f"udp://127.0.0.1:{port}").listen(), lambda data: sender.sendto(data, ("127.0.0.1", port))


def test_an_rtk_receiver_needs_no_setting(road):
    client, send = road
    send(b"".join(ubx.epoch(fix, ubx.RTK_FIXED) for fix in MOWING[:5]))
    locations = client.take("location", 5)

    assert [each["timestamp"] for each in locations] == [fix.timestamp for fix in MOWING[:5]]
    expected = {"latitude": 47.25, "longitude": 8.5, "quality": "rtkFixed", "horizontalAccuracy": 0.014}
    expected |= {"speedAccuracy": 0.04, "courseAccuracy": 5}
    expected |= {"dilution": {"horizontal": 0.9, "vertical": 1.4, "position": 1.7}}
    assert expected.items() <= locations[0].items()


def test_a_damaged_length_costs_one_frame_and_holds_nothing_back(road):
    client, send = road
    frames = [ubx.pvt(fix) for fix in MOWING[:6]]
    frames[2] = frames[2][:5] + b"\x1f" + frames[2][6:]
    for each in frames:
        send(each)
    heard = [each["timestamp"] for each in client.take("location", 5)]

    assert heard == [fix.timestamp for fix in MOWING[:2] + MOWING[3:6]]
    assert client.call("getStatus")["sources"][0]["corruptSentences"] == 1


def test_both_protocols_give_one_location_and_one_sky_an_epoch(start_daemon, receiver):
    log = b"".join(ubx.pvt(fix, ubx.RTK_FIXED) + ubx.sat(fix) + nmea.epoch(fix) for fix in MOWING[:20])
    client = start_daemon(receiver.path).listen().subscribe("satellites")
    receiver.write(log)
    client.next("error", topic="location")

    locations = client.drain("location")
    assert [each["timestamp"] for each in locations] == [fix.timestamp for fix in MOWING[:20]]
    assert {(each["quality"], each["dilution"]["horizontal"]) for each in locations} == {("rtkFixed", 0.9)}
    assert [len(each["satellites"]) for each in client.drain("satellites")] == [12] * 20


def test_a_fix_that_is_not_flagged_good_is_reported_as_none(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    client = daemon.listen()
    receiver.play(ubx.epoch(replace(fix, valid=False)) for fix in MOWING)
    wait_for(lambda: "has no fix" in daemon.sources()[0].get("reason", ""), "the reason")
    assert client.drain("location") == []


def test_a_slow_mower_has_a_heading_and_two_antennas_give_a_better_one(start_daemon, receiver):
    client = start_daemon(receiver.path).listen("heading", headingFilter=0)
    receiver.write(b"".join(ubx.pvt(fix, course_accuracy=60) for fix in MOWING[:5]))
    receiver.play(ubx.pvt(fix) for fix in MOWING[5:1000])
    heading = client.next("heading")
    assert (heading["source"], heading["timestamp"]) == ("course", MOWING[5].timestamp)
    assert (heading["trueHeading"], heading["headingAccuracy"]) == (70, 8)

    receiver.play(ubx.pvt(fix) + ubx.baseline(fix, 73.25) for fix in MOWING[1000:])
    heading = client.next("heading", source="receiver")
    assert (heading["trueHeading"], heading["headingAccuracy"]) == (73.25, 0.4)


def test_nmea_gives_its_dilutions_and_the_age_of_its_corrections(start_daemon, replay):
    gga = nmea.sentence("GPGGA,100000.00,4715.0,N,00830.0,E,4,08,0.9,420.5,M,47.3,M,1.2,0042")
    location = start_daemon(replay(gga + nmea.epoch(Fix(), ("GSA",)))).connect().subscribe("location").next("location")
    assert location["dilution"] == approx({"horizontal": 0.9, "vertical": 1.4, "position": 1.7})
    assert location["correctionAge"] == 1.2


def test_watch_shows_the_quality(start_daemon, receiver, cleanup):
    daemon = start_daemon(receiver.path)
    command = daemon.locationctl("watch")
    watch = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    cleanup.callback(stop, watch)
    receiver.play(ubx.epoch(fix, ubx.RTK_FIXED) for fix in MOWING)
    assert "rtkFixed" in next(line for line in watch.stdout if " location " in line)
