"""Who may have what, with real different uids."""

import contextlib
import itertools
import json
import os
import resource
import signal
import sqlite3
import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest

from harness.client import Client
from harness.daemon import accepts_connections
from harness.iio import Magnetometer
from harness.journey import CENTRE, Journey, Vehicle, circle, names, settle
from harness.nmea import Fix, stream, track
from harness.programs import run, stop
from harness.users import User
from harness.waiting import PATIENCE, wait_for

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")

GROUP = 64_100
ROOT = User(0, 0)
ANN, BOB = User(64_001), User(64_002)
MEMBER = User(64_003, groups=[7, GROUP])
BARRED = User(64_004, groups=[GROUP])
CONFIG = f"[location]\nlinger = 0\n[access]\ngroup = {GROUP}\nrestricted = {BARRED.uid}\n"
HERE = "fixed:47.25,8.5"
SHARP = {"margin": 0, "confirmTime": 0}
COARSE = {"type", "timestamp", "latitude", "longitude", "horizontalAccuracy"}


class Machine:
    def __init__(self, daemon, folder, cleanup):
        self.daemon, self.folder, self.cleanup = daemon, folder, cleanup

    def connect(self, user):
        return self.connect_many(user, 1)[0]

    def connect_many(self, user, count):
        sockets = user.sockets(self.daemon.socket, count)
        return [self.cleanup.enter_context(contextlib.closing(Client(each))) for each in sockets]

    def ctl(self, user, *arguments):
        command = self.daemon.locationctl(*map(str, arguments))
        return run(*command, **user.credentials)

    def sudo(self, *arguments):
        result = self.ctl(ROOT, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def allow(self, user, *flags):
        self.sudo("access", "allow", user.uid, *flags)
        return self.connect(user)

    def listed(self):
        return {entry["user"]: entry for entry in map(json.loads, self.sudo("access", "list", "--json").splitlines())}

    def trigger(self, user, *flags):
        """A running `locationctl on`, and a function that gives the events that it has acted on."""
        home = self.folder / "home"
        home.mkdir()
        os.chown(home, user.uid, user.gid)
        calls, errors = home / "calls", self.folder / "errors"
        command = self.daemon.locationctl("on", "--region", "typo", *flags)
        with errors.open("w") as log:
            process = subprocess.Popen(
                [*command, "--", "sh", "-c", 'cat >> "$HOME/calls"'],
                env={"HOME": str(home), "PATH": os.defpath},
                stderr=log,
                **user.credentials,
            )
        self.cleanup.callback(stop, process)
        wait_for(lambda: "typo" in errors.read_text() or process.poll() is not None, "the trigger to connect")
        return process, lambda: [json.loads(line) for line in calls.read_text().splitlines()] if calls.exists() else []


@pytest.fixture
def make_machine(make_daemon, folder, cleanup):
    folder.chmod(0o755)
    return lambda source, config="", **options: Machine(
        make_daemon(source, config=CONFIG + config, **options), folder, cleanup
    )


@pytest.fixture
def machine(make_machine):
    machine = make_machine(HERE)
    machine.daemon.start()
    return machine


@pytest.fixture
def van(make_machine, receiver):
    """A machine that is also a Vehicle, which root drives."""
    machine = make_machine(receiver.uri)
    machine.vehicle = Vehicle(machine.daemon, receiver).start()
    return machine


def authorization(client):
    return client.call("getStatus")["authorization"]


SOMEWHERE = {"latitude": 1, "longitude": 1}
REQUESTS = {
    "getStatus": ("getStatus", {}),
    "unsubscribe": ("unsubscribe", {}),
    "requestAuthorization": ("requestAuthorization", {"level": "always"}),
    "distance between": ("distance", {"from": SOMEWHERE, "to": SOMEWHERE}),
    "distance from here": ("distance", {"to": SOMEWHERE}),
    "getLocation": ("getLocation", {}),
    "subscribe": ("subscribe", {}),
    **{
        topic: ("subscribe", {"topic": topic})
        for topic in ("location", "status", "heading", "satellites", "region", "visit", "significantChange")
    },
    "since": ("subscribe", {"topic": "region", "since": 0}),
    "since, with no topic": ("subscribe", {"since": 0}),
    "temporary region": ("addRegion", circle("a", 5, persistent=False)),
    "stored region": ("addRegion", circle("b", 5)),
    "listRegions": ("listRegions", {}),
    "getRegionState": ("getRegionState", {"identifier": "a"}),
    "removeRegion": ("removeRegion", {"identifier": "a"}),
    "calibrateHeading": ("calibrateHeading", {}),
    "listAccess": ("listAccess", {}),
    "setAccess": ("setAccess", {"user": ANN.uid, "authorization": "authorizedAlways"}),
    "setLocationServicesEnabled": ("setLocationServicesEnabled", {"enabled": True}),
}
ANYBODY = {"getStatus", "unsubscribe", "requestAuthorization", "distance between", "status"}
APPROXIMATE = ANYBODY | {"distance from here", "getLocation", "subscribe", "location"}
IN_USE = APPROXIMATE | {"heading", "satellites", "region", "temporary region"}
IN_USE |= {"listRegions", "getRegionState", "removeRegion"}
ALWAYS = set(REQUESTS) - {"listAccess", "setAccess", "setLocationServicesEnabled"}


def granted(client):
    answers = {name: client.ask(op, **fields) for name, (op, fields) in REQUESTS.items()}
    return {name for name, answer in answers.items() if answer.get("code") not in ("denied", "regionMonitoringDenied")}


@pytest.mark.parametrize(
    ("user", "decision", "expected", "allowed"),
    [
        (ROOT, "", "authorizedAlways", set(REQUESTS)),
        (ANN, "", "notDetermined", ANYBODY),
        (ANN, "deny", "denied", ANYBODY),
        (ANN, "allow", "authorizedAlways", ALWAYS),
        (ANN, "allow --when-in-use", "authorizedWhenInUse", IN_USE),
        (ANN, "allow --approximate", "authorizedAlways", APPROXIMATE),
        (ANN, "allow --approximate --when-in-use", "authorizedWhenInUse", APPROXIMATE),
        (MEMBER, "", "authorizedAlways", ALWAYS),
        (User(ANN.uid, GROUP), "", "authorizedAlways", ALWAYS),
        (User(ANN.uid, 0), "", "notDetermined", ANYBODY),
        (MEMBER, "deny", "denied", ANYBODY),
        (MEMBER, "allow --approximate", "authorizedAlways", APPROXIMATE),
        (BARRED, "", "restricted", ANYBODY),
    ],
)
def test_each_authorization_grants_exactly_this_even_after_a_crash(machine, user, decision, expected, allowed):
    if decision:
        machine.sudo("access", *decision.split(), user.uid)
    for _ in range(2):
        client = machine.connect(user)
        status = client.call("getStatus")
        assert (status["authorization"], "sources" in status) == (expected, "heading" in allowed)
        assert granted(client) == allowed
        machine.daemon.kill()
        machine.daemon.start()


def test_the_daemons_own_user_is_authorized(make_machine, cleanup):
    machine = make_machine(HERE)
    os.chown(machine.daemon.socket.parent, ANN.uid, ANN.gid)
    cleanup.callback(stop, subprocess.Popen(machine.daemon.command, **ANN.credentials))
    wait_for(lambda: accepts_connections(machine.daemon.socket), "the socket")
    assert granted(machine.connect(BOB)) == ANYBODY
    assert machine.connect(ANN).call("getLocation")["location"]["latitude"] == 47.25


def test_the_command_in_the_refusal_cures_it(machine):
    refusal = machine.ctl(ANN, "where")
    assert (refusal.returncode, refusal.stdout) == (4, "")
    sudo, locationctl, *arguments = refusal.stderr.split("`")[1].split()
    assert (sudo, locationctl) == ("sudo", "locationctl")
    assert machine.ctl(ANN, *arguments).returncode == 4
    machine.sudo(*arguments)
    assert "47.25" in machine.ctl(ANN, "where").stdout


def test_other_users_cannot_read_the_state(machine):
    machine.daemon.connect().call("addRegion", **circle("home", 5))
    files = list(machine.daemon.state_dir.iterdir())
    assert files
    for file in files:
        assert subprocess.call(["test", "-r", file], **MEMBER.credentials) == 1


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["allow", BARRED.uid], 4, "restricted by locationd.conf"),
        (["deny", "root"], 2, "always authorized"),
        (["allow", "no-such-user"], 2, "there is no user"),
        (["allow"], 2, "the user is missing"),
    ],
)
def test_what_even_root_cannot_decide(machine, arguments, status, cause):
    result = machine.ctl(ROOT, "access", *arguments)
    assert (result.returncode, cause in result.stderr) == (status, True), result.stderr


