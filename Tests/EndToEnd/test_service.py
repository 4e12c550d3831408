"""Reloading, what the service manager is told, and the log."""

import os
import re
import signal
import socket
import time

import pytest

from harness.client import Client
from harness.journey import Journey, Vehicle, circle
from harness.nmea import stream
from harness.users import User
from harness.waiting import PATIENCE, wait_for


def region(name, latitude=47.25):
    return f"[region {name}]\nlatitude = {latitude}\nlongitude = 8.5\nradius = 500\n"


def source(uri):
    return f"[location]\nsource = {uri}\n"


class Service:
    """A daemon whose sources come from its file, under a stand-in for systemd's end of NOTIFY_SOCKET."""

    def __init__(self, daemon, manager):
        self.daemon, self.manager = daemon, manager

    def told(self, pattern):
        """Passes over notifications up to one that matches."""
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, line := self.manager.recv(4096).decode(), re.MULTILINE):
            assert time.monotonic() < deadline, f"never told {pattern}"
        return line

    def reload(self, text):
        # Without a source of its own, a good file would reach for this machine's gpsd.
        assert "source = " in text
        self.daemon.config.write_text(text)
        self.daemon.process.send_signal(signal.SIGHUP)
        self.told("^RELOADING=1")
        self.told("^READY=1")


@pytest.fixture
def start_service(make_daemon, folder, cleanup):
    manager = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(str(folder / "notify"))
    manager.settimeout(PATIENCE)

    def start(uri, config="", variables=()):
        daemon = make_daemon(uri, config=source(uri) + config)
        log = (daemon.socket.parent / "locationd.log").stat()
        environment = [f"NOTIFY_SOCKET={folder}/notify", f"JOURNAL_STREAM={log.st_dev}:{log.st_ino}", *variables]
        daemon.command = ["env", *environment, *daemon.command[: daemon.command.index("--source")]]
        service = Service(daemon.start(), manager)
        service.told("^READY=1")
        return service

    return start


def test_a_reload_changes_sources_and_regions_and_keeps_clients(start_service):
    service = start_service("fixed:47.25,8.5", region("old") + region("kept"))
    client = service.daemon.connect().subscribe("location").subscribe("region", since=0)
    client.call("addRegion", **circle("brief", 500, persistent=False))
    for name in "old", "kept", "brief":
        client.next("region", event="enter", identifier=name)
    service.reload(source("fixed:47.2501,8.5") + region("kept") + region("new"))
    client.next("location", latitude=47.2501)
    client.next("region", event="enter", identifier="new")
    listed = {each["identifier"]: each["state"] for each in client.call("listRegions")["regions"]}
    assert listed == {"brief": "inside", "kept": "inside", "new": "inside"}
    assert client.drain("region") == []


def test_a_reload_loses_no_fix_of_a_source_that_stays(start_service, receiver):
    service, journey = start_service(receiver.uri), Journey()
    client = service.daemon.listen()
    fixes = journey.stay(10)
    data = stream(fixes)
    for start in range(0, len(data), 700):
        receiver.write(data[start : start + 700])
        service.reload(source(receiver.uri) + region(f"r{start}"))
    assert [each["timestamp"] for each in client.take("location", 10)] == [fix.timestamp for fix in fixes]


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ("lingre = 3\n", ":3: unknown key"),
        ("[access]\nrestricted = no-such-user\n", "there is no user"),
        ("[access]\nrestricted = root\n", "always authorized"),
        ("[access]\ngroup = no-such-group\n", "there is no group"),
        ("[region half]\nlatitude = 1\n", "needs latitude, longitude"),
    ],
)
def test_a_bad_file_keeps_the_old_one_and_says_why(start_service, fault, why):
    service = start_service("fixed:47.25,8.5", region("old"))
    client = service.daemon.connect()
    service.reload(source("fixed:1,2") + fault)
    (line,) = [line for line in service.daemon.log.splitlines() if line.startswith("<3>")]
    assert "the old configuration stays" in line
    assert why in line
    assert client.call("getLocation", maximumAge=0)["location"]["latitude"] == 47.25
    assert [each["identifier"] for each in client.call("listRegions")["regions"]] == ["old"]
    service.reload(source("fixed:1,2"))
    assert client.call("getLocation", maximumAge=0)["location"]["latitude"] == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")
