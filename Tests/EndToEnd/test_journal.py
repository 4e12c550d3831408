"""Nothing is lost or repeated: kills, power cuts, the journal's bound, and being blind."""

import random
import time
from pathlib import Path

import pytest

from harness.journey import Journey, Vehicle, circle, names, settle
from harness.nmea import Fix, epoch, stream
from harness.syncs import SyncLog


@pytest.fixture
def make_vehicle(make_daemon, receiver):
    return lambda config="": Vehicle(make_daemon(receiver.path, config=config), receiver).start()


@pytest.fixture
def van(make_vehicle):
    return make_vehicle()


@pytest.mark.parametrize("seed", range(4))
def test_after_any_kill_since_gives_all_that_was_seen_once_and_in_order(make_daemon, replay, seed):
    generator, journey = random.Random(seed), Journey(-150)
    laps = [fix for _ in range(5) for fix in journey.go(150) + journey.go(-150)]
    config = "".join(
        "[region {identifier}]\nlatitude = {latitude}\nlongitude = {longitude}\nradius = {radius}\n".format(**region)
        for region in (circle("a", 60, -50), circle("b", 60, 50), circle("c", 100))
    )
    daemon = make_daemon(replay(stream(laps), speed=2000, loop=True), config=config)
    seen, added = [], []
    for life in range(25):
        client = daemon.start().connect().subscribe("region", since=seen[-1]["sequence"] if seen else 0)
        seen += client.take("region", generator.randrange(12))
        client.send({"op": "addRegion", "id": "add", **circle(f"far {life}", 10, 9000)})
        time.sleep(generator.uniform(0, 0.01))
        daemon.kill()
        rest = client.until_closed()
        added += [f"far {life}" for message in rest if message.get("id") == "add"]
        # Only a disk that stalls for a second gives events without a sequence.
        seen = [event for event in seen + rest if event["type"] == "region" and "sequence" in event]

    client = daemon.start().connect().subscribe("region", since=0)
    assert len(seen) > 50
    assert client.through("region", sequence=seen[-1]["sequence"]) == seen
    sequences = [event["sequence"] for event in seen]
    assert sequences == sorted(set(sequences))
    for name in "abc":
        kinds = [event["event"] for event in seen if event["identifier"] == name]
        assert kinds == (["enter", "exit"] * len(kinds))[: len(kinds)]
    assert set(added) <= {region["identifier"] for region in client.call("listRegions")["regions"]}


def test_moving_while_down_gives_the_exit_and_then_an_initial_enter(van):
    journey = Journey()
    van.add(circle("home", 100), circle("depot", 100, 3000), circle("between", 100, 1500), circle("town", 9000))
    assert names(van.drive(journey.stay(10))) == ["enter* home", "enter* town"]
    van.cut_power()
    assert van.drive(journey.stay(10)) == []
    van.cut_power()
    journey.skip(600, to=3000)
    assert names(van.drive(journey.stay(10))) == ["exit home", "enter* depot"]


def test_a_stray_first_fix_after_a_restart_repeats_nothing(van):
    journey = Journey()
    van.add(circle("home", 100, dwellTime=60))
    van.drive(journey.stay(10))
    van.cut_power()
    journey.skip(600)
    fixes = journey.stay(20)
    fixes[0] = fixes[0].moved(400, 0)
    assert names(van.drive(fixes)) == ["dwell home"]


def test_a_van_that_loses_power_at_each_stop_keeps_its_visits_and_dwells(van):
    journey, stops = Journey(), []
    van.add(*(circle(f"stop {east}", 80, east, dwellTime=600) for east in (1000, 2000, 3000)))
    for east, parked in (1000, 1800), (2000, 60), (3000, 900):
        van.send(journey.go(east))
        fixes = journey.stay(4)
        van.drive(fixes)
        stops.append(fixes[0])
        van.cut_power()
        journey.skip(parked, to=east + 15j)
        van.send(journey.stay(5))
    van.drive(journey.go(4000))

    assert names(van.journal()) == [
        *("enter stop 1000", "dwell stop 1000", "exit stop 1000"),
        *("enter stop 2000", "exit stop 2000"),
        *("enter stop 3000", "dwell stop 3000", "exit stop 3000"),
    ]
    visits = van.journal("visit")
    assert [(visit["event"], visit["arrivalDate"]) for visit in visits] == [
        (event, stops[index].timestamp) for index in (0, 2) for event in ("arrival", "departure")
    ]
    assert visits[0]["longitude"] == pytest.approx(stops[0].longitude, abs=1e-6)
    assert "departureDate" not in visits[0]
    assert visits[1]["arrivalDate"] < visits[1]["departureDate"] < stops[1].timestamp