def test_a_request_is_kept_for_root_and_grants_nothing(machine):
    purpose = "bus times\nroot  authorizedAlways\x1b[2J"
    ann = machine.connect(ANN)
    ann.call("requestAuthorization", purpose="first thoughts")
    assert ann.call("requestAuthorization", level="always", purpose=purpose)["authorization"] == "notDetermined"
    assert ann.ask("requestAuthorization", purpose="x" * 513)["code"] == "invalidRequest"
    machine.daemon.restart()
    entry = machine.listed()[ANN.uid]
    assert (entry["authorization"], entry["requested"], entry["purpose"]) == ("notDetermined", "always", purpose)
    table = machine.sudo("access", "list")
    assert "\x1b" not in table
    assert [line.split()[0] for line in table.splitlines()] == ["USER", "root", str(ANN.uid), str(BARRED.uid)]
    machine.sudo("access", "reset", ANN.uid)
    assert ANN.uid not in machine.listed()


def test_the_list_tells_the_truth_of_those_who_have_gone(machine):
    machine.connect(MEMBER).call("requestAuthorization", purpose="tracking")
    machine.daemon.connect().call("setAccess", user=BOB.uid, authorization="denied", approximate=True)
    machine.daemon.restart()
    listed = machine.listed()
    assert listed[MEMBER.uid]["authorization"] == "authorizedAlways"
    assert (listed[BOB.uid]["authorization"], listed[BOB.uid]["approximate"]) == ("denied", False)


