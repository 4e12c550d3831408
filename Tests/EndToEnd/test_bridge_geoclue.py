"""The bridge geoclue on a real bus, with libgeoclue and gammastep. peers/ has the heavier clients."""

import contextlib
import json
import os
import subprocess
import sys

import pytest
from pytest import approx

from harness.bus import Bus
from harness.client import MessageReader
from harness.journey import CENTRE, Vehicle
from harness.programs import PROJECT, stop
from harness.users import User
from harness.waiting import PATIENCE, wait_for

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")
NAME = "org.freedesktop.GeoClue2"
MANAGER, PROPERTIES = "/org/freedesktop/GeoClue2/Manager", "org.freedesktop.DBus.Properties"
GROUP = 64_100
# The bus admits only users with an account. Every Debian has these: games, news and uucp.
ANN, MEMBER, BRIDGE = User(5), User(9, groups=[GROUP]), User(10, groups=[GROUP])
CONFIG = f"[location]\nlinger = 0\n[access]\ngroup = {GROUP}\ndelegates = {BRIDGE.uid}\n"


class Application(MessageReader):
    def __init__(self, bus, user):
        source = (PROJECT / "Tests/EndToEnd/geoclue_client.py").read_text()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            [sys.executable, "-c", source], env=bus.environment, **pipes, **(user.credentials if user else {})
        )
        super().__init__(self.process.stdout.fileno())
        (self.path,) = self.call(MANAGER, f"{NAME}.Manager", "GetClient")["values"]

    def call(self, path, interface, method, arguments="()"):
        self.process.stdin.write(json.dumps([path, interface, method, arguments]).encode() + b"\n")
        self.process.stdin.flush()
        return self.next("answer")

    def set(self, **properties):
        for name, value in properties.items():
            written = f"uint32 {value}" if isinstance(value, int) else json.dumps(value)
            assert "error" not in self.call(self.path, PROPERTIES, "Set", f"('{NAME}.Client', '{name}', <{written}>)")
        return self

    def start(self):
        return self.call(self.path, f"{NAME}.Client", "Start")

    def properties(self, path, kind):
        return self.call(path, PROPERTIES, "GetAll", f"('{NAME}.{kind}',)")

    def location(self):
        return self.properties(self.next("LocationUpdated")["values"][1], "Location")["values"][0]

    def wait_until_active(self, expected):
        self.wait(
            lambda each: each["type"] == "PropertiesChanged" and each["values"][1] == {"Active": expected}, "Active"
        )


@pytest.fixture
def bus(folder, cleanup):
    folder.chmod(0o755)
    return cleanup.enter_context(contextlib.closing(Bus(folder / "bus")))


@pytest.fixture
def application(bus, cleanup):
    def make(name="maps", level=8, user=None, **properties):
        made = Application(bus, user)
        cleanup.callback(stop, made.process)
        return made.set(DesktopId=name, RequestedAccuracyLevel=level, **properties)

    return make


@pytest.fixture
def serve(bus, make_bridge):
    user = BRIDGE if os.geteuid() == 0 else None
    return lambda daemon: make_bridge(daemon, "geoclue", environment=bus.environment, user=user).start()


@pytest.fixture
def daemon(start_daemon, serve):
    daemon = start_daemon("fixed:47.25,8.5", config=CONFIG)
    serve(daemon)
    return daemon


def ctl(daemon, user, *arguments):
    command = daemon.locationctl(*arguments)
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True, **user.credentials)


def is_coarse(location):
    return location["Accuracy"] == 3000 and 1e-4 < abs(location["Latitude"] - 47.25) < 0.03


