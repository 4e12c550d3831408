"""locationctl against the real daemon. A scripted one stands in only where the daemon must misbehave."""

import json
import os
import re
import signal
import socket
import subprocess

import pytest

from harness.client import MessageReader
from harness.iio import Magnetometer
from harness.nmea import Fix, epoch, stream, track
from harness.programs import program, run, stop
from harness.waiting import PATIENCE

SYDNEY = "fixed:-33.857,151.215"
HOME = Fix()
AT_ONCE = {"radius": 100, "margin": 0, "confirmTime": 0}
COMMANDS = ["where", "watch", "status", "distance", "region add", "region list", "region remove"]


def ctl(daemon, *arguments, status=0):
    result = run(program("locationctl"), "--socket", getattr(daemon, "socket", daemon), *arguments)
    assert result.returncode == status, result
    return result


def objects(daemon, *arguments, status=0):
    return [json.loads(line) for line in ctl(daemon, "--json", *arguments, status=status).stdout.split("\n")[:-1]]


def labelled(text):
    return dict(re.split(r"  +", line.strip(), maxsplit=1) for line in text.splitlines() if line)


@pytest.fixture
def spawn(cleanup):
    def start(path, *arguments, **options):
        command = [program("locationctl"), "--socket", path, *arguments]
        process = cleanup.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        )
        cleanup.callback(stop, process)
        return process

    return start


@pytest.fixture
def watch(spawn):
    def start(path, *arguments):
        process = spawn(path, "watch", "--json", *arguments)
        reader = MessageReader(process.stdout.fileno())
        reader.process = process
        return reader

    return start


class ScriptedDaemon:
    def __init__(self, path, cleanup):
        self.socket = path
        self._cleanup = cleanup
        self._listener = cleanup.enter_context(socket.socket(socket.AF_UNIX))
        self._listener.settimeout(PATIENCE)
        self._listener.bind(str(path))
        self._listener.listen()

    def accept(self):
        self.peer = self._cleanup.enter_context(self._listener.accept()[0])

    def say(self, *messages):
        self.peer.sendall(b"".join(json.dumps(message).encode() + b"\n" for message in messages))

    def accept_subscription(self, sequence=0):
        self.accept()
        self.say({"type": "hello", "protocol": 1})
        request = MessageReader(self.peer.fileno()).next(op="subscribe")
        self.say(
            {
                "type": "reply",
                "op": "subscribe",
                "id": request["id"],
                "topics": [request["topic"]],
                "sequence": sequence,
            }
        )
        return request


@pytest.fixture
def scripted(folder, cleanup):
    return ScriptedDaemon(folder / "scripted.sock", cleanup)


def crossing(event, **fields):
    location = {"timestamp": HOME.timestamp, **HOME.coordinate}
    return {
        "type": "region",
        "event": event,
        "identifier": "home",
        "timestamp": HOME.timestamp,
        "location": location,
        **fields,
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_help_needs_no_daemon(folder, command):
    assert f"  {command} " in ctl(folder / "none", "--help").stdout
    assert ctl(folder / "none", *command.split(), "--help").stdout.startswith(f"Usage: locationctl {command} ")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("region show nowhere", 6, "; `locationctl region list` shows them"),
        ("alarm acknowledge nowhere", 6, "; `locationctl alarm list` shows them"),
        ("region add yard 1,2 --radius 5", 2, 'the name "yard" names a region of the configuration'),
        (f"region add {'x' * 257} 1,2 --radius 5", 2, "a region's name must have 1 to 256 bytes"),
    ],
    ids=["show", "acknowledge", "configured", "long"],
)
def test_the_daemons_refusals_are_put_in_the_command_lines_terms(start_daemon, arguments, status, message):
    daemon = start_daemon(SYDNEY, config="[region yard]\nlatitude = 1\nlongitude = 2\nradius = 5\n")
    assert message in ctl(daemon, *arguments.split(), status=status).stderr


