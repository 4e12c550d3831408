"""The bridges gpsd, nmea and chrony, with gpsd's own clients and the real chronyd."""

import contextlib
import itertools
import json
import os
import re
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest
from pytest import approx

from harness.bridge import Lines
from harness.chrony import Chrony
from harness.iio import Magnetometer
from harness.nmea import EPOCH, KNOT, Fix, epoch, sentence, stream, track
from harness.ports import free_port
from harness.programs import run, stop, tool
from harness.users import User
from harness.waiting import PATIENCE, wait_for

WATCH = b'?WATCH={"enable":true,"json":true};\n'
PLACE = Fix(latitude=-33.856784, longitude=151.215297, speed=2.5, course=271.5)


def lying(fix=PLACE, extra=b""):
    for count in itertools.count():
        yield epoch(replace(fix, time=fix.time + timedelta(seconds=count / 10)), (*EPOCH, "GST")) + extra


@pytest.fixture
def serve(make_bridge):
    def start(daemon, kind="gpsd"):
        port = free_port()
        bridge = make_bridge(daemon, kind, "--listen", f"127.0.0.1:{port}").start()
        bridge.port = port
        return bridge

    return start


@pytest.fixture
def connect(cleanup):
    return lambda bridge, request=b"": cleanup.enter_context(contextlib.closing(Lines(bridge.port, request)))


@pytest.fixture
def boat(start_daemon, receiver, serve):
    receiver.play(lying(extra=sentence("HEHDT,123.4,T")))
    return serve(start_daemon(receiver.uri))


def test_gpspipe_gets_every_class(boat):
    result = run(tool("gpspipe"), "-w", "-n", "40", f"127.0.0.1:{boat.port}")
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert [report["class"] for report in reports[:3]] == ["VERSION", "DEVICES", "WATCH"]
    last = {report["class"]: report for report in reports}
    expected = {"mode": 3, "lat": PLACE.latitude, "lon": PLACE.longitude, "altMSL": 420.5, "altHAE": 467.8}
    assert {key: last["TPV"][key] for key in expected} == approx(expected, abs=1e-6)
    assert (last["TPV"]["speed"], last["TPV"]["track"]) == approx((2.5, 271.5), abs=0.01)
    # The receiver says 1.5 m for one standard deviation of each axis, and gpsd's errors are 95% bounds.
    assert (last["TPV"]["epx"], last["TPV"]["eph"]) == approx((1.96 * 1.5, 2.45 * 1.5), rel=0.01)
    assert (last["SKY"]["nSat"], last["SKY"]["uSat"]) == (12, 8)
    assert last["ATT"]["heading"] == 123.4


@pytest.mark.parametrize("flag", ["-r", "-R"])
def test_gpspipe_gets_sentences_that_gpsdecode_reads_back(boat, flag):
    sentences = run(tool("gpspipe"), flag, "-n", "60", f"127.0.0.1:{boat.port}").stdout
    # After a GST, gpsd 3.22 turns a heading into JSON that is not valid.
    only = "".join(line + "\r\n" for line in sentences.splitlines()[:-1] if line.startswith("$GP"))
    last = {
        report["class"]: report for report in map(json.loads, run(tool("gpsdecode"), stdin=only).stdout.splitlines())
    }
    assert (last["TPV"]["lat"], last["TPV"]["lon"]) == approx((PLACE.latitude, PLACE.longitude), abs=1e-7)
    assert len(last["SKY"]["satellites"]) == 12


def test_gpxlogger_writes_points(boat, folder, cleanup):
    logger = subprocess.Popen([tool("gpxlogger"), "-e", "sockets", "-f", folder / "log.gpx", f"127.0.0.1:{boat.port}"])
    cleanup.callback(stop, logger)
    point = wait_for(
        lambda: (
            (folder / "log.gpx").exists() and re.search('lat="(.*?)" lon="(.*?)"', (folder / "log.gpx").read_text())
        ),
        "a point",
    )
    assert tuple(map(float, point.groups())) == approx((PLACE.latitude, PLACE.longitude), abs=1e-6)


def test_cgps_shows_the_fix_and_the_sky(boat, folder, cleanup):
    tmux = ["tmux", "-S", folder / "tmux", "-f", os.devnull]
    assert run(*tmux, "new-session", "-d", "-x", "120", "-y", "40", f"cgps -s 127.0.0.1:{boat.port}").returncode == 0
    cleanup.callback(run, *tmux, "kill-server")
    shown = ("3D FIX", "33.856784", "151.215297", "Seen 12/Used  8")
    wait_for(lambda: all(text in run(*tmux, "capture-pane", "-p").stdout for text in shown), "the screen of cgps")


