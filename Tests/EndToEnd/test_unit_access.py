"""Permission by unit and by application. The control groups are files here; Tests/VM has systemd's real ones."""

import contextlib
import json
import os
import subprocess

import pytest

from harness.client import Client, MessageReader
from harness.commands import Commands
from harness.journey import Vehicle, circle, names
from harness.programs import stop
from harness.users import User

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")
ANN, MEMBER = User(64_001), User(64_003, groups=[64_100])


class Service(MessageReader):
    """An nc that is put into a control group before it connects."""

    def __init__(self, daemon, group, user):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            ["sh", "-c", 'read go; exec nc -U "$0"', daemon.socket], **pipes, **user.credentials
        )
        group.mkdir(parents=True, exist_ok=True)
        (group / "cgroup.procs").write_text(f"1\n{self.process.pid}\n")
        super().__init__(self.process.stdout.fileno())
        self._send("go")
        self.next("hello")

    def ask(self, op, **fields):
        self._send({"op": op, "id": 1, **fields})
        return self.next(id=1)

    def _send(self, line):
        self.process.stdin.write(json.dumps(line).encode() + b"\n")
        self.process.stdin.flush()


@pytest.fixture
def van(make_daemon, receiver, folder):
    folder.chmod(0o755)
    (folder / "groups").mkdir()
    daemon = make_daemon(receiver.uri, config="[access]\ngroup = 64100\n")
    mount = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /sys/fs/cgroup && exec "$@"', folder / "groups"]
    daemon.command = mount + daemon.command
    return Vehicle(daemon, receiver).start()


@pytest.fixture
def ctl(van, folder, cleanup):
    return Commands(van.daemon.socket, folder, cleanup)


@pytest.fixture
def service(van, folder, cleanup):
    def start(group, user=ANN):
        started = Service(van.daemon, folder / "groups" / group, user)
        cleanup.callback(stop, started.process)
        return started

    return start


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ("system.slice/tracker@van.service", "authorizedAlways"),
        ("system.slice/system-tracker.slice/tracker@van.service/payload", "authorizedAlways"),
        ("system.slice/tracker@car.service", "notDetermined"),
        ("user.slice/user-64001.slice/user@64001.service/app.slice/tracker@van.service", "notDetermined"),
        ("system.slice/other.service/tracker@van.service", "notDetermined"),
    ],
)
def test_only_a_system_service_of_that_name_is_meant(ctl, service, group, expected):
    assert "has no service tracker@van.service yet" in ctl("access", "allow", "--unit", "tracker@van").stderr
    assert service(group).ask("getStatus")["authorization"] == expected


def test_a_decision_applies_at_once_overrules_the_users_and_lasts(van, ctl, service):
    running = service("system.slice/spy.service", MEMBER)
    assert running.ask("subscribe", topic="location")["type"] == "reply"
    ctl("access", "deny", "--unit", "spy.service")
    assert "access allow --unit spy.service" in running.next("error", code="denied")["message"]
    van.cut_power()
    assert service("system.slice/spy.service", User(0, 0)).ask("getLocation")["code"] == "denied"
    assert {"unit": "spy.service", "authorization": "denied", "approximate": False} in ctl.objects("access", "list")
    assert van.client.call("listAccess")["units"][0]["unit"] == "spy.service"
    ctl("access", "reset", "--unit", "spy")
    assert service("system.slice/spy.service", MEMBER).ask("getStatus")["authorization"] == "authorizedAlways"


def test_a_units_stored_regions_are_watched_while_it_is_away(van, ctl, service, journey):
    ctl("access", "allow", "--unit", "tracker")
    tracker = service("system.slice/tracker.service")
    assert tracker.ask("addRegion", **circle("depot", 100))["type"] == "reply"
    stop(tracker.process)
    van.cut_power()
    van.drive(journey.stay(15) + journey.go(300))
    tracker = service("system.slice/tracker.service")
    tracker.ask("subscribe", topic="region", since=0)
    assert names(tracker.take("region", 2)) == ["enter* depot", "exit depot"]


@pytest.mark.parametrize("name", ["user@1000", "a.timer", "../a", "a b", "tracker@"])
def test_what_is_no_system_service_is_refused(ctl, name):
    assert "is not a system service" in ctl("access", "allow", "--unit", name, status=2).stderr


def test_a_callers_unit_counts_when_a_delegate_asks_for_it(van, ctl, service):
    process = service("system.slice/tracker.service").process.pid
    ctl("access", "allow", "--unit", "tracker")
    for fields, expected in ({}, "notDetermined"), ({"process": process}, "authorizedWhenInUse"):
        assert (
            van.daemon.connect().call("identify", application="a", user=ANN.uid, **fields)["authorization"] == expected
        )


def test_identifying_only_narrows(van, cleanup):
    def connect(user):
        return cleanup.enter_context(contextlib.closing(Client(user.sockets(van.daemon.socket)[0])))

    assert "`delegates`" in connect(MEMBER).ask("identify", application="a", user=0)["message"]
    assert connect(ANN).call("identify", application="a")["authorization"] == "notDetermined"
    assert connect(ANN).call("listApplications")["applications"] == []

    connect(MEMBER).call("setApplicationAccess", application="spy", access="denied")
    spy = connect(MEMBER)
    assert spy.call("identify", application="spy")["authorization"] == "denied"
    assert spy.ask("identify", application="maps")["code"] == "invalidRequest"
    assert spy.ask("setApplicationAccess", application="spy", access="allowed")["code"] == "denied"
    assert [each["application"] for each in connect(MEMBER).call("listApplications")["applications"]] == ["spy"]

    delegate = van.daemon.connect()
    delegate.call("identify", application="maps", user=MEMBER.uid, groups=MEMBER.groups)
    assert [delegate.ask(op)["code"] for op in ("listAccess", "getHistory", "listAlarms")] == ["denied"] * 3