def test_version_is_the_daemons(start_daemon):
    daemon = start_daemon(SYDNEY)
    assert ctl(daemon, "--version").stdout == f"locationctl {daemon.connect().hello['version']}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "a command is missing"),
        ("region", "add, list, show, remove"),
        ("wher", 'did you mean "where"?'),
        ("where now", 'not "now"'),
        ("where --time 3", "did you mean --timeout?"),
        ("where --timeout", "--timeout SECONDS"),
        ("where --timeout --help", "--timeout needs a value"),
        ("where --timeout nan", "--timeout must be a number of seconds"),
        ("where --timeout -1", "--timeout must be a number of seconds"),
        ("where --accuracy good", "nearestTenMeters"),
        ("watch regions", 'did you mean "region"?'),
        ("watch heading --distance-filter 5", "belongs to the topic location"),
        ("watch --count 0", "1 or more"),
        ("watch --wait=yes", "takes no value"),
        ("watch --since 99999999999999999999", "whole number"),
        ("distance", "one or two points"),
        ("distance 1,2 3,4 5,6", "one or two points"),
        ("distance 48.1", "give LAT,LON"),
        ("distance 1,2,3,4", "give LAT,LON"),
        ("distance 0x10,5", "give LAT,LON"),
        ("distance 151.2,-33.9", "latitude 151.2 is not within"),
        ("region add", "name is missing"),
        ("region add home 1,2", "--radius"),
        ("region add home 1,2 --radius 0", "--radius must be"),
        ("region add home 1,2 --radius 1,5", "--radius must be"),
        ("region add home --radius 5", "--here"),
        ("region add home 48,1 11,5 --radius 5", "decimal points"),
        ("region add home 1,2 --here --radius 5", "drop the point"),
        ("region add home 1,2 --radius 5 --accuracy 3", "only applies with --here"),
        ("region remove", "a name is missing"),
    ],
)
def test_a_bad_command_line_is_explained_before_connecting(folder, arguments, message):
    result = ctl(folder / "none", *arguments.split(), status=2)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("command", ["where", "watch", "status", "distance 1,2", "region list", "region remove a"])
def test_a_missing_daemon_is_named_with_the_cure(folder, command):
    assert f"not running at {folder}/none; start it" in ctl(folder / "none", *command.split(), status=3).stderr
    assert [error["code"] for error in objects(folder / "none", *command.split(), status=3)] == ["notRunning"]


def test_an_overlong_socket_path_is_not_waited_for(folder):
    assert "107 bytes" in ctl(folder / ("x" * 200), "watch", "--wait", status=3).stderr


def test_a_forbidden_socket_is_status_4(scripted):
    scripted.socket.chmod(0)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = run(*unprivileged, program("locationctl"), "--socket", scripted.socket, "status")
    assert result.returncode == 4
    assert "no permission" in result.stderr


def test_the_flag_beats_the_variable_which_beats_the_users_daemon(start_daemon, folder):
    flagged, named, own = (start_daemon(f"fixed:{latitude},0") for latitude in (1, 2, 3))
    (folder / "locationd").symlink_to(own.socket.parent)

    def latitude(variable, *arguments):
        environment = [f"XDG_RUNTIME_DIR={folder}", f"LOCATIOND_SOCKET={variable}"]
        return json.loads(run("env", *environment, program("locationctl"), "where", "--json", *arguments).stdout)[
            "latitude"
        ]

    assert [latitude(named.socket, "--socket", flagged.socket), latitude(named.socket), latitude("")] == [1, 2, 3]


