"""The bridge mqtt, a real mosquitto and a real Home Assistant that has no YAML."""

import contextlib
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from harness.broker import Broker
from harness.client import MessageReader
from harness.journey import CENTRE, circle
from harness.ports import free_port
from harness.programs import PROJECT, stop

PYTHON = PROJECT / ".build/home-assistant/bin/python"
pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="see scripts/test-peers --help")


@pytest.fixture
def broker(folder, cleanup):
    return cleanup.enter_context(contextlib.closing(Broker(folder / "broker"))).start()


@pytest.fixture
def states(broker, folder, cleanup):
    (folder / "home").mkdir()
    script = Path(__file__).with_name("home_assistant.py")
    process = subprocess.Popen(
        [PYTHON, script, folder / "home", str(broker.port), str(free_port())], stdout=subprocess.PIPE
    )
    cleanup.callback(stop, process)
    states = MessageReader(process.stdout.fileno())
    states.wait(lambda message: message["type"] == "ready", "Home Assistant", timeout=180)
    return states


def test_it_discovers_the_device(states, broker, yacht, journey, make_bridge):
    yacht.add(circle("anchor", 30, alarm="outside"), circle("Café / {{ 6 * 7 }}", 30, east=900))
    bridge = make_bridge(yacht.daemon, "mqtt", "--broker", broker.url, "--device", "Sea Lark").start()
    here = states.next("device_tracker.sea_lark", state="home")
    assert (here["latitude"], here["gps_accuracy"]) == approx((CENTRE.latitude, 3.6))
    states.next("binary_sensor.sea_lark_anchor", state="on")
    states.next("binary_sensor.sea_lark_cafe_6_7", state="off", friendly_name="Sea Lark Café / {{ 6 * 7 }}")

    yacht.drag(journey, 300)
    states.next("binary_sensor.sea_lark_anchor", state="off")
    states.next("binary_sensor.sea_lark_alarm", state="on", alarms=[{"identifier": "anchor", "cause": "outside"}])
    states.next("device_tracker.sea_lark", state="not_home")
    yacht.receiver.pause()
    assert "silent" in states.next("binary_sensor.sea_lark_blind", state="on")["reason"]
    yacht.client.call("removeRegion", identifier="anchor")
    states.next("binary_sensor.sea_lark_anchor", state=None)

    states.pending.clear()
    bridge.kill()
    states.next("device_tracker.sea_lark", state="unavailable")
    states.next("binary_sensor.sea_lark_alarm", state="unavailable")


def test_its_owntracks_integration_follows_the_device(states, broker, yacht, journey, make_bridge):
    make_bridge(yacht.daemon, "mqtt", "--broker", broker.url, "--device", "van", "--format", "owntracks").start()
    assert states.next("device_tracker.locationd_van", state="home")["gps_accuracy"] == 4
    yacht.drag(journey, 300)
    assert states.next("device_tracker.locationd_van", state="not_home")["velocity"] == 7
