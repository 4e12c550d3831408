"""The bridge wifi, with a FIFO in place of the radio. Tests/VM has the radio."""

import contextlib
import itertools
import json
import os

import pytest
from pytest import approx

from harness.client import MessageReader
from harness.commands import Commands
from harness.nmea import Fix, epoch, track
from harness.surroundings import GeolocateServer, address, scan
from harness.users import User
from harness.waiting import wait_for

HOME, WORK = Fix(), Fix().moved(5000, 90)
AT_HOME, AT_WORK = {1: -45, 2: -60, 3: -70, 4: -80}, {11: -50, 12: -55, 13: -75, 14: -85}
UPSTAIRS = {1: -75, 2: -65, 3: -48, 5: -55}
NOWHERE = {21: -50, 22: -60, 23: -70}
VAN = {31: -35, 32: -38}


class Station:
    def __init__(self, daemon, bridge, fifo, ctl):
        self.daemon, self.bridge, self.fifo, self.ctl = daemon, bridge, fifo, ctl

    def hear(self, levels):
        self.fifo.write_bytes(levels if isinstance(levels, bytes) else scan(levels))

    def problem(self, text):
        wait_for(lambda: text in self.daemon.sources()[-1].get("reason", ""), f"the problem {text!r}")

    def learned(self):
        return {each["name"]: each.get("place") for each in self.ctl.objects("wifi", "list")}


@pytest.fixture
def start(start_daemon, make_bridge, folder, cleanup):
    def make(*flags, sources=(), survey=None):
        daemon = start_daemon(*sources, "provider:wifi", config="[location]\nlinger = 0\n")
        os.mkfifo(fifo := folder / "scans")
        if survey:
            (folder / "survey").write_bytes(survey)
            flags += ("--survey", folder / "survey")
        bridge = make_bridge(daemon, "wifi", "--scans", fifo, *flags).start()
        daemon.wait_for_source("idle", index=-1)
        return Station(daemon, bridge, fifo, Commands(daemon.socket, folder, cleanup))

    return make


@pytest.fixture
def server(cleanup):
    return cleanup.enter_context(contextlib.closing(GeolocateServer()))


def surveyed(levels, place, **more):
    return scan(levels, **place.coordinate, accuracy=2, **more)


def is_at(location, place):
    return {key: location[key] for key in place.coordinate} == approx(place.coordinate, abs=2e-5)


def test_a_survey_gives_places_and_floors_and_an_unknown_place_gives_none(start):
    survey = surveyed(AT_HOME, HOME, floor=0) + surveyed(UPSTAIRS, HOME, floor=1) + surveyed(AT_WORK, WORK)
    station = start(survey=survey)
    client = station.daemon.connect().subscribe("location")
    for levels, place, floor in (UPSTAIRS, HOME, 1), (AT_WORK, WORK, None), (AT_HOME, HOME, 0):
        station.hear({number: level - 3 for number, level in levels.items()})
        location = client.next("location")
        assert is_at(location, place)
        assert (location["quality"], location.get("floor"), location["source"]) == ("wifi", floor, "provider:wifi")
    for levels, problem in (
        (NOWHERE, "has not been learned"),
        ({1: -45}, "fewer than three"),
        ({1: -45} | NOWHERE, "not"),
    ):
        station.hear(levels)
        station.problem(problem)
    assert not client.drain("location")

    station.bridge.close()
    station.bridge.start().wait_for_log("has been learned before")
    assert station.ctl.objects("wifi", "list")[0]["samples"] == 2


def test_it_learns_beside_a_receiver_that_it_then_spares_and_never_opens(start, receiver):
    station = start(sources=[receiver.path])
    assert not receiver.is_open_in(station.daemon.process.pid)
    client = station.daemon.connect().subscribe("location", desiredAccuracy=100)
    station.hear(AT_HOME)
    receiver.play(map(epoch, track(HOME, 900)))
    client.next("location", source=receiver.uri)
    wait_for(lambda: station.hear(AT_HOME) or station.daemon.sources()[0]["state"] == "idle", "the receiver to rest")
    receiver.unplug()
    station.bridge.kill()
    station.daemon.restart()
    station.bridge.start()
    client = station.daemon.connect().subscribe("location")
    station.hear(AT_HOME)
    assert is_at(client.next("location", quality="wifi"), HOME)


