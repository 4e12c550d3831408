"""The schema itself. Every other test holds its traffic to it, through conftest.py."""

import json
import re
import socket

import jsonschema
import pytest

from harness import schema
from harness.client import Client
from harness.programs import PROJECT

DEFINITIONS = schema.SCHEMA["$defs"]
MANUAL = (PROJECT / "docs/protocol.md").read_text()


def test_it_is_a_schema():
    jsonschema.Draft202012Validator.check_schema(schema.SCHEMA)


def test_it_has_the_daemons_ops_and_request_fields(start_daemon):
    client = start_daemon("fixed:1,2").connect()
    ops = re.search("the ops are (.*?);", client.ask("?")["message"])[1].split(", ")
    assert sorted(ops) == sorted(DEFINITIONS["op"]["enum"])
    for op in ops:
        fields = set()
        for topic in [{"topic": name} for name in DEFINITIONS["topic"]["enum"]] if op == "subscribe" else [{}]:
            refusal = client.ask(op, **topic, **{"?" * 30: 1})["message"]
            fields |= set(refusal.split("the fields here are ")[1].split(", "))
        assert fields == set(DEFINITIONS[f"{op}Request"]["properties"])


def test_the_manual_names_every_field():
    manuals = MANUAL + (PROJECT / "docs/regions.md").read_text()
    fields = {field for definition in DEFINITIONS.values() for field in definition.get("properties", {})}
    assert {
        field for field in fields | set(DEFINITIONS["op"]["enum"]) if not re.search(f'[`"]{field}[`"]', manuals)
    } == set()


@pytest.mark.parametrize(
    "request_",
    [
        {"op": "subscribe", "distance": 5},
        {"op": "subscribe", "topic": "heading", "since": 0},
        {"op": "subscribe", "interval": 1},
        {"op": "addRegion", "identifier": "a", "latitude": 1, "longitude": 2},
        {"op": "distance", "to": {"latitude": 91, "longitude": 0}},
        {"op": "setAccess", "user": 5, "authorization": "restricted"},
    ],
)
def test_it_refuses_what_the_daemon_refuses(start_daemon, request_):
    assert start_daemon("fixed:1,2").connect().ask(**request_)["code"] == "invalidRequest"
    assert schema.faults(request_, "request")


@pytest.mark.parametrize("change", [{"extra": 1}, {"speed": None}, {"course": 360}, {"timestamp": "2026-03-14"}])
def test_the_harness_catches_a_message_that_strays(start_daemon, change, monkeypatch):
    monkeypatch.setattr(schema, "LOOKS", float("inf"))
    reply = start_daemon("fixed:1,2").connect().call("getLocation")
    reply["location"] |= change
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(json.dumps(reply).encode() + b"\n")
        with pytest.raises(AssertionError, match="does not allow"):
            Client(ours)
