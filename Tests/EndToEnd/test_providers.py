"""Sources that programs feed, the receiver that they spare, and the last known place."""

import os
import signal
import time
from dataclasses import replace
from datetime import datetime

import pytest
from pytest import approx

from harness.client import Client
from harness.commands import Commands
from harness.nmea import Fix, epoch, stream, track
from harness.users import User
from harness.waiting import wait_for

HOME = Fix()
NO_LINGER = "[location]\nlinger = 0\n"


def provide(daemon, name="phone"):
    provider = daemon.connect()
    provider.call("provide", name=name)
    return provider


def report(provider, accuracy, place=HOME, valid_for=60, **fields):
    location = {**place.coordinate, "horizontalAccuracy": accuracy, **fields}
    return provider.call("reportLocation", location=location, validFor=valid_for)


def demand(provider):
    return {key: value for key, value in provider.next("demand").items() if key != "type"}


def rest(receiver, place=HOME):
    receiver.play(map(epoch, track(place, 900)))


@pytest.fixture
def daemon(start_daemon, receiver):
    return start_daemon(receiver.path, "provider:phone", config=NO_LINGER)


def test_a_provider_hears_the_demand_and_its_reports_are_published(start_daemon):
    daemon = start_daemon("provider:Phone")
    assert "no program feeds provider:phone" in daemon.sources()[0]["reason"]
    provider = provide(daemon)
    assert demand(provider) == {"wanted": False}
    client = daemon.connect().subscribe("location", desiredAccuracy="hundredMeters")
    assert demand(provider) == {"wanted": True, "desiredAccuracy": 100}
    report(provider, 30, quality="wifi", floor=-1, source="serial:/dev/ttyACM0")
    heard = client.next("location")
    assert abs(time.time() - datetime.fromisoformat(heard.pop("timestamp")).timestamp()) < 60
    expected = {"horizontalAccuracy": 30, "quality": "wifi", "floor": -1, "source": "provider:phone"}
    assert heard == {"type": "location", **HOME.coordinate, **expected}
    best = daemon.connect().subscribe("location")
    assert demand(provider) == {"wanted": True}
    best.close()
    assert demand(provider) == {"wanted": True, "desiredAccuracy": 100}
    client.call("subscribe", topic="location", passive=True)
    assert demand(provider) == {"wanted": False}
    report(provider, 20)
    assert client.next("location", horizontalAccuracy=20)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"latitude": 91}, "location.latitude"),
        ({"longitude": "8"}, "location.longitude"),
        ({"horizontalAccuracy": 0}, "horizontalAccuracy"),
        ({"horizontalAccuracy": None}, "horizontalAccuracy"),
        ({"speed": -1}, "speed"),
        ({"course": 361}, "course"),
        ({"floor": 1.5}, "floor"),
        ({"quality": "great"}, "quality"),
        ({"timestamp": "today"}, "timestamp"),
        ({"dilution": {"horizontal": -1}}, "dilution.horizontal"),
        ({"accuracy": 5}, "unknown field"),
        ({"latitude": 0, "longitude": 0}, "reportProblem"),
    ],
)
def test_a_bad_report_is_refused_by_name_and_changes_nothing(start_daemon, change, named):
    daemon = start_daemon("provider:phone")
    provider = provide(daemon)
    error = provider.ask("reportLocation", location={**HOME.coordinate, "horizontalAccuracy": 5, **change})
    assert (error["code"], named in error["message"]) == ("invalidRequest", True)
    assert daemon.sources()[0]["state"] == "idle"


