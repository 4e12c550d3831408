"""RTK corrections: what the daemon writes to a port, and the bridge ntrip, with RTKLIB's caster and a scripted one."""

import base64
import contextlib
import itertools
import os
import socket
import ssl
import subprocess
import threading
import time
from datetime import timedelta

import pytest

from harness import rtcm
from harness.bridge import certificate
from harness.client import Client
from harness.commands import Commands
from harness.nmea import Fix, epoch, sentence, stream, track
from harness.programs import stop, tool
from harness.users import User
from harness.waiting import PATIENCE, wait_for

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")
FRAMES = rtcm.frames(12)
ALL = b"".join(FRAMES)


def at_rest():
    return (epoch(Fix(time=Fix().time + timedelta(seconds=count))) for count in itertools.count())


def send(client, data):
    return client.ask("sendCorrections", data=base64.b64encode(data).decode())


def collect(receiver, size):
    data = bytearray()
    wait_for(lambda: data.extend(receiver.read()) or len(data) >= size, f"{size} bytes at the receiver")
    return bytes(data)


@pytest.fixture
def rover(start_daemon, receiver):
    return start_daemon(f"{receiver.uri}?corrections&baud=115200")


def test_only_a_marked_source_is_written_to(start_daemon, make_receiver, folder, cleanup):
    plain, marked = make_receiver().plug(), make_receiver().plug()
    daemon = start_daemon(plain.uri, f"{marked.uri}?corrections")
    client, ctl = daemon.listen(), Commands(daemon.socket, folder, cleanup)
    daemon.wait_for_source("searching", index=1)
    assert "Corrections" in (text := ctl("status").stdout)
    assert "none has come" in text
    assert send(client, ALL)["type"] == "reply"
    assert collect(marked, len(ALL)) == ALL
    assert plain.read() == b""
    assert ["correctionAge" in source for source in daemon.sources()] == [False, True]
    wait_for(lambda: daemon.sources()[1]["correctionAge"] >= 0.3, "the corrections to age")
    assert " s old" in ctl("status").stdout

    modes = {}
    for number in os.listdir(f"/proc/{daemon.process.pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            link = f"/proc/{daemon.process.pid}/fd/{number}"
            modes[os.readlink(link)] = bool(os.lstat(link).st_mode & 0o200)
    assert (modes[plain.device], modes[marked.device]) == (False, True)


@pytest.mark.parametrize(
    "data",
    [
        FRAMES[0][:-1],
        FRAMES[0][:-1] + bytes([FRAMES[0][-1] ^ 1]),
        FRAMES[0] + b"\xb5\x62\x06\x04\x04\x00\xff\xff\x00\x00\x0c\x5d",
        sentence("PUBX,41,1,0007,0003,4800,0"),
        ALL * 3,
    ],
    ids=["cut", "damaged", "with a command", "a command", "too much"],
)
def test_anything_but_whole_frames_is_refused(rover, receiver, data):
    client = rover.listen()
    assert send(client, data)["code"] == "invalidRequest"
    send(client, FRAMES[1])
    assert collect(receiver, len(FRAMES[1])) == FRAMES[1]


def test_the_error_says_why_corrections_go_nowhere(start_daemon, rover):
    assert "?corrections" in send(start_daemon("fixed:1,2").connect(), ALL)["message"]
    assert "nobody wants a position" in send(rover.connect(), ALL)["message"]


def test_a_port_that_takes_nothing_holds_nothing_up_and_frames_stay_whole(rover, receiver):
    client, frames = rover.listen(), rtcm.frames(1000)
    answers = [send(client, frame) for frame in frames]
    assert "raise its baud rate" in answers[-1]["message"]
    receiver.write(stream(fixes := track(Fix(), 3)))
    client.next("location", timestamp=fixes[-1].timestamp)
    written = bytearray()
    wait_for(lambda: written.extend(receiver.read()) or written.endswith(frames[-1]), "the newest frame")
    kept = [frame for frame in frames if frame in written]
    assert b"".join(kept) == written
    assert len(kept) < len(frames)


@needs_root
def test_only_those_who_are_named_may_send(start_daemon, receiver, folder, cleanup):
    folder.chmod(0o755)
    daemon = start_daemon(f"{receiver.uri}?corrections", config="[access]\ngroup = 64999\ncorrections = 64001\n")
    daemon.listen()
    named, other = (
        cleanup.enter_context(contextlib.closing(Client(User(uid).sockets(daemon.socket)[0]))) for uid in (64001, 64002)
    )
    assert "`corrections` under [access]" in send(other, FRAMES[0])["message"]
    send(named, FRAMES[1])
    assert collect(receiver, len(FRAMES[1])) == FRAMES[1]


@needs_root
def test_a_port_that_may_not_be_written_still_gives_fixes_and_is_written_once_it_may(make_daemon, receiver, folder):
    folder.chmod(0o755)
    daemon = make_daemon(f"{receiver.uri}?corrections")
    os.chown(daemon.socket.parent, 64001, 64001)
    daemon.command = ["setpriv", "--reuid=64001", "--regid=64001", "--clear-groups", *daemon.command]
    os.chmod(receiver.device, 0o444)
    receiver.play(at_rest())
    client = daemon.start().listen()
    client.next("location")
    assert "may not be written" in send(client, ALL)["message"]
    os.chmod(receiver.device, 0o666)
    send(client, ALL)
    assert collect(receiver, len(ALL)) == ALL


@pytest.fixture
def str2str(make_receiver, make_bridge, rover, folder, cleanup):
    """RTKLIB's caster listens on every address, so it and the bridge get a network of their own."""
    base = make_receiver().plug()
    caster = [tool("str2str"), "-in", f"serial://{base.device.removeprefix('/dev/')}:115200", "-b", "1"]
    alone = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        'PATH=$PATH:/usr/sbin; ip link set lo up && exec "$@"',
        "sh",
    ]
    process = subprocess.Popen([*alone, *caster, "-out", "ntripc://rover:s3cret@:2101/BASE"], stderr=subprocess.DEVNULL)
    cleanup.callback(stop, process)
    wait_for(lambda: base.is_open_in(process.pid), "the caster")

    def connect(mount, password, *flags):
        (folder / "secret").write_text(password + "\n")
        url = f"ntrip://rover@127.0.0.1:2101/{mount}"
        bridge = make_bridge(rover, "ntrip", "--caster", url, "--password-file", folder / "secret", *flags)
        # It cannot tell us that it is ready from there.
        bridge.command = [
            "nsenter",
            f"--target={process.pid}",
            "--user",
            "--net",
            "--preserve-credentials",
            *bridge.command,
        ]
        return bridge.launch(), base

    return connect