@pytest.mark.parametrize(
    ("change", "ended"),
    [
        ("deny", {"location", "heading", "satellites", "region", "visit", "significantChange"}),
        ("allow --approximate", {"heading", "satellites", "region", "visit", "significantChange"}),
        ("allow --when-in-use", {"visit", "significantChange"}),
    ],
)
def test_a_change_ends_open_subscriptions_at_once(van, change, ended):
    ann = van.allow(ANN)
    for topic in "location", "status", "heading", "satellites", "region", "visit", "significantChange":
        ann.subscribe(topic)
    ann.call("addRegion", **circle("temporary", 50, persistent=False, **SHARP))
    van.sudo("access", *change.split(), ANN.uid)
    assert {error["topic"] for error in ann.drain("error") if error["code"] == "denied"} == ended
    ann.pending.clear()
    journey = Journey()
    van.vehicle.drive(journey.stay(3) + journey.go(800))
    ann.call("getStatus")
    heard = {message["type"] for message in ann.pending}
    assert heard.isdisjoint(ended)
    assert ("location" in heard, "region" in heard) == ("location" not in ended, "region" not in ended)
    assert any("speed" in message for message in ann.pending) == ("heading" not in ended)


@pytest.mark.parametrize("change", ["access deny 64001", "access allow --approximate 64001", "disable"])
def test_a_change_ends_a_waiting_request_and_a_calibration(make_machine, folder, change):
    machine = make_machine(HERE, iio_root=Magnetometer(folder / "iio").root)
    machine.daemon.start()
    ann = machine.allow(ANN)
    ann.send({"op": "getLocation", "desiredAccuracy": 0.001, "timeout": 100, "id": 1})
    ann.call("calibrateHeading")
    machine.sudo(*change.split())
    refusal = ann.next(id=1)
    assert (refusal["code"], "location" in refusal) == ("denied", False)
    assert "permission" in ann.next("calibration", state="failed")["reason"]