def test_python_gps_has_a_fix(boat):
    script = f"""import gps
session = gps.gps(host="127.0.0.1", port={boat.port}, mode=gps.WATCH_ENABLE | gps.WATCH_NEWSTYLE)
while session.fix.mode < 3 or not session.satellites: session.read()
print(session.fix.latitude, session.fix.altMSL, session.satellites_used)"""
    result = run(sys.executable, "-c", script)
    assert [float(word) for word in result.stdout.split()] == approx([PLACE.latitude, 420.5, 8]), result.stderr


def test_a_request_ends_with_its_object_as_opencpn_sends_it(boat, connect):
    fields = connect(boat, b'?WATCH={"class":"WATCH", "nmea":true}').next(b"$GPRMC", b",A,").split(b",")
    assert fields[3:7] == [b"3351.407040", b"S", b"15112.917820", b"E"]
    assert float(fields[7]) == approx(2.5 / KNOT, abs=0.01)


def test_one_poll_gets_a_fix_and_ends(boat):
    reply = json.loads(run("nc", "-N", "127.0.0.1", str(boat.port), stdin="?POLL;").stdout.splitlines()[-1])
    assert reply["class"] == "POLL"
    assert reply["tpv"][0]["class"] == "TPV"
    assert reply["sky"][0]["class"] == "SKY"


def test_a_poll_gives_the_present_fix(boat, connect):
    client = connect(boat, WATCH)
    client.next(b'"mode":3')
    client.socket.sendall(b"?POLL;")
    assert json.loads(client.next(b"POLL"))["tpv"][0]["lat"] == approx(PLACE.latitude)


def test_bad_requests_get_errors_and_an_endless_one_ends_the_connection(boat, connect):
    client = connect(boat, b'?NOTHING;?WATCH={"json":"<b>"};?VERSION;')
    assert [json.loads(client.next())["class"] for _ in range(4)] == ["VERSION", "ERROR", "ERROR", "VERSION"]
    client.socket.sendall(b"?" * 1025)
    assert b"at most 1024 bytes" in client.rest()


@pytest.mark.parametrize(("kind", "fix", "loss"), [("gpsd", b'"mode":3', b'"mode":1'), ("nmea", b",A,", b"$GPRMC,,V,")])
def test_clients_are_told_of_a_lost_receiver_and_a_lost_daemon(start_daemon, receiver, serve, connect, kind, fix, loss):
    daemon, epochs = start_daemon(receiver.uri), lying()
    receiver.play(epochs)
    client = connect(serve(daemon, kind), WATCH)
    client.next(fix)
    receiver.pause()
    client.next(loss)
    receiver.play(epochs)
    client.next(fix)
    daemon.kill()
    client.next(loss)
    client.next(loss)
    daemon.start()
    client.next(fix)


def test_clients_are_told_of_a_daemon_that_hangs(start_daemon, serve, connect, cleanup):
    daemon = start_daemon("fixed:1,2")
    client = connect(serve(daemon), WATCH)
    client.next(b'"lat":1,')
    daemon.process.send_signal(signal.SIGSTOP)
    cleanup.callback(daemon.process.send_signal, signal.SIGCONT)
    client.next(b'"mode":1')


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")
def test_a_bridge_gets_what_its_user_may_see(start_daemon, make_bridge, cleanup, folder):
    folder.chmod(0o755)
    daemon, port = start_daemon("fixed:47.25,8.5"), free_port()
    make_bridge(daemon, "gpsd", "--listen", port, user=User(64_001)).start().wait_for_log("access allow 64001")
    client = cleanup.enter_context(contextlib.closing(Lines(port, WATCH)))
    assert b'"mode":1' in client.next(b"TPV")
    daemon.connect().call("setAccess", user=64_001, authorization="authorizedWhenInUse", approximate=True)
    assert len({client.next(b'"mode":2', b'"eph":4860') for _ in range(3)}) <= 2
    client.socket.sendall(b'?WATCH={"nmea":true}')
    assert b",E*" in client.next(b"$GPRMC")
    daemon.connect().call("setAccess", user=64_001, authorization="denied")
    client.next(b'"mode":1')