@pytest.mark.parametrize("version", [1, 2])
def test_corrections_come_from_str2str_and_the_position_goes_to_it(str2str, receiver, version):
    receiver.play(at_rest())
    bridge, base = str2str("BASE", "s3cret", "--ntrip-version", version)
    heard = bytearray()
    wait_for(lambda: heard.extend(base.read()) or heard.endswith(b"\n"), "a GGA")
    assert b",4715.000000,N,00830.000000,E,1,08,0.9,420.50,M,47.30,M,," in heard
    damaged = FRAMES[0][:9] + b"?" + FRAMES[0][10:]
    base.write(b"noise" + damaged + ALL)
    assert collect(receiver, len(ALL)) == ALL
    assert "s3cret" not in bridge.log


def test_a_real_base_stations_stream_arrives_whole(str2str, receiver, shared):
    receiver.play(at_rest())
    _, base = str2str("BASE", "s3cret")
    wait_for(base.read, "a GGA")
    data = (shared / "ubx/corrections.rtcm3").read_bytes()
    expected = b"".join(rtcm.frames_in(data))
    # The recording begins in the middle of a frame.
    assert 0.95 * len(data) < len(expected) < len(data)
    base.play(data[start : start + 999] for start in range(0, len(data), 999))
    assert collect(receiver, len(expected)) == expected


@pytest.mark.parametrize(
    ("mount", "password", "said", "unsaid"),
    [("BASE", "wrong", "password", "mount"), ("BAS", "s3cret", "mount", "password")],
)
def test_a_wrong_password_is_told_from_an_unknown_mount(str2str, mount, password, said, unsaid):
    bridge, _ = str2str(mount, password)
    bridge.wait_for_log(said)
    assert unsaid not in bridge.log


class Caster:
    """Debian has no caster of version 2, and none with TLS."""

    def __init__(self, cleanup, context=None):
        self._cleanup, self._context = cleanup, context
        self._server = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._server.settimeout(PATIENCE)
        self.url = f"ntrip{'s' if context else ''}://127.0.0.1:{self._server.getsockname()[1]}"

    def accept(self, answer):
        """The connection, its lines, and the request's."""
        connection = self._server.accept()[0]
        connection.settimeout(PATIENCE)
        if self._context:
            connection = self._context.wrap_socket(connection, server_side=True)
        lines = self._cleanup.enter_context(self._cleanup.enter_context(connection).makefile("rb"))
        request = [line.decode().strip() for line in iter(lines.readline, b"\r\n")]
        connection.sendall(answer)
        return connection, lines, request


