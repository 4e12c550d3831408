"""Each limit of docs/protocol.md from both sides, with the daemon's memory and CPU time capped by the kernel."""

import asyncio
import json
import math
import os
import random
import re
import resource
import signal
import socket

import pytest

from harness.client import MessageReader
from harness.pressure import MIB, Gauge, circles, lines, list_identifiers, pipeline, polygon
from harness.programs import PROJECT
from harness.users import User
from harness.waiting import wait_for

GROUP = 64_900
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")


@pytest.fixture
def capped(start_daemon, receiver, folder, monkeypatch):
    # Holding this many messages to the schema would take minutes.
    monkeypatch.setattr("harness.client.inspectors", [])

    def start(mebibytes, cpu_seconds=10):
        daemon = start_daemon(receiver.uri, config=f"[access]\ngroup = {GROUP}\n")
        for each in folder, daemon.socket.parent:
            each.chmod(0o755)
        Gauge(daemon).cap(mebibytes * MIB, cpu_seconds)
        return daemon

    return start


@pytest.fixture
def many_descriptors():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < 4400:
        pytest.skip("the limit of open files is too low")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def assert_refused(answer, limit):
    assert answer.get("code") == "limitExceeded", answer
    assert limit in answer["message"]


def padded(length):
    return b'{"op":"getStatus"'.ljust(length - 1) + b"}"


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_line_may_have_4_mib_and_not_a_byte_more(capped, ending):
    client = capped(48).connect()
    client.send(padded(4 * MIB) + ending)
    assert client.answer()["type"] == "reply"
    client.send(padded(4 * MIB + 1) + ending)
    assert_refused(client.answer(), "4 MiB")
    client.call("getStatus")


def test_an_endless_line_is_refused_once_and_before_its_end(capped):
    client = capped(32).connect()
    client.send(b"x" * 5 * MIB)
    assert_refused(client.answer(), "4 MiB")
    for _ in range(200):
        client.send(b"x" * MIB)
    client.send(b"\n")
    client.call("getStatus")
    assert not client.pending


