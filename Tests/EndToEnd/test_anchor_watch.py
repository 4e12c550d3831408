"""locationctl anchor and locationctl alarm, as a sailor uses them."""

import array
import contextlib
import itertools
import os
import signal
from pathlib import Path

import pytest

from harness.journey import CENTRE
from harness.nmea import sentence
from harness.waiting import wait_for

# Notes its start, and whether another copy was running.
SIREN = ["sh", "-c", 'mkdir lock || echo twice >> faults; echo "$LOCATION_CAUSE" >> sounded; sleep 1.2; rmdir lock']
ENDLESS = ["sh", "-c", "sleep 600 & echo $! >> sounded; wait"]


def sound(ctl, yacht, *arguments):
    process = ctl.start("alarm", "sound", *arguments)
    wait_for(lambda: yacht.alarms()["listeners"], "the sounder")
    return process


def has_ended(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    return True


def test_dropping_says_where_it_sounds_and_that_nobody_listens(ctl, yacht):
    assert "no anchor down" in ctl("anchor", "status", status=6).stderr
    result = ctl("anchor", "drop")
    assert "armed; it sounds beyond about 46 m" in result.stdout
    assert "NOBODY IS LISTENING" in result.stderr
    sound(ctl, yacht, "--", "true")
    assert ctl("anchor", "drop", "--radius", "130ft").stderr == "locationctl: this replaces the anchor that was down\n"
    (status,) = ctl.objects("anchor", "status")
    assert (status["armed"], status["radius"], status["listeners"], status["alarm"]) == (True, 39.624, 1, "outside")
    ctl("anchor", "raise")
    assert yacht.client.call("listRegions")["regions"] == []


def test_the_anchor_lies_along_the_bearing_or_the_heading_but_never_the_course(ctl, yacht, journey):
    (dropped,) = ctl.objects("anchor", "drop", "--distance", "30m", "--bearing", "310")
    assert (round(dropped["distance"], 2), round(dropped["bearing"])) == (30, 310)
    assert "add --bearing" in ctl("anchor", "set", "--distance", "20", status=1).stderr
    yacht.lie(journey, sentence("HEHDT,45.0,T"))
    (moved,) = ctl.objects("anchor", "set", "--distance", "20")
    assert (round(moved["distance"], 2), round(moved["bearing"]), moved["armed"]) == (20, 45, True)


def test_setting_changes_one_thing_and_stays_armed(ctl, yacht, journey):
    (dropped,) = ctl.objects("anchor", "drop", "--snooze-time", "60")
    yacht.drag(journey, 30)
    (wider,) = ctl.objects("anchor", "set", "--radius", "0.03nm")
    assert (wider["longitude"], wider["radius"], wider["snoozeTime"]) == (dropped["longitude"], 55.56, 60)
    place = CENTRE.moved(10, 90)
    (moved,) = ctl.objects("anchor", "set", f"{place.latitude},{place.longitude}")
    assert (round(moved["distance"]), moved["radius"], moved["armed"]) == (20, 55.56, True)
    assert yacht.alarms()["alarms"] == []
    assert "DRAGGING" in ctl("anchor", "set", "--radius", "5", status=1).stdout


def test_a_command_repeats_one_at_a_time_until_it_is_acknowledged(ctl, yacht, journey):
    sound(ctl, yacht, "--", *SIREN)
    ctl("anchor", "drop")
    yacht.drag(journey, 100)
    wait_for(lambda: len(ctl.lines("sounded")) >= 3, "three runs")
    assert (set(ctl.lines("sounded")), ctl.lines("faults")) == ({"outside"}, [])
    assert "raised" in ctl("alarm", "list").stdout
    assert ctl("alarm", "acknowledge").stdout == "Acknowledged anchor\n"
    assert ctl("alarm", "acknowledge").stdout == "No alarm is raised.\n"


@pytest.mark.parametrize("ending", ["acknowledge", "raise", "drop", "interrupt"])
def test_the_noise_ends_with_all_that_it_started(ctl, yacht, journey, ending):
    ctl("anchor", "drop")
    yacht.drag(journey, 100)
    # It starts late, as after a power cut.
    sounder = sound(ctl, yacht, "--", *ENDLESS)
    (pid,) = wait_for(lambda: ctl.lines("sounded"), "the noise")
    if ending == "interrupt":
        sounder.terminate()
        assert sounder.wait() == -signal.SIGTERM
    else:
        ctl("alarm" if ending == "acknowledge" else "anchor", ending)
    wait_for(lambda: has_ended(pid), "silence")
    assert ctl.lines("sounded") == [pid]


@pytest.mark.parametrize("loss", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_daemon_sounds_until_it_is_back(ctl, yacht, loss):
    sound(ctl, yacht, "--", *ENDLESS)
    os.kill(yacht.daemon.process.pid, loss)
    (pid,) = wait_for(lambda: ctl.lines("sounded"), "the noise")
    yacht.daemon.process.kill()
    yacht.daemon.process.wait()
    yacht.daemon.process = None
    yacht.start()
    wait_for(lambda: has_ended(pid), "silence")


def test_a_daemon_that_keeps_crashing_sounds_although_it_is_soon_back(ctl, yacht):
    sound(ctl, yacht, "--", "sh", "-c", 'echo "$LOCATION_REASON" >> sounded')
    for _ in range(3):
        yacht.cut_power()
        wait_for(lambda: yacht.alarms()["listeners"], "the sounder")
    wait_for(lambda: "again and again" in "".join(ctl.lines("sounded")), "the noise")


def test_blindness_adds_up_across_crashes_and_is_never_called_armed(ctl, yacht):
    ctl("anchor", "drop", "--blind-time", "12")
    yacht.receiver.pause()
    yacht.client.next("monitoring", event="blind")

    def crash_and_look():
        yacht.cut_power()
        assert not ctl.objects("anchor", "status")[0]["armed"]
        yacht.client.next("monitoring", event="blind")
        return yacht.alarms()["alarms"]

    assert [alarm["cause"] for alarm in wait_for(crash_and_look, "the alarm")] == ["blind"]


def test_switching_location_services_off_sounds_and_can_be_acknowledged(ctl, yacht):
    sound(ctl, yacht, "--", *ENDLESS)
    ctl("anchor", "drop", "--blind-time", "3")
    ctl("disable")
    (pid,) = wait_for(lambda: ctl.lines("sounded"), "the noise")
    assert "BLIND: location services are switched off" in ctl("anchor", "status").stdout
    ctl("alarm", "acknowledge")
    wait_for(lambda: has_ended(pid), "silence")


def test_the_tone_reaches_alsa_for_a_test_alarm(ctl, yacht, folder):
    assert "NOBODY IS LISTENING" in ctl("alarm", "test", status=1).stderr
    (folder / ".asoundrc").write_text(f'pcm.!default {{ type file; slave.pcm null; file "{folder}/heard" }}')
    sound(ctl, yacht)
    assert ctl.objects("alarm", "test", "--duration", "2") == [{"listeners": 1, "acknowledged": False}]
    wait_for(lambda: (folder / "heard").stat().st_size >= 2 * 96_000, "two tones")
    second = array.array("h", (folder / "heard").read_bytes()[:96_000])
    rises = [sum(a <= 0 < b for a, b in itertools.pairwise(second[at : at + 9600])) for at in range(0, 48_000, 9600)]
    assert ([round(count / 10) for count in rises], max(second) > 29_000) == ([10, 21, 10, 21, 0], True)
    assert (yacht.client.call("listRegions")["regions"], yacht.alarms()["alarms"]) == ([], [])
    assert yacht.journal() == []


def test_an_interrupted_test_leaves_no_alarm_behind(ctl, yacht):
    sound(ctl, yacht, "--", "true")
    test = ctl.start("alarm", "test", "--duration", "600")
    wait_for(lambda: yacht.alarms()["alarms"], "the alarm")
    test.terminate()
    assert (test.wait(), yacht.alarms()["alarms"]) == (-signal.SIGTERM, [])
    test = ctl.start("alarm", "test", "--duration", "600")
    wait_for(lambda: yacht.alarms()["alarms"], "the alarm")
    test.kill()
    ctl("alarm", "acknowledge")
    assert yacht.client.call("listRegions")["regions"] == []


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("anchor drop --radius 1,5km", 2, "--radius"),
        ("anchor drop --radius 3fathoms", 2, "--radius"),
        ("anchor drop --bearing 10", 2, "needs --distance"),
        ("anchor drop --distance 50 --bearing 10", 2, "larger --radius"),
        ("anchor drop --accuracy 0.1 --timeout 0.5", 5, "raise --accuracy"),
        ("anchor set", 2, "nothing is to change"),
        ("anchor set --here 1,2", 2, "one place"),
        ("anchor set --radius 50", 6, "no anchor down"),
        ("anchor raise", 6, "no anchor down"),
        ("alarm acknowledge anchor", 6, "`locationctl alarm list`"),
        ("alarm sound --device nothing", 1, "aplay -L"),
        ("alarm sound -- nothing", 2, "not a program"),
        ("alarm sound --device null -- true", 2, "only without"),
    ],
)
def test_a_mistake_is_named_and_sets_nothing(ctl, yacht, arguments, status, cause):
    assert cause in ctl(*arguments.split(), status=status).stderr
    assert yacht.client.call("listRegions")["regions"] == []