def test_an_old_fix_is_not_passed_off_as_the_present(start_daemon, receiver, serve, connect):
    daemon = start_daemon(receiver.uri)
    listener = daemon.listen()
    receiver.write(stream(track(PLACE, 3)))
    listener.next("error", code="locationUnknown")
    assert json.loads(connect(serve(daemon), WATCH).next(b"TPV"))["mode"] == 1


def test_clients_get_the_failover_and_the_compass(start_daemon, receiver, serve, connect, folder):
    Magnetometer(folder / "iio").point(90)
    daemon = start_daemon(receiver.uri, "fixed:-33.9,151.2", iio_root=folder / "iio")
    receiver.play(lying())
    client = connect(serve(daemon), b'?WATCH={"json":true,"nmea":true}')
    client.next(b'"lat":-33.856784')
    receiver.unplug()
    client.next(b'"lat":-33.9,', b'"status":8')
    assert json.loads(client.next(b"ATT", b'"heading"'))["heading"] == approx(102.85, abs=0.5)
    assert re.fullmatch(rb"\$HCHDG,90\.\d,,,12\.\d,E\*..\r\n", client.next(b"HDG"))


def test_a_course_is_not_passed_off_as_a_heading(start_daemon, receiver, serve, connect):
    daemon = start_daemon(receiver.uri)
    receiver.play(map(epoch, track(Fix(speed=10), 600)), period=0.05)
    client = connect(serve(daemon, "nmea"))
    daemon.connect().subscribe("heading").next("heading", source="course")
    assert not [line for line in (client.next() for _ in range(200)) if b"$HC" in line]


@pytest.mark.parametrize(("kind", "scheme"), [("gpsd", "gpsd"), ("nmea", "tcp")])
def test_another_daemon_reads_the_same_fix_from_it(start_daemon, receiver, serve, kind, scheme):
    first = start_daemon(receiver.uri)
    receiver.play(lying())
    second = start_daemon(f"{scheme}://127.0.0.1:{serve(first, kind).port}")
    original = first.connect().subscribe("location")
    copy = second.connect().subscribe("location").take("location", 20)[-1]
    same = original.next("location", timestamp=copy["timestamp"])
    for key in ("latitude", "longitude", "altitude", "ellipsoidalAltitude", "speed", "course", "horizontalAccuracy"):
        assert copy[key] == approx(same[key], abs=1e-7 if key.endswith("itude") else 0.01), key


def test_a_client_that_reads_gets_all_of_a_burst(start_daemon, receiver, serve, connect):
    daemon = start_daemon(receiver.uri)
    client = connect(serve(daemon), WATCH)
    daemon.wait_for_source("searching")
    fixes = track(PLACE, 200)
    receiver.play([stream(fixes)])
    assert [json.loads(client.next(b'"mode":3'))["time"] for _ in fixes] == [fix.timestamp for fix in fixes]


def test_a_stalled_client_delays_nobody_and_later_gets_whole_lines(start_daemon, receiver, serve, connect):
    daemon = start_daemon(receiver.uri)
    bridge = serve(daemon)
    stalled, quick = connect(bridge, b'?WATCH={"json":true,"nmea":true}'), connect(bridge, WATCH)
    daemon.wait_for_source("searching")
    fixes = track(PLACE, 3000)
    for start in range(0, len(fixes), 20):
        receiver.write(stream(fixes[start : start + 20]))
        quick.next(fixes[start + 18].timestamp.encode())
    receiver.play(lying(replace(fixes[-1].after(1), latitude=-33.5)))
    seen = itertools.takewhile(lambda line: b'"lat":-33.5,' not in line, iter(stalled.next, None))
    reports = [json.loads(line) for line in seen if not line.startswith(b"$")]
    assert 10 < sum(report["class"] == "TPV" for report in reports) < 2000


@pytest.mark.parametrize("kind", ["gpsd", "nmea"])
def test_the_receiver_rests_while_there_is_no_client(start_daemon, receiver, serve, connect, kind):
    daemon = start_daemon(receiver.uri, config="[location]\nlinger = 0\n")
    receiver.play(lying())
    bridge = serve(daemon, kind)
    client = connect(bridge, WATCH)
    daemon.wait_for_source("tracking")
    client.close()
    daemon.wait_for_source("idle")


