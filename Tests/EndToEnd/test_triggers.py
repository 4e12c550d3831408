"""locationctl on."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from dataclasses import replace
from datetime import timedelta

import pytest

from harness.commands import Commands
from harness.journey import Journey, Vehicle, circle
from harness.nmea import Fix, stream, track
from harness.programs import PROJECT, program, run, stop
from harness.waiting import wait_for

HOME = Fix()
NAME = "home; $(touch pwned)"
# Records each call. While the file `broken` exists, region events fail.
RECORDER = """
import json, os, sys
event = json.load(sys.stdin)
failed = os.path.exists("broken") and event["type"] == "region"
with open("calls", "a") as calls:
    variables = {k: v for k, v in os.environ.items() if k.startswith("LOCATION_")}
    print(json.dumps({**event, "failed": failed, "variables": variables}), file=calls)
sys.exit(failed)
"""


class Scene:
    def __init__(self, daemon, receiver, folder, cleanup):
        self.daemon, self.receiver, self.folder, self.cleanup = daemon, receiver, folder, cleanup
        self.seconds = 0
        self.errors = folder / "errors"
        self.watch()
        self.client.call("addRegion", identifier=NAME, **HOME.coordinate, radius=100, margin=0, confirmTime=0)

    def watch(self):
        self.client = self.daemon.listen("region")

    def go(self, event):
        """Crosses the boundary, and returns the event."""
        fixes = [
            replace(HOME.moved(150 * (event == "exit"), 90), time=HOME.time + timedelta(seconds=self.seconds + n))
            for n in range(4)
        ]
        self.seconds += 4
        self.receiver.write(stream(fixes))
        return self.client.next("region", event=event)

    def start(self, *flags):
        """Returns once the trigger listens: it warns of the unknown region once every subscription stands."""
        before = self.warnings()
        command = self.daemon.locationctl("on", "--region", NAME, "--region", "typo")
        with self.errors.open("a") as errors:
            process = subprocess.Popen(
                [*command, *flags, "--", sys.executable, "-c", RECORDER],
                cwd=self.folder,
                stderr=errors,
                env=os.environ | {"XDG_STATE_HOME": str(self.folder)},
            )
        self.cleanup.callback(stop, process)
        wait_for(lambda: self.warnings() > before, "the warning")
        return process

    def places(self):
        path = self.folder / "locationctl/on/n.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def warnings(self):
        return self.errors.read_text().count('no region "typo"') if self.errors.exists() else 0

    def calls(self, count, **fields):
        def found():
            path = self.folder / "calls"
            lines = path.read_text().split("\n")[:-1] if path.exists() else []
            calls = [call for call in map(json.loads, lines) if fields.items() <= call.items()]
            return calls if len(calls) >= count else None

        return wait_for(found, f"{count} calls with {fields}")


@pytest.fixture
def scene(start_daemon, receiver, folder, cleanup):
    return Scene(start_daemon(receiver.path), receiver, folder, cleanup)


def test_without_a_name_only_live_crossings_count(scene):
    scene.start()
    assert scene.go("enter")["initial"]
    event = scene.go("exit")
    [call] = scene.calls(1)
    assert event.items() <= call.items()
    assert call["variables"]["LOCATION_IDENTIFIER"] == NAME
    assert call["variables"]["LOCATION_EVENT"] == "exit"
    assert float(call["variables"]["LOCATION_LONGITUDE"]) == event["location"]["longitude"]
    assert not (scene.folder / "pwned").exists()
    assert f"the user {run('id', '-un').stdout.strip()} has no region" in scene.errors.read_text()


def test_without_a_name_what_happened_during_an_outage_is_not_acted_on(scene):
    scene.go("enter")
    trigger = scene.start()
    trigger.send_signal(signal.SIGSTOP)
    scene.daemon.restart()
    scene.watch()
    scene.go("exit")
    trigger.send_signal(signal.SIGCONT)
    wait_for(lambda: scene.warnings() == 2, "the new connection")
    scene.go("enter")
    assert [call["event"] for call in scene.calls(1)] == ["enter"]


def test_with_a_name_it_catches_up_and_retries_in_order(scene):
    scene.go("enter")
    trigger = scene.start("--name", "n")
    events = [scene.go("exit")]
    scene.calls(1)
    wait_for(lambda: scene.places()["region"] == events[0]["sequence"], "the place")
    trigger.kill()
    trigger.wait()
    events += [scene.go("enter"), scene.go("exit")]
    (scene.folder / "broken").touch()
    scene.start("--name", "n")
    assert {call["sequence"] for call in scene.calls(2, failed=True)} == {events[1]["sequence"]}
    (scene.folder / "broken").unlink()
    assert [call["sequence"] for call in scene.calls(3, failed=False)] == [event["sequence"] for event in events]


def test_topics_are_merged_in_the_journals_order(scene):
    flags = ["--name", "n", "--event", "significantChange", "--event", "enter", "--event", "exit"]
    stop(scene.start(*flags))
    changes = scene.daemon.connect().subscribe("significantChange")
    scene.receiver.write(stream(track(replace(HOME, speed=50, course=90).moved(-800, 90), 36)))
    changes.take("significantChange", 3)
    scene.start(*flags)
    assert [call.get("event", "moved") for call in scene.calls(5)] == ["moved", "enter", "exit", "moved", "moved"]


@pytest.mark.parametrize("flags", [[], ["--name", "n"]])
def test_an_event_that_the_disk_delays_runs_once(scene, flags):
    scene.go("enter")
    scene.start(*flags)
    database = sqlite3.connect(scene.daemon.state_dir / "locationd.db", isolation_level=None)
    database.execute("BEGIN IMMEDIATE")
    scene.go("exit")
    scene.calls(1, durable=False)
    database.close()
    scene.client.wait(lambda event: event.get("event") == "exit" and "sequence" in event, "the stored copy")
    scene.go("enter")
    assert [call["event"] for call in scene.calls(2)] == ["exit", "enter"]


def test_blindness_does_not_wait_behind_a_failing_command(scene):
    (scene.folder / "broken").touch()
    scene.start("--name", "n", "--event", "enter", "--event", "blind")
    scene.go("enter")
    scene.calls(1, failed=True)
    assert scene.calls(1, event="blind")[0]["variables"]["LOCATION_REASON"]


@pytest.mark.parametrize("hangs", [False, True])
def test_a_lost_daemon_is_blindness(scene, hangs):
    scene.receiver.play(stream([fix]) for fix in track(HOME, 600))
    scene.start("--event", "blind")
    if hangs:
        scene.daemon.process.send_signal(signal.SIGSTOP)
    else:
        scene.daemon.kill()
    try:
        assert "the daemon is lost" in scene.calls(1)[0]["reason"]
    finally:
        if hangs:
            scene.daemon.kill()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "command is missing"),
        (["--", "echo hi"], "not a program"),
        (["--event", "leave", "true"], "enter, exit"),
        (["--name", "../x", "true"], "--name"),
    ],
)
def test_a_bad_trigger_is_refused_at_once(folder, arguments, cause):
    result = run(program("locationctl"), "--socket", folder / "none", "on", *arguments)
    assert result.returncode == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    "template", sorted((PROJECT / "systemd").rglob("locationctl*@.service")), ids=lambda path: path.name
)
def test_the_template_units_are_valid(folder, template):
    unit = folder / template.name.replace("@", "@sailor")
    unit.write_text(template.read_text().replace("/usr/bin/locationctl", str(program("locationctl"))))
    result = run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
    assert (result.returncode, result.stderr) == (0, "")


def test_adding_a_region_here_prints_its_first_state(start_daemon):
    daemon = start_daemon("fixed:47,8")
    result = run(*daemon.locationctl("region", "add", "anchor", "--here", "--radius", "40"))
    assert result.stdout.endswith("State: inside\n")


@pytest.mark.parametrize("replacement", ["new", "backup", "backup that has grown again"])
def test_a_name_loses_and_repeats_nothing_when_the_database_is_replaced(scene, replacement):
    def replace_state(change):
        scene.daemon.stop()
        change(scene.daemon.state_dir)
        scene.daemon.start()
        scene.watch()

    def restore(state):
        shutil.rmtree(state)
        if replacement != "new":
            shutil.copytree(scene.folder / "backup", state)

    trigger = scene.start("--name", "n")
    events = [scene.go("enter"), scene.go("exit")]
    replace_state(lambda state: shutil.copytree(state, scene.folder / "backup"))
    events += [scene.go("enter"), scene.go("exit")]
    wait_for(lambda: scene.places()["region"] == events[-1]["sequence"], "the place")
    stop(trigger)
    replace_state(restore)
    scene.client.call("addRegion", identifier=NAME, **HOME.coordinate, radius=100, margin=0, confirmTime=0)
    events += [scene.go(event) for event in (["enter"] if replacement == "backup" else ["enter", "exit"] * 3)]
    scene.start("--name", "n")
    assert [call["timestamp"] for call in scene.calls(len(events))] == [event["timestamp"] for event in events]


def test_a_bookmark_of_format_1_goes_on_where_it_was(scene):
    done, due = scene.go("enter"), scene.go("exit")
    (scene.folder / "locationctl/on").mkdir(parents=True)
    (scene.folder / "locationctl/on/n.json").write_text(json.dumps({"region": done["sequence"], "visit": 0}))
    scene.start("--name", "n")
    (call,) = scene.calls(1)
    assert call["sequence"] == due["sequence"]
    assert [call["variables"][f"LOCATION_{name}"] for name in ("SPEED", "COURSE", "ALTITUDE")] == [
        "0.0",
        "0.0",
        "420.5",
    ]
    wait_for(lambda: scene.places()["region"] == due["sequence"], "the place")
    assert scene.places()["visit"] == 0


def test_a_status_can_skip_an_event(scene):
    (scene.folder / "broken").touch()
    scene.start("--name", "n", "--skip-status", "1")
    events = [scene.go("enter"), scene.go("exit")]
    assert [call["sequence"] for call in scene.calls(2)] == [event["sequence"] for event in events]


@pytest.mark.parametrize(("flags", "report"), [([], "still runs after 30 s"), (["--timeout", "0.5"], "trying again")])
def test_a_command_that_hangs_is_reported(scene, cleanup, flags, report):
    ctl = Commands(scene.daemon.socket, scene.folder, cleanup)
    ctl.start("on", "--name", "n", *flags, "--", "sh", "-c", "while [ -e said ]; do sleep 1; done")
    wait_for((scene.folder / ".local/state/locationctl/on/n.json").exists, "the trigger")
    scene.go("enter")
    wait_for(lambda: report in "".join(ctl.lines("said")), "the report", timeout=90)


def test_what_came_while_it_was_stopped_for_a_minute_is_dropped(scene):
    scene.go("enter")
    trigger = scene.start()
    trigger.send_signal(signal.SIGSTOP)
    scene.go("exit")
    # The shelf life of an event is the very thing that is tested.
    time.sleep(61)
    trigger.send_signal(signal.SIGCONT)
    wait_for(lambda: "was dropped" in scene.errors.read_text(), "the warning")
    assert not (scene.folder / "calls").exists()


def test_resumed_follows_each_blindness(scene):
    scene.go("enter")
    scene.start("--event", "blind", "--event", "resumed")
    scene.calls(1, event="blind")
    scene.go("exit")
    assert [call["event"] for call in scene.calls(2)][:2] == ["blind", "resumed"]


@pytest.mark.parametrize("flags", [[], ["--name", "n"]])
def test_the_events_of_an_alarm(scene, flags):
    scene.go("enter")
    scene.client.call(
        "addRegion", identifier=NAME, **HOME.coordinate, radius=100, margin=0, confirmTime=0, alarm="outside"
    )
    scene.start(*flags, "--event", "raised", "--event", "cleared")
    scene.go("exit")
    scene.client.call("acknowledgeAlarm", identifier=NAME)
    scene.go("enter")
    told = [(call["variables"]["LOCATION_EVENT"], call["variables"]["LOCATION_CAUSE"]) for call in scene.calls(2)]
    assert told == [("raised", "outside"), ("cleared", "outside")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"echo hi\n", "#!/bin/sh"),
        (b"", "#!/bin/sh"),
        (b"#!/bin/sh\r\necho hi\r\n", "Windows line ends"),
        (b"\xef\xbb\xbf#!/bin/sh\n", "byte order mark"),
        (b"#!/bin/nothing\n", '"/bin/nothing" is not there'),
        (b"#!/usr/bin/env python9\n", '"python9" is not there'),
        (None, "not a program"),
    ],
)
def test_a_command_that_could_not_start_is_refused(folder, text, cause):
    path = folder / "command"
    path.mkdir() if text is None else path.write_bytes(text)
    path.chmod(0o755)
    result = run(program("locationctl"), "--socket", folder / "none", "on", "--", path)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr


def test_watch_gives_the_past_of_several_topics_in_one_order(make_daemon, receiver, folder, cleanup):
    van, journey = Vehicle(make_daemon(receiver.path), receiver).start(), Journey()
    van.add(*[circle(f"{number}", 30, east=100 * number, margin=0, confirmTime=0) for number in range(1, 400)])
    van.drive(journey.go(40_000, 25))
    van.client.next("monitoring", event="blind")
    topics = ["significantChange", "region", "visit"]
    ctl = Commands(van.daemon.socket, folder, cleanup)
    ctl.start("--json", "watch", *topics, "--since", "3")
    wait_for(lambda: "blind" in "".join(ctl.lines("said")[-1:]), "the past")
    van.send(journey.stay(1))
    wait_for(lambda: "resumed" in "".join(ctl.lines("said")), "the present")
    sequences = [json.loads(line).get("sequence") for line in ctl.lines("said")]
    assert (len(sequences) > 800, sequences) == (True, list(range(4, 4 + len(sequences))))
