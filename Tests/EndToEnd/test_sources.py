"""Sources open when needed, close when not, and are retried."""

import pytest

from harness.nmea import Fix, epoch, stream, track
from harness.ports import free_port
from harness.waiting import wait_for

DRIVE = track(Fix(speed=12, course=70), 2000)
NO_LINGER = "[location]\nlinger = 0.2\n"


def test_fixed(start_daemon):
    client = start_daemon("fixed:-33.9,151.2").connect().subscribe("location")
    first, second = client.take("location", 2)
    assert (first["latitude"], first["longitude"], first["source"]) == (-33.9, 151.2, "fixed")
    assert first["timestamp"] < second["timestamp"]


def test_a_fast_replay_waits_for_its_reader_and_then_is_unavailable(start_daemon, replay):
    uri = replay(stream(DRIVE))
    daemon = start_daemon(uri)
    locations = daemon.connect().subscribe("location").through("location", timestamp=DRIVE[-1].timestamp)
    assert [location["timestamp"] for location in locations] == [fix.timestamp for fix in DRIVE]
    assert locations[0]["source"] == uri
    assert daemon.wait_for_source("unavailable")["reason"]


def test_a_replay_may_loop(start_daemon, replay):
    client = start_daemon(replay(stream(DRIVE[:3]), speed=20, loop=True)).connect().subscribe("location")
    latitudes = [location["latitude"] for location in client.take("location", 9)]
    assert latitudes == pytest.approx([fix.latitude for fix in DRIVE[:3]] * 3, abs=1e-8)


@pytest.mark.parametrize(
    ("need", "release"),
    [
        pytest.param(lambda client: client.subscribe("location"), lambda client: client.close(), id="connection"),
        pytest.param(
            lambda client: client.subscribe("location"), lambda client: client.call("unsubscribe"), id="subscription"
        ),
        pytest.param(lambda client: client.send({"op": "getLocation"}), lambda client: client.close(), id="request"),
        pytest.param(
            lambda client: client.call("addRegion", identifier="home", latitude=1, longitude=2, radius=100),
            lambda client: client.call("removeRegion", identifier="home"),
            id="region",
        ),
    ],
)
def test_a_source_is_open_only_while_needed(start_daemon, receiver, need, release):
    daemon = start_daemon(receiver.path, config=NO_LINGER)
    for _ in range(2):
        assert daemon.sources() == [{"source": receiver.uri, "state": "idle"}]
        assert not receiver.is_open_in(daemon.process.pid)
        client = daemon.connect()
        need(client)
        daemon.wait_for_source("searching")
        assert receiver.is_open_in(daemon.process.pid)
        release(client)
        daemon.wait_for_source("idle")


def test_keep_on_needs_no_client(start_daemon, receiver):
    daemon = start_daemon(receiver.path, config="[location]\nkeep-on = true\n")
    daemon.wait_for_source("searching")
    receiver.play(map(epoch, DRIVE))
    daemon.wait_for_source("tracking")


def test_a_missing_receiver_is_explained_and_retried(start_daemon, make_receiver):
    receiver = make_receiver()
    daemon = start_daemon(receiver.path)
    client = daemon.connect().subscribe("location")
    for fixes in (DRIVE[:3], DRIVE[3:6]):
        assert str(receiver.path) in client.next("error", topic="location", code="locationUnknown")["message"]
        assert daemon.wait_for_source("unavailable")["reason"]

        receiver.plug()
        daemon.wait_for_source("searching")
        receiver.write(stream(fixes))
        assert len(client.through("location", timestamp=fixes[-1].timestamp)) == 3
        client.drain("error")
        receiver.unplug()


def test_every_subscriber_is_told_once_why_it_hears_nothing(start_daemon, make_receiver):
    daemon = start_daemon(make_receiver().path)
    early = daemon.connect().subscribe("location").subscribe("status", interval=0.5)
    daemon.wait_for_source("unavailable")
    late = daemon.connect().subscribe("location")
    # Three seconds of heartbeats span more than one retry.
    early.take("status", 8)
    for client in (early, late):
        assert [error["code"] for error in client.drain("error")] == ["locationUnknown"]


def test_an_absent_gpsd_is_explained(start_daemon):
    address = f"127.0.0.1:{free_port()}"
    client = start_daemon(f"gpsd://{address}").connect().subscribe("location")
    assert address in client.next("error", topic="location", code="locationUnknown")["message"]


def test_a_missing_log_is_explained(start_daemon, folder):
    client = start_daemon(f"replay:{folder}/absent.nmea").connect().subscribe("location")
    assert "absent.nmea" in client.next("error", topic="location", code="locationUnknown")["message"]


def test_the_status_topic_follows_a_receiver(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    watcher = daemon.connect().subscribe("status")

    def expect(state):
        watcher.wait(lambda message: [each["state"] for each in message.get("sources", [])] == [state], state)
        watcher.pending.clear()

    expect("idle")
    daemon.connect().subscribe("location")
    expect("searching")
    receiver.play(map(epoch, DRIVE))
    expect("tracking")
    receiver.pause()
    expect("searching")
    receiver.unplug()
    expect("unavailable")


def test_the_status_heartbeat_says_what_get_status_says(start_daemon):
    client = start_daemon("fixed:1,2").connect().subscribe("status", interval=0.1)
    reply = client.call("getStatus")
    assert reply["locationServicesEnabled"] is True
    fields = ("sources", "headingAvailable", "locationServicesEnabled", "authorization")
    assert client.take("status", 3) == [{"type": "status", **{field: reply[field] for field in fields}}] * 3


def test_the_next_source_serves_while_the_first_is_missing(start_daemon, make_receiver):
    receiver = make_receiver()
    daemon = start_daemon(receiver.path, "fixed:1,2")
    client = daemon.connect().subscribe("location")
    assert client.next("location")["source"] == "fixed"

    receiver.plug()
    wait_for(lambda: receiver.is_open_in(daemon.process.pid), "the receiver to be opened")
    receiver.play(map(epoch, DRIVE))
    client.through("location", source=receiver.uri)
    assert {location["source"] for location in client.take("location", 25)} == {receiver.uri}
