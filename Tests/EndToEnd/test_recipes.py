"""docs/recipes.md, with its commands taken from the page."""

import contextlib
import http.server
import json
import os
import re
import signal
import socket
import subprocess
import threading

import pytest

from harness.journey import Journey, Vehicle, circle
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
    (folder / ".asoundrc").write_text(f'pcm.!default {{ type file; slave.pcm null; file "{folder}/heard" }}')
    journey = Journey()
    receiver.play(epoch(*journey.stay(1)) for _ in range(10_000))
    shell(*blocks("An anchor alarm"))
    wait_for(lambda: vehicle.client.call("listAlarms")["listeners"], "the sounder")
    receiver.pause()
    vehicle.drive(journey.go(30, 1) + journey.go(30j, 1))
    assert (vehicle.client.call("listAlarms")["alarms"], (folder / "heard").read_bytes()) == ([], b"")
    vehicle.drive(journey.go(90j, 1))
    wait_for(lambda: (folder / "heard").stat().st_size, "the alarm for dragging")


def test_an_alarm_reaches_ntfy_once_that_can_be_reached(vehicle, shell, folder, cleanup):
    received = []

    class Ntfy(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            self.send_response(200 if received else 503)
            self.end_headers()
            received.append((self.path, self.headers["Priority"], body))

    server = cleanup.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Ntfy))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    cleanup.callback(server.shutdown)
    command, notify = blocks("An alarm on your phone")
    script(folder / "notify", notify)
    shell(command, NTFY=f"http://127.0.0.1:{server.server_port}/topic")
    wait_for(lambda: vehicle.client.call("listAlarms")["listeners"], "the trigger")
    wait_for((folder / ".local/state/locationctl/on/phone.json").exists, "its place")
    vehicle.add(circle("@anchor $(x)", 40, east=500, alarm="outside"))
    vehicle.drive(Journey().stay(5))
    wait_for(lambda: len(received) == 2, "the second attempt")
    assert received[1] == ("/topic", "urgent", "Alarm: @anchor $(x) is outside. ")
    vehicle.daemon.kill()
    wait_for(lambda: len(received) == 3, "the news of the daemon's loss")
    assert received[2][2].startswith("Alarm: locationd is blind. the daemon is lost")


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