def test_a_dwell_is_not_repeated_after_a_restart(van):
    journey = Journey()
    van.add(circle("home", 100, dwellTime=20))
    assert names(van.drive(journey.stay(30))) == ["enter* home", "dwell home"]
    van.cut_power()
    assert van.drive(journey.stay(30)) == []


def test_significant_changes_come_each_500_m_across_a_restart(van):
    journey = Journey()
    assert van.drive(journey.go(400) + journey.stay(5), "significantChange") == []
    van.cut_power()
    changes = van.drive(journey.go(1700), "significantChange")
    metres = [(change["location"]["longitude"] - 8.5) * 75_700 for change in changes]
    assert metres == pytest.approx([520, 1030, 1540], abs=15)
    assert van.journal("significantChange", since=changes[0]["sequence"]) == changes[1:]


def test_the_journal_keeps_the_newest_and_says_when_since_is_outside_it(make_vehicle):
    van, journey = make_vehicle("[daemon]\njournal-limit = 100\n"), Journey(-100)
    van.add(circle("gate", 50))
    events = van.drive([fix for _ in range(30) for fix in journey.go(100, 20) + journey.go(-100, 20)] + journey.stay(5))
    assert len(events) == 120
    van.cut_power()
    for since, is_told in (0, True), (events[18]["sequence"], True), (events[19]["sequence"], False), (10**9, True):
        client = van.daemon.connect().subscribe("region", since=since)
        assert client.drain("skipped") == [{"type": "skipped", "topic": "region"}] * is_told
        assert client.drain("region") == events[20:]


def test_a_subscriber_that_does_not_read_misses_no_event(van):
    journey = Journey(-100)
    van.add(*(circle(f"{n:03}", 50) for n in range(200)))
    stalled = van.daemon.connect().subscribe("region")
    van.send([fix for _ in range(6) for fix in journey.go(100) + journey.go(-100)] + journey.stay(5))
    heard, late = (
        [client.wait(lambda event: event["type"] == "region" and "sequence" in event, "an event") for _ in range(4800)]
        for client in (van.client, stalled)
    )
    assert late == heard
    assert names(late) == [f"{kind} {n:03}" for kind in ("enter", "exit") for n in range(200)] * 12


def test_fixes_that_change_nothing_write_nothing(van):
    def files():
        return b"".join(path.read_bytes() for path in sorted(van.daemon.state_dir.glob("*")) if "shm" not in path.name)

    journey = Journey()
    van.add(circle("home", 100), circle("away", 100, 300))
    van.drive(journey.stay(310))
    van.daemon.stop()
    before = files()
    van.start().send(journey.stay(400) + journey.go(40, 1) + journey.stay(60))
    assert van.client.call("getRegionState", identifier="away")["state"] == "outside"
    van.add(circle("home", 100))
    van.daemon.stop()
    assert files() == before


def test_a_crossing_does_not_write_its_polygon_again(van):
    def written():
        return int(Path(f"/proc/{van.daemon.process.pid}/io").read_text().split("wchar:")[1].split()[0])

    corners = [Fix().moved(100, n * 360 / 30_000) for n in range(30_000)]
    ring = [[corner.longitude, corner.latitude] for corner in [*corners, corners[0]]]
    van.add({"identifier": "lake", "geometry": {"type": "Polygon", "coordinates": [ring]}})
    before = written()
    assert names(van.drive(Journey(-200).go(200))) == ["enter lake", "exit lake"]
    assert written() - before < 16 * len(ring)


def test_blindness_is_told_greeted_journaled_and_ended_even_across_a_kill(van):
    journey = Journey()
    van.add(circle("anchor", 40))
    van.drive(journey.stay(10))
    blind = van.client.next("monitoring")
    assert (blind["event"], bool(blind["reason"])) == ("blind", True)
    for _ in range(2):
        greeting = van.daemon.connect().subscribe("region").next("monitoring")
        assert (greeting["event"], greeting["timestamp"]) == ("blind", blind["timestamp"])
        assert van.daemon.connect().subscribe("region", since=0).drain("monitoring") == [blind]
        van.cut_power()
    van.send(journey.stay(3))
    assert van.client.next("monitoring", event="resumed")["sequence"] > blind["sequence"]
    assert van.daemon.connect().subscribe("region").drain("monitoring") == []


