"""The bridge modem on a real bus, with a stand-in for ModemManager."""

import contextlib
import json
import subprocess
import sys

import pytest
from pytest import approx

from harness.bus import Bus
from harness.client import MessageReader
from harness.commands import Commands
from harness.nmea import Fix, epoch, track
from harness.programs import PROJECT, stop
from harness.surroundings import GeolocateServer
from harness.waiting import wait_for

HOME = Fix()
LTE = "262,02,FFFE,1A2B3C4,B5D1"
# ModemManager's sources. Another program has switched the raw one on, and it must stay so.
CELL, RAW, NMEA = 1, 2, 4


class Modem(MessageReader):
    def __init__(self, bus):
        command = [sys.executable, PROJECT / "Tests/EndToEnd/modem_manager.py"]
        self.process = subprocess.Popen(command, env=bus.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        super().__init__(self.process.stdout.fileno())
        self.next("ready")

    def set(self, **state):
        self.process.stdin.write(json.dumps(state).encode() + b"\n")
        self.process.stdin.flush()
        self.next("changed")

    def expect_setups(self, *sources):
        assert [self.next("setup", signals=False)["sources"] for _ in sources] == [each | RAW for each in sources]


@pytest.fixture
def bus(folder, cleanup):
    return cleanup.enter_context(contextlib.closing(Bus(folder / "bus")))


@pytest.fixture
def start_modem(bus, cleanup):
    def start(**state):
        modem = Modem(bus)
        cleanup.callback(stop, modem.process)
        modem.set(**state)
        return modem

    return start


@pytest.fixture
def start(start_daemon, make_bridge, bus):
    def make(*flags):
        daemon = start_daemon("provider:modem")
        make_bridge(daemon, "modem", *flags, environment=bus.environment).start()
        daemon.wait_for_source("idle")
        return daemon

    return make


def epochs(start, count):
    return [epoch(fix, ("RMC", "GSA", "GGA")).decode() for fix in track(start, count)]


def wait_for_problem(daemon, text):
    wait_for(lambda: text in daemon.sources()[0].get("reason", ""), f"the problem {text!r}")


def test_the_receiver_runs_on_demand_teaches_the_cell_and_is_then_spared(start, start_modem, folder, cleanup):
    modem = start_modem(cell=LTE, nmea=epochs(HOME.moved(9000, 0), 1) + epochs(HOME.after(3600), 4))
    daemon = start()
    client = daemon.connect().subscribe("location")
    modem.expect_setups(CELL, CELL | NMEA)
    first = client.next("location")
    assert (first["latitude"], first["quality"], first["timestamp"]) == (47.25, "standard", HOME.after(3600).timestamp)

    # ModemManager goes on giving the last sentences, which are no fix.
    fallback = client.next("location", quality="cell")
    assert (fallback["latitude"], fallback["horizontalAccuracy"]) == (approx(47.25), 3000)
    client.subscribe("location", desiredAccuracy="threeKilometers")
    modem.expect_setups(CELL)
    client.close()
    modem.expect_setups(0)

    ctl = Commands(daemon.socket, folder, cleanup)
    assert [each["name"] for each in ctl.objects("modem", "list")] == [f"262-2-{0xB5D1}-{0x1A2B3C4}"]
    ctl("modem", "erase")
    assert "has not been learned" in ctl("where", "--timeout", "4", "--maximum-age", "0", status=5).stderr


def test_the_receiver_is_switched_off_after_a_crash(start_daemon, make_bridge, bus, start_modem):
    modem, daemon = start_modem(Enabled=RAW | CELL), start_daemon("provider:modem")
    bridge = make_bridge(daemon, "modem", environment=bus.environment).start()
    client = daemon.connect().subscribe("location")
    modem.expect_setups(CELL | NMEA)
    bridge.kill()
    client.close()
    bridge.start()
    modem.expect_setups(CELL)


def test_a_named_server_places_an_unknown_cell(start, start_modem, cleanup):
    server = cleanup.enter_context(contextlib.closing(GeolocateServer()))
    start_modem(cell=LTE, Capabilities=CELL)
    location = start("--geolocate", server.url).connect().call("getLocation")["location"]
    assert (location["latitude"], location["quality"], location["horizontalAccuracy"]) == (52.5, "cell", 61.7)
    tower = {"radioType": "lte", "mobileCountryCode": 262, "mobileNetworkCode": 2}
    assert server.questions[0]["cellTowers"] == [tower | {"locationAreaCode": 0xB5D1, "cellId": 0x1A2B3C4}]
    assert server.questions[0]["considerIp"] is False


def test_it_says_what_is_wrong_and_goes_on_when_that_is_mended(start, start_modem):
    daemon = start()
    client = daemon.connect().subscribe("location")
    wait_for_problem(daemon, "ModemManager is not running")
    modem = start_modem(refuses=True, nmea=epochs(HOME, 100))
    wait_for_problem(daemon, "polkit")
    modem.set(refuses=False)
    assert client.next("location")["source"] == "provider:modem"
