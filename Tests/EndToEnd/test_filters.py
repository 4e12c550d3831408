"""Each subscription has its own filters."""

from dataclasses import replace

import pytest

from harness.nmea import EPOCH, Fix, stream, track

WITH_ESTIMATE = (*EPOCH, "GST")
DRIVE = track(Fix(speed=12, course=70), 21)
# About 2 m accurate, but about 60 m from the fifth to the twelfth second.
PATCHY = [replace(fix, sigma=40) if 5 <= second <= 12 else fix for second, fix in enumerate(DRIVE)]


def seconds(locations):
    return [int(location["timestamp"][17:19]) for location in locations]


@pytest.fixture
def daemon(start_daemon, receiver):
    return start_daemon(receiver.path)


@pytest.fixture
def drive(daemon, receiver):
    """Sends fixes and returns once the daemon has published them all."""
    witness = daemon.listen()

    def send(fixes):
        receiver.write(stream(fixes, WITH_ESTIMATE))
        witness.next("location", timestamp=fixes[-1].timestamp)

    return send


def test_three_clients_on_one_stream_each_get_exactly_their_events(daemon, drive):
    accurate = daemon.listen(desiredAccuracy=10)
    far = daemon.listen(distanceFilter=50)
    seldom = daemon.listen(minimumInterval=3)
    drive(PATCHY)

    assert seconds(accurate.drain("location")) == [*range(5), *range(13, 21)]
    assert seconds(far.drain("location")) == [0, 5, 10, 15, 20]
    assert seconds(seldom.drain("location")) == [0, 3, 6, 9, 12, 15, 18]


def test_filters_combine_and_measure_from_the_last_location_sent(daemon, drive):
    client = daemon.listen(desiredAccuracy=10, distanceFilter=30, minimumInterval=2)
    drive(PATCHY)
    assert seconds(client.drain("location")) == [0, 3, 13, 16, 19]


@pytest.mark.parametrize(
    ("name", "count"), [("best", 21), ("bestForNavigation", 21), ("nearestTenMeters", 13), ("hundredMeters", 21)]
)
def test_named_accuracies(daemon, drive, name, count):
    client = daemon.listen(desiredAccuracy=name)
    drive(PATCHY)
    assert len(client.drain("location")) == count


def test_each_spell_of_poor_fixes_is_reported_once(daemon, drive):
    client = daemon.listen(desiredAccuracy=10)
    drive([replace(fix, sigma=40) if second % 10 > 4 else fix for second, fix in enumerate(DRIVE)])

    errors = [error for error in client.drain("error") if error["code"] == "accuracyNotReached"]
    assert [error["topic"] for error in errors] == ["location", "location"]


def test_subscribing_again_replaces_the_options(daemon, drive):
    client = daemon.listen(distanceFilter=10_000)
    drive(DRIVE[:5])
    assert seconds(client.drain("location")) == [0]

    client.subscribe("location", minimumInterval=2)
    drive(DRIVE[5:10])
    assert seconds(client.drain("location")) == [4, 6, 8]


def test_a_step_back_in_time_restarts_the_interval(daemon, drive):
    client = daemon.listen(minimumInterval=5)
    drive(DRIVE[10:14])
    drive(DRIVE[:7])
    assert seconds(client.drain("location")) == [10, 0, 5]


@pytest.mark.parametrize("fields", [{}, {"topic": "location"}])
def test_unsubscribe(daemon, drive, fields):
    client = daemon.listen()
    drive(DRIVE[:3])
    client.call("unsubscribe", **fields)
    drive(DRIVE[3:])
    assert seconds(client.drain("location")) == [0, 1, 2]


def test_a_new_subscriber_first_gets_the_cached_location(daemon, drive):
    drive(DRIVE[:3])
    client = daemon.connect()
    client.send({"op": "subscribe", "topic": "location"})
    assert client.next()["type"] == "reply"
    drive(DRIVE[3:5])

    cached, *fresh = client.drain("location")
    assert seconds([cached, *fresh]) == [2, 3, 4]
    assert cached["cached"] is True
    # The fix's own time is months from the system's, so this age counts from its arrival.
    assert 0 <= cached["age"] < 600
    assert not any("cached" in location or "age" in location for location in fresh)


def test_the_cached_location_must_pass_the_filter(daemon, drive):
    drive(PATCHY[:7])
    assert daemon.listen(desiredAccuracy=10).drain("location") == []
    assert seconds(daemon.listen(desiredAccuracy=100).drain("location")) == [6]


@pytest.mark.parametrize("speed", [0, 20])
def test_a_replay_gives_the_same_events_at_any_speed(start_daemon, replay, speed):
    daemon = start_daemon(replay(stream(DRIVE), speed))
    client = daemon.connect().subscribe("location", minimumInterval=4)
    daemon.wait_for_source("unavailable")
    assert seconds(client.drain("location")) == [0, 4, 8, 12, 16, 20]
