#!/usr/bin/env python3
"""Draws a circle of 100 m round the present position, and prints each crossing."""

import json
import os
import socket
import sys

daemon = socket.socket(socket.AF_UNIX)
daemon.connect(os.environ.get("LOCATIOND_SOCKET", "/run/locationd/locationd.sock"))


def send(**request: object) -> None:
    daemon.sendall(json.dumps(request).encode() + b"\n")


send(op="getLocation")
for line in daemon.makefile(encoding="utf-8"):
    match json.loads(line):
        case {"type": "reply", "op": "getLocation", "location": here}:
            centre = {"latitude": here["latitude"], "longitude": here["longitude"]}
            send(op="subscribe", topic="region")
            # A region that is not persistent ends with this connection.
            send(op="addRegion", identifier="fence", radius=100, persistent=False, **centre)
        case {"type": "region", "identifier": "fence", "event": event}:
            print(event, flush=True)
        case {"type": "monitoring", "event": event}:
            print(event, file=sys.stderr)
        case {"type": "error", "message": message} as error:
            if "topic" not in error or error["code"] == "denied":
                sys.exit(message)
            print(message, file=sys.stderr)
sys.exit("locationd has gone")
