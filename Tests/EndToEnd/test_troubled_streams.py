"""Streams that stall, fade or give no position. The unit tests have the rules; these check their wiring."""

import itertools
import signal
import time
from dataclasses import replace

from harness.nmea import Fix, epoch, sentence, stream, track
from harness.waiting import wait_for

DRIVE = track(Fix(speed=10), 900)


def test_each_cause_of_no_fix_is_named(start_daemon, make_receiver):
    good = [epoch(fix, ("RMC",)) for fix in DRIVE]
    streams = {
        "is frozen": itertools.repeat(good[0]),
        "damaged": (line.replace(b",A,", b",B,") for line in good),
        "cannot be read": (sentence(line[1:-5].decode().replace(",N,", ",?,")) for line in good),
        "no position sentences": itertools.repeat(sentence("SDDPT,6.1,0.4")),
        "0°, 0°": (epoch(replace(fix, latitude=0, longitude=0)) for fix in DRIVE),
        "view of the sky": itertools.repeat(sentence("GPRMC,,V,,,,,,,,,,N")),
    }
    receivers = [make_receiver().plug() for _ in streams]
    daemon = start_daemon(*(receiver.path for receiver in receivers))
    daemon.listen()
    for receiver, epochs in zip(receivers, streams.values(), strict=True):
        receiver.play(epochs)

    def are_named():
        return all(cause in each.get("reason", "") for cause, each in zip(streams, daemon.sources(), strict=True))

    wait_for(are_named, "each source's cause")
    assert daemon.log.count("view of the sky") == 1


def test_a_backlog_reaches_subscribers_but_answers_no_request(start_daemon, receiver):
    daemon = start_daemon(receiver.path)
    client = daemon.listen()
    receiver.write(stream(DRIVE[:4], ("RMC",)))
    client.through("location", timestamp=DRIVE[3].timestamp)
    daemon.process.send_signal(signal.SIGSTOP)
    # The length of the stall is the input.
    time.sleep(4)
    receiver.write(stream(DRIVE[4:8], ("RMC",)))
    client.send({"op": "getLocation", "maximumAge": 1, "id": "now"})
    daemon.process.send_signal(signal.SIGCONT)

    assert client.next(id="now")["location"]["timestamp"] >= DRIVE[6].timestamp
    assert [each["timestamp"] for each in client.take("location", 4)] == [fix.timestamp for fix in DRIVE[4:8]]


def test_a_replay_follows_one_of_two_receivers(start_daemon, replay):
    other = [replace(fix.moved(12, 90), time=fix.after(-0.6).time) for fix in DRIVE[:20]]
    log = b"".join(epoch(fix) + epoch(second) for fix, second in zip(DRIVE, other, strict=False))
    client = start_daemon(replay(log)).connect().subscribe("location")
    assert [each["timestamp"] for each in client.take("location", 20)] == [fix.timestamp for fix in DRIVE[:20]]
