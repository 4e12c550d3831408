"""Alarms and proximity, over the socket."""

import resource
import shutil
from dataclasses import replace

import pytest

from harness.journey import CENTRE, Journey, Vehicle, circle, settle
from harness.nmea import stream

ANCHOR = circle("anchor", 40, alarm="outside")


class Boat(Vehicle):
    def start(self):
        super().start()
        self.client.subscribe("alarm")
        return self

    def sail(self, fixes):
        return told(self.drive(fixes, "alarm"))

    def alarms(self):
        return [f"{each['state']} {each['cause']}" for each in self.client.call("listAlarms")["alarms"]]

    def acknowledge(self, identifier="anchor"):
        self.client.call("acknowledgeAlarm", identifier=identifier)


def told(events):
    return [f"{event['event']} {event['cause']}" for event in events]


@pytest.fixture
def boat(make_daemon, receiver):
    return Boat(make_daemon(receiver.path), receiver).start()


@pytest.fixture
def journey(boat):
    """The boat lies at anchor."""
    journey = Journey()
    boat.add(ANCHOR)
    assert boat.sail(journey.stay(10)) == []
    return journey


def test_an_alarm_outlasts_its_cause_and_a_kill_until_it_is_acknowledged(boat, journey):
    assert boat.sail(journey.go(100, 2) + journey.go(0, 2) + journey.stay(10)) == ["raised outside"]
    boat.cut_power()
    assert "sequence" not in boat.client.next("alarm", event="raised", identifier="anchor", cause="outside")
    assert boat.alarms() == ["raised outside"]
    boat.acknowledge()
    assert boat.sail(journey.stay(2)) == ["acknowledged outside", "cleared outside"]
    assert boat.client.ask("acknowledgeAlarm", identifier="anchor")["code"] == "notFound"
    assert told(boat.journal("alarm")) == ["raised outside", "acknowledged outside", "cleared outside"]


def test_a_cause_that_lasts_is_raised_again_after_the_snooze_even_across_a_kill(boat, journey):
    boat.sail(journey.go(100, 2))
    boat.acknowledge()
    boat.cut_power()
    assert (boat.alarms(), boat.client.drain("alarm")) == (["acknowledged outside"], [])
    assert boat.sail(journey.stay(270)) == []
    assert boat.sail(journey.stay(40)) == ["raised outside"]


def test_a_drag_while_the_power_was_off_is_raised(boat, journey):
    boat.daemon.kill()
    journey.skip(600, to=300)
    assert boat.start().sail(journey.stay(15)) == ["raised outside"]


@pytest.mark.parametrize(("east", "side"), [(500, "outside"), (0, "inside")])
def test_a_region_that_starts_on_the_wrong_side_raises_it_though_it_gives_no_events(boat, east, side):
    boat.add(circle("zone", 40, east=east, alarm=side, notifyOnEntry=False, notifyOnExit=False))
    assert boat.sail(Journey().stay(10)) == [f"raised {side}"]
    boat.client.call("removeRegion", identifier="zone")
    assert told([boat.client.next("alarm")]) == [f"cleared {side}"]


def test_a_pass_through_a_forbidden_zone_between_two_fixes_raises_it(boat):
    journey = Journey(-600, period=5)
    boat.add(circle("zone", 40, east=50, alarm="inside"))
    assert boat.sail(journey.go(600, 20)) == ["raised inside"]


def test_one_stray_fix_just_after_the_drop_raises_nothing(boat):
    journey = Journey()
    boat.add(ANCHOR)
    stray = [fix.moved(300, 0) for fix in journey.stay(1)]
    assert boat.sail(stray + journey.stay(20)) == []


def test_a_silent_receiver_raises_it_and_the_drag_is_then_news(boat, journey):
    boat.add({**ANCHOR, "blindTime": 1})
    assert boat.client.next("alarm", event="raised", cause="blind")["reason"]
    journey.skip(60, to=300)
    assert boat.sail(journey.stay(15)) == ["raised outside"]


def test_a_stuck_position_raises_it_although_fixes_keep_coming(boat, journey):
    boat.add({**ANCHOR, "blindTime": 2})
    boat.receiver.play((stream([replace(fix, speed=3)]) for fix in journey.stay(4000)), period=0.5)
    # The position counts as stuck after a real minute.
    event = boat.client.wait(lambda message: message["type"] == "alarm", "an alarm", timeout=120)
    assert (event["cause"], "does not change" in event["reason"]) == ("blind", True)


def test_switching_location_services_off_raises_it(boat, journey):
    boat.add({**ANCHOR, "blindTime": 0, "snoozeTime": 0})
    boat.client.call("setLocationServicesEnabled", enabled=False)
    assert boat.alarms() == ["raised blind"]


