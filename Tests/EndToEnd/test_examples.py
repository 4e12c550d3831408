"""The programs in Examples/, against the real daemon."""

import os
import select
import subprocess

import pytest

from harness.journey import Journey
from harness.nmea import epoch, stream
from harness.programs import PROJECT, program, run, stop
from harness.waiting import PATIENCE

EXAMPLES = PROJECT / "Examples"
NAMES = ["fence.py", "follow.c", "follow.swift", "where.sh"]


def build(name, folder):
    source, executable = EXAMPLES / name, folder / "example"
    if name.endswith(".c"):
        subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", source, "-o", executable, "-lcjson"], check=True)
    elif name.endswith(".swift"):
        products = program("locationctl").parent
        if not (products / "Modules").is_dir():
            pytest.skip("the programs under test are not in a build folder")
        modules = ["LocationClient", "LocationProtocol", "LocationModel", "LocationSupport"]
        objects = [file for module in modules for file in (products / f"{module}.build").glob("*.swift.o")]
        flags = ["-swift-version", "6", "-warnings-as-errors", "-static-stdlib", "-I", products / "Modules"]
        subprocess.run(["swiftc", *flags, source, *objects, "-o", executable], check=True)
    else:
        return source
    return executable


def start(executable, daemon, cleanup):
    """Returns a function that reads the next line that the example prints."""
    environment = os.environ | {"LOCATIOND_SOCKET": str(daemon.socket)}
    process = cleanup.enter_context(subprocess.Popen([executable], env=environment, stdout=subprocess.PIPE, bufsize=0))
    cleanup.callback(stop, process)

    def read():
        assert select.select([process.stdout], [], [], PATIENCE)[0], "the example printed nothing"
        return process.stdout.readline().decode().strip()

    return read


def test_each_is_under_40_lines():
    assert sorted(file.name for file in EXAMPLES.iterdir() if file.suffix not in (".nmea", "")) == NAMES
    assert max(len((EXAMPLES / name).read_text().splitlines()) for name in NAMES) < 40


@pytest.mark.parametrize("name", NAMES)
def test_each_does_its_job_and_explains_a_refusal(name, start_daemon, receiver, folder, cleanup):
    executable, daemon, journey = build(name, folder), start_daemon(receiver.uri), Journey()
    daemon.listen()
    receiver.play(epoch(*journey.stay(1)) for _ in range(10_000))
    read = start(executable, daemon, cleanup)
    if name == "fence.py":
        assert read() == "enter"
        receiver.pause()
        receiver.write(stream(journey.go(300)))
        assert read() == "exit"
    else:
        assert [float(number) for number in read().split(",")] == [47.25, 8.5]
    receiver.pause()
    daemon.connect().call("setLocationServicesEnabled", enabled=False)
    refusal = run("env", f"LOCATIOND_SOCKET={daemon.socket}", executable)
    assert (refusal.returncode, refusal.stdout) == (1, "")
    assert "locationctl enable" in refusal.stderr
