"""The history of positions, over the socket and with locationctl."""

import csv
import io
import json
import os
import resource
import sqlite3
import struct
import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest

from harness.client import Client
from harness.commands import Commands
from harness.journey import CENTRE, Journey, Vehicle, circle
from harness.programs import run
from harness.users import User
from harness.waiting import wait_for


class Van(Vehicle):
    def history(self, **fields):
        points, after = [], {}
        while True:
            page = self.client.call("getHistory", **fields, **after)
            points += page["locations"]
            if "next" not in page:
                return points
            after = {"after": page["next"]}

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.daemon.state_dir.glob("history.db*"))

    def holds(self, point):
        return struct.pack(">d", point) in self.stored_bytes()


@pytest.fixture
def idle_van(make_daemon, receiver):
    return Van(make_daemon(receiver.path), receiver).start()


@pytest.fixture
def van(idle_van):
    idle_van.client.call("setHistory", enabled=True)
    return idle_van


@pytest.fixture
def ctl(idle_van, folder, cleanup):
    return Commands(idle_van.daemon.socket, folder, cleanup)


def zigzag(journey, legs):
    return [fix for _ in range(legs) for step in (100 + 100j, 100 - 100j) for fix in journey.go(journey.place + step)]


def times(points):
    return [point["timestamp"] for point in points]


def test_nothing_is_recorded_unasked(idle_van):
    idle_van.add(circle("home", 100))
    idle_van.send(Journey().go(900))
    assert idle_van.history() == []
    idle_van.daemon.stop()
    assert idle_van.stored_bytes() == b""


def test_it_keeps_corners_and_a_point_a_minute_through_a_restart(van):
    journey = Journey()
    east, north = journey.go(1500), journey.go(1500 + 200j)
    van.send(east + north)
    points = van.history()
    assert times(points) == [fix.timestamp for fix in (east[0], east[60], east[120], east[-1], north[-1])]
    assert (points[0]["speed"], points[0]["altitude"], points[0]["quality"]) == (10, 420.5, "standard")
    van.daemon.stop()
    van.daemon.start().wait_for_source("searching")
    van.client = van.daemon.connect()
    assert van.history() == points
    assert (van.daemon.state_dir / "history.db").stat().st_mode & 0o777 == 0o600


def test_pages_and_times_span_what_is_stored_and_what_is_not(van):
    journey = Journey()
    van.send(zigzag(journey, 10))
    van.daemon.stop()
    van.start().send(zigzag(journey, 10))
    points = van.history()
    assert (len(points) > 40, times(points)) == (True, sorted(set(times(points))))
    for limit in 1, 7:
        assert van.history(limit=limit) == points
        assert (
            van.history(limit=limit, **{"from": points[5]["timestamp"], "to": points[30]["timestamp"]}) == points[5:31]
        )


def test_a_power_cut_loses_at_most_a_minute(van):
    fixes = Journey().go(300)
    van.send(fixes)

    def stored():
        copy = van.daemon.state_dir / "history.db"
        query = "SELECT count(*) FROM points"
        try:
            return sqlite3.connect(f"file:{copy}?mode=ro", uri=True).execute(query).fetchone()[0]
        except sqlite3.OperationalError:
            return 0

    wait_for(stored, "the commit, a real minute after the first fix", timeout=120)
    van.cut_power()
    assert times(van.history()) == [fixes[0].timestamp, fixes[-1].timestamp]


def test_an_alarm_alone_keeps_its_swing_and_takes_it_along(idle_van):
    van, journey = idle_van, Journey()
    van.add(circle("anchor", 40, alarm="outside"))
    van.send([replace(fix, altitude=123.4) for fix in journey.stay(61)])
    van.add(circle("anchor", 60, alarm="outside"))
    van.daemon.stop()
    assert van.holds(123.4)
    assert len(van.start().history(identifier="anchor")) == 21
    van.client.call("removeRegion", identifier="anchor")
    wait_for(lambda: van.history() == [] and not van.holds(123.4), "the erasure")


def test_with_the_history_on_the_swing_starts_at_the_drop_and_outlasts_it(van):
    journey = Journey(-500)
    van.send(journey.go(0))
    van.add(circle("anchor", 40, alarm="outside"), circle("bay", 900))
    swing = journey.stay(10)
    van.send(swing)
    since = times(van.history(identifier="anchor"))
    assert swing[0].timestamp <= since[0] < since[-1] == swing[-1].timestamp
    assert "has no alarm" in van.client.ask("getHistory", identifier="bay")["message"]
    before = van.history()
    van.client.call("removeRegion", identifier="anchor")
    van.client.call("setHistory", enabled=False)
    van.send(journey.go(300))
    van.daemon.stop()
    assert van.start().history() == before


