"""A client that stops reading costs little, delays nobody and loses only what is stale."""

import pytest

from harness.journey import CENTRE, Journey, Vehicle, circle
from harness.nmea import Fix, stream, track
from harness.pressure import MIB, Gauge, lines, pipeline, send_until_refused
from harness.waiting import PATIENCE, wait_for

AT_ONCE = {"margin": 0, "confirmTime": 0}


@pytest.fixture
def van(make_daemon, receiver, monkeypatch):
    # Holding this many messages to the schema would take minutes.
    monkeypatch.setattr("harness.client.inspectors", [])
    return Vehicle(make_daemon(receiver.uri), receiver).start()


def is_journaled(message):
    return message["type"] == "region" and "sequence" in message


def shuttle(trips):
    """Four fixes for each trip out of a circle of 15 m and back."""
    journey = Journey()
    return [fix for _ in range(trips) for fix in journey.go(20) + journey.go(0)]


def test_a_stalled_client_can_account_for_every_fix_and_misses_no_crossing(van):
    van.add(circle("yard", 15, **AT_ONCE))
    stalled = van.daemon.connect().subscribe("location").subscribe("region").subscribe("satellites")
    fixes = shuttle(3000)
    journal = van.drive(fixes[:4000])
    before = Gauge(van.daemon).memory()
    journal += van.drive(fixes[4000:])
    # Holding it all would take 14 MiB.
    assert Gauge(van.daemon).memory() - before < 4 * MIB

    journal += [van.client.wait(is_journaled, "a crossing") for _ in range(6001 - len(journal))]
    heard = [stalled.next()]
    while heard[-1].get("sequence") != journal[-1]["sequence"]:
        heard.append(stalled.next())
    stalled.call("getStatus")
    heard += stalled.pending
    assert [event for event in heard if is_journaled(event)] == journal
    position = 0
    for message in heard:
        if (message["type"], message.get("topic")) == ("skipped", "location"):
            position += message["count"]
        elif message["type"] == "location":
            assert message["timestamp"] == fixes[position].timestamp
            position += 1
    assert position == len(fixes)
    assert {message["topic"] for message in heard if message["type"] == "skipped"} == {"location", "satellites"}


def test_nothing_is_skipped_until_a_thousand_events_wait(van):
    late = van.daemon.connect().subscribe("location")
    fixes = track(Fix(speed=5), 1000)
    van.send(fixes)
    assert [event["timestamp"] for event in late.drain("location")] == [fix.timestamp for fix in fixes]
    assert not late.drain("skipped")


def test_a_client_that_keeps_up_loses_nothing_beside_fifty_that_do_not(van):
    for _ in range(50):
        van.daemon.connect().subscribe("location")
    reader = van.daemon.connect().subscribe("location")
    fixes = track(Fix(speed=5), 5000)
    for start in range(0, len(fixes), 500):
        van.receiver.write(stream(fixes[start : start + 500]))
        for fix in fixes[start : start + 500]:
            assert reader.next("location")["timestamp"] == fix.timestamp
    assert Gauge(van.daemon).memory() < 12 * MIB


def test_a_crowd_that_stalls_together_is_not_thinned_out_on_one_fix(van):
    crowd = [van.daemon.connect().subscribe("location") for _ in range(150)]
    van.send(track(Fix(speed=5), 1900))
    counts = [client.next("skipped")["count"] for client in (crowd[0], crowd[-1])]
    assert 999 <= counts[0] < counts[1] < 1100


def test_asking_for_the_journal_again_and_again_without_reading_costs_little(van):
    van.add(circle("yard", 15, **AT_ONCE))
    journal = van.drive(shuttle(150))
    gauge = Gauge(van.daemon)
    before = gauge.memory()
    greedy = van.daemon.connect()
    marker = {"op": "addRegion", "identifier": "marker", "latitude": 0, "longitude": 0, "radius": 1}
    greedy.send(lines([{"op": "subscribe", "topic": "region", "since": 0}] * 500 + [marker]))
    wait_for(lambda: van.client.ask("getRegionState", identifier="marker")["type"] == "reply", "the last request")
    assert gauge.memory() - before < 4 * MIB
    greedy.next("reply", op="addRegion")
    assert greedy.through("region", sequence=journal[-1]["sequence"])[-301:] == journal


@pytest.mark.parametrize(
    ("request_", "count"), [({"op": "unsubscribe"}, 100_000), ({"op": "subscribe", "topic": "status"}, 25_000)]
)
def test_pipelining_without_reading_pauses_and_is_never_an_error(van, request_, count):
    client = van.daemon.connect()
    gauge = Gauge(van.daemon)
    before = gauge.memory()
    data = lines([request_]) * count
    sent = send_until_refused(client.socket, data)
    assert sent < len(data)
    assert gauge.memory() - before < 6 * MIB
    van.send([CENTRE])
    pipeline(client, data[sent:], count, start=b'{"type":"reply"')


def test_a_mebibyte_of_events_that_cannot_be_skipped_closes_the_connection(van):
    stalled = van.daemon.connect().subscribe("region")
    stalled.call("addRegion", **circle("yard", 15, persistent=False, **AT_ONCE))
    van.send(shuttle(2500))
    stalled.socket.settimeout(PATIENCE)
    with stalled.socket.makefile("rb") as reader:
        assert 0 < len(reader.read()) < MIB
    wait_for(lambda: "over 1 MiB of unread events" in van.daemon.log, "the reason in the log")
    van.client.call("getStatus")