@pytest.mark.parametrize("source", ["auto", "gpsd://127.0.0.1:{port}"])
def test_the_daemon_does_not_read_its_own_bridge(start_daemon, make_bridge, cleanup, source):
    port = free_port()
    sources = source.format(port=port), "fixed:1,2"
    daemon = start_daemon(*sources, config=f"[location]\ngpsd = 127.0.0.1:{port}\nlinger = 0\n")
    make_bridge(daemon, "gpsd", "--listen", port).start()
    for _ in range(2):
        with contextlib.closing(Lines(port, WATCH)) as client:
            client.next(b'"lat":1,')
            wait_for(lambda: "would be a loop" in daemon.sources()[0].get("reason", ""), "the refusal")
            client.next(b'"lat":1,')
            assert [each.get("active") for each in daemon.sources()] == [None, True]
        # The loop would keep the sources open for ever.
        daemon.wait_for_source("idle")
        daemon.restart()


@pytest.mark.parametrize(
    ("source", "flag", "address"),
    [("tcp://localhost:", "--listen", ""), ("udp://127.0.0.1:", "--send", "udp://127.0.0.1:")],
)
def test_the_nmea_bridge_refuses_to_feed_its_own_daemon(start_daemon, make_bridge, source, flag, address):
    port = free_port()
    result = make_bridge(start_daemon(f"{source}{port}"), "nmea", flag, f"{address}{port}").run()
    assert (result.returncode, "is a loop" in result.stderr) == (2, True)


def test_udp_has_one_sentence_in_each_datagram(start_daemon, receiver, make_bridge, cleanup):
    plotter = cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    plotter.bind(("127.0.0.1", 0))
    plotter.settimeout(PATIENCE)
    receiver.play(lying(extra=sentence("HEHDT,123.4,T")))
    make_bridge(start_daemon(receiver.uri), "nmea", "--send", f"udp://127.0.0.1:{plotter.getsockname()[1]}").start()
    datagrams = [plotter.recv(2000) for _ in range(100)]
    assert all(each == sentence(each[1:-5].decode()) and len(each) <= 82 for each in datagrams)
    assert {each[3:6] for each in datagrams} == {b"GGA", b"GSA", b"GST", b"VTG", b"RMC", b"GSV", b"HDG", b"HDT"}


def test_a_port_alone_is_on_the_loopback_interface(start_daemon, make_bridge):
    port = free_port()
    bridge = make_bridge(start_daemon("fixed:1,2"), "nmea", "--listen", port).start()
    with open(f"/proc/{bridge.process.pid}/net/tcp") as table:
        bound = [row[1] for row in map(str.split, table) if row[1].endswith(f":{port:04X}") and row[3] == "0A"]
    assert bound == [f"0100007F:{port:04X}"]
    assert "every user of this machine can see the position" in bridge.log


def test_a_port_that_is_taken_is_named(boat, start_daemon, make_bridge):
    result = make_bridge(start_daemon("fixed:1,2"), "gpsd", "--listen", boat.port).run()
    assert result.returncode == 1
    assert f"localhost:{boat.port}: address already in use" in result.stderr


@pytest.fixture
def chrony(folder, cleanup):
    return cleanup.enter_context(contextlib.closing(Chrony(folder / "chrony")))


def test_chrony_learns_that_the_clock_is_a_year_slow(start_daemon, receiver, make_bridge, chrony):
    year = timedelta(days=365)
    receiver.play(epoch(Fix(time=datetime.now(timezone.utc) + year)) for _ in itertools.count())
    make_bridge(start_daemon(receiver.uri), "chrony", "--sock", chrony.socket).start()
    wait_for(chrony.has_selected_it, "chrony to select the receiver")
    assert chrony.offsets()[0] == approx(year.total_seconds(), abs=PATIENCE)


def test_chrony_gets_no_date_that_came_from_the_systems_own_clock(start_daemon, receiver, make_bridge, chrony):
    receiver.play(epoch(fix, ["GGA"]) for fix in track(Fix(), 600))
    bridge = make_bridge(start_daemon(receiver.uri), "chrony", "--sock", chrony.socket).start()
    bridge.wait_for_log("the receiver states no date")
    assert chrony.offsets() == []


def test_chrony_gets_no_time_from_a_replay(start_daemon, replay, make_bridge, chrony):
    daemon = start_daemon(replay(stream(track(Fix(), 100)), speed=10, loop=True))
    make_bridge(daemon, "chrony", "--sock", chrony.socket).start().wait_for_log("the source is a replay")
    assert chrony.offsets() == []
