"""scripts/run and scripts/benchmark, on the programs that are already built."""

import json
import os
import signal
import subprocess
from datetime import datetime

import pytest

from harness.client import MessageReader
from harness.programs import PROJECT, program, run, stop
from harness.sample_drive import sample_drive
from harness.waiting import PATIENCE


@pytest.fixture(autouse=True)
def _built_programs(monkeypatch, folder):
    monkeypatch.setenv("LOCATIOND_BIN", str(program("locationd").parent))
    monkeypatch.setenv("TMPDIR", str(folder))


def test_the_sample_drive_is_what_its_generator_prints():
    assert (PROJECT / "Examples/sample-drive.nmea").read_bytes() == sample_drive()


def test_the_sample_enters_and_leaves_within_ten_seconds_and_ends(folder):
    result = run(PROJECT / "scripts/run")
    assert result.returncode == 0, result.stderr

    messages = [json.loads(line) for line in result.stdout.splitlines()]
    locations = [message for message in messages if message["type"] == "location"]
    crossings = [message for message in messages if message["type"] == "region"]
    assert len(locations) == sample_drive().count(b"RMC")
    assert [(event["event"], "initial" in event) for event in crossings] == [("enter", False), ("exit", False)]
    start, end = (datetime.fromisoformat(each["timestamp"][:-1]) for each in (locations[0], crossings[1]["location"]))
    assert (end - start).total_seconds() < 10
    assert list(folder.iterdir()) == []


def test_a_source_is_shown_until_ctrl_c(folder, cleanup):
    command = [PROJECT / "scripts/run", "fixed:1,2", "--iio-root", folder]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
    cleanup.callback(stop, process)
    output = MessageReader(process.stdout.fileno())
    assert output.next("location")["latitude"] == 1

    os.killpg(process.pid, signal.SIGINT)
    process.wait(PATIENCE)
    output.until_closed()
    assert list(folder.iterdir()) == []


def test_a_bad_source_ends_it_with_the_daemons_message(folder):
    result = run(PROJECT / "scripts/run", "fixed:91,0", "--iio-root", folder)
    assert result.returncode > 0
    assert "latitude" in result.stderr


def test_the_benchmark_measures_every_program():
    result = run(PROJECT / "scripts/benchmark", "epochs", "--clients=2", "--epochs=20", "--rounds=1")
    assert result.returncode == 0, result.stderr
    rows = [line.split(" | ") for line in result.stdout.splitlines() if "µs" in line]
    assert [row[1] for row in rows] == ["gpsd", "locationd", "locationd behind gpsd", "floor"]