def test_a_router_that_travels_is_forgotten(start):
    station = start(sources=["provider:receiver"])
    feeder, client = station.daemon.connect(), station.daemon.connect().subscribe("location")
    feeder.call("provide", name="receiver")

    def learn(place, levels):
        location = {**place.coordinate, "horizontalAccuracy": 4}
        feeder.call("reportLocation", location=location)
        feeder.call("reportLocation", location=location)
        return station.hear(levels | VAN) or address(min(levels)) in station.learned()

    wait_for(lambda: learn(HOME, AT_HOME), "home to be learned")
    wait_for(lambda: learn(WORK, AT_WORK), "work to be learned")
    assert [name for name, place in station.learned().items() if not place] == [*map(address, VAN)]
    assert "moves; not used" in station.ctl("wifi", "list").stdout
    feeder.close()
    station.daemon.wait_for_source("unavailable")
    station.hear(VAN)
    station.problem("beside 2 that are taken to travel")
    client.drain("location")
    station.hear(AT_HOME | VAN)
    assert is_at(client.next("location"), HOME)


@pytest.mark.parametrize(
    ("sources", "learns"),
    [(["provider:simulate"], False), (["/nonexistent", "fixed:1,2"], False), (["fixed:1,2"], True)],
)
def test_it_learns_no_simulated_place_and_no_fallback(start, sources, learns):
    station = start(sources=sources)
    client = station.daemon.connect().subscribe("location")
    if "provider:simulate" in sources:
        station.ctl.start("simulate", "47.25,8.5")
    client.take("location", 2)
    station.hear(AT_HOME)
    client.take("location", 2)
    assert bool(station.learned()) == learns


def test_a_mistyped_survey_line_is_named_and_the_corrected_file_replaces_it(start, folder):
    station = start(survey=surveyed(AT_HOME, HOME) + surveyed(AT_HOME, WORK) + surveyed(AT_WORK, HOME.moved(300, 0)))
    assert "scan 2: 4 of its access points were learned far from here" in station.bridge.log
    station.bridge.close()
    (folder / "survey").write_bytes(surveyed(AT_HOME, HOME) + surveyed(AT_WORK, WORK))
    station.bridge.start()
    client = station.daemon.connect().subscribe("location")
    for levels, place in (AT_HOME, HOME), (AT_WORK, WORK):
        station.hear(levels)
        assert is_at(client.next("location"), place)


def test_no_server_is_asked_beside_a_fix_that_is_too_fast_to_learn_by(start, server, receiver):
    station = start("--geolocate", server.url, sources=[receiver.path])
    client = station.daemon.listen()
    receiver.play(map(epoch, track(Fix(speed=40), 900)))
    client.take("location", 5)
    station.hear(NOWHERE)
    station.problem("has not been learned")
    assert not server.questions


def test_hidden_opted_out_and_local_addresses_are_neither_learned_nor_sent(start, server):
    shunned = [
        {"macAddress": address(41), "ssid": ""},
        {"macAddress": address(42), "ssid": "Ann_nomap"},
        {"macAddress": "02:11:00:00:00:01"},
        {"macAddress": "01:00:5e:00:00:01"},
    ]

    def line(written):
        whole = json.loads(written)
        return json.dumps(whole | {"wifiAccessPoints": whole["wifiAccessPoints"] + shunned}).encode() + b"\n"

    station = start("--geolocate", server.url, survey=line(surveyed(AT_HOME, HOME)))
    assert list(station.learned()) == [*map(address, AT_HOME)]
    client = station.daemon.connect().subscribe("location")
    station.hear(line(scan(NOWHERE)))
    client.next("location")
    assert server.questions[0]["wifiAccessPoints"] == json.loads(scan(NOWHERE))["wifiAccessPoints"]


def test_a_server_is_asked_only_for_an_unknown_place_and_only_once(start, server):
    station = start("--geolocate", f"{server.url}/v1/geolocate", survey=surveyed(AT_HOME, HOME))
    client = station.daemon.connect().subscribe("location")
    for levels in AT_HOME, NOWHERE, NOWHERE:
        station.hear(levels)
    heard = client.take("location", 3)
    assert [each["latitude"] for each in heard] == approx([HOME.latitude, 52.5, 52.5])
    assert heard[1]["horizontalAccuracy"] == approx(62, abs=2)
    (question,) = server.questions
    assert (question["considerIp"], question["fallbacks"]["ipf"]) == (False, False)
    assert len(station.learned()) == len(AT_HOME)