def test_where_shows_the_receivers_fix(start_daemon, receiver):
    daemon = start_daemon(receiver.uri)
    client = daemon.connect().subscribe("location")
    daemon.wait_for_source("searching")
    receiver.write(epoch(Fix(speed=10, course=359.9)))
    event = client.next("location")

    (shown,) = objects(daemon, "where", "--maximum-age", "600")
    assert event.items() <= shown.items()
    text = labelled(ctl(daemon, "where", "--maximum-age", "600").stdout)
    assert text["Position"] == "47.2500000,8.5000000"
    assert text["Accuracy"] == f"±{event['horizontalAccuracy']:.1f} m"
    assert (text["Speed"], text["Course"], text["Time"]) == ("10.0 m/s", "359.9°", HOME.timestamp)

    (error,) = objects(daemon, "where", "--maximum-age", "600", "--accuracy", "0.1", "--timeout", "0.1", status=5)
    assert (error["code"], error["location"]["latitude"]) == ("accuracyNotReached", 47.25)


def test_where_and_status_say_why_there_is_no_fix(start_daemon, make_receiver):
    receiver = make_receiver()
    daemon = start_daemon(receiver.uri)
    daemon.connect().subscribe("location")
    reason = daemon.wait_for_source("unavailable")["reason"]
    assert str(receiver.path) in ctl(daemon, "where", "--timeout", "0.1", status=5).stderr
    text = labelled(ctl(daemon, "status").stdout)
    assert (text["Source"], text["State"], text["Reason"]) == (receiver.uri, "unavailable", reason)
    assert objects(daemon, "status")[0]["sources"][0]["reason"] == reason


@pytest.mark.parametrize("points", ["0,-1 0,0", "0 -1 0 0", "0, -1 0, 0", "-0.0,-1 +0,.0", "0,0"])
def test_distance_along_the_equator(start_daemon, points):
    daemon = start_daemon("fixed:0,-1")
    (way,) = objects(daemon, "distance", *points.split())
    assert (way["distance"], way["bearing"]) == pytest.approx((111319.491, 90), abs=0.001)
    text = labelled(ctl(daemon, "distance", *points.split()).stdout)
    assert (text["Distance"], text["Bearing"]) == ("111.319 km", "90.0°")


def test_regions_are_added_listed_and_removed(start_daemon):
    daemon = start_daemon(SYDNEY)
    client = daemon.connect().subscribe("region")
    assert objects(daemon, "region", "list") == []
    ctl(daemon, "region", "add", "anchor", "--here", "--radius", "400", "--confirm-time", "0")
    options = [
        "--radius",
        "50.5",
        "--margin",
        "0",
        "--confirm-time",
        "3",
        "--dwell-time",
        "60",
        "--no-entry",
        "--no-exit",
    ]
    ctl(daemon, "region", "add", "far away", "-1.5", "-2.25", *options)
    client.next("region", event="enter", identifier="anchor")

    anchor, far = objects(daemon, "region", "list")
    assert (anchor["latitude"], anchor["longitude"], anchor["state"]) == (-33.857, 151.215, "inside")
    expected = {"latitude": -1.5, "longitude": -2.25, "radius": 50.5, "margin": 0, "confirmTime": 3, "dwellTime": 60}
    assert (expected | {"notifyOnEntry": False, "notifyOnExit": False}).items() <= far.items()
    header, first, second, _, fix = ctl(daemon, "region", "list").stdout.splitlines()
    assert fix.startswith("Fix  ")
    assert header.index("SHAPE") == first.index("400 m around -33.8570000,151.2150000") == second.index("50.5 m")
    assert second.endswith("margin 0 m, confirm 3 s, dwell 60 s, no entry, no exit")

    result = ctl(daemon, "region", "remove", "anchor", "nowhere", "far away", status=6)
    assert sorted(result.stdout.splitlines()) == ["Removed anchor", "Removed far away"]
    assert "nowhere" in result.stderr
    assert client.call("listRegions")["regions"] == []


def test_list_follows_pages_and_remove_pipelines(start_daemon):
    daemon = start_daemon(SYDNEY)
    client = daemon.connect()
    names = [f"r{number:04}" for number in range(2500)]
    for name in names:
        client.send({"op": "addRegion", "identifier": name, "latitude": 1, "longitude": 2, "radius": 3})
    client.take("reply", len(names))
    square = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]]}
    client.call("addRegion", identifier="square", geometry=square)

    assert sorted(region["identifier"] for region in objects(daemon, "region", "list")) == [*names, "square"]
    assert len(objects(daemon, "region", "remove", *names)) == len(names)
    assert [region["geometry"] for region in objects(daemon, "region", "list")] == [square]
    assert "polygon with 4 corners" in ctl(daemon, "region", "list").stdout


