"""The whole service on a virtual clock. scripts/simulate runs more seeds."""

import os
import runpy
import subprocess

import pytest

from harness.programs import PROJECT, program

TABLE = runpy.run_path(str(PROJECT / "Tests/Simulation/faults.py"))


def simulate(*arguments):
    executable = program("locationd").with_name("Simulation")
    if not executable.exists():
        pytest.skip("the programs under test are not in a build folder")
    environment = {**os.environ, "SWIFT_DETERMINISTIC_HASHING": "1"}
    return subprocess.run([executable, *map(str, arguments)], capture_output=True, text=True, env=environment)


def test_no_seed_breaks_a_rule_and_every_kind_of_trouble_is_met():
    result = simulate(TABLE["SEEDS"])
    assert result.returncode == 0, result.stdout + result.stderr
    counts = dict(line.split(": ") for line in result.stdout.splitlines()[:-1])
    assert len(counts) == 14
    assert all(int(count) >= 20 for count in counts.values()), counts


def test_no_mixture_of_troubles_silences_an_anchor_watch_or_sounds_it_falsely():
    result = simulate("--anchor", TABLE["SEEDS"])
    assert result.returncode == 0, result.stdout + result.stderr
    counts = dict(line.split(": ") for line in result.stdout.splitlines()[:-1])
    troubles = [int(count) for what, count in counts.items() if what.startswith("boats with")]
    assert len(troubles) == 23
    assert min(troubles) >= 30, counts
    assert min(int(counts["boats that stayed"]), int(counts["drags told by an exit"])) >= 100, counts


def test_no_change_of_source_gives_a_false_event_or_keeps_the_receiver_running():
    result = simulate("--providers", TABLE["SEEDS"] // 4)
    assert result.returncode == 0, result.stdout + result.stderr
    counts = dict(line.split(": ") for line in result.stdout.splitlines()[:-1])
    assert len(counts) == 4
    assert all(int(count) >= 50 for count in counts.values()), counts


@pytest.mark.parametrize("fault", TABLE["FAULTS"], ids=lambda fault: fault.name)
def test_each_fault_can_still_be_put_in(fault):
    assert (PROJECT / "Sources" / fault.file).read_text().count(fault.right) == 1


def test_a_seed_gives_the_same_run_each_time():
    assert simulate(5, 77).stdout == simulate(5, 77).stdout != simulate(5, 78).stdout
