"""The daemon against data that others recorded or computed."""

import json

from pytest import approx

from harness.nmea import Fix, stream, track


def test_a_real_receivers_fixes_reach_nc(shared, start_daemon, receiver):
    expected = json.loads((shared / "receivers/ublox-8.expected.json").read_text())
    daemon = start_daemon(receiver.path)
    netcat = daemon.netcat({"op": "subscribe"})
    daemon.wait_for_source("searching")
    end = track(Fix(), 3)
    receiver.write((shared / "receivers/ublox-8.nmea").read_bytes() + b"\r\n" + stream(end))

    optional = {fix["time"] for fix in expected["allowed"]}
    locations = netcat.through("location", timestamp=end[0].timestamp)[:-1]
    locations = [location for location in locations if location["timestamp"][11:-1] not in optional]
    assert [location["timestamp"] for location in locations] == [
        f"{fix['date']}T{fix['time']}Z" for fix in expected["required"]
    ]
    for location, fix in zip(locations, expected["required"], strict=True):
        assert [location["latitude"], location["longitude"]] in [approx(each, abs=1e-7) for each in fix["positions"]]


def test_distances_match_karneys_geodesics(shared, start_daemon):
    client = start_daemon("fixed:0,0").connect()
    rows = [list(map(float, line.split())) for line in (shared / "geodesics/geodtest.dat").read_text().splitlines()]
    assert len(rows) == 100
    for row in rows:
        ends = {"from": {"latitude": row[0], "longitude": row[1]}, "to": {"latitude": row[3], "longitude": row[4]}}
        reply = client.call("distance", **ends)
        assert reply["distance"] == approx(row[6], abs=0.001)
        # Between nearly antipodal points, paths that leave in very different directions are equally short.
        if row[7] < 179:
            assert reply["bearing"] == approx(row[2], abs=0.01)
