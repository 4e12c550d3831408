"""The rule for crossings, with receivers of every kind."""

import json
import random
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from harness.journey import Journey, circle, names, settle
from harness.nmea import stream

SENTENCES = pytest.mark.parametrize("kinds", [("GGA", "RMC"), ("GGA",), ("RMC",)], ids="+".join)


@pytest.fixture
def play(start_daemon, replay):
    """Returns the region events of a log."""

    def events(log, *regions):
        daemon = start_daemon(replay(log))
        client = daemon.connect()
        # One write, so that the replay does not start before the last region is there.
        client.send(b"".join(json.dumps({"op": "addRegion", **region}).encode() + b"\n" for region in regions))
        assert [client.answer()["type"] for _ in regions] == ["reply"] * len(regions)
        client.subscribe("status").wait(lambda message: "has finished" in str(message), "the end of the replay")
        settle(client)
        return client.subscribe("region", since=0).drain("region")

    return events


def delay(event):
    crossed, confirmed = (datetime.fromisoformat(each["timestamp"][:-1]) for each in (event, event["location"]))
    return (confirmed - crossed).total_seconds()


def noisy(fixes, seed, white, drifting=0.0):
    generator, drift, result = random.Random(seed), 0j, []

    def gauss():
        return complex(generator.gauss(0, 1), generator.gauss(0, 1))

    for fix in fixes:
        drift = 0.98 * drift + 0.2 * drifting * gauss()
        error = drift + white * gauss()
        result.append(fix.moved(error.real, 90).moved(error.imag, 0))
    return result


@SENTENCES
@pytest.mark.parametrize("period", [0.1, 1, 5, 10])
def test_a_drive_with_a_stop_and_turns_at_any_rate(play, kinds, period):
    journey = Journey(-600, period)
    fixes = journey.go(0, 15) + journey.stay(60) + journey.go(400j, 10) + journey.go(-400j, 10)
    events = play(stream(noisy(fixes, 1, white=0.5, drifting=1.5), kinds), circle("yard", 120))
    assert names(events) == ["enter yard", "exit yard"] * 2
    if "GGA" in kinds:
        assert max(map(delay, events)) <= max(5, 2.2 * period)


@pytest.mark.parametrize("kinds", [("GGA", "RMC"), ("GGA",)], ids="+".join)
@pytest.mark.parametrize("speed", [4, 6, 8, 10, 14, 25])
def test_turning_back_and_stopping_dead_delay_nothing(play, kinds, speed):
    journey = Journey(-300)
    fixes = journey.go(0, speed) + journey.go(-300, speed) + journey.go(-60, speed) + journey.stay(20)
    events = play(stream(fixes + journey.go(300, speed), kinds), circle("yard", 100))
    assert names(events) == ["enter yard", "exit yard"] * 2
    assert max(map(delay, events)) <= 5


@SENTENCES
@pytest.mark.parametrize(("white", "drifting"), [(0.3, 2), (2, 0), (3, 0)])
def test_noisy_walks_through_a_region_of_15_m(play, kinds, white, drifting):
    journey = Journey(-80)
    fixes = [fix for _ in range(15) for fix in journey.go(80, 1.4) + journey.go(-80, 1.4)]
    events = play(stream(noisy(fixes, 2, white, drifting), kinds), circle("gate", 15))
    assert names(events) == ["enter gate", "exit gate"] * 30


@SENTENCES
@pytest.mark.parametrize(("period", "speed", "radius"), [(1, 80, 30), (1, 30, 15), (5, 25, 40), (10, 25, 60)])
def test_a_pass_between_two_fixes_is_seen(play, kinds, period, speed, radius):
    step = speed * period
    fixes = Journey(-8.5 * step, period).go(8.5 * step, speed)
    assert names(play(stream(noisy(fixes, 3, white=1), kinds), circle("sign", radius))) == ["enter sign", "exit sign"]


