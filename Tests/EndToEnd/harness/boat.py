"""A real boat's log from the outside data, and a circle that it sails through."""

from .client import Message
from .programs import PROJECT

LOG = PROJECT.parent / "shared/receivers/bundg_zeus_9.nmea"
CIRCLE = {"identifier": "mark", "latitude": 52.84898, "longitude": 5.31099, "radius": 80}
# The seconds in which the log's own positions pass the boundary. It has two for each second, one of which lags.
CROSSINGS = {"enter": ("09:48:23", "09:48:24"), "exit": ("09:49:18", "09:49:19")}


def check_crossings(events: list[Message]) -> None:
    assert [event["event"] for event in events] == list(CROSSINGS)
    for event in events:
        assert event["timestamp"][:19] in [f"2018-08-20T{second}" for second in CROSSINGS[event["event"]]], event
