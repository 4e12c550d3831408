"""No descriptors, storms of clients, a clock that jumps and a machine that sleeps: no spin, crash or false event."""

import os
import random
import resource
import signal
import socket
import subprocess
import time
from dataclasses import replace
from datetime import datetime, timezone

import pytest

from harness.client import MessageReader
from harness.journey import CENTRE, Journey, Vehicle, circle, names, settle
from harness.nmea import epoch, stream
from harness.pressure import MIB, Gauge, lines, polygon
from harness.programs import preloadable, program, run
from harness.waiting import wait_for

YEAR = 365 * 86_400


@pytest.fixture
def van(make_daemon, receiver):
    return Vehicle(make_daemon(receiver.uri), receiver).start()


def assert_no_spin(gauge):
    before = gauge.cpu
    time.sleep(1)
    assert gauge.cpu - before < 0.05


def dial(daemon):
    peer = socket.socket(socket.AF_UNIX)
    peer.connect(str(daemon.socket))
    return peer


def test_without_descriptors_alarms_go_on_and_new_clients_wait(van, cleanup):
    van.add(circle("home", 50))
    journey = Journey()
    assert names(van.drive(journey.stay(10))) == ["enter* home"]
    gauge = Gauge(van.daemon)
    usual = resource.prlimit(gauge.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(gauge.pid, resource.RLIMIT_NOFILE, (3, usual[1]))
    waiting = [cleanup.enter_context(dial(van.daemon)) for _ in range(20)]
    wait_for(lambda: "LimitNOFILE" in van.daemon.log, "the warning")
    assert_no_spin(gauge)
    assert names(van.drive(journey.go(200))) == ["exit home"]
    assert van.daemon.log.count("LimitNOFILE") == 1
    resource.prlimit(gauge.pid, resource.RLIMIT_NOFILE, usual)
    for peer in waiting:
        assert MessageReader(peer.fileno()).next()["type"] == "hello"


def test_clients_cannot_take_the_descriptor_that_the_receiver_needs(make_daemon, receiver):
    daemon = make_daemon(receiver.uri)
    daemon.command[:0] = ["prlimit", "--nofile=64"]
    client = daemon.start().connect()
    last = [daemon.connect() for _ in range(80)][-1]
    assert "limit of open files" in last.next(code="limitExceeded")["message"]
    client.subscribe("location")
    receiver.play(map(epoch, Journey().stay(300)))
    client.next("location")


def test_a_storm_of_clients_that_vanish_at_any_byte_leaves_nothing_behind(van):
    script = lines(
        [
            {"op": "subscribe", "since": 0},
            {"op": "getLocation", "desiredAccuracy": 0.001},
            {"op": "addRegion", **circle("mine", 50, persistent=False)},
            polygon("shape", 4, persistent=False),
            {"op": "subscribe", "topic": "status", "interval": 1},
        ]
    )
    chance, journey, gauge = random.Random(1), Journey(), Gauge(van.daemon)
    van.drive(journey.stay(5))
    descriptors = gauge.descriptors

    def storm():
        for _ in range(15):
            # What a client sent before it went is still carried out, and until then it counts against the limit.
            van.daemon.sources()
            wait_for(lambda: gauge.descriptors < 400, "most of the last wave to be closed")
            peers = [dial(van.daemon) for _ in range(200)]
            for peer in peers:
                peer.sendall(script[: chance.randrange(len(script) + 1)])
            van.send(journey.stay(1))
            for peer in peers:
                peer.close()
        van.daemon.sources()
        wait_for(lambda: gauge.descriptors == descriptors, "the descriptors to be closed")
        return gauge.memory()

    first = storm()
    assert storm() - first < 2 * MIB
    assert_no_spin(gauge)
    assert not van.drive(journey.stay(5))


@pytest.mark.parametrize("how", [socket.SHUT_RD, socket.SHUT_WR, socket.SHUT_RDWR])
@pytest.mark.parametrize("unread", [0, 10_000])
def test_a_client_that_shuts_its_socket_in_mid_line_causes_no_spin(van, how, unread):
    with dial(van.daemon) as peer:
        peer.sendall(lines([{"op": "subscribe"}]) + b"?\n" * unread + b'{"op":"getLoc')
        peer.shutdown(how)
        van.send(Journey().stay(3))
        gauge = Gauge(van.daemon)
        wait_for(lambda: gauge.state == "S", "the daemon to sleep")
        assert_no_spin(gauge)


@pytest.fixture
def start_with_clock(make_daemon, folder):
    """Returns a daemon, and a function that sets its system clock, and no other, so many seconds wrong."""
    library = preloadable("wrong_clock", folder)

    def set_clock(offset):
        (folder / "new").write_text(f"{offset:+}\n")
        (folder / "new").rename(folder / "clock")

    def start(source):
        set_clock(0)
        daemon = make_daemon(source)
        daemon.command[:0] = ["env", f"LD_PRELOAD={library}", f"WRONG_CLOCK={folder}/clock"]
        return daemon.start(), set_clock

    return start


def follow_everything(daemon):
    client = daemon.listen().subscribe("region").subscribe("visit").subscribe("significantChange")
    client.call("addRegion", **circle("home", 50, dwellTime=3600))
    return client


def journaled(client):
    settle(client)
    return [
        event.get("event", event["type"])
        for topic in ("region", "visit", "significantChange")
        for event in client.drain(topic)
        if "sequence" in event
    ]


@pytest.mark.parametrize("years", [-50, 30])
def test_a_receivers_fixes_and_ages_ignore_the_system_clock(start_with_clock, receiver, years):
    daemon, set_clock = start_with_clock(receiver.uri)
    client, journey = follow_everything(daemon), Journey()
    client.send({"op": "getLocation", "desiredAccuracy": 0.001, "timeout": 600, "id": "patient"})
    for offset in 0, years * YEAR, 0, years * YEAR:
        set_clock(offset)
        fixes = journey.stay(10)
        receiver.write(stream(fixes))
        assert [event["timestamp"] for event in client.take("location", 10)] == [fix.timestamp for fix in fixes]
    set_clock(-years * YEAR)
    assert 0 <= daemon.connect().subscribe("location").next("location")["age"] < 60
    assert [event for event in journaled(client) if event != "significantChange"] == ["enter"]
    assert not [message for message in client.pending if message.get("id") == "patient"]
    assert_no_spin(Gauge(daemon))


@pytest.mark.parametrize("years", [-30, 30])
@pytest.mark.parametrize("source", ["fixed", "dateless"])
def test_fixes_dated_by_the_system_clock_make_no_dwell_or_visit_of_its_jump(start_with_clock, receiver, source, years):
    fixed = f"fixed:{CENTRE.latitude},{CENTRE.longitude}"
    daemon, set_clock = start_with_clock(fixed if source == "fixed" else receiver.uri)
    client = follow_everything(daemon)
    if source == "dateless":
        receiver.play(epoch(replace(CENTRE, time=datetime.now(timezone.utc)), ("GGA", "VTG")) for _ in range(900))
    client.next("region", event="enter")
    if source == "fixed":
        # Without a speed, it takes this long to count as resting.
        client.take("location", 13)
    journaled(client)
    for offset in years * YEAR, 0:
        year = datetime.fromtimestamp(time.time() + offset, timezone.utc).year
        client.drain("location")
        set_clock(offset)
        client.wait(lambda message, year=year: message.get("timestamp", "").startswith(str(year)), "the new year")
        client.take("location", 2)
        assert journaled(client) == []


def test_a_dwell_still_comes_on_time_after_the_clock_is_set(start_with_clock):
    daemon, set_clock = start_with_clock(f"fixed:{CENTRE.latitude},{CENTRE.longitude}")
    client = daemon.listen("region")
    client.call("addRegion", **circle("home", 50, dwellTime=4, confirmTime=0))
    entered = datetime.fromisoformat(client.next("region", event="enter")["timestamp"].rstrip("Z"))
    set_clock(5 * YEAR)
    dwelt = datetime.fromisoformat(client.next("region", event="dwell")["timestamp"].rstrip("Z"))
    assert (dwelt - entered).total_seconds() == pytest.approx(5 * YEAR + 4, abs=0.5)


@pytest.mark.parametrize(("place", "expected"), [(0, []), (2000, ["exit home", "enter* there"])])
def test_waking_up_infers_nothing_about_the_way(van, place, expected):
    van.add(circle("home", 100), circle("on the way", 100, east=1000), circle("there", 100, east=2000))
    journey, gauge = Journey(), Gauge(van.daemon)
    assert names(van.drive(journey.stay(10))) == ["enter* home"]
    os.kill(gauge.pid, signal.SIGSTOP)
    try:
        # Longer than every deadline that a fix sets.
        time.sleep(4.5)
    finally:
        os.kill(gauge.pid, signal.SIGCONT)
    van.client.next("monitoring", event="blind")
    journey.skip(8 * 3600, to=place)
    fixes = journey.stay(10)
    events = van.drive(fixes)
    assert names(events) == expected
    assert all(event["timestamp"] >= fixes[0].timestamp for event in events)
    van.client.next("monitoring", event="resumed")
    assert_no_spin(gauge)


def test_flags_survive_a_preloaded_library_that_sets_a_variable(folder):
    source = '#include <stdlib.h>\n__attribute__((constructor)) static void set(void) { setenv("NEW", "1", 1); }'
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-o", folder / "set.so", "-"], input=source.encode(), check=True)
    result = run("env", f"LD_PRELOAD={folder}/set.so", program("locationctl"), "--version")
    assert result.stdout.startswith("locationctl ")