@pytest.mark.parametrize(
    ("status", "answer", "problem"),
    [
        (200, {"location": {"lat": 51, "lng": 9}, "accuracy": 25_000, "fallback": "ipf"}, "does not know it either"),
        (404, {"error": {"code": 404}}, "does not know it either"),
        (200, {"location": {"lat": 151, "lng": 9}, "accuracy": 25}, "does not answer as"),
        (200, "<html>", "does not answer as"),
        (400, {}, "status 400"),
        (429, {}, "fewer requests"),
    ],
)
def test_a_guess_or_a_fault_of_the_server_gives_no_position(start, server, status, answer, problem):
    server.status, server.answer = status, answer
    station = start("--geolocate", server.url)
    client = station.daemon.connect().subscribe("location")
    station.hear(NOWHERE)
    station.problem(problem)
    assert not client.drain("location")


def test_marks_can_be_made_listed_and_erased(start):
    station = start()
    ctl = station.ctl
    assert "No access points" in ctl("wifi", "list").stdout
    for levels, place in (AT_HOME, HOME), (AT_WORK, WORK):
        station.hear(levels)
        said = ctl("wifi", "mark", f"{place.latitude},{place.longitude}", "--floor", "-2").stdout
        assert "Learned 4 access points" in said
    station.hear(AT_HOME)
    assert ctl.objects("where", "--maximum-age", "10")[0]["floor"] == -2
    assert "km from there" in ctl("wifi", "mark", "8.5,47.25", status=2).stderr
    station.hear({1: -50})
    assert "fewer than three" in ctl("wifi", "mark", "47.25,8.5", status=5).stderr

    assert ctl.objects("wifi", "erase", "--near", "47.25,8.5")[0]["transmitters"] == 4
    assert list(station.learned()) == [*map(address, AT_WORK)]
    ctl("wifi", "erase")
    assert not station.learned()
    files = list(station.bridge.state_dir.iterdir())
    assert not any(bytes.fromhex(address(11).replace(":", "")) in path.read_bytes() for path in files)
    assert {path.stat().st_mode & 0o077 for path in files} == {0}
    station.bridge.close()
    assert "enable --now locationd-bridge-wifi" in ctl("wifi", "list", status=3).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")
def test_other_users_cannot_see_what_was_learned(start, folder):
    folder.chmod(0o755)
    path = start().daemon.socket.with_name("wifi.sock")
    with User(64_001).sockets(path)[0] as connection:
        assert MessageReader(connection.fileno()).next("error")["code"] == "denied"


def test_bad_lines_are_named_and_cost_nothing_else(start):
    long = b'{"wifiAccessPoints":[' + b" " * 600_000 + b"]}\n"
    good = surveyed(AT_HOME, HOME).replace(b"\n", b"\r\n\r\n")
    station = start(survey=b"\xef\xbb\xbf" + good + b"survey of 14 March\n" + scan(AT_WORK) + long + good[:-4])
    for text in "scan 2: this is no scan", 'scan 3: it has no "position"', "scan 4: a line may", "learned 2 of the 5":
        assert text in station.bridge.log
    client = station.daemon.connect().subscribe("location")
    station.hear(long + scan({1: 80, 2: 60}) + scan(AT_HOME))
    assert is_at(client.next("location"), HOME)
    assert 'scan 2: "signalStrength" must be a number of dBm' in station.bridge.log


@pytest.mark.parametrize(("contents", "cause"), [(b"", "empty"), (b"lat,lon\n1,2\n", "no scan"), (None, "cannot read")])
def test_a_survey_with_nothing_to_learn_is_a_mistake(make_daemon, make_bridge, folder, contents, cause):
    if contents is not None:
        (folder / "survey").write_bytes(contents)
    result = make_bridge(make_daemon("provider:wifi"), "wifi", "--scans", __file__).run("--survey", folder / "survey")
    assert (result.returncode, cause in result.stderr) == (2, True)


def test_a_file_of_scans_waits_until_a_position_is_wanted(start_daemon, make_bridge, folder):
    (folder / "survey").write_bytes(surveyed(AT_HOME, HOME) + surveyed(AT_WORK, WORK))
    (folder / "scans").write_bytes((scan(AT_HOME) + scan(NOWHERE) + scan(AT_WORK)) * 50)
    daemon = start_daemon("provider:wifi")
    make_bridge(daemon, "wifi", "--survey", folder / "survey", "--scans", folder / "scans").start()
    daemon.wait_for_source("idle")
    heard = daemon.connect().subscribe("location").take("location", 100)
    assert all(map(is_at, heard, itertools.cycle([HOME, WORK])))