@pytest.mark.parametrize("is_stored", [False, True])
def test_erased_means_gone_from_the_file(van, is_stored):
    journey = Journey()
    before, secret = zigzag(journey, 100), [replace(fix, altitude=123.4) for fix in zigzag(journey, 100)]
    van.send(before + secret + zigzag(journey, 100))
    if is_stored:
        van.daemon.stop()
        assert van.start().holds(123.4)
    kept = [point for point in van.history() if point["altitude"] != 123.4]
    van.client.call("eraseHistory", **{"from": secret[0].timestamp, "to": secret[-1].timestamp})
    assert (van.history(), van.holds(123.4)) == (kept, False)
    van.daemon.stop()
    assert (van.holds(420.5), van.holds(123.4)) == (True, False)
    van.start().client.call("eraseHistory")
    assert (van.history(), van.holds(420.5)) == ([], False)


def test_age_goes_by_when_a_point_was_stored(van):
    journey = Journey()
    first = zigzag(journey, 2)
    van.send(first)
    for years in 10, -10:
        van.send([replace(fix, time=fix.time + timedelta(days=365 * years)) for fix in zigzag(journey, 2)])
    van.daemon.stop()
    points = times(van.start().history())
    assert (first[0].timestamp in points, points) == (True, sorted(points))
    van.client.call("setHistory", enabled=False, keepDays=1 / 86_400)
    wait_for(lambda: van.history() == [] and not van.holds(420.5), "the points to expire")


def test_a_damaged_history_stops_no_alarm_and_erasing_cures_it(van):
    van.daemon.stop()
    (van.daemon.state_dir / "history.db").write_text("not a database" * 500)
    van.start().add(circle("anchor", 40, east=500, alarm="outside"))
    van.client.subscribe("alarm")
    van.send(Journey().stay(5))
    van.client.next("alarm", event="raised")
    assert "history erase" in van.client.call("getStatus")["history"]["problem"]
    assert van.client.ask("getHistory")["code"] == "historyFailure"
    assert van.stored_bytes() == b"not a database" * 500
    van.client.call("eraseHistory")
    wait_for(lambda: "problem" not in van.client.call("getStatus")["history"], "the cure")


def test_an_alarm_does_not_wait_for_a_history_that_is_locked(van):
    journey = Journey()
    van.add(circle("anchor", 40, alarm="outside"))
    van.send(journey.stay(10))
    van.daemon.stop()
    van.start().client.subscribe("alarm")
    lock = sqlite3.connect(van.daemon.state_dir / "history.db", isolation_level=None)
    lock.execute("BEGIN IMMEDIATE")
    eraser = van.daemon.connect()
    for _ in range(3):
        eraser.send({"op": "eraseHistory", "to": "2000-01-01T00:00:00Z"})
    van.send(journey.go(100, 2))
    assert "sequence" in van.client.next("alarm", event="raised")
    assert "other program" in eraser.answer()["message"]
    lock.close()


def test_points_wait_while_the_disk_fails(van):
    limit = resource.RLIMIT_FSIZE
    van.add(circle("first", 40, alarm="outside"))
    resource.prlimit(van.daemon.process.pid, limit, (1, resource.RLIM_INFINITY))
    van.send(zigzag(Journey(), 5))
    points = van.history()
    van.client.ask("eraseHistory", to="2000-01-01T00:00:00Z")
    wait_for(lambda: "problem" in van.client.call("getStatus")["history"], "the failure")
    resource.prlimit(van.daemon.process.pid, limit, (resource.RLIM_INFINITY,) * 2)
    van.daemon.stop()
    assert van.start().history() == points


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
@pytest.mark.parametrize(
    ("authorization", "approximate", "may_read"),
    [("authorizedAlways", False, True), ("authorizedAlways", True, False), ("authorizedWhenInUse", False, False)],
)
def test_who_may_read_it_and_hear_alarms(van, folder, authorization, approximate, may_read):
    folder.chmod(0o755)
    van.add(circle("root's", 40, east=500, alarm="outside"))
    van.drive(Journey().stay(5))
    van.client.call("setAccess", user=61_000, authorization=authorization, approximate=approximate)
    guest = Client(*User(61_000).sockets(van.daemon.socket))
    assert ("locations" in guest.ask("getHistory"), guest.ask("listAlarms").get("alarms")) == (
        (True, []) if may_read else (False, None)
    )
    assert guest.ask("acknowledgeAlarm", identifier="root's")["code"] == ("notFound" if may_read else "denied")
    assert [guest.ask("eraseHistory")["code"], guest.ask("setHistory", enabled=False)["code"]] == ["denied"] * 2
    guest.close()


@pytest.mark.parametrize(
    "fields",
    [
        {"from": "yesterday"},
        {"after": "x"},
        {"limit": 0},
        {"from": "2026-01-02T00:00:00Z", "to": "2026-01-01T00:00:00Z"},
    ],
)
def test_a_bad_query_is_refused(van, fields):
    assert f'"{next(iter(fields))}"' in van.client.ask("getHistory", **fields)["message"]


