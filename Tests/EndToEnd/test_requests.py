"""Framing, one-off requests, and bad requests."""

import contextlib
import itertools
import json
import random
import re
from dataclasses import replace

import pytest
from pytest import approx

from harness.nmea import EPOCH, Fix, epoch, stream, track

HERE = {"latitude": 47.25, "longitude": 8.5}
CIRCLE = {"op": "addRegion", "identifier": "home", **HERE, "radius": 100}


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("fixed:47.25,8.5")


def test_the_daemon_speaks_first(daemon):
    version = daemon.run("--version").stdout.split()[-1]
    assert daemon.connect().hello == {"type": "hello", "protocol": 1, "version": version, "try": {"op": "subscribe"}}


def test_crlf_blank_lines_and_ids(daemon):
    client = daemon.connect()
    ids = [0, -7, 2**53 + 1, "", 'quote " slash \\ line \n nul \0 é 🛰']
    client.send(b"".join(b"\r\n \n" + json.dumps({"op": "getStatus", "id": each}).encode() + b"\r\n" for each in ids))
    assert [client.answer()["id"] for _ in ids] == ids


def test_pipelined_requests_each_get_one_reply(daemon):
    client = daemon.connect()
    client.send(b"".join(b'{"op":"getStatus","id":%d}\n' % number for number in range(2000)))
    assert [reply["id"] for reply in client.take("reply", 2000)] == list(range(2000))
    assert client.drain("reply") == []


def test_subscribing_without_a_topic(daemon):
    client = daemon.connect()
    reply = client.call("subscribe", distanceFilter=0, headingFilter=5)
    assert (sorted(reply["topics"]), reply["sequence"]) == (["heading", "location", "region"], 0)
    client.next("location")
    assert [error for error in client.drain("error") if error["topic"] == "heading"] == []


@pytest.mark.parametrize("flags", ["-U", "-NU"])
def test_nc_streams_after_its_input_ends(daemon, flags):
    assert len(daemon.netcat({"op": "subscribe"}, flags=flags).take("location", 3)) == 3


