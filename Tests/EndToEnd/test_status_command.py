"""locationctl status: its diagnosis of idle sources, and --watch in a real terminal and in a pipe."""

import itertools
import re
import shlex
import subprocess

import pytest

from harness.nmea import Fix, epoch, stream, track
from harness.programs import run, stop
from harness.waiting import wait_for


@pytest.fixture
def driving(start_daemon, replay):
    return start_daemon(replay(stream(track(Fix(), 600)), speed=5, loop=True))


@pytest.fixture
def terminal(folder, cleanup):
    def tmux(*arguments):
        return run("tmux", "-u", "-f", "/dev/null", "-S", folder / "tmux", *arguments).stdout

    def start(daemon, columns, rows):
        tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), "sh")
        cleanup.callback(tmux, "kill-server")
        tmux("send-keys", shlex.join(map(str, daemon.locationctl("status", "--watch"))), "Enter")
        return tmux

    return start


def screen_with(tmux, pattern):
    return wait_for(lambda: re.search(pattern, text := tmux("capture-pane", "-p")) and text, pattern)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", None), (b"\xb5\x62\x01\x07" * 20, "gpsd"), (epoch(Fix(valid=False)), "no fix")]
)
def test_an_idle_source_is_opened_and_diagnosed(start_daemon, receiver, data, cause):
    daemon = start_daemon(f"{receiver.uri}?baud=9600")
    assert re.search(r"State +idle", run(*daemon.locationctl("status", "--no-wake")).stdout)
    assert daemon.sources()[0]["state"] == "idle"
    receiver.play(itertools.repeat(data), period=0.5)
    text = run(*daemon.locationctl("status")).stdout
    assert re.search(rf"Reason +.*{receiver.path}.*;", text)
    assert cause is None or cause in text


def test_a_working_source_shows_as_tracking(start_daemon):
    daemon = start_daemon("fixed:1,2", config="[location]\nlinger=0")
    assert "tracking" in run(*daemon.locationctl("status")).stdout


def test_a_look_does_not_start_a_replay(driving):
    assert re.search(r"State +idle", run(*driving.locationctl("status")).stdout)


@pytest.mark.parametrize(("columns", "rows", "bars"), [(80, 24, 12), (80, 13, 12), (34, 14, 3)])
def test_watch_fits_the_window_and_restores_it(driving, terminal, columns, rows, bars):
    tmux = terminal(driving, columns, rows)
    text = screen_with(tmux, r"gps +1 +46 #+")
    print(text)
    assert re.match(r"Fix +standard\nPosition +47.2500000,8.5000000\nAge +\d+\.\d s\nAccuracy +±\d", text)
    assert len(re.findall(r"gps +\d+ +\d+ [#-]+", text)) >= bars
    modes = ("display-message", "-p", "#{alternate_on} #{cursor_flag}")
    for keys, expected in [(["C-z"], "0 1"), (["fg", "Enter"], "1 0"), (["C-c"], "0 1")]:
        tmux("send-keys", *keys)
        wait_for(lambda expected=expected: tmux(*modes).strip() == expected, f"the modes after {keys}")


def test_watch_shows_a_lost_fix_and_a_lost_daemon(start_daemon, receiver, terminal):
    daemon = start_daemon(receiver.path)
    tmux = terminal(daemon, 60, 20)
    daemon.wait_for_source("searching")
    receiver.write(stream(track(Fix(), 3)))
    print(screen_with(tmux, r"(?s)Fix +lost.*Reason.*Age +\d+\.\d s"))
    daemon.stop()
    screen_with(tmux, r"Fix +none\nDaemon ")


def test_watch_in_a_pipe_prints_plain_blocks(driving, cleanup):
    process = cleanup.enter_context(subprocess.Popen(driving.locationctl("status", "--watch"), stdout=subprocess.PIPE))
    cleanup.callback(stop, process)
    text = b"".join(itertools.islice(process.stdout, 50)).decode()
    assert "\x1b" not in text
    assert re.search(r"(?s)\n\nFix +standard\n.*gps +23 +24 -+\n", text)


def test_columns_line_up_for_wide_and_combining_characters(start_daemon):
    daemon = start_daemon("fixed:1,2")
    for name in ["東京駅前", "cafe\u0301"]:
        run(*daemon.locationctl("region", "add", name, "5,5", "--radius", "10"))
    text = run(*daemon.locationctl("region", "list")).stdout
    assert re.search(r"^NAME {6}STATE", text)
    assert re.search(r"\n東京駅前 {2}\w", text)
    assert re.search("\ncafe\u0301 {6}\\w", text)
