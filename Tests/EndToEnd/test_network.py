"""NMEA over TCP and UDP."""

import socket
import subprocess
import sys

import pytest

from harness.nmea import Fix, epoch, stream, track
from harness.ports import free_port
from harness.programs import run
from harness.waiting import PATIENCE, wait_for

DRIVE = track(Fix(speed=3), 10)


@pytest.fixture
def server(cleanup):
    """Refuses connections until it is told to listen."""
    made = cleanup.enter_context(socket.socket())
    made.bind(("127.0.0.1", 0))
    made.settimeout(PATIENCE)
    return made


def uri(server, host="127.0.0.1", scheme="tcp"):
    return f"{scheme}://{host}:{server.getsockname()[1]}"


def expect(client, fixes):
    assert [each["timestamp"] for each in client.take("location", len(fixes))] == [fix.timestamp for fix in fixes]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_server_may_start_late_and_hang_up(start_daemon, server, host):
    client = start_daemon(uri(server, host)).connect().subscribe("location")
    assert "that the NMEA server is running" in client.next("error")["message"]
    server.listen()
    for fixes in (DRIVE[:5], DRIVE[5:]):
        with server.accept()[0] as peer:
            peer.sendall(stream(fixes))
        expect(client, fixes)


def test_a_silent_peer_is_reported_once_and_dialled_again(start_daemon, server):
    server.listen()
    daemon = start_daemon(uri(server))
    client = daemon.listen()
    with server.accept()[0] as first:
        first.sendall(stream(DRIVE[:5]))
        expect(client, DRIVE[:5])
        assert "is silent" in client.next("error")["message"]
        with server.accept()[0] as second:
            assert "is silent" in daemon.wait_for_source("searching")["reason"]
            second.sendall(stream(DRIVE[5:]))
            expect(client, DRIVE[5:])
    assert not [error for error in client.drain("error") if "closed" not in error["message"]]


@pytest.mark.parametrize(("scheme", "cause"), [("tcp", "bytes but no NMEA"), ("gpsd", "does not answer as gpsd does")])
def test_an_endless_line_from_the_wrong_server(start_daemon, server, scheme, cause):
    server.listen()
    daemon = start_daemon(uri(server, scheme=scheme))
    client = daemon.connect().subscribe("location")
    with server.accept()[0] as peer:
        peer.sendall(b"x" * 5_000_000)
        assert cause in client.next("error")["message"]
        wait_for(lambda: daemon.sources()[0]["discardedBytes"] > 4_900_000, "the count")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("cut", [lambda data: [data, b""], bytes.split], ids=["epochs", "bare sentences"])
def test_udp(start_daemon, host, cut):
    port = free_port()
    client = start_daemon(f"udp://{host}:{port}").listen()
    family, _, _, _, address = socket.getaddrinfo(host, port)[0]
    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        for fix in DRIVE:
            for datagram in cut(epoch(fix)):
                sender.sendto(datagram, address)
    expect(client, DRIVE)
    assert "is silent" in client.next("error")["message"]


SEND_TO_GROUP = """
import socket, sys
family, _, _, _, address = socket.getaddrinfo(sys.argv[1], 10110)[0]
with socket.socket(family, socket.SOCK_DGRAM) as sender:
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"boat")
    sender.sendto(sys.stdin.buffer.read(), address)
"""


@pytest.mark.parametrize("group", ["239.192.0.4", "ff05::1:4"])
def test_a_multicast_group_is_joined_even_on_an_interface_that_comes_later(make_daemon, group):
    private = ["unshare", "--user", "--map-root-user", "--net"]
    cable = "ip link add boat type veth peer name plotter && ip link set boat up && ip link set plotter up"
    cable += " && ip address add 10.9.0.1/24 dev boat && ip address add fd00::1/64 dev boat nodad"
    if run(*private, "sh", "-c", cable).returncode != 0:
        pytest.skip("this machine refuses private networks")
    daemon = make_daemon(f"udp://[{group}]:10110" if ":" in group else f"udp://{group}:10110")
    daemon.command[:0] = private
    client = daemon.start().listen()
    inside = ["nsenter", "--preserve-credentials", "--user", "--net", "--target", str(daemon.process.pid)]
    subprocess.run([*inside, "sh", "-c", cable], check=True)
    wait_for(lambda: group in run(*inside, "ip", "maddress", "show", "boat").stdout, "the membership")

    subprocess.run([*inside, sys.executable, "-c", SEND_TO_GROUP, group], input=stream(DRIVE), check=True)
    expect(client, DRIVE)
