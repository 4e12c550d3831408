"""Journeys for region tests, and a daemon that is taken along on them."""

import contextlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from .client import Client, Message
from .daemon import Daemon
from .nmea import Fix, epoch, stream
from .receiver import Receiver

CENTRE = Fix()


def circle(identifier: str, radius: float, east: float = 0, **options: object) -> Message:
    return {"identifier": identifier, **CENTRE.moved(east, 90).coordinate, "radius": radius, **options}


def names(events: Sequence[Message]) -> list[str]:
    """Such as "exit home"; an initial enter has a star."""
    return [f"{event['event']}{'*' if event.get('initial') else ''} {event['identifier']}" for event in events]


class Journey:
    """Each method returns the fixes of the next stage. Places are metres east, and as the imaginary part north."""

    def __init__(self, place: complex = 0, period: float = 1) -> None:
        self.place = place
        self.period = period
        self.seconds = 0.0

    def stay(self, seconds: float, **fields: float) -> list[Fix]:
        return [replace(self._next(0), **fields) for _ in range(round(seconds / self.period))]

    def go(self, to: complex, speed: float = 10) -> list[Fix]:
        velocity = (to - self.place) / abs(to - self.place) * speed
        return [self._next(velocity) for _ in range(round(abs(to - self.place) / speed / self.period))]

    def skip(self, seconds: float, to: complex | None = None) -> None:
        self.seconds += seconds
        self.place = self.place if to is None else to

    def _next(self, velocity: complex) -> Fix:
        self.place += velocity * self.period
        self.seconds += self.period
        return replace(
            CENTRE.moved(self.place.real, 90).moved(self.place.imag, 0),
            time=CENTRE.time + timedelta(seconds=round(self.seconds, 3)),
            speed=abs(velocity),
            course=math.degrees(math.atan2(velocity.real, velocity.imag)) % 360,
        )


class Vehicle:
    """A daemon, its receiver, and a client that follows every journaled topic."""

    def __init__(self, daemon: Daemon, receiver: Receiver) -> None:
        self.daemon = daemon
        self.receiver = receiver

    def start(self) -> "Vehicle":
        self.client: Client = self.daemon.start().listen()
        for topic in "region", "visit", "significantChange":
            self.client.subscribe(topic)
        return self

    def add(self, *regions: Message) -> None:
        for region in regions:
            self.client.call("addRegion", **region)

    def send(self, fixes: Sequence[Fix]) -> None:
        for start in range(0, len(fixes), 200):
            self.receiver.write(stream(fixes[start : start + 200]))
            self.client.next("location", timestamp=fixes[start : start + 200][-1].timestamp)
            self.client.pending = [message for message in self.client.pending if message["type"] != "location"]

    def drive(self, fixes: Sequence[Fix], topic: str = "region") -> list[Message]:
        self.send(fixes)
        settle(self.client)
        # A disk that stalls gives each event twice.
        return [event for event in self.client.drain(topic) if "sequence" in event]

    def cut_power(self) -> None:
        self.daemon.kill()
        self.start()

    def journal(self, topic: str = "region", since: int = 0) -> list[Message]:
        with contextlib.closing(self.daemon.connect()) as client:
            return client.subscribe(topic, since=since).drain(topic)


class Yacht(Vehicle):
    """Its receiver never falls silent by itself."""

    def lie(self, journey: Journey, extra: bytes = b"") -> None:
        self.receiver.play(epoch(journey.stay(1)[0]) + extra for _ in itertools.count())

    def drag(self, journey: Journey, to: complex) -> None:
        self.receiver.pause()
        self.send(journey.go(to, 2))
        self.lie(journey)

    def alarms(self) -> Message:
        return self.client.call("listAlarms")


def settle(client: Client) -> None:
    """These replies follow a commit, and so all that happened before."""
    client.call("addRegion", identifier="far", latitude=0, longitude=0, radius=1)
    client.call("removeRegion", identifier="far")