@pytest.mark.parametrize("change", ["group = none", "group = 64100\nrestricted = 64001"])
def test_a_reload_applies_access_to_open_connections(start_service, folder, cleanup, change):
    folder.chmod(0o755)
    service = start_service("fixed:1,2", "[access]\ngroup = 64100\n")
    client = Client(*User(64_001, groups=[64_100]).sockets(service.daemon.socket))
    cleanup.callback(client.close)
    client.subscribe("location")
    service.reload(source("fixed:1,2") + f"[access]\n{change}\n")
    client.next("error", topic="location", code="denied")
    service.reload(source("fixed:1,2") + "[access]\ngroup = 64100\n")
    client.call("getLocation")


def test_the_status_line_follows_the_receiver(start_service, make_receiver):
    receiver = make_receiver()
    service = start_service(receiver.uri)
    client = service.daemon.connect().subscribe("location")
    service.told(f"^STATUS=.*{receiver.path}.*no such")
    receiver.plug()
    service.daemon.wait_for_source("searching")
    receiver.write(stream(Journey().stay(3)))
    service.told("^STATUS=.* is tracking$")
    client.call("setLocationServicesEnabled", enabled=False)
    service.told("^STATUS=location services are switched off$")
    service.daemon.stop()
    service.told("^STOPPING=1")


def test_the_watchdog_is_fed_while_nothing_happens(start_service):
    service = start_service("fixed:1,2", variables=["WATCHDOG_USEC=400000"])
    for _ in range(4):
        service.told("^WATCHDOG=1")
    assert service.daemon.sources()[0]["state"] == "idle"
    service.manager.close()


def test_the_log_has_priorities_and_a_flood_does_not_hide_an_error(start_service, folder):
    missing = f"serial:{folder}/missing"
    service = start_service(missing, "keep-on = true\n")
    wait_for(lambda: "<4>" in service.daemon.log, "a warning")
    for _ in range(100):
        service.reload(source(missing))
    service.reload(source(missing) + "nonsense\n")
    lines = service.daemon.log.splitlines()
    assert {line[:3] for line in lines} == {"<3>", "<4>", "<6>"}
    assert len(lines) < 50
    assert re.fullmatch(r"<3>the old configuration stays.*\(\d+ earlier messages were dropped\)", lines[-1])


def test_a_journey_leaves_no_coordinate_in_the_log(make_daemon, receiver):
    daemon = make_daemon(receiver.uri, "fixed:47.2511,8.5011", config=region("yard", 47.2522))
    vehicle, journey = Vehicle(daemon, receiver).start(), Journey()
    receiver.write(b"$GPGGA,100000.00,4715.000000,N,00830.000000,E,broken*00\r\n")
    assert vehicle.drive(journey.stay(5) + journey.go(900))
    receiver.unplug()
    vehicle.client.next("location", source="fixed")
    daemon.stop()
    assert "positions come from fixed" in daemon.log
    assert not re.search(r"47\.2|8\.5|4715\.|00830\.", daemon.log)


@pytest.mark.parametrize(
    "text",
    [
        "source = fixed:47.2511;8.5011",
        "source = fixed:147.2511,8.5011",
        "source = fixd:47.2511,8.5011",
        "source = 47.2511,8.5011",
        'source = "fixed:47.2511,8.5011',
        "source = fixed:47.2511,8.5011\nsource = fixed:47.2511,8.5011",
        "[region a]\nlatitude = 47.2511N",
        "[region a]\nlatitude = 47.2511, 8.5011",
        "[region a]\nlatitude 47.2511",
        "[region a]\ncentre = 47.2511, 8.5011",
        """[region a]\ngeometry = '{"type":"Polygon","coordinates":[[[8.5011,47.2511]]]}""",
        '[region a]\ngeometry = {"type":"Polygon","coordinates":[[[8.5011,147.2511]]]}',
    ],
)
def test_a_mistyped_coordinate_stays_out_of_the_log(start_service, text):
    service = start_service("fixed:1,2")
    service.reload(source("fixed:1,2") + text + "\n")
    assert "the old configuration stays" in service.daemon.log
    assert not re.search(r"47\.2511|8\.5011", service.daemon.log)
