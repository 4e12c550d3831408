"""LocationClient as another package's program sees it, against the real daemon."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness.client import MessageReader
from harness.iio import Magnetometer
from harness.nmea import Fix, stream, track
from harness.programs import PROJECT, program, stop

EQUATOR = "fixed:0,-1"


def swiftc(*arguments):
    modules = program("locationctl").parent / "Modules"
    if not modules.is_dir():
        pytest.skip("the programs under test are not in a build folder")
    status = subprocess.call(["swiftc", "-swift-version", "6", "-I", modules, *arguments])
    assert status == 0


@pytest.fixture(scope="module")
def executable(tmp_path_factory):
    build = program("locationctl").parent
    modules = ["LocationClient", "LocationProtocol", "LocationModel", "LocationSupport"]
    objects = [file for module in modules for file in (build / f"{module}.build").glob("*.swift.o")]
    path = tmp_path_factory.mktemp("swift") / "client"
    swiftc(Path(__file__).with_name("swift_client.swift"), *objects, "-static-stdlib", "-o", path)
    return path


@pytest.fixture
def scenario(executable, cleanup):
    def start(daemon, name, response_timeout=30):
        command = ["prlimit", "--nofile=256", executable, daemon.socket, name, str(response_timeout)]
        process = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        cleanup.callback(stop, process)
        return MessageReader(process.stdout.fileno())

    return start


def said(reader):
    return [f"{message['type']} {message['value']}" for message in reader.until_closed()]


def test_the_manuals_example_compiles(folder):
    (example,) = re.findall(r"```swift\n(.*?)```", (PROJECT / "docs/swift.md").read_text(), re.DOTALL)
    (folder / "main.swift").write_text(example)
    swiftc("-typecheck", "-warnings-as-errors", folder / "main.swift")


def test_calls_even_when_they_outnumber_the_descriptors(start_daemon, scenario):
    assert said(scenario(start_daemon(EQUATOR), "calls")) == [
        "longitude -1.0",
        "metres 111319.0",
        "sources 1",
        "regions 1499",
        "failure notFound",
        "failure invalidRequest",
        "failure invalidRequest",
    ]


def test_a_chosen_region_is_named_when_it_is_degraded(start_daemon, scenario):
    assert said(scenario(start_daemon(EQUATOR), "degraded")) == ["degraded pen"]


def test_each_topic_is_typed(start_daemon, replay, folder, scenario):
    Magnetometer(folder / "iio").point(90)
    daemon = start_daemon(replay(stream(track(Fix(), 600)), speed=10), iio_root=folder / "iio")
    assert said(scenario(daemon, "topics")) == ["latitude 47.25", "heading 90.0", "satellites 12", "compass true"]


def test_visits_and_significant_changes_are_typed(start_daemon, replay, scenario):
    rest = track(Fix(), 1200)
    daemon = start_daemon(replay(stream(rest + track(Fix(time=rest[-1].time, speed=20), 200)[1:])))
    daemon.connect().subscribe("location")
    daemon.wait_for_source("unavailable")
    assert said(scenario(daemon, "journal")) == ["visit arrival", "speed 20.0"]


def test_temporary_regions_come_back_after_a_crash_and_after_a_hang(start_daemon, scenario):
    daemon = start_daemon(EQUATOR)
    client = scenario(daemon, "temporary", response_timeout=2)
    client.next("enter", value="pen")
    daemon.kill()
    client.next("disconnected", value="closed")
    daemon.start()
    client.next("enter", value="pen")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        client.next("disconnected", value="unresponsive")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    client.next("enter", value="pen")
    client.take("connected", 3)
    assert daemon.connect().call("listRegions")["regions"] == []


def test_a_long_wait_for_a_fix_is_no_hang(start_daemon, receiver, scenario):
    assert said(scenario(start_daemon(receiver.uri), "patient", response_timeout=3)) == ["failure locationUnknown"]


def test_cancelling_ends_sequences_and_calls_and_frees_their_places(start_daemon, make_receiver, scenario):
    lines = said(scenario(start_daemon(make_receiver().uri), "cancel"))
    assert lines == ["failure none", *["failure CancellationError()"] * 100, "sources 1"]
