"""Clients of the daemon's socket: one of our own, and a real nc."""

import itertools
import json
import os
import select
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .programs import stop
from .waiting import PATIENCE

Message = dict[str, Any]

# These see each message from a daemon, and each request that `ask` got a reply to. The benchmarks add none.
inspectors: list[Callable[[Message], None]] = []


def _reject_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


class MessageReader:
    """Reads JSON lines from a descriptor. What a wait passes over stays in `pending`, in order."""

    def __init__(self, descriptor: int, inspectors: Sequence[Callable[[Message], None]] = ()) -> None:
        self._inspectors = inspectors
        self.pending: list[Message] = []
        self._descriptor = descriptor
        self._unfinished = b""

    def wait(self, matches: Callable[[Message], bool], what: str, timeout: float = PATIENCE) -> Message:
        """Removes and returns the first message that matches."""
        deadline = time.monotonic() + timeout
        for index in itertools.count():
            while index == len(self.pending):
                if not self._read(deadline, what):
                    raise EOFError(f"closed before {what}; the last messages were {self.pending[-5:]}")
            if matches(self.pending[index]):
                break
        return self.pending.pop(index)

    def next(self, kind: str | None = None, /, **fields: Any) -> Message:
        """Removes and returns the first message of this type that has these fields."""
        wanted = fields if kind is None else {"type": kind, **fields}
        return self.wait(lambda message: wanted.items() <= message.items(), f"a message with {wanted}")

    def take(self, kind: str, count: int) -> list[Message]:
        return [self.next(kind) for _ in range(count)]

    def through(self, kind: str, /, **fields: Any) -> list[Message]:
        """Removes and returns the messages of this type up to and including the first that has these fields."""
        messages = [self.next(kind)]
        while not fields.items() <= messages[-1].items():
            messages.append(self.next(kind))
        return messages

    def until_closed(self) -> list[Message]:
        deadline = time.monotonic() + PATIENCE
        while self._read(deadline, "the end of the connection"):
            pass
        messages, self.pending = self.pending, []
        return messages

    def _read(self, deadline: float, what: str) -> bool:
        remaining = deadline - time.monotonic()
        poll = select.poll()
        poll.register(self._descriptor, select.POLLIN)
        if remaining <= 0 or not poll.poll(remaining * 1000):
            raise TimeoutError(f"waited in vain for {what}; the last messages were {self.pending[-5:]}")
        try:
            data = os.read(self._descriptor, 1 << 16)
        except ConnectionResetError:
            return False
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        messages = [json.loads(line.decode(), parse_constant=_reject_constant) for line in lines]
        self._inspect(messages)
        self.pending += messages
        return bool(data)

    def _inspect(self, lines: list[Message]) -> None:
        for inspect in self._inspectors:
            for line in lines:
                inspect(line)


class Client(MessageReader):
    def __init__(self, to: Path | socket.socket) -> None:
        if isinstance(to, socket.socket):
            self.socket = to
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect(str(to))
        super().__init__(self.socket.fileno(), inspectors)
        self._ids = itertools.count(1_000_000)
        self.hello = self.next()

    def send(self, line: Message | bytes) -> None:
        """Sends a request as one line, or bytes as they are."""
        self.socket.sendall(line if isinstance(line, bytes) else json.dumps(line).encode() + b"\n")

    def answer(self) -> Message:
        """The next reply or error that answers a request."""
        return self.wait(
            lambda message: message["type"] == "reply" or (message["type"] == "error" and "topic" not in message),
            "an answer",
        )

    def ask(self, op: str, **fields: Any) -> Message:
        """Returns the request's reply or error."""
        request = {"op": op, "id": next(self._ids), **fields}
        self.send(request)
        answer = self.next(id=request["id"])
        if answer["type"] == "reply" and self._inspectors:
            self._inspect([json.loads(json.dumps(request))])
        return answer

    def call(self, op: str, **fields: Any) -> Message:
        """Returns the request's reply, and fails on an error."""
        answer = self.ask(op, **fields)
        assert answer["type"] == "reply", answer
        return answer

    def subscribe(self, topic: str, **options: Any) -> "Client":
        self.call("subscribe", topic=topic, **options)
        return self

    def drain(self, kind: str) -> list[Message]:
        """Removes and returns every message of this type that the daemon has sent so far."""
        self.call("getStatus")
        found = [message for message in self.pending if message["type"] == kind]
        self.pending = [message for message in self.pending if message["type"] != kind]
        return found

    def close(self) -> None:
        self.socket.close()


class Netcat(MessageReader):
    """`echo REQUEST | nc FLAGS SOCKET`."""

    def __init__(self, path: Path, *requests: Message, flags: str = "-U") -> None:
        self.process = subprocess.Popen(["nc", flags, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin
        assert self.process.stdout
        with self.process.stdin as stdin:
            stdin.writelines(json.dumps(request).encode() + b"\n" for request in requests)
        super().__init__(self.process.stdout.fileno(), inspectors)

    def close(self) -> None:
        stop(self.process)
