"""locationctl record, read back by gpsbabel and by the daemon."""

import csv
import signal
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from harness.nmea import Fix, epoch, stream, track
from harness.programs import run, stop
from harness.waiting import PATIENCE, wait_for

DRIVE = track(Fix(latitude=-33.857, longitude=0.00001, speed=10, course=270), 100)


@pytest.fixture
def gpx(folder):
    return folder / "track.gpx"


def command(daemon, path, *options):
    return daemon.locationctl("record", path, *options)


def segments(path):
    return [len(segment) for segment in ElementTree.parse(path).findall(".//{*}trkseg")]


def babel(path):
    result = run("gpsbabel", "-t", "-i", "gpx", "-f", path, "-o", "unicsv,utc=0", "-F", "-")
    assert result.returncode == 0, result
    return list(csv.DictReader(result.stdout.splitlines()))


def wait_for_points(path, count):
    wait_for(lambda: path.exists() and path.read_text().count("</trkpt>") >= count, f"{count} points")


@pytest.fixture
def recorder(cleanup):
    def start(daemon, path):
        process = subprocess.Popen(
            command(daemon, path), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        cleanup.callback(stop, process)
        return process

    return start


def test_gpsbabel_and_replay_read_back_every_point(start_daemon, replay, gpx):
    assert run(*command(start_daemon(replay(stream(DRIVE))), gpx, "-n", "100")).returncode == 0
    assert segments(gpx) == [100]
    client = start_daemon(f"replay:{gpx}?speed=0").connect().subscribe("location")
    for fix, row in zip(DRIVE, babel(gpx), strict=True):
        position = pytest.approx((fix.latitude, fix.longitude), abs=1e-6)
        assert (float(row["Latitude"]), float(row["Longitude"])) == position
        assert (float(row["Altitude"]), row["Time"]) == (fix.altitude, f"{fix.time:%T}")
        event = client.next(type="location")
        assert (event["latitude"], event["longitude"]) == position
        assert (event["timestamp"], event["course"]) == (fix.timestamp, 270)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_file_is_whole_after_a_signal(start_daemon, replay, recorder, gpx, ending):
    process = recorder(start_daemon(replay(stream(DRIVE), speed=20, loop=True)), gpx)
    wait_for_points(gpx, 5)
    process.send_signal(ending)
    assert process.wait(PATIENCE) == -ending
    assert len(babel(gpx)) >= 5


REST = track(replace(DRIVE[9], speed=0), 60)


@pytest.mark.parametrize(
    ("fixes", "options", "expected"),
    [
        (DRIVE[:10] + DRIVE[40:45], [], [10, 5]),
        (DRIVE[:10] + DRIVE[15:20], [], [15]),
        (DRIVE, ["--minimum-interval", "30"], [4]),
        (DRIVE[:9] + REST + track(replace(REST[-1], speed=10), 7)[1:], ["--distance-filter", "25"], [6]),
        (DRIVE[:10] + DRIVE[40:45], ["--distance-filter", "25"], [4, 2]),
    ],
)
def test_a_gap_starts_a_segment_and_a_filter_does_not(start_daemon, replay, gpx, fixes, options, expected):
    result = run(*command(start_daemon(replay(stream(fixes))), gpx, "-n", str(sum(expected)), *options))
    assert (result.returncode, segments(gpx)) == (0, expected)


def test_a_restart_of_the_daemon_starts_a_segment(start_daemon, receiver, recorder, gpx):
    daemon = start_daemon(receiver.path)
    recorder(daemon, gpx)
    daemon.wait_for_source("searching")
    receiver.write(stream(DRIVE[:3]))
    wait_for_points(gpx, 3)
    daemon.restart()
    daemon.wait_for_source("searching")
    receiver.write(epoch(DRIVE[3]))
    wait_for_points(gpx, 4)
    assert segments(gpx) == [3, 1]


def test_a_file_is_replaced_only_when_asked(start_daemon, gpx):
    daemon = start_daemon("fixed:1,2")
    gpx.write_text("precious" * 1000)
    result = run(*command(daemon, gpx, "-n", "1"))
    assert (result.returncode, gpx.read_text()) == (1, "precious" * 1000)
    assert "--force" in result.stderr
    assert run(*command(daemon, gpx, "-n", "1", "--force")).returncode == 0
    assert segments(gpx) == [1]


def test_no_daemon_leaves_no_file(make_daemon, gpx):
    assert run(*command(make_daemon("fixed:1,2"), gpx)).returncode == 3
    assert not gpx.exists()


def test_running_out_of_room_is_reported_and_leaves_the_file_whole(start_daemon, replay, gpx):
    result = run("prlimit", "--fsize=4000", *command(start_daemon(replay(stream(DRIVE))), gpx))
    assert result.returncode == 1
    assert "make room" in result.stderr
    assert len(babel(gpx)) > 5
