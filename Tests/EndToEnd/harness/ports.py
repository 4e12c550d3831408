"""Loopback ports for the servers that tests start."""

import itertools
import os
import socket

_BLOCK = 200
# Each worker has a block below the range that the kernel hands out, so a port stays a test's while its server is down.
_first = 20_000 + _BLOCK * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_candidates = itertools.cycle(range(_first, _first + _BLOCK))


def free_port() -> int:
    for port in itertools.islice(_candidates, _BLOCK):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return port
    raise OSError(f"ports {_first} to {_first + _BLOCK - 1} are all in use")
