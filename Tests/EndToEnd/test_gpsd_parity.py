"""A receiver gives the same events through gpsd as it does by itself."""

import socket

import pytest

from harness import nmea, ubx
from harness.nmea import Fix, sentence, track
from harness.programs import PROJECT
from harness.waiting import PATIENCE

SHARED = PROJECT.parent / "shared"
LOGS = sorted([*SHARED.glob("receivers/*.nmea"), *SHARED.glob("ubx/*.ubx")])
TOPICS = ("location", "heading", "satellites")
# gpsd does not pass all of these on, as docs/sources.md says. They are compared with what it does pass on.
CUT_BY_GPSD = {"saab-r4", "telit-pls83-w", "quectel-l76k-dual"}
LAST = sentence("GPHDT,321.123,T")
DRIVE = track(Fix(speed=12, course=70), 2000)


def subscribe(daemon):
    return daemon.connect().subscribe("location").subscribe("heading", headingFilter=0).subscribe("satellites")


def comparable(event):
    ignored = {"source"} if event["type"] == "location" else {"timestamp"}
    return {key: value for key, value in event.items() if key not in ignored}


def packets_until_last(watcher):
    data = b""
    with watcher.makefile("rb") as lines:
        while (line := lines.readline()) != LAST:
            if not line.startswith(b"{"):
                data += line if line[:1] in b"$!#" else bytes.fromhex(line.decode())
    return data


@pytest.mark.parametrize("path", LOGS, ids=lambda path: path.stem)
def test_a_real_log(start_daemon, start_gpsd, receiver, folder, cleanup, path):
    data, gpsd = path.read_bytes(), start_gpsd(receiver)
    daemon = start_daemon(gpsd.uri)
    client = subscribe(daemon)
    daemon.wait_for_source("searching")
    watcher = cleanup.enter_context(socket.create_connection(("127.0.0.1", gpsd.port), PATIENCE))
    watcher.sendall(b'?WATCH={"enable":true,"raw":1};\n')
    with watcher.makefile("rb", buffering=0) as lines:
        assert any(b'"WATCH"' in line for line in lines)
    for start in range(0, len(data), 1024):
        receiver.write(data[start : start + 1024])
        client.call("getStatus")
    if path.stem in CUT_BY_GPSD:
        # gpsd may be waiting for the rest of what it takes for a binary packet.
        receiver.write(b"\r\n" * 5000 + LAST)
        data = packets_until_last(watcher) + LAST

    # The log appears only after the last subscription, so that the replay cannot start before it.
    alone = subscribe(start_daemon(f"replay:{folder}/log?speed=0"))
    (folder / "new").write_bytes(data)
    (folder / "new").rename(folder / "log")
    alone.wait(lambda message: "has finished" in message.get("message", ""), "the end")
    for topic in TOPICS:
        expected = [comparable(event) for event in alone.drain(topic)]
        heard = [comparable(event) for event in client.take(topic, len(expected))]
        for ours, theirs in zip(expected, heard, strict=True):
            # NAV-SOL has no height above the sea, which gpsd's model of the geoid adds.
            if "ellipsoidalAltitude" in ours and "altitude" not in ours:
                theirs.pop("altitude", None)
        assert heard == expected
    assert [event for topic in TOPICS for event in client.drain(topic)] == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("HCHDG,358.0,4.0,E,7.5,W", {"magneticHeading": 2, "trueHeading": 354.5}),
        ("HCHDM,77.5,M", {"magneticHeading": 77.5}),
        ("GPTHS,12.25,A", {"trueHeading": 12.25}),
        ("GPHDT,123.4,T", {"trueHeading": 123.4}),
    ],
)
@pytest.mark.parametrize("has_own_port", [False, True], ids=["beside the receiver", "on its own port"])
def test_a_boats_compass(start_daemon, start_gpsd, make_receiver, body, expected, has_own_port):
    devices = [make_receiver().plug() for _ in range(1 + has_own_port)]
    client = start_daemon(start_gpsd(*devices).uri).listen("heading", headingFilter=0)
    beside = b"" if has_own_port else sentence(body)
    devices[0].play(nmea.epoch(fix, ("RMC", "GGA", "GST")) + beside for fix in DRIVE)
    if has_own_port:
        devices[1].play([sentence(body)] * 2000)
    for _ in range(5):
        assert expected.items() <= client.next("heading", source="receiver").items()


def test_devices_may_come_and_go_beside_an_rtk_receiver(start_daemon, start_gpsd, make_receiver, folder):
    precise, other = make_receiver().plug(), make_receiver().plug()
    gpsd = start_gpsd(precise, control=folder / "gpsd.sock")
    client = start_daemon(gpsd.uri).listen().subscribe("heading", headingFilter=0)
    precise.play(ubx.epoch(fix, ubx.RTK_FIXED) for fix in DRIVE)
    locations = client.take("location", 3)

    gpsd.hotplug("+", other)
    other.play(nmea.epoch(fix) + sentence("HCHDM,77.5,M") for fix in track(Fix(latitude=10), 2000))
    client.next("heading", source="receiver")
    locations += client.drain("location") + client.take("location", 10)
    gpsd.hotplug("-", other)
    locations += client.drain("location") + client.take("location", 10)

    assert {(each["quality"], round(each["latitude"])) for each in locations} == {("rtkFixed", 47)}
    times = [each["timestamp"] for each in locations]
    assert times == sorted(set(times))
    # gpsd stalls for ten of these epochs while it opens a device. Only the change of connection may cost any.
    assert len([fix for fix in DRIVE if times[0] <= fix.timestamp <= times[-1]]) - len(times) <= 2


def test_a_relayed_gpsd_is_read_by_its_reports(start_daemon, start_gpsd, receiver):
    class Upstream:
        device = start_gpsd(receiver).uri

    client = start_daemon(start_gpsd(Upstream).uri).listen().subscribe("satellites")
    receiver.play(map(nmea.epoch, DRIVE))
    location = client.take("location", 5)[-1]
    assert (location["horizontalAccuracy"], location["dilution"]["horizontal"]) == (3.6, 0.9)
    assert len(client.next("satellites")["satellites"]) == 12