def test_only_a_listed_name_can_be_provided_and_only_after_provide(start_daemon):
    client = start_daemon("provider:phone", "provider:watch").connect()
    assert client.ask("provide", name="radio")["code"] == "notFound"
    assert '"provide"' in client.ask("reportProblem", reason="dark")["message"]
    client.call("provide", name="phone")
    assert "already" in client.ask("provide", name="watch")["message"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")
def test_only_those_who_are_named_may_provide_and_only_while_they_are(start_daemon, folder):
    folder.chmod(0o755)
    daemon = start_daemon("provider:phone", config="[access]\ngroup = 64100\nproviders = 64001\n")
    named, member = (Client(user.sockets(daemon.socket)[0]) for user in (User(64_001), User(64_002, groups=[64_100])))
    assert "`providers` under [access]" in member.ask("provide", name="phone")["message"]
    named.call("provide", name="phone")
    report(named, 5)
    assert named.ask("getLocation")["code"] == "denied"
    daemon.config.write_text("[access]\nproviders = none\n")
    daemon.process.send_signal(signal.SIGHUP)
    named.next("demand", ended="the permission has ended")
    assert daemon.sources()[0]["state"] == "unavailable"
    named.close()
    member.close()


def test_the_receiver_stays_closed_while_the_provider_is_accurate_enough(daemon, receiver):
    provider = provide(daemon)
    client = daemon.connect().subscribe("location", desiredAccuracy=100)
    provider.next("demand", wanted=True)
    report(provider, 40)
    client.next("location")
    assert not receiver.is_open_in(daemon.process.pid)
    assert "left closed" in daemon.sources()[0]["standing"]

    report(provider, 400)
    daemon.wait_for_source("searching")
    rest(receiver)
    client.next("location", source=receiver.uri)
    assert daemon.sources()[1]["standing"] == "has a less accurate fix"

    report(provider, 40)
    daemon.wait_for_source("idle")
    assert not receiver.is_open_in(daemon.process.pid)
    report(provider, 41)
    client.next("location", horizontalAccuracy=41)


@pytest.mark.parametrize(
    "request_",
    [
        {"op": "subscribe", "topic": "location"},
        {"op": "subscribe", "topic": "location", "desiredAccuracy": "best"},
        {"op": "subscribe", "topic": "location", "desiredAccuracy": 4},
        {"op": "subscribe", "topic": "heading"},
        {"op": "addRegion", "identifier": "home", **HOME.coordinate, "radius": 5000},
        {"op": "setHistory", "enabled": True},
    ],
)
def test_these_open_the_receiver_however_good_the_provider_is(daemon, request_):
    report(provide(daemon), 5)
    daemon.connect().call(**request_)
    assert daemon.sources()[0]["state"] != "idle"


@pytest.mark.parametrize("failure", ["silence", "expiry", "problem", "gone"])
def test_a_provider_that_fails_leaves_nobody_without_a_position(daemon, receiver, failure):
    provider = provide(daemon)
    if failure != "silence":
        report(provider, 40, valid_for=1 if failure == "expiry" else 3600)
    client = daemon.connect().subscribe("location", desiredAccuracy=100)
    if failure == "problem":
        provider.call("reportProblem", reason="it is dark")
        assert daemon.sources()[1]["reason"] == "provider:phone has no position: it is dark"
    elif failure == "gone":
        provider.close()
    rest(receiver)
    client.next("location", source=receiver.uri)


def test_a_request_for_a_newer_fix_asks_the_provider_again_and_then_the_receiver(daemon, receiver):
    provider = provide(daemon)
    client = daemon.connect().subscribe("location", desiredAccuracy=100)
    report(provider, 40)
    assert [each["wanted"] for each in provider.drain("demand")] == [False, True]
    client.send({"op": "getLocation", "desiredAccuracy": 100, "maximumAge": 0, "id": 1})
    assert demand(provider) == {"wanted": True, "desiredAccuracy": 100}
    report(provider, 41)
    assert client.next(id=1)["location"]["horizontalAccuracy"] == 41
    rest(receiver)
    assert client.call("getLocation", desiredAccuracy=100, maximumAge=0)["location"]["source"] == receiver.uri


def test_a_coarse_fix_answers_first_never_replaces_a_precise_one_and_gives_no_event(start_daemon, receiver):
    daemon = start_daemon("provider:phone", receiver.path)
    provider, client = provide(daemon), daemon.connect()
    client.send({"op": "getLocation", "id": 1})
    provider.next("demand", wanted=True)
    report(provider, 600, HOME.moved(900, 0))
    assert client.next(id=1)["location"]["source"] == "provider:phone"

    rest(receiver)
    client.subscribe("location").subscribe("region").next("location", source=receiver.uri)
    for name, centre in ("home", HOME), ("shop", HOME.moved(90, 0)):
        client.call("addRegion", identifier=name, **centre.coordinate, radius=30, margin=0, confirmTime=0)
    client.next("region", event="enter", identifier="home")
    client.drain("location")
    for _ in range(5):
        report(provider, 40, HOME.moved(90, 0))
        assert client.next("location")["source"] == receiver.uri

    receiver.unplug()
    client.next("location", source="provider:phone")
    for second in range(30):
        report(provider, 40, HOME.moved(90, 0), timestamp=HOME.after(1000 + second).timestamp)
    assert not client.drain("region")
    for second in range(30, 40):
        report(provider, 40, HOME.moved(400, 180), timestamp=HOME.after(1000 + second).timestamp)
    assert client.next("region")["event"] == "exit"


def test_a_request_for_the_best_opens_the_receiver_although_it_was_answered(start_daemon, receiver):
    daemon = start_daemon(receiver.path, "provider:phone")
    provider = provide(daemon)
    report(provider, 40)
    provider.call("getLocation", desiredAccuracy=100, maximumAge=9)
    assert daemon.sources()[0]["state"] == "idle"
    provider.call("getLocation", maximumAge=9)
    assert daemon.sources()[0]["state"] != "idle"


def test_an_old_report_has_its_age_and_spares_nothing(daemon, receiver):
    provider = provide(daemon)
    report(provider, 3, timestamp="2020-01-01T00:00:00Z")
    assert provider.call("getLocation", desiredAccuracy=100, maximumAge=1e9)["location"]["age"] > 1e8
    rest(receiver)
    assert provider.call("getLocation", desiredAccuracy=100)["location"]["source"] == receiver.uri


@pytest.mark.parametrize("cause", ["outside", "blind"])
def test_a_boats_own_wifi_hides_neither_a_drag_nor_a_dead_receiver(daemon, receiver, cause):
    provider, client = provide(daemon), daemon.listen("region").subscribe("alarm")
    client.call("addRegion", identifier="anchor", **HOME.coordinate, radius=30, alarm="outside", blindTime=5)
    receiver.write(stream(track(HOME, 10)))
    client.next("region", event="enter")
    if cause == "blind":
        receiver.unplug()
    else:
        receiver.play(map(epoch, track(replace(HOME.after(10), hdop=10, speed=2), 900)), period=0.02)

    def is_raised():
        report(provider, 12, quality="wifi")
        return cause in [alarm["cause"] for alarm in client.drain("alarm")]

    wait_for(is_raised, "the alarm")


def test_a_circle_around_here_waits_for_the_receiver(start_daemon, receiver, folder, cleanup):
    daemon = start_daemon(receiver.path, "provider:phone")
    provider, ctl = provide(daemon), Commands(daemon.socket, folder, cleanup)
    adding = ctl.start("region", "add", "home", "--here", "--radius", "30")
    wait_for(lambda: report(provider, 18, HOME.moved(45, 0), quality="wifi") and ctl.lines("said"), "a warning")
    rest(receiver)
    assert adding.wait(30) == 0
    assert provider.call("listRegions")["regions"][0]["latitude"] == HOME.latitude


@pytest.mark.parametrize("quality", ["simulated", "wifi"])
def test_neither_a_simulated_place_nor_an_erased_one_is_the_last_known(start_daemon, quality):
    daemon = start_daemon("provider:phone")
    provider = provide(daemon)
    report(provider, 5, quality=quality)
    if quality == "wifi":
        provider.call("eraseHistory")
    daemon.restart()
    assert daemon.connect().ask("getLocation", maximumAge=3600, timeout=0)["code"] == "locationUnknown"


def test_no_report_is_taken_or_kept_while_location_services_are_off(start_daemon):
    daemon = start_daemon("provider:phone")
    provider = provide(daemon)
    report(provider, 5)
    provider.call("setLocationServicesEnabled", enabled=False)
    assert provider.ask("reportLocation", location={**HOME.coordinate, "horizontalAccuracy": 5})["code"] == "denied"
    provider.call("setLocationServicesEnabled", enabled=True)
    assert provider.ask("getLocation", maximumAge=3600, timeout=0)["code"] == "locationUnknown"
    daemon.restart()
    assert daemon.connect().ask("getLocation", maximumAge=3600, timeout=0)["code"] == "locationUnknown"


def test_simulate_moves_the_position_while_it_runs(start_daemon, folder, cleanup):
    daemon = start_daemon("fixed:1,2", "provider:wifi", "provider:test")
    ctl = Commands(daemon.socket, folder, cleanup)
    client = daemon.connect().subscribe("location").subscribe("region")
    first = ctl.start("simulate", "47.25,8.5", "--floor", "3")
    assert client.next("location", latitude=47.25).items() >= {"quality": "simulated", "floor": 3}.items()
    client.call("addRegion", identifier="home", **HOME.coordinate, radius=100)
    client.next("region", event="enter")
    assert "Floor" in ctl("where").stdout
    ctl.start("simulate", "47.26", "8.5")
    assert client.next("region")["event"] == "exit"
    assert first.wait(10) == 0
    assert "Simulating 47.25" in ctl.lines("said")[0]
    assert "has a less accurate fix" in ctl("status").stdout
    ctl("simulate", "-33.9,151.2", "--for", "0.2")
    client.through("location", latitude=-33.9)
    client.next("location", source="fixed")


def test_simulate_says_what_to_configure(start_daemon, folder, cleanup):
    ctl = Commands(start_daemon("fixed:1,2").socket, folder, cleanup)
    assert '"provider:simulate" is not among the sources' in ctl("simulate", "3,4", status=6).stderr


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_the_last_known_place_outlasts_a_restart_with_its_true_age(start_daemon, end):
    daemon = start_daemon("provider:phone")
    provider = provide(daemon)
    before = time.monotonic()
    report(provider, 12, floor=2)
    stamp = provider.call("getLocation")["location"]["timestamp"]
    after = time.monotonic()
    # This reply comes once all before it is on disk.
    provider.call("setAccess", user=64_001, authorization="denied")
    getattr(daemon, end)()
    client = daemon.start().connect()
    assert client.ask("getLocation", timeout=0)["code"] == "locationUnknown"
    asked = time.monotonic()
    place = client.call("getLocation", maximumAge=3600)["location"]
    assert asked - after - 0.01 <= place.pop("age") <= time.monotonic() - before + 0.01
    expected = {"horizontalAccuracy": 12, "floor": 2, "source": "provider:phone", "cached": True}
    assert place == {"timestamp": stamp, **HOME.coordinate, **expected}
    assert not client.subscribe("location").drain("location")

    client = daemon.connect()
    client.call("identify", application="weather", approximate=True)
    coarse = client.call("getLocation", maximumAge=3600)["location"]
    assert (coarse["horizontalAccuracy"], "floor" in coarse) == (3000, False)
    assert coarse["latitude"] != HOME.latitude == approx(coarse["latitude"], abs=0.03)