@pytest.mark.parametrize(("depth", "code"), [(32, "invalidRequest"), (33, "limitExceeded"), (MIB, "limitExceeded")])
def test_nesting(capped, depth, code):
    client = capped(32).connect()
    client.send(b'{"op":"getStatus","x":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}\n")
    assert client.answer()["code"] == code


def geometry(coordinates):
    return b'"op":"addRegion","identifier":"a","geometry":{"type":"MultiPolygon","coordinates":[%b]}' % coordinates


ACCENTS = "\u0301\u0323".encode()
COSTLY = {
    "keys": lambda: b'"op":"getStatus",' + b",".join(b'"%x":0' % n for n in range(400_000)),
    "numbers": lambda: b'"op":"getStatus","id":[' + b"0," * 2_000_000 + b"0]",
    "digits": lambda: b'"op":"getLocation","timeout":' + b"9" * 4_000_000,
    "accents in a key": lambda: b'"op":"getStatus","e%b":0' % (ACCENTS * 1_000_000),
    "accents in a value": lambda: b'"op":"e%b"' % (ACCENTS * 1_000_000),
    "accents in a topic": lambda: b'"op":"subscribe","topic":"e%b"' % (ACCENTS * 1_000_000),
    "empty polygons": lambda: geometry(b"[]," * 1_390_000 + b"[]"),
    "one point": lambda: geometry(b"[[" + b"[0,0]," * 690_000 + b"[0,0]]]"),
}


@pytest.mark.parametrize("name", COSTLY)
def test_the_costliest_lines_below_the_limit_are_answered(capped, name):
    client = capped(320).connect()
    client.send(b"{%b}\n" % COSTLY[name]())
    answer = client.answer()
    assert answer["code"] == "invalidRequest"
    assert len(answer["message"]) < 500


def crossing_combs(teeth):
    comb = [
        (x, y)
        for n in range(0, 2 * teeth, 2)
        for x, y in [(n, 2 * teeth), (n + 1, 2 * teeth), (n + 1, -1), (n + 2, -1)]
    ]
    ring = [(x / 1e4, y / 1e4) for x, y in [(0, -2), *comb, (2 * teeth, -2), (0, -2)]]
    return {"type": "MultiPolygon", "coordinates": [[ring], [[(y, x) for x, y in ring]]]}


def test_parts_that_would_merge_into_a_huge_polygon_are_refused_before_that(capped):
    client = capped(128).connect()
    assert_refused(client.ask("addRegion", identifier="grid", geometry=crossing_combs(200)), "cross")
    client.call("addRegion", identifier="grid", geometry=crossing_combs(20))


def test_a_polygon_that_would_take_minutes_to_check_is_refused(capped):
    client = capped(128).connect()
    client.send(b"{%b}\n" % geometry(b",".join([b"[[[0,0],[1,0],[0,1]]]"] * 30_000)))
    assert_refused(client.answer(), "pairs of edges")
    # A coast that one long edge closes is no such polygon.
    coast = [[n / 10_000, n / 10_000 + 0.001 + n % 2 / 5000] for n in range(60_000)]
    client.send(b"{%b}\n" % geometry(json.dumps([[[6, 6], [0, 0], *coast]]).encode()))
    assert client.answer()["type"] == "reply"


def test_one_users_unfinished_requests_may_take_16_mib(capped):
    daemon = capped(80)
    clients = [daemon.connect() for _ in range(24)]
    for client in clients:
        client.send(padded(3 * MIB))
    answers = []
    for client in clients:
        client.send(b"\n")
        answers.append(client.answer())
    refusals = [answer for answer in answers if answer["type"] == "error"]
    assert len(refusals) in (19, 20)
    for refusal in refusals:
        assert_refused(refusal, "16 MiB")
    clients[-1].send(padded(3 * MIB) + b"\n")
    assert clients[-1].answer()["type"] == "reply"


def test_the_start_of_a_next_line_does_not_keep_the_last_ones_memory(capped):
    daemon = capped(64)
    for _ in range(40):
        client = daemon.connect()
        client.send(padded(3 * MIB))
        client.send(b"\n{")
        assert client.answer()["type"] == "reply"


def test_200000_regions(capped):
    daemon = capped(200, cpu_seconds=60)
    client = daemon.connect()
    *added, refused = pipeline(client, circles(200_001, persistent=False), 200_001)
    assert set(added) == {b'{"type":"reply","op":"addRegion"}\n'}
    assert_refused(json.loads(refused), "200000 regions")
    assert list_identifiers(client) == sorted(f"place {n}" for n in range(200_000))
    client.call("addRegion", identifier="place 7", latitude=1, longitude=1, radius=1, persistent=False)
    other = daemon.connect()
    assert_refused(other.ask("addRegion", identifier="new", latitude=1, longitude=1, radius=1), "200000 regions")
    client.close()
    wait_for(lambda: "code" not in other.ask("addRegion", identifier="new", latitude=1, longitude=1, radius=1), "room")


def test_pages_stay_in_order_as_regions_of_each_kind_come_and_go(start_daemon, receiver):
    config = "[region 5 configured]\nlatitude = 1\nlongitude = 1\nradius = 1\n"
    client = start_daemon(receiver.uri, config=config).connect()
    chance, names = random.Random(7), set()
    for share_added in 0.9, 0.5, 0:
        requests = []
        for number in chance.sample(range(3000), 2900):
            request = {"op": "removeRegion", "identifier": str(number)}
            names.discard(str(number))
            if chance.random() < share_added:
                names.add(str(number))
                request |= {"op": "addRegion", "latitude": 1, "longitude": 1, "radius": 1, "persistent": number % 3 > 0}
            requests.append(request)
        pipeline(client, lines(requests), len(requests))
        assert list_identifiers(client, limit=97) == sorted([*names, "5 configured"])


def test_2000000_vertices(capped):
    client = capped(640, cpu_seconds=60).connect()
    line = lines([polygon("NAME", 125_000, persistent=False)])
    for number in range(16):
        client.send(line.replace(b"NAME", b"%d" % number))
        assert client.answer()["type"] == "reply"
    client.send(lines([polygon("triangle", 3)]))
    assert_refused(client.answer(), "2000000 vertices")
    client.call("removeRegion", identifier="0")
    client.send(lines([polygon("triangle", 3)]))
    assert client.answer()["type"] == "reply"


@pytest.mark.parametrize(("identifier", "kind"), [("é" * 128, "reply"), ("é" * 128 + "e", "error"), ("", "error")])
def test_an_identifier_has_1_to_256_bytes(capped, identifier, kind):
    answer = capped(32).connect().ask("addRegion", identifier=identifier, latitude=0, longitude=0, radius=1)
    assert answer["type"] == kind


def test_1024_requests_may_wait_for_a_fix(capped):
    client = capped(32).connect()
    client.send(lines({"op": "getLocation", "id": number} for number in range(1025)))
    answer = client.answer()
    assert answer["id"] == 1024
    assert_refused(answer, "1024")


@pytest.fixture
def connect(cleanup):
    def connect(daemon, user, count):
        sockets = [cleanup.enter_context(each) for each in user.sockets(daemon.socket, count)]
        for each in sockets:
            assert MessageReader(each.fileno()).next()["type"] == "hello"
        return sockets

    return connect


def refusal(daemon, user):
    with user.sockets(daemon.socket)[0] as peer:
        return MessageReader(peer.fileno()).until_closed()[-1]


def is_served(peer):
    peer.sendall(b'{"op":"getStatus"}\n')
    return MessageReader(peer.fileno()).next()["type"] == "reply"


@needs_root
def test_2048_connections_for_a_user_and_4096_in_all(capped, connect, many_descriptors):
    daemon = capped(32, cpu_seconds=3)
    first, second, third = (User(uid, GROUP) for uid in (64_001, 64_002, 64_003))
    held = connect(daemon, first, 2048)
    assert_refused(refusal(daemon, first), "2048 connections")
    held += connect(daemon, second, 2048)
    assert_refused(refusal(daemon, third), "4096 connections")
    assert all(map(is_served, held))
    held[0].shutdown(socket.SHUT_WR)
    assert held[0].recv(1) == b""
    assert is_served(*connect(daemon, third, 1))
    gauge = Gauge(daemon)
    os.kill(gauge.pid, signal.SIGSTOP)
    for peer in held:
        peer.close()
    os.kill(gauge.pid, signal.SIGCONT)
    wait_for(lambda: gauge.descriptors < 100, "all to be closed")


@needs_root
def test_users_who_are_not_authorized_get_fewer_and_smaller(capped, connect):
    daemon = capped(32)
    held = connect(daemon, User(64_000), 16)
    assert_refused(refusal(daemon, User(64_000)), "16 connections")
    for uid in range(64_001, 64_016):
        held += connect(daemon, User(uid), 16)
    assert_refused(refusal(daemon, User(64_016)), "256 connections")
    held[0].sendall(padded(4096) + b"\n" + padded(4097) + b"\n")
    reader = MessageReader(held[0].fileno())
    assert reader.next()["type"] == "reply"
    assert_refused(reader.next(), "4 KiB")
    daemon.connect().call("getStatus")


def test_the_manuals_line_limit_lets_asyncio_read_the_longest_list(start_daemon):
    daemon = start_daemon("fixed:1,2")
    client = daemon.connect()
    for number in range(1000):
        client.send({"op": "addRegion", "identifier": f"{number:0>256}", "latitude": 1, "longitude": 2, "radius": 3})
    client.take("reply", 1000)
    ring = [[round(math.cos(step / 26_000), 7), round(math.sin(step / 26_000), 7)] for step in range(163_000)]
    client.call("addRegion", identifier="large", geometry={"type": "Polygon", "coordinates": [ring + ring[:1]]})
    mebibytes = int(re.search(r"limit=(\d+) << 20", (PROJECT / "docs/protocol.md").read_text())[1])

    async def read():
        reader, writer = await asyncio.open_unix_connection(daemon.socket, limit=mebibytes << 20)
        writer.write(b'{"op":"listRegions","limit":10000}\n')
        lines = [await reader.readline() for _ in range(2)]
        writer.close()
        return lines[1]

    assert len(asyncio.run(read())) > 4_000_000
