"""Logs of real receivers and awkward streams, as recorded and as other firmware might have sent them."""

import functools
import json
import operator
import re
from datetime import datetime, timezone

import pytest
from pytest import approx

from harness import boat
from harness.nmea import Fix, epoch, sentence, track
from harness.programs import PROJECT

SHARED = PROJECT.parent / "shared"
TOLERANCES = {"latitude": 1e-7, "longitude": 1e-7, "speed": 0.02, "altitude": 0.06, "course": 0.06}
TOLERANCES |= {"trueHeading": 0.11, "magneticHeading": 0.11}


def inputs(folder, pattern="*.nmea"):
    """Empty, which skips the test, where the outside data is absent."""
    paths = sorted((SHARED / folder).glob(pattern))
    return [pytest.param(path, id=path.stem) for path in paths if "regions" not in expectation(path)]


def expectation(path):
    return json.loads(path.with_suffix(".expected.json").read_text())


def seconds(clock):
    return functools.reduce(lambda total, part: total * 60 + float(part), clock.split(":"), 0)


def agrees(event, wanted):
    event = event | {"time": event["timestamp"][11:23]}

    def holds(field, value):
        if field == "absent":
            return not event.keys() & set(value)
        if isinstance(value, list):
            return field in event and value[0] <= event[field] <= value[1]
        return event.get(field) == (approx(value, abs=TOLERANCES[field]) if field in TOLERANCES else value)

    return all(holds(*item) for item in wanted.items())


@pytest.fixture
def play(start_daemon, replay):
    """play(data) is the locations and the headings that these bytes give."""

    def run(data):
        daemon = start_daemon(replay(data))
        client = daemon.connect()
        client.call("subscribe", headingFilter=0)
        client.wait(lambda message: "has finished" in message.get("message", ""), "the end")
        events = client.drain("location"), client.drain("heading")
        daemon.close()
        return events

    return run


@pytest.mark.parametrize("path", inputs("receivers") + inputs("ubx", "*.ubx"))
def test_a_log_gives_its_fixes_once_and_no_others(play, path):
    expected = expectation(path)
    published = []
    for location in play(path.read_bytes())[0]:
        time = approx(seconds(location["timestamp"][11:23]), abs=0.0101)
        rows = [row for row in expected["required"] + expected["allowed"] if seconds(row["time"]) == time]
        assert rows, location
        assert approx([location["latitude"], location["longitude"]], abs=2e-7) in rows[0]["positions"]
        assert location["timestamp"].startswith(rows[0].get("date", ""))
        published.append(rows[0])
    assert [row["time"] for row in expected["required"] if published.count(row) != 1] == []


@pytest.mark.parametrize("road", ["serial", "gpsd"])
def test_a_real_boat_enters_and_leaves_a_region(shared, start_daemon, start_gpsd, receiver, road):
    daemon = start_daemon(receiver.path if road == "serial" else start_gpsd(receiver).uri)
    client = daemon.listen().subscribe("region")
    client.call("addRegion", **boat.CIRCLE)
    receiver.play(boat.LOG.read_bytes().splitlines(keepends=True), period=0.001)
    boat.check_crossings(client.take("region", 2))


@pytest.mark.parametrize("path", inputs("cases") + inputs("cases-2"))
def test_an_awkward_stream(play, path):
    expected = expectation(path)
    locations, headings = play(path.read_bytes())
    if "locations" in expected:
        for location, wanted in zip(locations, expected["locations"], strict=True):
            assert agrees(location, wanted), (location, wanted)
    remaining = iter(headings)
    for wanted in expected.get("headings", []):
        assert any(agrees(heading, wanted) for heading in remaining), wanted


REWRITES = {
    "no checksums": lambda body: f"${body}\r".encode(),
    "no line ends": lambda body: sentence(body).strip(),
    "a logger's prefix and suffix": lambda body: b"NMEA," + sentence(body).strip() + b",1700000000\n",
    "more digits": lambda body: sentence(re.sub(r"(\.\d+),", r"\g<1>000,", body)),
    "a second talker": lambda body: sentence(body) + (b"" if body[0] == "P" else sentence("II" + body[2:])),
}


@pytest.mark.parametrize("path", inputs("receivers"))
def test_a_log_gives_the_same_however_it_is_written(play, path):
    found = re.findall(rb"\$([ -#%-)+-~]+)\*([0-9A-Fa-f]{2})", path.read_bytes())
    bodies = [body.decode() for body, digits in found if functools.reduce(operator.xor, body) == int(digits, 16)]

    def fixes(write):
        locations, _ = play(b"".join(map(write, bodies)))
        return [(each["timestamp"], each["latitude"], each["longitude"], each.get("altitude")) for each in locations]

    plain = fixes(sentence)
    for name, write in REWRITES.items():
        assert fixes(write) == plain, name


@pytest.mark.parametrize("kinds", [("GGA", "GST", "RMC"), ("RMC", "GGA", "GSA", "GST"), ("GST", "GGA", "RMC", "ZDA")])
def test_midnight_through_gpsd(start_daemon, start_gpsd, receiver, kinds):
    fixes = track(Fix(time=datetime(2026, 12, 31, 23, 59, 50, tzinfo=timezone.utc), speed=3), 20)
    client = start_daemon(start_gpsd(receiver).uri).listen()
    receiver.play([epoch(fix, kinds) for fix in fixes], period=0.05)
    locations = client.through("location", timestamp=fixes[-2].timestamp)[-14:]
    assert [each["timestamp"] for each in locations] == [fix.timestamp for fix in fixes[5:-1]]
    assert [each["horizontalAccuracy"] for each in locations] == approx([1.51 * fixes[0].sigma] * 14, rel=0.02)


@pytest.mark.parametrize("mode", ["", ",D"], ids=["in GGA alone", "in RMC too"])
def test_a_differential_fix_is_as_accurate_through_gpsd(start_daemon, start_gpsd, receiver, mode):
    def differential(fix):
        rmc, gga = (line[1:-3].decode() for line in epoch(fix, ("RMC", "GGA")).split())
        marked = sentence(rmc.removesuffix(",A") + mode) + sentence(gga.replace(",E,1,", ",E,2,"))
        return marked + epoch(fix, ("GSA", "GSV")) + sentence("PGRME,7.7,M,42.2,M,42.9,M")

    fixes = track(Fix(hdop=1.1), 12)
    client = start_daemon(start_gpsd(receiver).uri).listen()
    receiver.play(map(differential, fixes), period=0.05)
    location = client.next("location", timestamp=fixes[10].timestamp)
    assert (location["quality"], location["horizontalAccuracy"]) == ("differential", 2.2)