def test_a_half_closed_nc_gets_its_answer_and_ends(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    netcat = daemon.netcat({"op": "getLocation"}, flags="-NU")
    daemon.wait_for_source("searching")
    receiver.write(epoch(Fix()))

    hello, reply = netcat.until_closed()
    assert (hello["type"], reply["op"], reply["location"]["latitude"]) == ("hello", "getLocation", 47.25)


def test_clients_that_vanish_harm_nobody(daemon):
    for data in (b'{"op":"subs', b'{"op":"subscribe"}\n', b'{"op":"getLocation"}\n', b'{"op":"getStatus"}\n' * 500):
        client = daemon.connect()
        client.send(data)
        client.close()
    assert len(daemon.connect().subscribe("location").take("location", 2)) == 2


def test_get_location_waits_for_the_desired_accuracy(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    client = daemon.connect()
    client.send({"op": "getLocation", "desiredAccuracy": 10})
    daemon.wait_for_source("searching")
    fixes = [replace(fix, sigma=sigma) for fix, sigma in zip(track(Fix(), 4), (50, 20, 2, 1), strict=True)]
    receiver.write(stream(fixes, [*EPOCH, "GST"]))
    assert client.answer()["location"]["timestamp"] == fixes[2].timestamp


def test_get_location_times_out_with_the_best_it_saw(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    client = daemon.connect()
    client.send({"op": "getLocation", "desiredAccuracy": 10, "timeout": 4})
    daemon.wait_for_source("searching")
    fixes = [replace(fix, sigma=sigma) for fix, sigma in zip(track(Fix(), 4), (50, 20, 30, 40), strict=True)]
    receiver.write(stream(fixes, [*EPOCH, "GST"]))

    error = client.answer()
    assert (error["code"], error["location"]["timestamp"]) == ("accuracyNotReached", fixes[1].timestamp)


def test_get_location_takes_the_last_fix_only_if_it_is_young_enough(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    client = daemon.connect()
    assert client.ask("getLocation", timeout=0.2)["code"] == "locationUnknown"

    witness = daemon.listen()
    receiver.write(epoch(Fix()))
    witness.next("location")
    assert client.call("getLocation", maximumAge=600)["location"]["timestamp"] == Fix().timestamp
    assert client.ask("getLocation", maximumAge=0, timeout=0.2)["code"] == "locationUnknown"


@pytest.mark.parametrize(
    ("start", "end", "distance", "bearing"),
    [
        pytest.param((0, 0), (0, 1), 111_319.4908, 90, id="a degree of the equator"),
        pytest.param((0, -179.5), (0, 179.5), 111_319.4908, 270, id="across the antimeridian"),
        pytest.param((0, 8), (90, 8), 10_001_965.7293, 0, id="a quarter meridian"),
    ],
)
def test_distance(daemon, start, end, distance, bearing):
    ends = {name: {"latitude": at[0], "longitude": at[1]} for name, at in (("from", start), ("to", end))}
    reply = daemon.connect().call("distance", **ends)
    assert (reply["distance"], reply["bearing"]) == approx((distance, bearing), abs=0.001)


def test_distance_from_here(daemon):
    reply = daemon.connect().call("distance", to=Fix().moved(100, 225).coordinate)
    assert (reply["distance"], reply["bearing"]) == approx((100, 225), abs=0.01)


BAD_REQUESTS = [
    ({"op": "subscribe", "distance": 5}, "distanceFilter"),
    ({"op": "subscribe", "topic": "weather"}, "topic"),
    ({"op": "subscribe", "distanceFilter": -1}, "distanceFilter"),
    ({"op": "subscribe", "distanceFilter": "50"}, "distanceFilter"),
    ({"op": "subscribe", "minimumInterval": True}, "minimumInterval"),
    ({"op": "subscribe", "desiredAccuracy": "perfect"}, "desiredAccuracy"),
    ({"op": "subscribe", "topic": "location", "headingFilter": 5}, "headingFilter"),
    ({"op": "subscribe", "topic": "region", "since": 1e30}, "since"),
    ({"op": "getLocation", "timeout": -1}, "timeout"),
    ({"op": "getStatus", "verbose": True}, "verbose"),
    ({"op": "distance"}, "to"),
    ({"op": "distance", "to": {"latitude": 91, "longitude": 0}}, "latitude"),
    ({"op": "removeRegion"}, "identifier"),
    ({**CIRCLE, "radius": 0}, "radius"),
    ({**CIRCLE, "longitude": 181}, "longitude"),
    ({**CIRCLE, "identifier": ""}, "identifier"),
    ({**CIRCLE, "identifier": "é" * 129}, "identifier"),
    ({"op": "listRegions", "limit": 0}, "limit"),
    ({"op": "teleport"}, "subscribe"),
    ({}, "op"),
]


def test_a_bad_request_names_its_field_and_the_connection_lives(daemon):
    client = daemon.connect()
    for number, (request, word) in enumerate(BAD_REQUESTS):
        client.send({**request, "id": number})
        error = client.answer()
        assert (error["type"], error.get("id"), error.get("code")) == ("error", number, "invalidRequest"), request
        assert word in error["message"], request
    assert client.call("listRegions")["regions"] == []


def test_a_line_that_is_not_a_request_gets_the_list_of_ops(daemon):
    client = daemon.connect()
    for line in (b"help", b"[]", b"42", b'{"op":', b"\xff\xfe\0", b'{"op":"getStatus"} x', b"GET / HTTP/1.1"):
        client.send(line + b"\n")
        error = client.answer()
        assert error["code"] == "invalidRequest", line
        assert all(op in error["message"] for op in ("subscribe", "getLocation", "addRegion")), line
    client.call("getStatus")


@pytest.mark.parametrize("line", [b" " * (4 << 20) + b"{}", b'{"op":' + b"[" * 33 + b"]" * 33 + b"}"], ids=len)
def test_a_request_past_a_limit_is_refused(daemon, line):
    client = daemon.connect()
    client.send(line[:-1])
    with contextlib.suppress(BrokenPipeError):
        client.send(line[-1:] + b"\n")
    assert client.answer()["code"] == "limitExceeded"
    daemon.connect().call("getStatus")


def test_no_value_traps_the_daemon(daemon):
    extremes = ["0", "-0.0", "-1", "1e-320", "1e18", "1e308", "1e999", str(2**63 - 1), str(2**63), "null", "[]", '""']
    extremes += ['"\\ud800"', '"\\u0000"', "{}"]
    fields = {
        '"op":"subscribe"': ["desiredAccuracy", "distanceFilter", "minimumInterval", "headingFilter", "since", "id"],
        '"op":"subscribe","topic":"status"': ["interval"],
        '"op":"getLocation"': ["desiredAccuracy", "maximumAge", "timeout"],
        '"op":"listRegions"': ["after", "limit"],
        '"op":"addRegion","identifier":"a","latitude":47.25,"longitude":8.5': ["radius"],
        json.dumps(CIRCLE)[1:-1]: ["margin", "confirmTime", "dwellTime", "requiredAccuracy", "blindTime", "persistent"],
    }
    clients = []
    for start, names in fields.items():
        for name, extreme in itertools.product(names, extremes):
            # An own connection and region for each, so that every accepted value also meets a fix.
            unique = re.sub('"identifier": ?"[a-z]+"', f'"identifier":"{len(clients)}"', start)
            clients.append(daemon.connect())
            clients[-1].send(f'{{{unique},"{name}":{extreme}}}\n'.encode())
    daemon.connect().subscribe("location").take("location", 3)
    for client in clients:
        client.call("getStatus")


def test_every_damaged_request_gets_exactly_one_answer(daemon):
    generator = random.Random(1)
    client = daemon.connect()
    for _ in range(1000):
        line = bytearray(json.dumps(generator.choice(BAD_REQUESTS)[0]).encode())
        for _ in range(generator.randint(1, 3)):
            line.insert(generator.randrange(len(line)), generator.choice(b'{}[]":,\\-e.9u\0\xc3\xff'))
        client.send(bytes(line) + b"\n")
        client.answer()
    assert client.drain("reply") + [error for error in client.drain("error") if "topic" not in error] == []