@SENTENCES
@pytest.mark.parametrize("period", [0.1, 1, 10])
@pytest.mark.parametrize("size", [30, 130, 2000])
def test_stray_fixes_give_nothing_at_any_rate(play, kinds, period, size):
    fixes = Journey(10, period).stay(max(40 * period, 40))
    for index in len(fixes) // 2, len(fixes) * 3 // 4:
        fixes[index] = fixes[index].moved(size, 90)
    regions = circle("anchor", 25), circle("neighbour", 20, 70), circle("landing", 40, 140)
    assert names(play(stream(fixes, kinds), *regions)) == ["enter* anchor"]


@pytest.mark.parametrize("period", [0.1, 1, 5])
@pytest.mark.parametrize("size", [9, 20, 50])
def test_a_reflection_of_half_a_minute_at_anchor_gives_nothing(play, period, size):
    journey = Journey(period=period)
    fixes = journey.stay(10) + journey.go(39, 0.5) + journey.stay(120)
    fixes += [fix.moved(size, 90) for fix in journey.stay(30)] + journey.stay(60)
    assert names(play(stream(noisy(fixes, 4, white=0.2)), circle("anchor", 40))) == ["enter* anchor"]


def test_the_end_of_a_long_reflection_hides_no_pass(play):
    journey = Journey(-80)
    fixes = journey.go(-30, 1.4) + [fix.moved(35, 0) for fix in journey.go(0, 1.4)] + journey.go(80, 1.4)
    assert names(play(stream(fixes), circle("gate", 15))) == ["enter gate", "exit gate"]


@pytest.mark.parametrize("kinds", [("GGA", "RMC"), ("GGA",)], ids="+".join)
@pytest.mark.parametrize("radius", [15, 100])
@pytest.mark.parametrize(("hdop", "white", "drifting"), [(0.9, 1.5, 0), (0.9, 0.3, 1.5), (8, 12, 0), (8, 2, 12)])
def test_ten_minutes_parked_on_the_boundary_give_nothing(play, kinds, radius, hdop, white, drifting):
    journey = Journey(radius + 100)
    fixes = journey.go(radius, 2) + noisy(journey.stay(600, hdop=hdop), 5, white, drifting)
    assert play(stream(fixes, kinds), circle("home", radius)) == []


@pytest.mark.parametrize("step", [-3600, 3600])
def test_a_step_in_time_invents_no_pass_and_hides_no_crossing(play, step):
    journey = Journey(-500)
    fixes = journey.go(-200)
    journey.skip(0, to=200)
    fixes += [replace(fix, time=fix.time + timedelta(seconds=step)) for fix in journey.go(800)]
    assert names(play(stream(fixes), circle("missed", 50), circle("next", 50, 500))) == ["enter next", "exit next"]


def test_an_rtk_machine_hears_of_the_first_fix_across(play):
    journey = Journey(-2.025, period=0.1)
    fixes = [replace(fix, sigma=0.01) for fix in journey.go(1.975, 0.5)]
    events = play(stream(fixes, ("GGA", "GST", "RMC")), circle("bed", 1, margin=0, confirmTime=0))
    assert names(events) == ["enter bed", "exit bed"]
    assert [event["location"]["timestamp"] for event in events] == [fixes[20].timestamp, fixes[60].timestamp]


@pytest.mark.parametrize(("period", "is_timed"), [(1, True), (7, True), (30, True), (1, False), (7, False)])
def test_a_gpx_track_crosses_regions(play, period, is_timed):
    journey = Journey(-1500, period)
    points = "".join(
        f'<trkpt lat="{fix.latitude}" lon="{fix.longitude}">{f"<time>{fix.timestamp}</time>" * is_timed}</trkpt>'
        for fix in journey.go(0, 8) + journey.go(1500j, 8)
    )
    log = f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>".encode()
    events = play(log, circle("corner", 150), circle("sign", 30, -500))
    assert names(events) == ["enter sign", "exit sign", "enter corner", "exit corner"]
