"""Regions with requiredAccuracy and blindTime, and subscriptions to only some regions."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

from harness.client import MessageReader
from harness.journey import Journey, Vehicle, circle, names, settle
from harness.programs import run, stop
from harness.waiting import wait_for

POOR = {"hdop": 6}
STRICT = {"requiredAccuracy": 10, "blindTime": 20}
SHARP = {"margin": 0, "confirmTime": 0}


@pytest.fixture
def van(make_daemon, receiver):
    return Vehicle(make_daemon(receiver.path), receiver).start()


def own(events):
    """The monitoring events that name a region."""
    return names([event for event in events if "identifier" in event])


def drive(van, fixes):
    return own(van.drive(fixes, "monitoring"))


def greeting(van, **options):
    client = van.daemon.connect().subscribe("region", **options)
    settle(client)
    return own(client.drain("monitoring"))


def test_one_restored_for_each_degraded_through_kills_and_changes(van):
    journey = Journey()
    van.add(circle("mower", 100, **STRICT), circle("plain", 100))
    assert drive(van, journey.stay(5) + journey.stay(10, **POOR) + journey.stay(1)) == []
    (event,) = [each for each in van.drive(journey.stay(25, **POOR), "monitoring") if "identifier" in each]
    assert (own([event]), "worse than 10 m" in event["reason"]) == (["degraded mower"], True)

    van.cut_power()
    van.add(circle("mower", 120, **STRICT), circle("mower", 120, requiredAccuracy=9))
    van.send(journey.stay(2, **POOR))
    assert own(van.client.drain("monitoring")) == ["degraded mower"]
    for options in {}, {"since": 0}, {"since": event["sequence"]}:
        assert greeting(van, **options) == ["degraded mower"]
    assert greeting(van, identifiers=["plain"]) == []

    assert drive(van, journey.stay(2) + journey.stay(35, **POOR)) == ["restored mower", "degraded mower"]
    van.client.call("removeRegion", identifier="mower")
    assert "removed" in van.client.next("monitoring", event="restored")["reason"]
    van.cut_power()
    assert greeting(van, since=0) == ["degraded mower", "restored mower"] * 2


def test_silence_degrades_by_a_timer_and_a_temporary_region_tells_only_its_session(van):
    other = van.daemon.connect().subscribe("region")
    van.add(circle("stored", 100, blindTime=0), circle("mine", 100, blindTime=0, persistent=False))
    van.send(Journey().stay(3))
    assert "sequence" not in van.client.next("monitoring", event="degraded", identifier="mine")
    assert "sequence" in other.next("monitoring", event="degraded", identifier="stored")
    assert own(other.drain("monitoring")) == []
    assert greeting(van, since=0) == ["degraded stored"]


def test_a_greeting_may_be_longer_than_a_connection_holds(van):
    regions = [f"{number:0250}" for number in range(3000)]
    van.client.call("unsubscribe", topic="region")
    for name in regions:
        van.client.send({"op": "addRegion", **circle(name, 10, east=5000, **STRICT)})
    van.client.take("reply", len(regions))
    journey = Journey()
    van.drive(journey.stay(2) + journey.stay(25, **POOR))
    greeted = van.daemon.connect().subscribe("region")
    assert [greeted.next("monitoring", event="degraded")["identifier"] for _ in regions] == regions


def test_the_options_pass_through_the_configuration_flags_exports_and_imports(make_daemon, folder):
    section = "[region yard]\nlatitude = 1\nlongitude = 2\nradius = 9\nblind-time = 0\nrequired-accuracy = "
    assert "above 0" in make_daemon("fixed:1,2", config=section + "0").run().stderr
    daemon = make_daemon("fixed:1,2", config=section + "0.5").start()
    client = daemon.connect().subscribe("region")
    client.next("monitoring", event="degraded", identifier="yard")
    assert "above 0" in client.ask("addRegion", **circle("a", 10, requiredAccuracy=0))["message"]

    region = daemon.locationctl("region")
    run(*region, "add", "a", "1,2", "--radius", "5", "--required-accuracy", "2.5", "--blind-time", "7")
    (folder / "all.geojson").write_text(run(*region, "export").stdout)
    client.call("removeRegion", identifier="a")
    run(*region, "import", folder / "all.geojson")
    daemon.restart()
    listed = daemon.connect().call("listRegions")["regions"]
    assert [(each["requiredAccuracy"], each["blindTime"]) for each in listed] == [(2.5, 7), (0.5, 0)]


def test_identifiers_narrow_live_stored_late_and_temporary_events(van):
    journey = Journey()
    van.add(circle("a", 100, **SHARP), circle("b", 100, **SHARP))
    live = van.daemon.connect().subscribe("region", identifiers=["a", "t"])
    for name in "tu":
        live.call("addRegion", **circle(name, 100, persistent=False, **SHARP))
    van.drive(journey.stay(5))
    assert sorted(names(live.drain("region"))) == ["enter* a", "enter* t"]

    resource.prlimit(van.daemon.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    van.send(journey.go(300))
    van.client.next("region", identifier="b", durable=False)
    reader = van.daemon.connect().subscribe("region", since=0, identifiers=["b"])
    assert names(reader.take("region", 2)) == ["enter* b", "exit b"]
    assert reader.drain("region") == []
    assert sorted(names(live.drain("region"))) == ["exit a", "exit t"]


@pytest.mark.parametrize(
    ("fields", "cure"),
    [
        ({"identifiers": "a"}, "a list"),
        ({"identifiers": [""]}, "1 to 256 bytes"),
        ({"identifiers": ["a"] * 1001}, "at most 1000"),
        ({"identifiers": ["a"], "topic": "visit"}, '"topic":"region"'),
    ],
)
def test_bad_identifiers_are_refused(van, fields, cure):
    assert cure in van.client.ask("subscribe", **{"topic": "region"} | fields)["message"]


def test_a_client_that_reconnects_reads_a_new_journal_from_its_start(van, cleanup):
    journey = Journey()
    van.add(circle("old", 100, **SHARP))
    van.drive(journey.stay(5))
    watch = cleanup.enter_context(
        subprocess.Popen(van.daemon.locationctl("watch", "region", "--since", "0", "--json"), stdout=subprocess.PIPE)
    )
    cleanup.callback(stop, watch)
    printed = MessageReader(watch.stdout.fileno())
    printed.next("region", identifier="old")
    watch.send_signal(signal.SIGSTOP)
    try:
        van.daemon.stop()
        shutil.rmtree(van.daemon.state_dir)
        van.start().add(circle("new", 100, **SHARP))
        events = van.drive(journey.stay(5) + journey.go(200) + journey.go(0) + journey.stay(3))
    finally:
        watch.send_signal(signal.SIGCONT)
    assert printed.take("region", 3) == events


def test_a_trigger_on_blindness_retries_for_each_degraded_region_until_that_is_restored(van, folder, cleanup):
    van.add(
        circle("a", 100, **STRICT),
        circle("b", 100, requiredAccuracy=0.1, blindTime=20),
        circle("c", 9, east=5000, **STRICT),
    )
    calls, errors = folder / "calls", folder / "errors"
    calls.touch()
    flags = ["--name", "n", "--event", "blind", "--region", "a", "--region", "b", "--region", "typo"]
    script = f'echo "$LOCATION_EVENT $LOCATION_IDENTIFIER" >> {calls}; false'
    with errors.open("w") as log:
        trigger = subprocess.Popen(
            van.daemon.locationctl("on", *flags, "--", "sh", "-c", script),
            stderr=log,
            env=os.environ | {"XDG_STATE_HOME": str(folder)},
        )
    cleanup.callback(stop, trigger)
    wait_for(lambda: "typo" in errors.read_text(), "the trigger to listen")

    def count(region):
        return calls.read_text().splitlines().count(f"degraded {region}")

    journey = Journey()
    van.send(journey.stay(2) + journey.stay(25, **POOR) + journey.stay(2))
    wait_for(lambda: count("b") >= 2, "a retry")
    assert (count("a"), count("c")) == (1, 0)
    watch = cleanup.enter_context(
        subprocess.Popen(van.daemon.locationctl("watch", "region"), stdout=subprocess.PIPE, text=True)
    )
    cleanup.callback(stop, watch)
    assert "degraded    b  the fix is too poor" in next(line for line in watch.stdout if "degraded" in line)
