"""LocationClient as another package's program sees it, against the real daemon."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness.client import MessageReader
from harness.iio import Magnetometer
from harness.nmea import Fix, epoch, stream, track
from harness.programs import PROJECT, stop
from harness.swift import build_client, swiftc

EQUATOR = "fixed:0,-1"


@pytest.fixture(scope="module")
def executable(tmp_path_factory):
    return build_client(Path(__file__).with_name("swift_client.swift"), tmp_path_factory.mktemp("swift"))


@pytest.fixture
def scenario(executable, cleanup):
    def start(daemon, name, response_timeout=30, descriptors=256):
        command = ["prlimit", f"--nofile={descriptors}", executable, daemon.socket, name, str(response_timeout)]
        process = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        cleanup.callback(stop, process)
        return MessageReader(process.stdout.fileno())

    return start


def said(reader):
    return [f"{message['type']} {message['value']}" for message in reader.until_closed()]


def test_the_manuals_examples_compile(folder):
    examples = re.findall(r"```swift\n(import .*?)```", (PROJECT / "docs/swift.md").read_text(), re.DOTALL)
    assert len(examples) == 4
    for example in examples:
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


def test_a_thousand_subscriptions_share_a_few_threads(start_daemon, scenario):
    client = scenario(start_daemon(EQUATOR), "crowd", descriptors=2000)
    client.next("sources", value="1")
    assert int(client.next("threads")["value"]) <= 2 * os.cpu_count() + 8


def test_a_monitor_tells_its_own_states_once_they_are_known_and_then_crossings(start_daemon, receiver, scenario):
    daemon = start_daemon(receiver.uri)
    daemon.connect().call("addRegion", identifier="home", latitude=0, longitude=-1, radius=9)
    client = scenario(daemon, "monitor")
    assert [client.next(name)["value"] for name in ("home", "shop")] == ["unknown "] * 2
    daemon.wait_for_source("searching")
    rest = track(Fix(latitude=0, longitude=-1), 12)
    receiver.write(stream(rest))
    assert [client.next(name)["value"] for name in ("home", "shop")] == ["inside ", "outside "]
    receiver.play(
        map(epoch, track(Fix(latitude=0, longitude=-1, time=rest[-1].time, speed=30, course=90), 40)[1:]), 0.01
    )
    assert [client.next(name)["value"] for name in ("home", "shop")] == ["outside exit", "inside enter"]
    assert client.pending == []
    daemon.connect().call("removeRegion", identifier="app/shop")
    assert client.next("shop")["value"] == "unknown "


def test_a_provider_is_fed_on_demand_across_a_restart_until_another_takes_over(start_daemon, scenario):
    daemon = start_daemon("provider:phone", config="[location]\nlinger = 0\n")
    client = scenario(daemon, "provide")
    for accuracy in (50, 100):
        listener = daemon.connect().subscribe("location", desiredAccuracy=accuracy)
        client.next("wanted", value=f"{accuracy}.0")
        client.next("failure", value="invalidRequest")
        assert listener.next("location")["horizontalAccuracy"] == 20
        daemon.kill()
        client.next("unwanted")
        daemon.start()
    daemon.connect().call("getLocation")
    daemon.connect().call("provide", name="phone")
    client.next("failure", value="denied")


def test_a_provider_that_has_returned_is_called_again(start_daemon, scenario):
    daemon = start_daemon("provider:phone")
    scenario(daemon, "renew")
    assert len({fix["timestamp"] for fix in daemon.connect().subscribe("location").take("location", 3)}) == 3


def test_conformances_that_a_user_added_to_the_release_still_compile(folder):
    (folder / "main.swift").write_text(
        """import Foundation
        import LocationClient
        extension Region: @retroactive Identifiable { public var id: String { identifier } }
        extension Region: @retroactive Encodable { public func encode(to encoder: any Encoder) {} }
        extension LocationError: @retroactive LocalizedError { public var errorDescription: String? { message } }
        _ = try await LocationManager(responseTimeout: .infinity).location(timeout: .zero)
        _ = try await LocationManager().history(from: nil)
        """
    )
    swiftc("-typecheck", "-suppress-warnings", folder / "main.swift")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may switch the history on")
def test_foundations_dates_and_errors_with_a_recording_that_is_restamped(start_daemon, replay, scenario):
    daemon = start_daemon(replay(stream(track(Fix(), 600)), speed=1) + "&now")
    assert said(scenario(daemon, "foundation")) == ["fresh true", "described true", "described true", "history 0"]