@pytest.mark.parametrize(("level", "accuracy"), [("EXACT", 1), ("CITY", 3000)])
def test_libgeoclue(daemon, bus, level, accuracy):
    script = f"""import gi
gi.require_version("Geoclue", "2.0")
from gi.repository import Geoclue
simple = Geoclue.Simple.new_sync("test", Geoclue.AccuracyLevel.{level}, None)
print(simple.get_location().props.latitude, simple.get_location().props.accuracy)"""
    result = subprocess.run(
        [sys.executable, "-c", script], env=bus.environment, capture_output=True, timeout=PATIENCE, check=True
    )
    assert [float(word) for word in result.stdout.split()] == [approx(47.25, abs=accuracy / 1e5), accuracy]


def test_gammastep_never_sets_a_level_and_gets_the_coarse_location(daemon, bus, folder):
    command = ["gammastep", "-p", "-v", "-l", "geoclue2", "-m", "dummy"]
    environment = bus.environment | {"HOME": str(folder)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE, check=True)
    coarse = daemon.connect()
    coarse.call("identify", application="test", approximate=True)
    assert "{latitude:.2f} N, {longitude:.2f} E".format(**coarse.call("getLocation")["location"]) in result.stderr


def test_a_location_has_every_property_and_thresholds_hold(make_daemon, receiver, journey, serve, application):
    van = Vehicle(make_daemon(receiver.uri, config=CONFIG), receiver).start()
    serve(van.daemon)
    far, slow = application(DistanceThreshold=95), application(TimeThreshold=15)
    assert (far.start(), slow.start()) == ({"type": "answer", "values": []},) * 2
    van.send(fixes := journey.go(320j))
    start = int(fixes[0].time.timestamp())
    assert far.location() == {
        "Latitude": approx(fixes[0].latitude),
        "Longitude": approx(CENTRE.longitude),
        "Accuracy": 3.6,
        "Altitude": 420.5,
        "Speed": approx(10, abs=0.01),
        "Heading": 0,
        "Description": "",
        "Timestamp": [start, 0],
    }
    assert [far.location()["Timestamp"][0] - start for _ in range(3)] == [10, 20, 30]
    assert [slow.location()["Timestamp"][0] - start for _ in range(3)] == [0, 15, 30]


@pytest.mark.parametrize("level", [0, 1, 4, 5, 6])
def test_a_level_below_exact_gets_the_coarse_location(daemon, application, level):
    weather = application(level=level)
    weather.start()
    assert is_coarse(location := weather.location())
    assert (location["Altitude"], location["Speed"], location["Heading"]) == (-sys.float_info.max, -1, -1)
    assert weather.set(RequestedAccuracyLevel=8).location()["Latitude"] == 47.25


def test_nobody_else_can_reach_a_client_or_its_location(daemon, application):
    owner, other = application(), application()
    owner.start()
    path = owner.next("LocationUpdated")["values"][1]
    attempts = [
        other.properties(path, "Location"),
        other.call(path, PROPERTIES, "Get", f"('{NAME}.Location', 'Latitude')"),
        other.properties(owner.path, "Client"),
        other.call(owner.path, PROPERTIES, "Set", f"('{NAME}.Client', 'DesktopId', <'x'>)"),
        other.call(owner.path, f"{NAME}.Client", "Stop"),
        other.call(MANAGER, f"{NAME}.Manager", "DeleteClient", f"(objectpath '{owner.path}',)"),
    ]
    assert ["AccessDenied" in attempt.get("error", "") for attempt in attempts] == [True] * 6
    assert not [each for each in other.pending if each["type"] == "LocationUpdated" or "Location" in each["values"][1]]


@pytest.mark.parametrize("ending", ["Stop", "DeleteClient", "leaving"])
def test_the_receiver_rests_when_the_last_client_ends(daemon, application, ending):
    maps, observer = application(), application()
    maps.start()
    daemon.wait_for_source("tracking")
    assert observer.properties(MANAGER, "Manager")["values"] == [{"InUse": True, "AvailableAccuracyLevel": 8}]
    if ending == "Stop":
        maps.call(maps.path, f"{NAME}.Client", "Stop")
    elif ending == "DeleteClient":
        maps.call(MANAGER, f"{NAME}.Manager", "DeleteClient", f"(objectpath '{maps.path}',)")
    else:
        maps.process.kill()
    daemon.wait_for_source("idle")
    assert observer.properties(MANAGER, "Manager")["values"][0]["InUse"] is False