def test_control_characters_never_reach_the_terminal(start_daemon):
    daemon = start_daemon(SYDNEY)
    name = 'é"\\\x1b[2J\n\x7f\x9b\u202e'
    texts = [
        ctl(daemon, "region", "add", name, "--here", "--radius", "400", "--confirm-time", "0").stdout,
        ctl(daemon, "watch", "region", "--since", "0", "--count", "1").stdout,
        ctl(daemon, "region", "list").stdout,
        ctl(daemon, "region", "list", "--json").stdout,
        ctl(daemon, "region", "remove", name).stdout,
        ctl(daemon, "region", "remove", name, status=6).stderr,
    ]
    assert json.loads(texts[3])["identifier"] == name
    for text in texts:
        assert "é" in text
        assert not set(text) & set("\x1b\x7f\x9b\u202e")
        assert not any(line.startswith(("\\u007f", "\ufffd")) for line in text.splitlines())


def test_watch_passes_its_filters_on(start_daemon, replay):
    fixes = track(Fix(speed=10), 20)
    for options, step in [(["--distance-filter", "25"], 3), (["--minimum-interval", "4"], 4)]:
        events = objects(start_daemon(replay(stream(fixes))), "watch", "location", "-n", "4", *options)
        times = [event["timestamp"] for event in events if event["type"] == "location"]
        assert times == [fix.timestamp for fix in fixes[::step][:4]]


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("location", r"2026-03-14T\S+  location    47\.2500000,8\.5000000  ±[\d.]+ m  altitude 420\.5 m"),
        ("heading", r"heading .* (89\.\d|90\.\d)° magnetic .*from magnetometer"),
        ("satellites", r"satellites  8 used of 12  strongest 46 dB-Hz"),
        ("status", r"status      replay:\S+ (idle|searching|tracking)"),
    ],
)
def test_watch_words_each_topic(start_daemon, replay, folder, topic, expected):
    Magnetometer(folder / "iio").point(90)
    daemon = start_daemon(replay(stream(track(HOME, 600)), speed=10), iio_root=folder / "iio")
    assert re.search(expected, ctl(daemon, "watch", topic, "--count", "1").stdout)


def test_watch_words_a_visit_and_the_drive_after_it(start_daemon, replay):
    rest = track(HOME, 1200)
    drive = track(Fix(time=rest[-1].time, speed=20), 200)[1:]
    daemon = start_daemon(replay(stream(rest + drive)))
    daemon.connect().subscribe("location")
    daemon.wait_for_source("unavailable")
    arrival, departure = ctl(daemon, "watch", "visit", "--since", "0", "-n", "2").stdout.splitlines()
    assert "arrival     at 47.2500000,8.5000000  sequence" in arrival
    assert "departure   at 47.2500000,8.5000000  sequence" in departure
    assert "moved       to 47.25" in ctl(daemon, "watch", "significantChange", "--since", "0", "-n", "1").stdout


def test_watch_gets_each_crossing_once_across_a_crash(start_daemon, receiver, watch):
    daemon = start_daemon(receiver.uri)
    fixes = iter(track(HOME, 100))

    def cross(client, event):
        daemon.wait_for_source("searching", "tracking")
        receiver.write(stream(next(fixes).moved(50 if event == "enter" else 150, 0) for _ in range(3)))
        return client.next("region", event=event)

    client = daemon.connect().subscribe("region")
    client.call("addRegion", identifier="home", **HOME.coordinate, **AT_ONCE)
    cross(client, "enter")
    watcher = watch(daemon.socket)
    watcher.next("location")
    expected = []
    # In the first round it has heard no region event yet, and only the reply has given it a place.
    for missed, live in [("exit", "enter")] * 2:
        daemon.kill()
        watcher.next("connection", event="disconnected")
        watcher.process.send_signal(signal.SIGSTOP)
        client = daemon.start().connect().subscribe("region")
        expected.append(cross(client, missed))
        watcher.process.send_signal(signal.SIGCONT)
        watcher.next("connection", event="connected")
        expected.append(cross(client, live))
        assert watcher.take("region", 2) == expected[-2:]
        watcher.pending.clear()