VERSION_2 = (
    b"HTTP/1.1 200 OK\r\nNtrip-Version: Ntrip/2.0\r\nContent-Type: gnss/data\r\nTransfer-Encoding: chunked\r\n\r\n"
)


def test_version_2_over_tls_with_a_gga_at_the_first_fix_and_every_ten_seconds(
    rover, receiver, make_bridge, folder, cleanup
):
    pem, key = certificate(folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    caster = Caster(cleanup, context)
    (folder / "secret").write_text("none")
    url = caster.url.replace("//", "//me@example.org@") + "/A%20B%0D%0AX:%201"
    make_bridge(rover, "ntrip", "--caster", url, "--password-file", folder / "secret", "--ca-file", pem).start()
    connection, lines, request = caster.accept(VERSION_2)
    assert request[0] == "GET /A%20B%0D%0AX:%201 HTTP/1.1"
    assert {
        "Ntrip-Version: Ntrip/2.0",
        "Authorization: Basic " + base64.b64encode(b"me@example.org:none").decode(),
    } <= set(request)
    rover.wait_for_source("searching")
    before = time.monotonic()
    receiver.play(at_rest())
    assert lines.readline().startswith(b"$GPGGA,1000")
    chunks = [ALL[start : start + 333] for start in range(0, len(ALL), 333)]
    connection.sendall(b"".join(b"%X\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks))
    assert collect(receiver, len(ALL)) == ALL
    assert lines.readline().startswith(b"$GPGGA")
    assert time.monotonic() - before >= 10


def test_a_certificate_that_is_not_trusted_gets_no_password(rover, make_bridge, folder, cleanup):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate(folder))
    caster = Caster(cleanup, context)
    bridge = make_bridge(rover, "ntrip", "--caster", caster.url + "/BASE").start()
    with pytest.raises(OSError, match=r"SSL|reset"):
        caster.accept(VERSION_2)
    bridge.wait_for_log("certificate cannot be verified")


def test_it_comes_back_after_longer_and_longer_pauses_and_joins_no_halves(rover, receiver, make_bridge, cleanup):
    caster = Caster(cleanup)
    make_bridge(rover, "ntrip", "--caster", caster.url + "/BASE").start()
    connection = caster.accept(b"")[0]
    for least in (0.75, 1.5, 3):
        connection.sendall(b"ICY 200 OK\r\n" + FRAMES[3][:10])
        before = time.monotonic()
        connection.shutdown(socket.SHUT_WR)
        connection = caster.accept(b"")[0]
        assert time.monotonic() - before >= least
    connection.sendall(b"ICY 200 OK\r\n" + FRAMES[3][10:] + ALL)
    assert collect(receiver, len(ALL)) == ALL


def test_a_stream_that_is_not_rtcm_3_is_named(rover, make_bridge, cleanup):
    caster = Caster(cleanup)
    bridge = make_bridge(rover, "ntrip", "--caster", caster.url + "/BASE").start()
    caster.accept(b"ICY 200 OK\r\n" + bytes(range(200)))
    bridge.wait_for_log("is not RTCM 3", timeout=30 + PATIENCE)


def test_the_nearest_mounts_are_listed_as_text(start_daemon, make_bridge, cleanup):
    caster = Caster(cleanup)
    rows = [
        "FAR;Perth;RTCM 3.2;;2;GPS;N;AUS;-31.95;115.86",
        "VRS;\x1b[2J;RTCM 3.2;;2;GPS;N;CHE;0.00;0.00",
        "NEAR;Zug;RTCM 3.3;;2;GPS+GAL;N;CHE;47.17;8.52",
    ]
    table = (
        "SOURCETABLE 200 OK\r\n\r\nCAS;x;2101\r\n"
        + "".join(f"STR;{row};1;0\r\n" for row in rows)
        + "ENDSOURCETABLE\r\n"
    )
    requests = []
    server = threading.Thread(target=lambda: requests.append(caster.accept(table.encode())[2]))
    server.start()
    result = make_bridge(start_daemon("fixed:47.25,8.5"), "ntrip", "--caster", caster.url, "--list").run()
    server.join()
    near, far, unplaced = (line.split() for line in result.stdout.splitlines()[1:])
    assert (near[:3], far[0], unplaced[:2]) == (["NEAR", "9.0", "km"], "FAR", ["VRS", "RTCM"])
    assert "\x1b" not in result.stdout
    assert not [line for line in requests[0] if "GGA" in line]