def test_a_blindness_that_ended_while_nobody_watched_is_no_alarm(van):
    van.client.next("monitoring", event="blind")
    van.client.call("unsubscribe", topic="region")
    van.send(Journey().stay(3))
    # Until it is stored, `resumed` is news to any subscriber.
    settle(van.client)
    assert van.daemon.connect().subscribe("region").drain("monitoring") == []


@pytest.mark.parametrize(("fields", "reason"), [({"hdop": 30}, "too poor"), ({"valid": False}, "fix")])
def test_a_receiver_that_talks_without_a_usable_fix_is_blindness(van, receiver, fields, reason):
    van.add(circle("anchor", 40))
    receiver.play(map(epoch, Journey().stay(300, **fields)))
    assert reason in van.client.next("monitoring", event="blind")["reason"]


def test_a_region_that_is_not_persistent_is_its_connections_alone(van):
    journey, owner = Journey(), van.daemon.connect().subscribe("region")
    owner.call("addRegion", **circle("mine", 50, persistent=False))
    assert van.drive(journey.stay(10)) == []
    (event,) = owner.drain("region")
    assert (names([event]), "sequence" in event) == (["enter* mine"], False)
    assert van.client.call("listRegions")["regions"] == []
    owner.close()
    assert van.drive(journey.go(200)) == van.journal() == []


def test_pipelined_changes_take_effect_in_order(van):
    square = {"type": "Polygon", "coordinates": [[[8, 47], [9, 47], [9, 48], [8, 48], [8, 47]]]}
    requests = [
        {"op": "addRegion", **circle("x", 10)},
        {"op": "removeRegion", "identifier": "x"},
        {"op": "getRegionState", "identifier": "x"},
        {"op": "addRegion", "identifier": "x", "geometry": square},
        {"op": "addRegion", **circle("x", 20, persistent=False)},
        {"op": "addRegion", **circle("x", 30)},
        {"op": "listRegions"},
    ]
    answers = van.daemon.netcat(*requests, flags="-NU").until_closed()[1:]
    assert [answer.get("code") for answer in answers] == [None, None, "notFound", None, None, None, None]
    van.cut_power()
    for listed in answers[-1], van.client.call("listRegions"):
        assert [region["radius"] for region in listed["regions"]] == [30]


def test_new_options_keep_the_state_and_a_new_shape_does_not(van):
    journey = Journey()
    van.add(circle("home", 100))
    van.drive(journey.stay(10))
    van.add(circle("home", 100, dwellTime=15))
    van.cut_power()
    assert names(van.drive(journey.stay(10))) == ["dwell home"]
    van.add(circle("home", 90))
    van.cut_power()
    assert van.client.call("getRegionState", identifier="home")["state"] == "unknown"
    assert names(van.drive(journey.stay(10))) == ["enter* home"]


def test_a_configured_region_keeps_its_state_until_it_leaves_the_file(make_vehicle):
    van, journey = make_vehicle("[region home]\nlatitude = 47.25\nlongitude = 8.5\nradius = 100\n"), Journey()
    assert names(van.drive(journey.stay(10))) == ["enter* home"]
    assert van.client.ask("removeRegion", identifier="home")["code"] == "denied"
    assert van.client.ask("addRegion", **circle("home", 5))["code"] == "invalidRequest"
    van.cut_power()
    assert van.drive(journey.stay(10)) == []
    van.daemon.config.write_text("")
    van.cut_power()
    settle(van.client)
    assert van.client.call("listRegions")["regions"] == []


def test_significant_changes_are_synced_only_once_somebody_may_know_of_them(make_daemon, receiver):
    daemon, journey = make_daemon(receiver.path), Journey()
    syncs, van = SyncLog(daemon), Vehicle(daemon, receiver)
    van.client = daemon.start().listen()

    def drive(to):
        """The syncs that it took. Adding a region costs one, and follows all earlier commits."""
        before = syncs.counts()["locationd"]
        for stage in range(1, 11):
            van.send(journey.go(to - 6000 + 600 * stage, 20))
        van.add(circle(str(to), 10, east=-9000, notifyOnEntry=False))
        return syncs.counts()["locationd"] - before

    drive(6000)
    assert drive(12_000) <= 3
    before = syncs.counts()["locationd"]
    stored = van.journal("significantChange")
    assert len(stored) >= 22
    assert syncs.counts()["locationd"] > before
    van.client.subscribe("significantChange")
    assert drive(18_000) > 3
    daemon.kill()
    assert Vehicle(daemon.start(), receiver).journal("significantChange")[: len(stored)] == stored
