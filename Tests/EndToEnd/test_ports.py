"""Serial ports as they really behave: unknown rates, other holders, and cables that come and go."""

import fcntl
import grp
import os
import pwd
import random
import select
import subprocess
import termios
from pathlib import Path

import pytest

from harness import ubx
from harness.nmea import Fix, epoch, stream, track
from harness.programs import run
from harness.waiting import wait_for

DRIVE = track(Fix(speed=3), 2000)


def master_of(receiver):
    return receiver._ends[0]


def speed_of(receiver):
    return termios.tcgetattr(master_of(receiver))[4]


def heard_at(receiver, baud, tried, noise_size=700, encode=epoch):
    """A pty has no line speed, so this is noise for as long as the port is set to another."""
    generator = random.Random(baud)
    for fix in DRIVE:
        tried.append(speed_of(receiver))
        yield encode(fix) if tried[-1] == getattr(termios, f"B{baud}") else generator.randbytes(noise_size)


def wait_for_reason(daemon, *phrases):
    wait_for(lambda: phrases[0] in daemon.sources()[0].get("reason", ""), phrases[0])
    shown = " ".join(run(*daemon.locationctl("status")).stdout.split())
    for phrase in phrases:
        assert phrase in shown


@pytest.mark.parametrize("baud", [4800, 38400, 921600])
def test_the_rate_is_found_and_remembered_and_nothing_is_written(start_daemon, receiver, baud):
    daemon = start_daemon(receiver.path)
    client = daemon.listen()
    receiver.play(heard_at(receiver, baud, []), period=0.2)
    client.next("location")
    assert daemon.sources()[0]["baud"] == baud

    receiver.pause()
    daemon.restart()
    settings = termios.tcgetattr(master_of(receiver))
    settings[4:6] = termios.B1200, termios.B1200
    termios.tcsetattr(master_of(receiver), termios.TCSANOW, settings)
    daemon.listen()
    assert speed_of(receiver) == getattr(termios, f"B{baud}")
    assert not select.select([master_of(receiver)], [], [], 0)[0]


