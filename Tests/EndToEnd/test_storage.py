"""A disk that is full, read-only or slow, and databases that are damaged, foreign, newer or old."""

import contextlib
import itertools
import json
import os
import resource
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

from harness.journey import Journey, Vehicle, circle, names
from harness.programs import preloadable, run

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def van(make_daemon, receiver):
    """Not started yet."""
    return Vehicle(make_daemon(receiver.path), receiver)


@pytest.fixture
def database(van):
    return van.daemon.state_dir / "locationd.db"


@pytest.fixture
def journey(van):
    """Has left the van running inside its stored region."""
    journey = Journey()
    van.start().add(circle("home", 100))
    assert names(van.drive(journey.stay(10))) == ["enter* home"]
    return journey


class Disk:
    """A small tmpfs over the state folder, which only the daemon's mount namespace sees."""

    def __init__(self, daemon, cleanup):
        daemon.state_dir.mkdir()
        self.folder = daemon.state_dir
        script = 'mount -t tmpfs -o size=1m tmpfs "$0" && echo mounted && exec cat'
        holder = cleanup.enter_context(
            subprocess.Popen(
                ["unshare", "--mount", "sh", "-c", script, self.folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        )
        if not holder.stdout.readline():
            pytest.skip("mounting a tmpfs needs root")
        self.enter = ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"]
        daemon.command[:0] = self.enter

    def spoil(self, fault):
        if fault == "full":
            assert "No space" in run(*self.enter, "dd", "if=/dev/zero", f"of={self.folder}/filler").stderr
        else:
            assert run(*self.enter, "mount", "-o", "remount,ro", self.folder).returncode == 0

    def mend(self):
        assert run(*self.enter, "mount", "-o", "remount,rw", self.folder).returncode == 0
        assert run(*self.enter, "rm", "-f", self.folder / "filler").returncode == 0


def leave_while_the_disk_fails(van, journey, mend):
    refusal = van.client.ask("addRegion", **circle("new", 10))
    assert refusal["code"] == "regionMonitoringFailure"
    assert "locationd.db" in refusal["message"]
    assert van.client.ask("removeRegion", identifier="home")["code"] == "regionMonitoringFailure"
    assert "can be written again" not in van.daemon.log
    assert names(van.journal()) == ["enter* home"]

    van.send(journey.go(300))
    alarm = van.client.next("region")
    assert (names([alarm]), alarm["durable"], "sequence" in alarm) == (["exit home"], False, False)
    van.client.next("error", topic="region", code="regionMonitoringFailure")

    mend()
    assert van.client.next("region")["timestamp"] == alarm["timestamp"]
    van.cut_power()
    assert names(van.journal()) == ["enter* home", "exit home"]
    assert [region["identifier"] for region in van.client.call("listRegions")["regions"]] == ["home"]
    assert van.drive(journey.stay(10)) == []


@pytest.mark.parametrize(
    ("fault", "end"), [("full", None), ("full", "stop"), ("full", "kill"), ("read-only", "stop"), ("read-only", "kill")]
)
def test_on_a_failing_disk_the_alarm_sounds_and_is_stored_later(van, cleanup, fault, end):
    disk, journey = Disk(van.daemon, cleanup), Journey()
    van.start().add(circle("home", 100))
    van.drive(journey.stay(10))
    if end:
        getattr(van.daemon, end)()
    disk.spoil(fault)
    if end:
        van.start()
    leave_while_the_disk_fails(van, journey, disk.mend)


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_first_start_on_a_failing_disk_still_gives_locations(van, cleanup, fault):
    disk = Disk(van.daemon, cleanup)
    disk.spoil(fault)
    van.start().send(Journey().stay(5))
    assert van.client.ask("addRegion", **circle("home", 100))["code"] == "regionMonitoringFailure"
    van.cut_power()
    disk.mend()
    van.add(circle("home", 100))


def test_a_limit_on_file_size_is_a_full_disk(van, journey):
    def limit(size):
        resource.prlimit(van.daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(4096)
    leave_while_the_disk_fails(van, journey, lambda: limit(resource.RLIM_INFINITY))


def test_an_alarm_does_not_wait_for_a_slow_commit(van, journey, database):
    with contextlib.closing(sqlite3.connect(database)) as other:
        other.execute("BEGIN IMMEDIATE")
        van.send(journey.go(300))
        assert van.client.next("region", event="exit")["durable"] is False
        assert "other program" in van.client.ask("addRegion", **circle("new", 10))["message"]
    assert "sequence" in van.client.next("region", event="exit")
    assert names(van.journal()) == ["enter* home", "exit home"]


def test_since_also_gives_the_events_that_wait_for_the_disk(van, journey):
    resource.prlimit(van.daemon.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    van.send(journey.go(300))
    van.client.next("region", event="exit", durable=False)
    late = van.daemon.connect().subscribe("region", since=0)
    van.send(journey.go(0))
    heard = late.take("region", 3)
    resource.prlimit(van.daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    heard += late.take("region", 2)
    assert names(heard) == ["enter* home", "exit home", "enter home", "exit home", "enter home"]
    assert ["sequence" in event for event in heard] == [True, False, False, True, True]


@pytest.mark.parametrize("deleted", ["*", "*.db", "*-wal", "the folder"])
def test_files_that_are_deleted_under_the_daemon_are_written_again(van, journey, database, deleted):
    if deleted == "the folder":
        shutil.rmtree(database.parent)
    for file in database.parent.glob(deleted):
        file.unlink()
    van.add(circle("new", 10, east=5000))
    assert names(van.drive(journey.go(300))) == ["exit home"]
    assert "was deleted" in van.daemon.log
    assert database.stat().st_mode & 0o077 == 0
    van.cut_power()
    assert [region["identifier"] for region in van.client.call("listRegions")["regions"]] == ["home", "new"]
    assert names(van.journal()) == ["enter* home", "exit home"]


def test_a_database_that_is_deleted_just_before_a_stop_is_written_again(van, journey, database):
    for file in database.parent.glob("*"):
        file.unlink()
    van.daemon.stop()
    assert [region["identifier"] for region in van.start().client.call("listRegions")["regions"]] == ["home"]


def test_a_backup_put_under_the_daemon_is_refused_with_the_steps_that_restore_it(van, journey, database, folder):
    with contextlib.closing(sqlite3.connect(database)) as live:
        live.execute("VACUUM INTO ?", [str(folder / "backup.db")])
    van.add(circle("later", 10))
    database.unlink()
    shutil.copy(folder / "backup.db", database)
    assert "locationd.db-wal" in van.client.ask("addRegion", **circle("new", 10))["message"]

    van.daemon.stop()
    for file in database.parent.glob("locationd.db*"):
        file.unlink()
    shutil.copy(folder / "backup.db", database)
    assert [region["identifier"] for region in van.start().client.call("listRegions")["regions"]] == ["home"]


def execute(script):
    def change(path):
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)

    return change


def store(key, value):
    return execute(f"REPLACE INTO settings VALUES ('{key}', '{value}')")


def rewrite(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (rewrite(lambda data: b"my notes\n" * 500), "damaged"),
        (rewrite(lambda data: data[: len(data) // 2]), "damaged"),
        (rewrite(lambda data: data[:4096] + bytes(4096) + data[8192:]), "damaged"),
        (rewrite(lambda data: data[:1]), "damaged"),
        (execute("UPDATE regions SET latitude = 120"), "damaged"),
        (execute("UPDATE regions SET margin = 'wide'"), "damaged"),
        (execute("UPDATE states SET entered_at = 'noon'"), "damaged"),
        (execute("UPDATE journal SET owner = 'me'"), "damaged"),
        (store("access", '{"isEnabled":false,"decisions":'), '"access" is unreadable'),
        (store("access", '{"enabled":false,"decisions":[]}'), "locationd.db-wal"),
        (store("rest", "[]"), '"rest" is unreadable'),
        (store("calibration lsm303", "{}"), "is unreadable"),
        (execute("DROP TABLE settings"), "damaged"),
        (execute("DROP TABLE journal_streams"), "damaged"),
        (execute("PRAGMA application_id = 7"), "another program"),
        (execute("PRAGMA application_id = 7; PRAGMA user_version = 9"), "another program"),
        (execute("PRAGMA user_version = 99"), "newer"),
    ],
)
def test_a_database_that_cannot_be_used_is_named_and_left_alone(van, database, spoil, cause):
    database.parent.mkdir()
    shutil.copy(FIXTURES / "format-1.db", database)
    spoil(database)
    before = database.read_bytes()
    result = van.daemon.run()
    assert result.returncode != 0
    assert str(database) in result.stderr
    assert cause in result.stderr
    assert database.read_bytes() == before


def put_format_1(database):
    """Returns what it holds. Never make this fixture anew: it stands for the files that users have."""
    database.parent.mkdir()
    shutil.copy(FIXTURES / "format-1.db", database)
    execute(f"UPDATE regions SET owner = {os.getuid()} WHERE owner = 0")(database)
    for table in "journal", "journal_streams":
        execute(f"UPDATE {table} SET owner = {os.getuid()} WHERE owner = 0")(database)
    return json.loads((FIXTURES / "format-1.json").read_text())


def query(database, statement):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(statement).fetchall()


def identity(van):
    return van.client.call("subscribe", topic="visit")["journal"]


def test_a_journal_keeps_its_identity_until_it_is_started_anew(van, database):
    first = identity(van.start())
    van.daemon.stop()
    assert identity(van.start()) == first
    for file in database.parent.glob("*"):
        file.unlink()
    van.add(circle("home", 100))
    van.cut_power()
    assert identity(van) == first
    van.daemon.stop()
    shutil.rmtree(database.parent)
    assert identity(van.start()) != first


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_format_1_on_a_failing_disk_is_watched_and_migrates_later(van, cleanup, folder, fault):
    disk = Disk(van.daemon, cleanup)
    expected = put_format_1(folder / "old/locationd.db")
    assert run(*disk.enter, "cp", folder / "old/locationd.db", disk.folder).returncode == 0
    disk.spoil(fault)
    first = identity(van.start())
    van.cut_power()
    assert identity(van) == first
    assert van.client.call("listRegions")["regions"] == expected["regions"]
    assert van.journal() == expected["region"]
    journey = Journey(1200)
    journey.skip(4200)
    van.send(journey.stay(5) + journey.go(1700))
    van.client.next("region", event="exit", identifier="depot", durable=False)

    disk.mend()
    van.add(circle("new", 10, blindTime=600))
    van.cut_power()
    assert identity(van) == first
    assert "exit depot" in names(van.journal(since=expected["region"][-1]["sequence"]))
    assert [region["blindTime"] for region in van.client.call("listRegions")["regions"] if "blindTime" in region] == [
        600
    ]


def test_a_migration_that_fails_halfway_leaves_format_1_whole(van, database):
    expected = put_format_1(database)
    # A statement in the middle of the migration makes a table of this name.
    execute("CREATE TABLE degradations (obstacle)")(database)
    before = query(database, "SELECT * FROM regions")
    assert van.start().client.call("listRegions")["regions"] == expected["regions"]
    assert van.client.ask("addRegion", **circle("new", 10))["code"] == "regionMonitoringFailure"
    van.daemon.kill()
    assert (query(database, "PRAGMA user_version"), query(database, "SELECT * FROM regions")) == ([(1,)], before)
    execute("DROP TABLE degradations")(database)
    assert van.start().client.call("listRegions")["regions"] == expected["regions"]
    assert query(database, "PRAGMA user_version") == [(3,)]


def test_a_kill_at_any_write_of_the_migration_leaves_one_format_whole(van, database, folder):
    library = preloadable("kill_at_write", folder)
    command, logged = van.daemon.command, []
    for write in itertools.count(1):
        shutil.rmtree(database.parent, ignore_errors=True)
        expected = put_format_1(database)
        van.daemon.command = ["env", f"LD_PRELOAD={library}", f"KILL_AT_WRITE={write}", *command]
        try:
            van.daemon.start().connect()
            van.daemon.kill()
            break
        except (AssertionError, EOFError, OSError):
            if van.daemon.process:
                assert van.daemon.process.wait() == -9
                van.daemon.process = None
        log = database.with_name("locationd.db-wal")
        logged.append(log.stat().st_size if log.exists() else 0)
        van.daemon.command = command
        assert van.daemon.start().connect().call("listRegions")["regions"] == expected["regions"]
        assert van.journal() == expected["region"]
        van.daemon.kill()
        assert query(database, "PRAGMA user_version") == [(3,)]
    assert max(logged) > 4096, "no kill fell after the transaction's first page"


def test_a_format_2_database_opens_whole(van, database):
    database.parent.mkdir()
    shutil.copy(FIXTURES / "format-2.db", database)
    (region,) = van.start().client.call("listRegions")["regions"]
    assert (region["state"], region["requiredAccuracy"], region["blindTime"]) == ("inside", 10, 20)
    assert van.journal()[0]["identifier"] == "mower"
    assert names(van.drive(Journey().stay(2), "monitoring")) == ["restored mower"]


def test_a_blind_that_was_stored_behind_a_waiting_event_is_told_once_after_a_restart(van, journey):
    resource.prlimit(van.daemon.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    van.send(journey.go(300))
    van.client.next("monitoring", event="blind", durable=False)
    resource.prlimit(van.daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    van.add(circle("far", 10, east=9000))
    sequence = van.client.next("monitoring", event="blind")["sequence"]
    van.daemon.kill()
    van.receiver.unplug()
    reader = van.daemon.start().connect().subscribe("region", since=sequence - 1)
    van.daemon.connect().subscribe("region").next("monitoring", event="blind")
    assert [event.get("sequence") for event in reader.drain("monitoring")] == [sequence]


def test_a_format_1_database_opens_whole(van, database):
    expected = put_format_1(database)
    van.start()
    assert van.client.call("listRegions")["regions"] == expected["regions"]
    for topic in "region", "visit", "significantChange":
        assert van.journal(topic) == expected[topic]

    # It was stored an hour before, at rest 1,200 m east.
    journey = Journey(1200)
    journey.skip(4200)
    events = van.drive(journey.stay(5) + journey.go(1700))
    assert names(events) == ["dwell Zürich ⚓", "exit depot", "exit Zürich ⚓"]
    assert events[0]["sequence"] > expected["visit"][-1]["sequence"]
    (departure,) = van.client.drain("visit")
    assert departure["arrivalDate"] == expected["visit"][-1]["arrivalDate"]
    assert len(van.client.drain("significantChange")) == 1