def test_a_wider_circle_ends_an_acknowledged_alarm_and_stays_armed(boat, journey):
    boat.sail(journey.go(70, 1) + journey.stay(10))
    boat.acknowledge()
    boat.add({**ANCHOR, "radius": 100})
    assert boat.sail(journey.stay(3)) == ["acknowledged outside", "cleared outside"]
    assert boat.sail(journey.go(150, 2)) == ["raised outside"]


def test_on_a_failing_disk_it_is_raised_and_can_be_acknowledged(boat, journey):
    resource.prlimit(boat.daemon.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    boat.send(journey.go(100, 2))
    boat.client.next("alarm", event="raised", durable=False)
    assert told(boat.daemon.connect().subscribe("alarm").drain("alarm")) == ["raised outside"]
    boat.acknowledge()
    boat.client.next("alarm", event="acknowledged", durable=False)


def test_a_slow_subscriber_is_greeted_with_thousands_of_alarms_once_each(boat):
    count = 5000
    for number in range(count):
        boat.client.send({"op": "addRegion", **circle(f"{number:0200}", 10, east=900, alarm="outside")})
    boat.client.take("reply", count)
    boat.send(Journey().stay(5))
    settle(boat.client)
    late = boat.daemon.connect().subscribe("alarm")
    assert len({event["identifier"] for event in late.take("alarm", count)}) == count
    assert late.drain("alarm") == []


def test_listeners_are_counted_and_keep_no_source_open(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    client = daemon.connect()
    assert client.call("listAlarms")["listeners"] == 0
    daemon.connect().subscribe("alarm")
    assert (client.call("listAlarms")["listeners"], daemon.sources()[0]["state"]) == (1, "idle")


def test_a_region_of_the_configuration_can_have_one(start_daemon):
    daemon = start_daemon("fixed:47,8", config="[region yard]\nlatitude=48\nlongitude=8\nradius=50\nalarm=Outside\n")
    daemon.connect().subscribe("alarm").next("alarm", event="raised", identifier="yard")


@pytest.mark.parametrize("options", [{"alarm": True}, {"alarm": "unknown"}, {"persistent": False}, {"snoozeTime": -1}])
def test_a_bad_alarm_is_refused(boat, options):
    refusal = boat.client.ask("addRegion", **{**ANCHOR, **options})
    assert (refusal["code"], next(iter(options)) in refusal["message"]) == ("invalidRequest", True)


def test_proximity_tells_each_fix_and_then_that_none_comes(boat, journey):
    boat.client.subscribe("proximity", identifier="anchor")
    boat.send(journey.go(30, 1))
    events = boat.client.take("proximity", 30)
    assert [round(event["distance"]) for event in events] == list(range(1, 31))
    last = events[-1]
    assert (last["state"], last["blind"], round(last["depth"]), round(last["bearing"])) == ("inside", False, 10, 270)
    assert 2 < last["margin"] < 15
    assert boat.client.next("proximity")["blind"]
    asked = boat.client.call("getRegionState", identifier="anchor")
    assert (asked["blind"], asked["depth"]) == (True, last["depth"])
    assert boat.client.call("getStatus")["blindness"] == boat.client.call("listRegions")["regions"][0]["blindness"]
    boat.client.call("removeRegion", identifier="anchor")
    boat.client.next("error", topic="proximity", code="notFound")
    assert boat.client.ask("subscribe", topic="proximity", identifier="anchor")["code"] == "notFound"


def test_the_depth_of_a_far_polygon_is_its_distance(boat):
    corners = [CENTRE.moved(east, 90).moved(north, 0) for east, north in [(2000, -99), (2500, 0), (2000, 99)]]
    ring = [[corner.longitude, corner.latitude] for corner in corners]
    boat.add({"identifier": "shoal", "geometry": {"type": "Polygon", "coordinates": [ring]}})
    boat.send(Journey().stay(3))
    state = boat.client.call("getRegionState", identifier="shoal")
    assert (state["depth"], "distance" in state) == (pytest.approx(-2000, abs=10), False)


def test_a_restored_backup_shows_in_the_runs(boat, journey, folder):
    def end():
        reply = boat.client.call("subscribe", topic="visit")
        return reply["journal"], reply["runs"].split()

    boat.daemon.stop()
    shutil.copytree(boat.daemon.state_dir, folder / "backup")
    boat.start().sail(journey.go(100, 2))
    journal, lost = end()
    boat.daemon.stop()
    shutil.rmtree(boat.daemon.state_dir)
    shutil.copytree(folder / "backup", boat.daemon.state_dir)
    boat.start()
    assert end()[0] == journal
    assert (end()[1][0] == lost[0], end()[1][1] == lost[1]) == (True, False)
