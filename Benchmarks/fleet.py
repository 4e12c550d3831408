"""Simulated vans, each a daemon and a bridge, that report through one mosquitto while links, bridges and it fail."""

import argparse
import collections
import contextlib
import json
import random
import tempfile
import time
from pathlib import Path

from harness.bridge import Bridge
from harness.broker import Broker, Link
from harness.client import Message
from harness.daemon import Daemon
from harness.journey import Journey, Vehicle, circle
from harness.pressure import Gauge
from harness.receiver import Receiver
from harness.waiting import wait_for

DEVICES = 200
CORNERS = (600, 600 + 600j, 600j, 0)
SETTLING_SECONDS = 600


class Van(Vehicle):
    def __init__(self, name: str, folder: Path, link: Link, stack: contextlib.ExitStack) -> None:
        receiver = Receiver(folder / f"{name}.tty").plug()
        stack.callback(receiver.unplug)
        super().__init__(stack.enter_context(contextlib.closing(Daemon(folder / name, [receiver.uri]))), receiver)
        self.name, self.journey = name, Journey()
        self.start().client.call("setHistory", enabled=True)
        self.add(circle("depot", 100))
        flags = ["mqtt", "--broker", f"mqtt://127.0.0.1:{link.port}", "--device", name]
        self.bridge = stack.enter_context(
            contextlib.closing(Bridge(folder / name / "bridge", self.daemon.socket, flags))
        )
        self.bridge.start().wait_for_place()
        self.first = self.last = ""
        # The times of the history's points from while no report could get through.
        self.owed: set[str] = set()

    def lap(self, is_cut_off: bool = False) -> None:
        fixes = self.journey.stay(15) + [fix for corner in CORNERS for fix in self.journey.go(corner)]
        self.drive(fixes)
        self.first, self.last = fixes[0].timestamp, fixes[-1].timestamp
        if is_cut_off:
            span = {"from": fixes[0].timestamp, "to": fixes[-2].timestamp}
            self.owed |= {point["timestamp"] for point in self.client.call("getHistory", **span)["locations"]}


def by_topic(broker: Broker) -> dict[str, list[Message]]:
    messages = collections.defaultdict(list)
    for topic, payload in broker.messages():
        if topic.endswith(("/position", "/event")):
            messages[topic.removeprefix("locationd/")].append(json.loads(payload))
    return messages


def settle(broker: Broker, vans: list[Van]) -> float:
    """The seconds until each van's last position has arrived."""

    def has_all() -> bool:
        time.sleep(0.5)
        heard = by_topic(broker)
        return all(van.last in (each["timestamp"] for each in heard[f"{van.name}/position"]) for van in vans)

    start = time.monotonic()
    wait_for(has_all, "every van's last position", SETTLING_SECONDS)
    return time.monotonic() - start


def fewest_positions(broker: Broker, vans: list[Van]) -> int:
    """Of the last lap, that any van has got through."""
    heard = by_topic(broker)
    times = ({str(each["timestamp"]) for each in heard[f"{van.name}/position"]} for van in vans)
    return min(sum(time >= van.first for time in its) for van, its in zip(vans, times, strict=True))


def tally(broker: Broker, vans: list[Van]) -> collections.Counter[str]:
    heard, counts = by_topic(broker), collections.Counter[str]()
    for van in vans:
        times = [each["timestamp"] for each in heard[f"{van.name}/position"]]
        sequences = [
            each["sequence"] for each in heard[f"{van.name}/event"] if each["type"] == "region" and "sequence" in each
        ]
        crossings = {each["sequence"] for each in van.journal()}
        counts["positions"] += len(set(times))
        counts["history points of the outages"] += len(van.owed)
        counts["history points lost"] += len(van.owed - set(times))
        counts["crossings"] += len(crossings)
        counts["crossings lost"] += len(crossings - set(sequences))
        for stream in times, sequences:
            firsts = [f"{item:0>30}" for item in dict.fromkeys(stream)]
            counts["out of order"] += firsts != sorted(firsts)
            counts["repeats"] += len(stream) - len(firsts)
    return counts


def run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="locationd-") as name, contextlib.ExitStack() as stack:
        broker = stack.enter_context(contextlib.closing(Broker(Path(name) / "broker"))).start()
        link = stack.enter_context(contextlib.closing(Link(broker.port))).start()
        vans = [Van(f"van{number}", Path(name), link, stack) for number in range(DEVICES)]
        print("| Each van drives a lap while | Seconds until all has arrived | Fewest positions |\n|---|---|---|")
        for outage in (
            "nothing fails",
            "the link swallows everything",
            "the broker is down",
            "the link is down and half the bridges are killed",
        ):
            killed = random.Random(1).sample(vans, DEVICES // 2) if "killed" in outage else []
            link.swallows = "swallows" in outage
            if is_down := "down" in outage:
                link.close()
            if "broker" in outage:
                broker.close()
            for van in killed:
                van.bridge.kill()
            for van in vans:
                van.lap(is_cut_off=is_down)
            if "broker" in outage:
                broker.start()
            for van in killed:
                van.bridge.start()
            if outage != "nothing fails":
                link.close()
                link.start()
            print(f"| {outage} | {settle(broker, vans):.0f} | {fewest_positions(broker, vans)} |", flush=True)
        counts = tally(broker, vans)
        print(f"\n{DEVICES} vans: " + ", ".join(f"{count:,} {what}" for what, count in counts.items()) + ".")
        gauges = [Gauge(van.bridge.process.pid) for van in vans if van.bridge.process]
        print(f"A bridge has at most {max(gauge.memory() for gauge in gauges) / 1e6:.1f} MB of private memory.")
        sizes = [len(topic) + len(payload) for topic, payload in broker.messages() if topic.endswith("/position")]
        print(f"A position's topic and payload take {sum(sizes) / len(sizes):.0f} bytes.")
        assert not counts["history points lost"] + counts["crossings lost"] + counts["out of order"]