def test_the_three_exports_hold_the_same_track_with_its_gap(idle_van, ctl, folder):
    assert "history on" in ctl("history", "export").stderr
    assert "kept for 365 days" in ctl("history", "on", "--keep-days", "365").stdout
    assert ctl.objects("history", "on") == [{"enabled": True, "keepDays": 365}]
    journey = Journey()
    idle_van.send(zigzag(journey, 3))
    journey.skip(3600, to=5000)
    idle_van.send(zigzag(journey, 3))
    points = idle_van.history()
    expected = [(point["longitude"], point["latitude"]) for point in points]

    rows = list(csv.DictReader(io.StringIO(ctl("history", "export", "--format", "CSV").stdout)))
    assert [(float(row["longitude"]), float(row["latitude"])) for row in rows] == expected
    features = json.loads(ctl("history", "export", "--format", "geojson").stdout)["features"]
    assert (len(features), [tuple(at) for each in features for at in each["geometry"]["coordinates"]]) == (2, expected)
    gpx = ctl("history", "export").stdout
    babel = run("gpsbabel", "-t", "-i", "gpx", "-f", "-", "-o", "unicsv", "-F", "-", stdin=gpx)
    assert (gpx.count("<trkseg>"), len(babel.stdout.splitlines()) - 1) == (2, len(points))
    assert times(ctl.objects("history", "export")) == times(points)
    assert ctl("history", "erase", "--from", "2026-03-14 11:00").stdout == "Erased the history from 2026-03-14 11:00.\n"
    assert idle_van.history() == [point for point in points if point["timestamp"] < "2026-03-14T11"]


def test_times_are_read_as_people_type_them(van, ctl):
    ctl.environment["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"

    def span(text):
        (erased,) = ctl.objects("history", "erase", "--from", text, "--to", text)
        return erased["from"], erased["to"]

    def date(text):
        command = ["date", "-u", "-d", f'TZ="{ctl.environment["TZ"]}" {text}', "+%FT%T"]
        return subprocess.check_output(command, text=True).strip()

    for text in "2026-03-29", "2026/3/29", " 2026.03.29 ":
        assert span(text) == ("2026-03-28T23:00:00.000Z", "2026-03-29T21:59:59.999Z")
    for text in "2026-07-01 18:30", "2026-07-01T18:30:00", "2026-07-01T16:30Z", "2026-07-01 12:30:00-04:00":
        assert span(text) == ("2026-07-01T16:30:00.000Z",) * 2
    for text, same in (
        ("Yesterday", "yesterday 0:00"),
        ("yesterday 18:30",) * 2,
        ("3h", "3 hours ago"),
        ("2 days ago", "48 hours ago"),
    ):
        assert date(same) <= span(text)[0][:19] <= date(same)
    for text in "03/04/2026", "2026-02-30", "26-03-14", "25:00", "2026-03-14 6:30 pm", "", "3 months", "1e400h":
        assert "year first" in ctl("history", "export", "--from", text, status=2).stderr
    assert "--from lies after --to" in ctl("history", "trips", "--from", "today", "--to", "yesterday", status=2).stderr


def test_trips_have_their_distances_and_stops(van, ctl):
    journey = Journey()
    fixes = journey.stay(300) + journey.go(2000) + journey.stay(30) + journey.go(3000) + journey.stay(400)
    van.send(fixes + journey.go(3000 + 1000j) + journey.stay(5))
    journey.skip(7200)
    van.send(journey.stay(5) + journey.go(1000j) + journey.stay(200))
    first, second = ctl.objects("history", "trips")
    assert [first["distance"], second["distance"]] == pytest.approx([4000, 3000], abs=25)
    assert (first["start"], first["end"]) == ("2026-03-14T10:05:00.000Z", "2026-03-14T10:18:50.000Z")
    ((stop,), none) = first["stops"], second["stops"]
    assert (stop["arrival"][11:19], stop["departure"][11:19], none) == ("10:10:30", "10:17:10", [])
    assert stop["longitude"] == pytest.approx(CENTRE.moved(3000, 90).longitude)
    assert "2026-03-14 10:05  " in ctl("history", "trips").stdout


def test_record_goes_on_with_its_own_files_and_no_others(start_daemon, folder, cleanup):
    ctl = Commands(start_daemon("fixed:47,8").socket, folder, cleanup)
    for _ in range(2):
        ctl("record", "--append", "track.gpx", "-n", "1")
        # As a full disk leaves it.
        with (folder / "track.gpx").open("a") as track:
            track.write(" " * 600)
    text = (folder / "track.gpx").read_text()
    babel = run("gpsbabel", "-t", "-i", "gpx", "-f", folder / "track.gpx", "-o", "unicsv", "-F", "-")
    assert (text.count("<trkseg>"), len(babel.stdout.splitlines())) == (2, 3)
    for other in text.replace("locationd", "Garmin"), text[:300]:
        (folder / "other.gpx").write_text(other)
        assert "left as it is" in ctl("record", "--append", "other.gpx", status=1).stderr
        assert (folder / "other.gpx").read_text() == other