def test_a_client_outlasts_the_daemon(daemon, application):
    daemon.stop()
    maps = application()
    assert "error" not in maps.start()
    daemon.start()
    assert maps.location()["Latitude"] == 47.25


def test_a_start_needs_a_name_and_clients_are_limited(daemon, application):
    nameless = application(name="")
    assert "DesktopId" in nameless.start()["error"]
    answers = [nameless.call(MANAGER, f"{NAME}.Manager", "CreateClient") for _ in range(64)]
    assert ["error" in answer for answer in answers] == [False] * 63 + [True]


def test_it_does_not_share_the_name(daemon, bus, make_bridge):
    result = make_bridge(daemon, "geoclue", environment=bus.environment).run()
    assert (result.returncode, "another program has" in result.stderr) == (1, True)


@needs_root
def test_each_caller_gets_what_its_own_user_may_see(daemon, application):
    root, anns, members = daemon.connect(), application(user=ANN), application(user=MEMBER)
    assert "access allow games" in anns.start()["error"]
    members.start()
    assert members.location()["Latitude"] == 47.25
    root.call("setAccess", user=ANN.uid, authorization="authorizedWhenInUse", approximate=True)
    anns.start()
    assert is_coarse(anns.location())

    root.call("setAccess", user=MEMBER.uid, authorization="denied")
    members.wait_until_active(False)
    members.pending.clear()
    root.call("setAccess", user=MEMBER.uid, authorization="notDetermined")
    assert members.location()["Latitude"] == 47.25

    root.call("setAccess", user=BRIDGE.uid, authorization="denied")
    assert "access allow uucp" in application().start()["error"]


@needs_root
def test_a_user_lists_coarsens_and_denies_their_own_applications(daemon, application):
    daemon.connect().call("setAccess", user=ANN.uid, authorization="authorizedAlways")
    maps = application("org.gnome.Maps.desktop", user=ANN)
    maps.start()
    maps.location()
    assert "no application has asked as" in ctl(daemon, ANN, "apps", "deny", "spy\x1b[2J").stderr
    assert "apps allow" in application("spy\x1b[2J", user=ANN).start()["error"]
    listed = [json.loads(line) for line in ctl(daemon, ANN, "apps", "list", "--json").stdout.splitlines()]
    assert [(each["access"], "lastAsked" in each, "lastLocated" in each) for each in listed] == [
        ("allowed", True, True),
        ("denied", True, False),
    ]
    assert "\x1b" not in ctl(daemon, ANN, "apps", "list").stdout
    assert "None of your applications" in ctl(daemon, MEMBER, "apps", "list").stdout

    ctl(daemon, ANN, "apps", "allow", "org.gnome.Maps", "--approximate")
    wait_for(lambda: is_coarse(maps.location()), "the coarse location")
    ctl(daemon, ANN, "apps", "deny", "org.gnome.Maps")
    maps.wait_until_active(False)
    others = application("org.gnome.Maps", user=MEMBER)
    others.start()
    assert others.location()["Latitude"] == 47.25

    daemon.kill()
    daemon.start()
    assert "AccessDenied" in application("org.gnome.Maps", user=ANN).start()["error"]
    assert "lastLocated" in ctl(daemon, ANN, "apps", "list", "--json").stdout


@needs_root
def test_a_bridge_that_is_no_delegate_serves_only_its_own_user(start_daemon, serve, application):
    serve(start_daemon("fixed:47.25,8.5", config=f"[access]\ngroup = {GROUP}\n"))
    assert "`delegates`" in application(user=MEMBER).start()["error"]
    own = application(user=BRIDGE)
    own.start()
    assert own.location()["Latitude"] == 47.25