def test_watch_waits_for_a_daemon_if_asked(make_daemon, watch):
    daemon = make_daemon(SYDNEY)
    watcher = watch(daemon.socket, "--wait")
    assert "not running" in watcher.next("connection", event="disconnected")["message"]
    daemon.start()
    watcher.next("connection", event="connected")
    assert watcher.next("location")["latitude"] == -33.857


def test_watch_resumes_from_a_journal_that_started_again(scripted, watch):
    watch(scripted.socket, "region")
    assert "since" not in scripted.accept_subscription(sequence=40)
    scripted.say({"type": "monitoring", "event": "blind", "sequence": 44}, crossing("exit", durable=False))
    scripted.peer.close()
    assert scripted.accept_subscription(sequence=2)["since"] == 44
    scripted.say({"type": "skipped", "topic": "region"}, crossing("enter", sequence=1))
    scripted.peer.sendall(json.dumps(crossing("exit", sequence=2)).encode()[:-5])
    scripted.peer.close()
    assert scripted.accept_subscription(sequence=2)["since"] == 1
    # A gap is no new start: going back would double what was heard.
    scripted.say({"type": "skipped", "topic": "region"})
    scripted.peer.close()
    assert scripted.accept_subscription(sequence=2)["since"] == 1


def test_watch_ignores_what_a_later_daemon_adds_and_ends_when_denied(scripted, spawn):
    process = spawn(scripted.socket, "watch", "region")
    scripted.accept_subscription()
    scripted.say(
        {"type": "weather", "id": [], "count": "many"},
        {"type": "region", "event": "approach"},
        {"type": "monitoring", "event": "squinting"},
        crossing("exit", sequence=7, colour="red"),
        {"type": "error", "topic": "region", "code": "denied", "message": "permission was withdrawn"},
    )
    output, errors = process.communicate(timeout=PATIENCE)
    assert output.decode() == f"{HOME.timestamp}  exit        home  at 47.2500000,8.5000000  sequence 7\n"
    assert (process.returncode, errors) == (4, b"locationctl: permission was withdrawn\n")


@pytest.mark.parametrize("greeting", [b"220 ready\r\n", b'{"type":"hello","protocol":2}\n'])
def test_another_protocol_is_refused(scripted, spawn, greeting):
    process = spawn(scripted.socket, "status")
    scripted.accept()
    scripted.peer.sendall(greeting)
    assert b"does not speak" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 3


def test_ctrl_c_ends_watch_silently(start_daemon, spawn):
    process = spawn(
        start_daemon(SYDNEY).socket, "watch", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    assert process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=PATIENCE)[1] == b""
    assert process.returncode == -signal.SIGINT


@pytest.mark.parametrize(("sigpipe_kills", "status"), [(True, -signal.SIGPIPE), (False, 0)])
def test_a_closed_pipe_ends_watch_silently(start_daemon, spawn, sigpipe_kills, status):
    process = spawn(start_daemon(SYDNEY).socket, "watch", restore_signals=sigpipe_kills)
    assert process.stdout.readline()
    process.stdout.close()
    assert (process.wait(PATIENCE), process.stderr.read()) == (status, b"")


def test_a_full_disk_is_a_failure():
    result = run("sh", "-c", '"$0" --version >/dev/full', program("locationctl"))
    assert (result.returncode, result.stderr) == (1, "locationctl: cannot write the output: No space left on device\n")