def test_being_allowed_needs_no_new_connection(machine):
    ann = machine.connect(ANN)
    machine.sudo("access", "allow", ANN.uid, "--approximate")
    assert ann.subscribe("location").next("location")["horizontalAccuracy"] == 3000
    machine.sudo("access", "allow", ANN.uid)
    assert ann.next("location", source="fixed")["latitude"] == 47.25


def test_when_in_use_hears_live_events_and_nothing_of_the_journal(make_machine, receiver):
    machine = make_machine(receiver.uri, "[region yard]\nlatitude = 47.25\nlongitude = 8.5\nradius = 100\n")
    vehicle, journey = Vehicle(machine.daemon, receiver).start(), Journey()
    vehicle.drive(journey.stay(5))
    ann = machine.allow(ANN, "--when-in-use")
    assert "sequence" not in ann.call("subscribe", topic="region")
    assert '"persistent":false' in ann.ask("addRegion", **circle("mine", 50))["message"]
    vehicle.drive(journey.go(400))
    (event,) = ann.drain("region")
    assert (event["event"], "sequence" in event) == ("exit", False)
    result = machine.ctl(ANN, "watch", "region", "--since", 0)
    assert (result.returncode, "only while connected" in result.stderr) == (4, True)


def test_a_change_of_permission_does_not_repeat_a_blindness(make_machine, receiver):
    machine = make_machine(receiver.uri)
    machine.daemon.start()
    ann = machine.allow(ANN, "--when-in-use").subscribe("region")
    ann.next("monitoring", event="blind")
    for flags in [], ["--when-in-use"]:
        machine.sudo("access", "allow", ANN.uid, *flags)
    assert ann.drain("monitoring") == []


def test_status_tells_of_a_grant_and_outlasts_a_denial(machine):
    ann = machine.connect(ANN).subscribe("status")
    assert "sources" not in ann.next("status", authorization="notDetermined")
    for _ in range(2):
        machine.sudo("access", "allow", ANN.uid)
        assert "sources" in ann.next("status", authorization="authorizedAlways")
        machine.sudo("access", "deny", ANN.uid)
        assert "sources" not in ann.next("status", authorization="denied")
    assert ann.drain("error") == []