def test_the_rate_of_a_receiver_that_sends_only_ubx_is_found(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    client = daemon.listen()
    receiver.play(heard_at(receiver, 38400, [], encode=ubx.epoch), period=0.2)
    client.next("location")
    assert daemon.sources()[0]["baud"] == 38400


def test_one_long_burst_of_noise_does_not_skip_rates(start_daemon, receiver):
    client, tried = start_daemon(receiver.path).listen(), []
    receiver.play(heard_at(receiver, 115200, tried, noise_size=4000), period=0.4)
    client.next("location")
    assert set(tried) <= {termios.B9600, termios.B4800, termios.B115200}


def test_the_search_starts_over_for_a_receiver_that_wakes_late(start_daemon, receiver):
    client, tried = start_daemon(receiver.path).listen(), []
    wait_for(lambda: speed_of(receiver) == termios.B115200, "the search to move on")
    receiver.play(heard_at(receiver, 9600, tried), period=0.2)
    client.next("location")
    assert termios.B921600 not in tried


def test_a_port_that_echoes_is_made_to_stop(start_daemon, receiver):
    settings = termios.tcgetattr(master_of(receiver))
    settings[0] |= termios.IXOFF
    settings[3] |= termios.ECHO | termios.ICANON
    termios.tcsetattr(master_of(receiver), termios.TCSANOW, settings)
    client = start_daemon(receiver.path).listen()
    receiver.write(stream(DRIVE[:5]))
    client.next("location", timestamp=DRIVE[4].timestamp)
    assert not select.select([master_of(receiver)], [], [], 0)[0]


def test_epochs_are_whole_at_4800_baud(start_daemon, receiver):
    client = start_daemon(f"{receiver.uri}?baud=4800").listen()
    data = stream(DRIVE[:5], ("GGA", "GSV", "GSA", "RMC"))
    receiver.play((data[start : start + 12] for start in range(0, len(data), 12)), period=12 / 480)
    locations = client.take("location", 5)
    assert [each["timestamp"] for each in locations] == [fix.timestamp for fix in DRIVE[:5]]
    assert all({"altitude", "speed", "verticalAccuracy"} <= each.keys() for each in locations)


def test_a_receiver_may_be_absent_and_unplugged(start_daemon, make_receiver):
    receiver = make_receiver()
    daemon = start_daemon(receiver.path)
    client = daemon.connect().subscribe("location")
    for latitude in (10, 20, 30):
        wait_for_reason(daemon, "no such device", "plug the receiver")
        receiver.plug().play(map(epoch, track(Fix(latitude=latitude), 500)))
        client.next("location", latitude=latitude)
        receiver.unplug()


@pytest.mark.parametrize("old_one_talks", [False, True])
def test_a_path_that_leads_elsewhere_is_followed(start_daemon, make_receiver, folder, old_one_talks):
    old, new, path = make_receiver().plug(), make_receiver().plug(), folder / "gps"
    path.symlink_to(old.device)
    client = start_daemon(path).listen()
    old.play(epoch(fix, ["RMC"]) for fix in track(Fix(latitude=10), 1000))
    client.next("location", latitude=10)
    if not old_one_talks:
        old.pause()
    new.play(epoch(fix, ["RMC"]) for fix in track(Fix(latitude=20), 1000))
    (folder / "next").symlink_to(new.device)
    (folder / "next").replace(path)
    client.next("location", latitude=20)


@pytest.mark.parametrize(
    ("claim", "release"),
    [
        (lambda port: fcntl.flock(port, fcntl.LOCK_EX), lambda port: fcntl.flock(port, fcntl.LOCK_UN)),
        (lambda port: fcntl.ioctl(port, termios.TIOCEXCL), lambda port: fcntl.ioctl(port, termios.TIOCNXCL)),
    ],
    ids=["flock", "exclusive"],
)
def test_a_held_port_is_left_alone_until_it_is_free(start_daemon, receiver, cleanup, claim, release):
    port = os.open(receiver.path, os.O_RDONLY | os.O_NOCTTY)
    cleanup.callback(os.close, port)
    claim(port)
    speed = speed_of(receiver)
    daemon = start_daemon(receiver.path)
    client = daemon.connect().subscribe("location")
    wait_for_reason(daemon, "held by another program", "fuser")
    assert speed_of(receiver) == speed

    release(port)
    receiver.play(map(epoch, DRIVE))
    client.next("location")


def test_a_port_is_not_shared_with_gpsd(start_daemon, start_gpsd, receiver):
    gpsd = start_gpsd(receiver)
    daemon = start_daemon(receiver.path)
    client = daemon.connect().subscribe("location")
    wait_for_reason(daemon, "held by gpsd", "gpsd://localhost")
    assert not receiver.is_open_in(daemon.process.pid)

    gpsd.close()
    receiver.play(map(epoch, DRIVE))
    client.next("location")


def read_calls(daemon):
    counts = dict(line.split(": ") for line in Path(f"/proc/{daemon.process.pid}/io").read_text().splitlines())
    return int(counts["syscr"])


@pytest.mark.parametrize("holder", ["another program", "gpsd"])
def test_retries_of_a_busy_port_do_not_scan_every_process(start_daemon, start_gpsd, receiver, folder, cleanup, holder):
    bystanders = 200
    for _ in range(bystanders):
        process = cleanup.enter_context(subprocess.Popen(["sleep", "600"]))
        cleanup.callback(process.kill)
    if holder == "gpsd":
        start_gpsd(receiver)
    else:
        port = os.open(receiver.path, os.O_RDONLY | os.O_NOCTTY)
        cleanup.callback(os.close, port)
        fcntl.flock(port, fcntl.LOCK_EX)
    path = folder / "gps"
    path.symlink_to(receiver.device)
    daemon = start_daemon(path)
    client = daemon.connect().subscribe("location")
    assert f"held by {holder}" in client.next("error")["message"]

    before = read_calls(daemon)
    # The daemon's own clock lets four retries pass, and the change of reason shows that it was still retrying.
    assert client.ask("getLocation", timeout=2)["code"] == "locationUnknown"
    path.unlink()
    client.wait(lambda message: "no such device" in message.get("message", ""), "the next retry")
    assert read_calls(daemon) - before < bystanders


def test_no_permission(make_daemon, receiver):
    os.chmod(receiver.device, 0)
    daemon = make_daemon(receiver.path)
    if os.geteuid() == 0:
        daemon.command[:0] = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    client = daemon.start().connect().subscribe("location")
    group_id = os.stat(receiver.device).st_gid
    group = grp.getgrgid(group_id).gr_name if group_id else "dialout"
    assert f"usermod -aG {group} {pwd.getpwuid(os.geteuid()).pw_name}`" in client.next("error")["message"]
    wait_for_reason(daemon, "permission denied", "usermod -aG")

    os.chmod(receiver.device, 0o666)
    receiver.play(map(epoch, DRIVE))
    client.next("location")


@pytest.mark.parametrize("road", ["serial", "gpsd"])
def test_silence_and_then_no_fix(start_daemon, start_gpsd, receiver, road):
    daemon = start_daemon(receiver.path if road == "serial" else start_gpsd(receiver).uri)
    client = daemon.listen()
    assert "is silent" in client.next("error")["message"]
    wait_for_reason(daemon, "is silent", "check the receiver")

    receiver.play(map(epoch, track(Fix(valid=False), 1000)))
    wait_for_reason(daemon, "has no fix", "view of the sky")


def test_a_binary_mode(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    daemon.listen()
    receiver.play([b"\xb5\x62\x01\x07\x5c\x00" + bytes(range(94))] * 1000)
    wait_for_reason(daemon, "bytes but no NMEA", "use gpsd")


def test_gpsd_without_a_device_and_then_not_running(start_daemon, start_gpsd, receiver, folder):
    gpsd = start_gpsd(control=folder / "gpsd.sock")
    daemon = start_daemon(gpsd.uri)
    client = daemon.connect().subscribe("location")
    wait_for_reason(daemon, "has no device", "/etc/default/gpsd")

    gpsd.hotplug("+", receiver)
    receiver.play(map(epoch, track(Fix(), 1000)))
    client.take("location", 3)
    gpsd.hotplug("-", receiver)
    wait_for_reason(daemon, "has no device", "/etc/default/gpsd")

    gpsd.close()
    wait_for_reason(daemon, "gpsd is not running", "systemctl start gpsd")


@pytest.mark.parametrize(
    "rubbish", [b"$GPGGA," + b"1" * 2_000_000, random.Random(1).randbytes(2_000_000)], ids=["endless line", "noise"]
)
def test_rubbish_is_counted_and_passed_over(start_daemon, receiver, rubbish):
    daemon = start_daemon(receiver.path)
    client = daemon.listen()
    receiver.write(rubbish + stream(DRIVE[:3]))
    assert [each["timestamp"] for each in client.take("location", 3)] == [fix.timestamp for fix in DRIVE[:3]]
    assert daemon.sources()[0]["discardedBytes"] > 0.98 * len(rubbish)
