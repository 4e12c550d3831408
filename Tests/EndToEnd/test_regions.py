"""Circular regions."""

import random
from dataclasses import replace

import pytest

from harness.nmea import Fix, stream, track

CENTRE = Fix()
HOME = {"identifier": "home", **CENTRE.coordinate, "radius": 100}
# Enters 10.5 s after the start and leaves at 30.5 s.
THROUGH = track(replace(CENTRE, speed=10, course=90).moved(-205, 90), 45)


@pytest.fixture
def daemon(start_daemon, receiver):
    return start_daemon(receiver.path)


@pytest.fixture
def client(daemon):
    return daemon.listen().subscribe("region")


@pytest.fixture
def drive(client, receiver):
    """Sends fixes and returns the region events that they cause."""

    def send(fixes):
        receiver.write(stream(fixes))
        client.next("location", timestamp=fixes[-1].timestamp)
        # This reply follows the disk's commit, and so the events before it.
        client.call("addRegion", identifier="far", latitude=0, longitude=0, radius=1)
        client.call("removeRegion", identifier="far")
        return client.drain("region")

    return send


def kinds(events):
    return [event["event"] for event in events]


def state(client):
    return client.call("getRegionState", identifier="home")["state"]


def test_driving_through_gives_enter_and_exit(client, drive):
    client.call("addRegion", **HOME)
    assert state(client) == "unknown"
    assert drive(THROUGH[:8]) == []
    assert state(client) == "outside"
    (enter,) = drive(THROUGH[8:25])
    assert state(client) == "inside"
    (leave,) = drive(THROUGH[25:])
    assert state(client) == "outside"

    assert [(event["event"], event["identifier"]) for event in (enter, leave)] == [("enter", "home"), ("exit", "home")]
    assert 0 < enter["sequence"] < leave["sequence"]
    assert "initial" not in enter
    for event, second in ((enter, 10), (leave, 30)):
        assert THROUGH[second].timestamp <= event["timestamp"] <= THROUGH[second + 2].timestamp
        assert event["timestamp"] <= event["location"]["timestamp"] <= THROUGH[second + 8].timestamp


def test_starting_inside_is_an_initial_enter_that_adding_again_does_not_repeat(client, drive):
    parked = track(CENTRE, 20)
    client.call("addRegion", **HOME)
    assert [(event["event"], event["initial"]) for event in drive(parked[:10])] == [("enter", True)]
    client.call("addRegion", **HOME)
    assert drive(parked[10:]) == []


@pytest.mark.parametrize(("option", "expected"), [("notifyOnEntry", ["exit"]), ("notifyOnExit", ["enter"])])
def test_one_direction_can_be_switched_off(client, drive, option, expected):
    client.call("addRegion", **HOME, **{option: False})
    assert kinds(drive(THROUGH)) == expected


def test_without_margin_and_confirmation_the_first_fix_across_decides(client, drive):
    client.call("addRegion", **HOME, margin=0, confirmTime=0)
    assert [event["location"]["timestamp"] for event in drive(THROUGH)] == [THROUGH[n].timestamp for n in (11, 31)]


def test_jitter_on_the_boundary_and_one_wild_fix_raise_no_alarm(client, drive):
    generator = random.Random(1)
    client.call("addRegion", **HOME)
    parked = track(CENTRE.moved(100, 0), 120)
    fixes = [fix.moved(generator.uniform(0, 3), generator.uniform(0, 360)) for fix in parked]
    fixes[60] = fixes[60].moved(80, 180)
    drive(track(replace(CENTRE, time=CENTRE.after(-20).time, speed=5, course=180).moved(200, 0), 20))
    assert drive(fixes) == []


def test_a_removed_region_is_silent_and_not_found(client, drive):
    client.call("addRegion", **HOME)
    assert kinds(drive(THROUGH[:25])) == ["enter"]
    client.call("removeRegion", identifier="home")
    assert drive(THROUGH[25:]) == []
    for op in ("removeRegion", "getRegionState"):
        assert client.ask(op, identifier="home")["code"] == "notFound"


def test_a_region_outlives_the_connection_that_added_it(daemon, drive):
    daemon.netcat({"op": "addRegion", **HOME}, flags="-NU").until_closed()
    assert kinds(drive(THROUGH)) == ["enter", "exit"]


def test_regions_are_listed_in_pages_with_their_names_intact(client):
    names = ["a", "b c", 'say "hi"\n', "Zürich ⚓", "x" * 256]
    for name in names:
        client.call("addRegion", **{**HOME, "identifier": name})

    pages = [client.call("listRegions", limit=2)]
    while "next" in pages[-1]:
        pages.append(client.call("listRegions", limit=2, after=pages[-1]["next"]))
    assert [len(page["regions"]) for page in pages] == [2, 2, 1]
    regions = [region for page in pages for region in page["regions"]]
    assert sorted(region["identifier"] for region in regions) == sorted(names)
    assert {(region["latitude"], region["longitude"], region["radius"]) for region in regions} == {(47.25, 8.5, 100)}