def test_when_in_use_hears_an_event_once_however_late_its_commit(make_machine, receiver):
    machine = make_machine(receiver.uri, "[region yard]\nlatitude = 47.25\nlongitude = 8.5\nradius = 100\n")
    vehicle, journey = Vehicle(machine.daemon, receiver).start(), Journey()
    vehicle.drive(journey.stay(5))
    ann = machine.allow(ANN, "--when-in-use").subscribe("region")
    with contextlib.closing(sqlite3.connect(machine.daemon.state_dir / "locationd.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        vehicle.send(journey.go(400))
        assert vehicle.client.next("region", event="exit")["durable"] is False
    assert "sequence" in vehicle.client.next("region", event="exit")
    assert names(ann.drain("region")) == ["exit yard"]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_dwell_tells_nothing_of_the_time_when_its_owner_was_denied(van, restarts):
    van.allow(ANN).call("addRegion", **circle("clinic", 50, east=200, dwellTime=100))
    van.sudo("access", "deny", ANN.uid)
    journey = Journey()
    van.vehicle.drive(journey.stay(5) + journey.go(200) + journey.stay(50))
    if restarts:
        van.vehicle.cut_power()
    ann = van.allow(ANN).subscribe("region")
    fixes = journey.stay(110)
    van.vehicle.drive(fixes)
    (dwell,) = ann.drain("region")
    assert (dwell["event"], dwell["timestamp"]) == ("dwell", fixes[100].timestamp)


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_members_of_a_former_group_lose_their_permission_and_the_receiver(machine, how):
    member = machine.connect(MEMBER)
    member.call("addRegion", **circle("home", 500))
    member.close()
    machine.daemon.wait_for_source("tracking")
    for group, expected, state in (GROUP + 1, "notDetermined", "idle"), (GROUP, "authorizedAlways", "tracking"):
        machine.daemon.config.write_text(CONFIG.replace(str(GROUP), str(group)))
        if how == "reload":
            machine.daemon.process.send_signal(signal.SIGHUP)
        else:
            machine.daemon.restart()
        machine.daemon.wait_for_source(state)
        assert machine.listed()[MEMBER.uid]["authorization"] == expected


def test_regions_and_their_events_are_private(van):
    ann, bob, journey = van.allow(ANN), van.allow(BOB), Journey()
    ann.subscribe("region").call("addRegion", **circle("home", 100, **SHARP))
    ann.call("addRegion", **circle("secret", 100, **SHARP))
    ann.call("addRegion", **circle("brief", 100, persistent=False, **SHARP))
    bob.subscribe("region").call("addRegion", **circle("home", 50, east=300, **SHARP))
    for other in bob, van.vehicle.client:
        for name in "secret", "brief":
            assert other.ask("getRegionState", identifier=name)["code"] == "notFound"
            assert other.ask("removeRegion", identifier=name)["code"] == "notFound"
    assert [(region["identifier"], region["radius"]) for region in bob.call("listRegions")["regions"]] == [("home", 50)]
    assert van.vehicle.drive(journey.stay(3) + journey.go(300)) == []
    assert names(bob.drain("region")) == ["enter home"]
    bob.call("removeRegion", identifier="home")
    van.vehicle.cut_power()
    assert names(van.connect(BOB).subscribe("region", since=0).drain("region")) == ["enter home"]
    ann = van.connect(ANN).subscribe("region", since=0)
    assert sorted(names(ann.drain("region"))) == ["enter* home", "enter* secret", "exit home", "exit secret"]
    assert len(ann.call("listRegions")["regions"]) == 2


@pytest.mark.parametrize("change", ["deny", "reset", "allow --when-in-use", "allow --approximate"])
def test_stored_regions_sleep_without_the_permission(van, change):
    van.allow(ANN).call("addRegion", **circle("shop", 50, east=200, **SHARP))
    van.sudo("access", *change.split(), ANN.uid)
    journey = Journey()
    van.vehicle.drive(journey.stay(3) + journey.go(400))
    van.daemon.restart()
    assert van.daemon.sources()[0]["state"] == "idle"
    van.daemon.stop()
    van.vehicle.start()
    ann = van.allow(ANN).subscribe("region", since=0)
    van.vehicle.drive(journey.go(200))
    assert names(ann.drain("region")) == ["enter shop"]


def test_a_group_members_regions_are_watched_from_the_start(machine):
    machine.connect(MEMBER).call("addRegion", **circle("home", 500))
    machine.daemon.kill()
    machine.daemon.start().wait_for_source("tracking")


def test_disable_stops_everybody_and_is_stored(van, receiver):
    root, journey = van.vehicle.client, Journey()
    van.vehicle.add(circle("home", 100, **SHARP))
    van.vehicle.drive(journey.stay(3))
    watcher = van.connect(MEMBER).subscribe("status")
    assert van.ctl(MEMBER, "disable").returncode == 4
    van.sudo("disable")
    assert "locationctl enable" in root.next("error", topic="location", code="denied")["message"]
    watcher.next("status", locationServicesEnabled=False)
    assert not receiver.is_open_in(van.daemon.process.pid)
    assert [region["state"] for region in root.call("listRegions")["regions"]] == ["unknown"]
    for _ in range(2):
        assert granted(van.connect(MEMBER)) == ANYBODY | {"listRegions", "removeRegion"}
        assert van.ctl(ROOT, "where").returncode == 4
        van.daemon.kill()
        assert van.daemon.start().sources()[0]["state"] == "idle"
    van.sudo("enable")
    root = van.daemon.listen("region")
    receiver.write(stream(journey.go(300)))
    assert root.next("region")["event"] == "exit"


@pytest.mark.parametrize("name", [[], ["--name", "anchor"]])
@pytest.mark.parametrize(("off", "on"), [("disable", "enable"), ("access deny 64001", "access allow 64001")])
def test_an_alarm_sounds_when_shut_out_and_works_again_afterwards(van, receiver, name, off, on):
    van.allow(ANN).call("addRegion", **circle("anchor", 100, **SHARP))
    journey = Journey()
    van.vehicle.drive(journey.stay(3))
    process, calls = van.trigger(ANN, "--region", "anchor", "--event", "exit", "--event", "blind", *name)
    van.sudo(*off.split())
    wait_for(lambda: [call for call in calls() if f"locationctl {on}" in call.get("reason", "")], "the alarm")
    van.sudo(*on.split())
    van.daemon.wait_for_source("searching", "tracking")

    def leave():
        assert process.poll() is None
        receiver.write(stream(journey.go(150) + journey.go(0)))
        return [call for call in calls() if call["event"] == "exit"]

    wait_for(leave, "an exit")


def test_a_named_trigger_says_that_it_needs_the_journal(machine):
    machine.allow(ANN, "--when-in-use")
    process, _ = machine.trigger(ANN, "--name", "fleet")
    assert process.wait(PATIENCE) == 4
    assert f"access allow {ANN.uid}" in (machine.folder / "errors").read_text()


def test_an_approximate_user_gets_one_cell_a_quarter_of_an_hour_and_nothing_else(van):
    ann = van.allow(ANN, "--approximate")
    assert ann.call("subscribe")["topics"] == ["location"]
    ann.subscribe("status")
    filtered = van.connect(ANN).subscribe("location", distanceFilter=12_000)
    spaced = van.connect(ANN).subscribe("location", minimumInterval=1800)
    fussy = van.connect(ANN).subscribe("location", desiredAccuracy=100)
    fixes = track(Fix(time=CENTRE.time + timedelta(seconds=437), speed=10, course=90), 280, period=9)
    van.vehicle.drive(fixes)
    samples = ann.drain("location")
    assert [sample["timestamp"][11:] for sample in samples] == [f"10:{m:02}:00.000Z" for m in (0, 15, 30, 45)]
    for sample in samples:
        assert (set(sample), sample["horizontalAccuracy"]) == (COARSE, 3000)
        taken = next(fix for fix in fixes if fix.timestamp >= sample["timestamp"])
        cell = {"latitude": sample["latitude"], "longitude": sample["longitude"]}
        assert 1 < ann.call("distance", to=cell, **{"from": taken.coordinate})["distance"] < 2200
    (status,) = [message for message in ann.pending if message["type"] != "error"]
    assert (status["approximate"], status["headingAvailable"], "sources" in status) == (True, False, False)
    assert filtered.drain("location")[1] in samples[2:]
    assert spaced.drain("location") == samples[::2]
    assert fussy.drain("location") == []

    assert ann.call("distance", to=cell)["distance"] < 0.001
    for answer in ann.call("getLocation", maximumAge=0), ann.ask("getLocation", desiredAccuracy=10, timeout=0):
        location = answer["location"]
        # The age counts from the quarter's start, so it does not tell when the fix was taken.
        assert location.pop("age") >= (taken.time - taken.time.replace(minute=45, second=0)).seconds
        assert {"type": "location", **location} == {**samples[-1], "cached": True}


def test_a_cell_is_the_same_for_every_place_in_it(van):
    ann = van.allow(ANN, "--approximate").subscribe("location")
    van.vehicle.drive(track(Fix(speed=0.2, course=45), 100, period=900))
    cells = [(sample["latitude"], sample["longitude"]) for sample in ann.drain("location")]
    assert len(cells) == 100
    for axis, degrees in enumerate((3000 / 111_150, 3000 / 75_600)):
        steps = [abs(b[axis] - a[axis]) for a, b in itertools.pairwise(cells) if axis == 0 or a[0] == b[0]]
        assert any(steps)
        assert all(step == 0 or step == pytest.approx(degrees, rel=0.02) for step in steps)


@pytest.mark.parametrize("place", [(90, 0), (-90, 180), (0, 180), (0, -180), (-33.86, 151.21), (89.99, -179)])
def test_cells_cover_the_poles_and_the_antimeridian(make_machine, place):
    machine = make_machine("fixed:{},{}".format(*place))
    machine.daemon.start()
    ann = machine.allow(ANN, "--approximate")
    assert 1 < ann.call("distance", to={"latitude": place[0], "longitude": place[1]})["distance"] < 3000


def test_a_clock_that_swings_buys_no_more_samples(van):
    ann = van.allow(ANN, "--approximate").subscribe("location")
    for step in range(6):
        start = replace(CENTRE.moved(4000 * step, 0), time=CENTRE.time + timedelta(minutes=20 * (step % 2)))
        van.vehicle.send(track(start, 4))
    assert len(ann.drain("location")) == 2


def test_strangers_get_little_and_leave_room_for_others(machine):
    crowd = [machine.connect_many(User(64_200 + number), 16) for number in range(15)]
    assert "at most 16 " in machine.connect(User(64_200)).next("error", code="limitExceeded")["message"]
    machine.connect_many(BOB, 16)
    assert "at most 256 " in machine.connect(ANN).next("error", code="limitExceeded")["message"]
    assert {authorization(client) for client in machine.connect_many(MEMBER, 20)} == {"authorizedAlways"}

    stranger, member = crowd[0][0], machine.connect(MEMBER)
    for client in stranger, member:
        client.send(b'{"op":"getStatus"' + b" " * 4096 + b"}\n")
    assert "4 KiB" in stranger.answer()["message"]
    assert member.answer()["type"] == "reply"

    stranger.socket.settimeout(0.5)
    with pytest.raises(TimeoutError):
        stranger.send(b'{"op":"getStatus"}\n' * 100_000)
    settle(member)


def test_one_users_limit_is_not_anothers(machine):
    ann, bob = machine.allow(ANN), machine.allow(BOB)
    waiting = {"op": "getLocation", "desiredAccuracy": 0.001, "timeout": 100}
    ann.send((json.dumps(waiting) + "\n").encode() * 1025)
    assert ann.answer()["code"] == "limitExceeded"
    assert bob.ask("getLocation", desiredAccuracy=0.001, timeout=0.1)["code"] != "limitExceeded"


def test_a_user_with_every_connection_allowed_leaves_room_for_others(machine, cleanup):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < 4352:
        pytest.skip("this needs 4,352 open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 4096), limits[1]))
    cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
    machine.connect_many(MEMBER, 2048)
    assert "at most 2048 " in machine.connect(MEMBER).next("error", code="limitExceeded")["message"]
    machine.allow(ANN).call("getLocation")


def test_only_a_permitted_owner_hears_of_a_degraded_region_or_learns_the_journals_identity(van):
    def heard(client):
        settle(van.vehicle.client)
        return names([event for event in client.drain("monitoring") if "identifier" in event])

    van.allow(ANN).call("addRegion", **circle("lawn", 100, requiredAccuracy=10, blindTime=20))
    journey = Journey()
    van.vehicle.send(journey.stay(2) + journey.stay(25, hdop=6))
    assert heard(van.vehicle.client) == []
    ann = van.allow(ANN, "--when-in-use")
    assert "journal" not in ann.call("subscribe", topic="region")
    van.vehicle.send(journey.stay(2) + journey.stay(25, hdop=6))
    assert heard(ann) == []
    van.allow(ANN)
    van.vehicle.send(journey.stay(1, hdop=6) + journey.stay(1))
    assert heard(ann) == ["degraded lawn", "restored lawn"]
    ann.subscribe("region", since=0)
    assert heard(ann) == ["degraded lawn", "restored lawn"]