def test_regions_show_their_state_and_their_blindness(ctl, yacht):
    far = CENTRE.moved(500, 90)
    added = ctl("region", "add", "reef", f"{far.latitude},{far.longitude}", "--radius", "0.1km", "--alarm", "inside")
    assert added.stdout.endswith("State: outside\n")
    ctl("region", "add", "r", "--here", "--radius", "50")
    assert "400.0 m outside" in ctl("region", "show", "reef").stdout
    assert [ctl.objects("region", "show", name)[0]["state"] for name in ("r", "reef")] == ["inside", "outside"]
    for command in ("region", "list"), ("status",):
        assert "±3.6 m, standard" in ctl(*command).stdout
    assert "0.0 kn" in ctl("where", "--speed-unit", "knots").stdout
    assert "400.0 m outside" in ctl("watch", "proximity", "--region", "reef", "-n", "1").stdout
    yacht.receiver.pause()
    yacht.client.next("monitoring", event="blind")
    for command in ("region", "list"), ("region", "show", "r"), ("status", "--no-wake"):
        assert "BLIND" in ctl(*command).stdout
    assert "State: unknown, but BLIND" in ctl("region", "add", "far", "1,2", "--radius", "5").stdout
    assert len(ctl.objects("region", "remove", "--all")) == 3
    assert ctl("region", "show", "r", status=6).stdout == ""
