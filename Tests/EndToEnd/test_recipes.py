"""docs/recipes.md, with its commands taken from the page."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess

import pytest

from harness.journey import Journey, Vehicle
from harness.nmea import epoch
from harness.programs import PROJECT, program, stop
from harness.waiting import wait_for


def blocks(heading):
    (section,) = [part for part in (PROJECT / "docs/recipes.md").read_text().split("\n## ") if part.startswith(heading)]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


@pytest.fixture
def vehicle(make_daemon, receiver):
    return Vehicle(make_daemon(receiver.uri), receiver).start()


@pytest.fixture
def shell(vehicle, folder, cleanup):
    """shell(script) runs in the background, and returns a function that ends it."""

    def start(script, **variables):
        variables |= {"HOME": str(folder), "LOCATIOND_SOCKET": str(vehicle.daemon.socket)}
        variables["PATH"] = f"{folder}:{program('locationctl').parent}:{os.defpath}"
        process = subprocess.Popen(["sh", "-ec", script], cwd=folder, env=variables, start_new_session=True)

        def end():
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

        cleanup.callback(end)
        return end

    return start


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)


def test_the_anchor_alarm(vehicle, receiver, shell, folder):
    script(folder / "aplay", '#!/bin/sh\necho "$1 $LOCATION_EVENT" >> played\n')
    journey = Journey()
    receiver.play(epoch(*journey.stay(1)) for _ in range(10_000))
    shell(*blocks("An anchor alarm"))
    wait_for(lambda: vehicle.client.ask("getRegionState", identifier="anchor").get("state") == "inside", "the anchor")
    receiver.pause()
    # Once the alarm has sounded for the missing plug, it is known to be listening.
    receiver.unplug()
    wait_for(lambda: lines(folder / "played"), "the alarm for blindness")
    receiver.plug()
    vehicle.daemon.wait_for_source("searching")
    assert "exit" not in [event["event"] for event in vehicle.drive(journey.go(30, 1) + journey.go(30j, 1))]
    vehicle.drive(journey.go(90j, 1))
    wait_for(lambda: len(lines(folder / "played")) > 1, "the alarm for dragging")
    assert lines(folder / "played")[:2] == ["alarm.wav blind", "alarm.wav exit"]


def test_arriving_home(vehicle, shell, folder):
    commands, welcome = blocks("A script on arriving home")
    script(folder / "welcome", welcome)
    shell(commands)
    wait_for(lambda: vehicle.client.call("listRegions")["regions"], "the region")
    journey, arrivals = Journey(), []
    assert vehicle.drive(journey.stay(10))[0]["initial"]

    def go_out_and_return():
        _, arrival = vehicle.drive(journey.go(400) + journey.go(0))
        arrivals.append(f"Arrived at home at {arrival['timestamp']}")
        return lines(folder / "arrivals.log")

    assert set(wait_for(go_out_and_return, "the script")) <= set(arrivals)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_fleet_loses_nothing_while_the_broker_is_down(vehicle, shell, folder, cleanup, ending):
    machine, office, settings = blocks("A fleet over MQTT")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = {"BROKER": "127.0.0.1", "PORT": str(port)}
    (folder / "mosquitto.conf").write_text(
        f"{settings}persistence_location {folder}/\nlistener {port} 127.0.0.1\nallow_anonymous true\nuser root\n"
        "log_type subscribe\n"
    )

    def start_broker():
        with (folder / "broker.log").open("a") as log:
            broker = subprocess.Popen(["/usr/sbin/mosquitto", "-c", folder / "mosquitto.conf"], stderr=log)
        cleanup.callback(stop, broker)

        def listens():
            with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                return True

        wait_for(listens, "the broker")
        return broker

    def arrived():
        """Without repeats."""
        return [json.loads(line.split(" ", 1)[1]) for line in dict.fromkeys(lines(folder / "office"))]

    broker = start_broker()
    end_office = shell(f"{office.strip()} >> office", **address)
    wait_for(lambda: "fleet/#" in (folder / "broker.log").read_text(), "the office to subscribe")
    end_forwarding = shell(f"exec 2> errors\n{machine}", **address)
    wait_for((folder / ".local/state/locationctl/on/fleet.json").exists, "the forwarding to start")
    journey = Journey(500)
    events = vehicle.drive(journey.stay(5) + journey.go(0))
    wait_for(arrived, "the first event")

    end_office()
    broker.send_signal(ending)
    broker.wait()
    events += vehicle.drive(journey.go(500) + journey.go(0))
    wait_for(lambda: "trying again" in (folder / "errors").read_text(), "a failed attempt")
    end_forwarding()
    vehicle.cut_power()
    events += vehicle.drive(journey.stay(5) + journey.go(500) + journey.go(0))
    shell(machine, **address)
    start_broker()
    bookmark = folder / ".local/state/locationctl/on/fleet.json"
    wait_for(lambda: json.loads(bookmark.read_text())["region"] >= events[-1]["sequence"], "the broker to have all")
    shell(f"{office.strip()} >> office", **address)

    wait_for(lambda: events[-1] in arrived(), "the last event")
    assert [event["event"] for event in events] == ["enter", "exit", "enter", "exit", "enter"]
    assert arrived() == events
    assert lines(folder / "office")[0].startswith(f"fleet/{socket.gethostname()} ")
