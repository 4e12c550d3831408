"""The bridges mqtt and traccar. The broker is a real mosquitto; Debian has no Traccar, so that is a stand-in."""

import base64
import contextlib
import http.server
import itertools
import json
import os
import shutil
import signal
import socket
import ssl
import threading
import urllib.parse
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from pytest import approx

from harness.bridge import certificate
from harness.broker import Broker, Link
from harness.journey import CENTRE, Vehicle, circle, names
from harness.nmea import KNOT
from harness.programs import run
from harness.users import User
from harness.waiting import PATIENCE, wait_for

BASE = "locationd/van"
SHARP = {"margin": 0, "confirmTime": 0}


def seconds(timestamp):
    return int(datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp())


def once(items):
    return list(dict.fromkeys(items))


def round_trip(journey):
    """Out of the depot and back, with corners."""
    return [fix for corner in (600, 600 + 600j, 600j, 0) for fix in journey.go(corner)] + journey.stay(5)


@pytest.fixture
def van(make_daemon, receiver, journey):
    van = Vehicle(make_daemon(receiver.uri), receiver).start()
    van.client.call("setHistory", enabled=True)
    van.add(circle("depot", 100))
    van.drive(journey.stay(15))
    return van


@pytest.fixture
def make_broker(folder, cleanup):
    return lambda settings="": cleanup.enter_context(contextlib.closing(Broker(folder / "broker", settings))).start()


@pytest.fixture
def broker(make_broker):
    return make_broker()


@pytest.fixture
def link(broker, cleanup):
    return cleanup.enter_context(contextlib.closing(Link(broker.port))).start()


@pytest.fixture
def mqtt(make_bridge):
    def start(daemon, url, *flags, **options):
        bridge = make_bridge(daemon, "mqtt", "--broker", url, "--device", "van", *flags, **options).start()
        bridge.wait_for_place()
        return bridge

    return start


class Traccar(http.server.ThreadingHTTPServer):
    """`answer` gives the status for a report. Those that got 200 are in `reports`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            report = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query, strict_parsing=True))
            self.server.headers.append(self.headers)
            if (status := self.server.answer(report)) == 200:
                self.server.reports.append(report)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.reports, self.headers, self.answer = [], [], lambda report: 200
        self.url = f"http://127.0.0.1:{self.server_port}"

    def wait_for(self, fix):
        stamp = str(seconds(fix.timestamp))
        wait_for(lambda: any(report.get("timestamp") == stamp for report in self.reports), "the last position")


@pytest.fixture
def server(cleanup):
    server = cleanup.enter_context(Traccar())
    threading.Thread(target=server.serve_forever, args=(0.05,)).start()
    cleanup.callback(server.shutdown)
    return server


def test_home_assistant_gets_a_tracker_and_sensors(van, broker, mqtt, journey):
    mqtt(van.daemon, broker.url)
    broker.wait_for_state(f"{BASE}/region/depot", "ON")
    van.drive(journey.go(300))
    broker.wait_for_state(f"{BASE}/region/depot", "OFF")
    retained = broker.retained()
    configs = [(topic.split("/")[1], json.loads(text)) for topic, text in retained.items() if topic.endswith("/config")]
    assert {(kind, config["name"]) for kind, config in configs} >= {
        ("device_tracker", None),
        ("binary_sensor", "Alarm"),
        ("binary_sensor", "Blind"),
        ("binary_sensor", "depot"),
    }
    for _, config in configs:
        assert retained[config["availability_topic"]] == "online"
        assert config.get("state_topic", config.get("json_attributes_topic")) in retained
    first = broker.objects(f"{BASE}/position")[0]
    assert (first["latitude"], first["gps_accuracy"]) == approx((CENTRE.latitude, 3.6))
    assert names([event for event in broker.objects(f"{BASE}/event") if event["type"] == "region"]) == ["exit depot"]


def test_alarms_blindness_and_availability(yacht, broker, mqtt, journey):
    bridge = mqtt(yacht.daemon, broker.url)
    yacht.add(circle("anchor", 30, alarm="outside"))
    broker.wait_for_state(f"{BASE}/region/anchor", "ON")
    broker.wait_for_state(f"{BASE}/alarm", "OFF")
    yacht.drag(journey, 80)
    broker.wait_for_state(f"{BASE}/alarm", "ON")
    assert broker.objects(f"{BASE}/alarm/attributes")[-1] == {"alarms": [{"identifier": "anchor", "cause": "outside"}]}
    yacht.client.call("acknowledgeAlarm", identifier="anchor")
    broker.wait_for_state(f"{BASE}/alarm", "OFF")

    yacht.receiver.pause()
    broker.wait_for_state(f"{BASE}/blind", "ON")
    yacht.lie(journey)
    broker.wait_for_state(f"{BASE}/blind", "OFF")

    yacht.client.call("setLocationServicesEnabled", enabled=False)
    broker.wait_for_state(f"{BASE}/availability", "offline")
    yacht.client.call("setLocationServicesEnabled", enabled=True)
    broker.wait_for_state(f"{BASE}/availability", "online")
    yacht.daemon.kill()
    broker.wait_for_state(f"{BASE}/availability", "offline")
    yacht.start()
    broker.wait_for_state(f"{BASE}/availability", "online")
    bridge.kill()
    broker.wait_for_state(f"{BASE}/availability", "offline")


def test_a_daemon_that_hangs_is_unavailable(van, broker, mqtt, cleanup):
    mqtt(van.daemon, broker.url)
    broker.wait_for_state(f"{BASE}/availability", "online")
    van.daemon.process.send_signal(signal.SIGSTOP)
    cleanup.callback(van.daemon.process.send_signal, signal.SIGCONT)
    broker.wait_for_state(f"{BASE}/availability", "offline", timeout=30 + PATIENCE)


def test_an_alarm_from_before_the_first_start_is_shown(van, broker, mqtt, journey):
    van.add(circle("anchor", 30, east=500, alarm="outside"))
    van.drive(journey.stay(15))
    mqtt(van.daemon, broker.url)
    broker.wait_for_state(f"{BASE}/alarm", "ON")


def test_any_name_is_one_level_of_a_topic_and_its_sensor_goes_with_it(van, broker, mqtt):
    name = 'a/b + #"é" {{ 1 }}\n'

    def sensors():
        retained = broker.retained()
        return {
            json.loads(text)["name"]: json.loads(text) for topic, text in retained.items() if topic.endswith("config")
        }

    bridge = mqtt(van.daemon, broker.url)
    van.add(circle(name, 30, east=500))
    topic = wait_for(lambda: sensors().get(name), "the sensor")["state_topic"]
    assert topic == f"{BASE}/region/a_2Fb_20_2B_20_23_22_C3_A9_22_20_7B_7B_201_20_7D_7D_0A"
    bridge.close()
    van.client.call("removeRegion", identifier=name)
    bridge.start()
    wait_for(lambda: name not in sensors() and topic not in broker.retained(), "the sensor to go")


def test_a_broker_that_has_forgotten_everything_is_told_again(yacht, broker, mqtt):
    yacht.add(circle("home", 100))
    mqtt(yacht.daemon, broker.url)
    broker.wait_for_state(f"{BASE}/region/home", "ON")
    before = wait_for(lambda: f"{BASE}/alarm" in (now := broker.retained()) and set(now), "every state")
    broker.close()
    broker.start()
    wait_for(lambda: set(broker.retained()) == before, "the same topics")


def test_owntracks_gets_locations_and_transitions(van, broker, mqtt, journey):
    topic = "owntracks/locationd/van"
    mqtt(van.daemon, broker.url, "--format", "owntracks")
    wait_for(lambda: broker.payloads(topic), "the first location")
    van.drive(round_trip(journey))
    wait_for(lambda: len(broker.payloads(f"{topic}/event")) == 2, "both transitions")
    transitions = [(each["_type"], each["event"], each["desc"]) for each in broker.objects(f"{topic}/event")]
    assert transitions == [("transition", "leave", "depot"), ("transition", "enter", "depot")]
    moving = next(each for each in broker.objects(topic) if each["vel"])
    assert {key: moving[key] for key in ("_type", "vel", "cog", "acc", "alt", "tid")} == {
        "_type": "location",
        "vel": 36,
        "cog": 90,
        "acc": 4,
        "alt": 421,
        "tid": "an",
    }
    assert {name for name, _ in broker.messages()} == {topic, f"{topic}/event"}


@pytest.mark.parametrize("outage", ["link", "tunnel", "bridge", "bridge and link", "daemon and link"])
def test_what_the_history_and_the_journal_hold_arrives_in_order_after_an_outage(
    van, broker, link, mqtt, journey, outage
):
    old = van.client.call("getHistory")["locations"][-1]["timestamp"]
    bridge = mqtt(van.daemon, f"mqtt://127.0.0.1:{link.port}")
    broker.wait_for_state(f"{BASE}/region/depot", "ON")
    if outage == "tunnel":
        link.swallows = True
    elif "link" in outage:
        link.close()
    van.drive(round_trip(journey) if "and" in outage else journey.stay(1))
    if "bridge" in outage:
        bridge.kill()
    if "daemon" in outage:
        van.daemon.stop()
        van.start()
    van.drive(round_trip(journey) + round_trip(journey))
    held = [point["timestamp"] for point in van.client.call("getHistory")["locations"] if point["timestamp"] > old]
    crossings = van.journal()[1:]
    if outage == "tunnel":
        wait_for(lambda: link.swallowed, "reports to go into the tunnel")
    link.close()
    link.start()
    if "bridge" in outage:
        bridge.start()

    def arrived():
        messages = [json.loads(text) for topic, text in broker.messages() if topic.endswith(("/position", "/event"))]
        return [each for each in messages if each.get("type") != "monitoring"]

    wait_for(lambda: arrived() and arrived()[-1]["timestamp"] == held[-1], "the last point", timeout=2 * PATIENCE)
    times = once(each["timestamp"] for each in arrived() if "latitude" in each)
    assert times == sorted(times)
    assert times[0] >= old
    # What was in flight when the link failed was chosen from the live fixes, and the history goes on from there.
    missing = set(held) - set(times)
    assert not missing or (outage == "tunnel" and max(missing) < times[17])
    assert once(each["sequence"] for each in arrived() if "sequence" in each) == [
        each["sequence"] for each in crossings
    ]
    assert len(crossings) >= 4
    if outage != "tunnel":
        together = once(each.get("location", each)["timestamp"] for each in arrived())
        assert together == sorted(together)


def test_nothing_from_before_the_first_start_is_sent_and_nothing_after_it_is_lost(van, broker, link, mqtt, journey):
    van.drive(round_trip(journey))
    link.close()
    bridge = mqtt(van.daemon, f"mqtt://127.0.0.1:{link.port}", "--format", "owntracks")
    bridge.kill()
    first = seconds(journey.stay(1)[0].timestamp)
    fixes = round_trip(journey)
    van.drive(fixes)
    link.start()
    bridge.start()
    topic = "owntracks/locationd/van"
    wait_for(lambda: seconds(fixes[-1].timestamp) in [each["tst"] for each in broker.objects(topic)], "the last point")
    assert first <= broker.objects(topic)[0]["tst"] <= first + 2
    assert [each["event"] for each in broker.objects(f"{topic}/event")] == ["leave", "enter"]


def test_a_restart_does_not_repeat_the_past(van, broker, mqtt, journey):
    bridge = mqtt(van.daemon, broker.url)
    van.drive(round_trip(journey))
    wait_for(lambda: any('"enter"' in text for text in broker.payloads(f"{BASE}/event")), "the return")
    bridge.close()
    broker.wait_for_state(f"{BASE}/availability", "offline")
    before = len(broker.payloads(f"{BASE}/position"))
    bridge.start()
    wait_for(lambda: len(broker.payloads(f"{BASE}/alarm")) == 2, "the states, which follow the past")
    assert len(broker.payloads(f"{BASE}/position")) - before <= 4
    assert sum('"exit"' in text for text in broker.payloads(f"{BASE}/event")) == 1


def test_a_journal_that_was_started_anew_is_read_from_its_start(van, broker, mqtt, journey):
    bridge = mqtt(van.daemon, broker.url, "--format", "owntracks")
    topic = "owntracks/locationd/van/event"
    van.drive(round_trip(journey))
    wait_for(lambda: len(broker.payloads(topic)) == 2, "both transitions")
    bridge.close()
    van.daemon.stop()
    shutil.rmtree(van.daemon.state_dir)
    van.start().add(circle("yard", 100))
    crossings = van.drive(journey.stay(15) + round_trip(journey) + round_trip(journey))
    bridge.start()
    wait_for(lambda: sum(each["desc"] == "yard" for each in broker.objects(topic)) == len(crossings) == 5, "all five")


def test_thousands_of_events_wait_on_the_daemons_disk(van, broker, link, mqtt, journey):
    mqtt(van.daemon, f"mqtt://127.0.0.1:{link.port}", "--format", "owntracks")
    link.close()
    van.add(*(circle(f"yard {n}", 15, east=40, **SHARP) for n in range(100)))
    for _ in range(26):
        van.drive(journey.go(40) + journey.go(0))
    link.start()
    topic = "owntracks/locationd/van/event"
    wait_for(lambda: len(broker.payloads(topic)) >= 5200, "every transition", timeout=4 * PATIENCE)
    assert [each["event"] for each in broker.objects(topic)] == (["enter"] * 100 + ["leave"] * 100) * 26


def test_with_history_off_it_says_what_a_gap_loses_and_still_bridges_an_outage(van, broker, link, mqtt, journey):
    van.client.call("setHistory", enabled=False)
    bridge = mqtt(van.daemon, f"mqtt://127.0.0.1:{link.port}")
    bridge.wait_for_log("the history is off, so a gap will lose the positions from while this bridge is stopped")
    wait_for(lambda: broker.payloads(f"{BASE}/position"), "the first position")
    link.close()
    van.drive(round_trip(journey))
    link.start()
    wait_for(lambda: len(once(broker.payloads(f"{BASE}/position"))) >= 24, "a position for each 100 m")


def test_a_damaged_place_is_kept_and_reports_go_on(van, broker, mqtt, journey):
    bridge = mqtt(van.daemon, broker.url)
    bridge.close()
    (place,) = bridge.state_dir.glob("*.json")
    place.write_text(place.read_text()[:30])
    bridge.start().wait_for_log("is damaged")
    bridge.wait_for_place()
    assert place.with_suffix(".json.damaged").exists()
    assert "another bridge keeps its place" in bridge.run().stderr
    van.drive(journey.go(300))
    broker.wait_for_state(f"{BASE}/region/depot", "OFF")


@pytest.fixture
def guarded(make_broker, folder):
    """It has TLS and passwords, and lets `van` write only its locations."""
    pem, key = certificate(folder)
    assert run("mosquitto_passwd", "-b", "-c", folder / "users", "van", "s3cret #word").returncode == 0
    (folder / "acl").write_text("user van\ntopic write owntracks/locationd/van\n")
    broker = make_broker(f"certfile {pem}\nkeyfile {key}\npassword_file {folder}/users\nacl_file {folder}/acl\n")
    broker.url, broker.pem = f"mqtts://van@127.0.0.1:{broker.guarded_port}", pem
    return broker


def test_tls_a_password_and_a_message_that_is_refused_for_good(van, guarded, mqtt, journey, folder):
    (folder / "password").write_text("\ufeffs3cret #word\r\n")
    environment = {"CREDENTIALS_DIRECTORY": str(folder)}
    bridge = mqtt(van.daemon, guarded.url, "--format", "owntracks", "--ca-file", guarded.pem, environment=environment)
    van.drive(journey.go(600))
    bridge.wait_for_log('"owntracks/locationd/van/event" was skipped: the broker refused it (not authorized)')
    wait_for(lambda: len(guarded.payloads("owntracks/locationd/van")) >= 6, "the later locations")
    assert "s3cret" not in bridge.log


@pytest.mark.parametrize(
    ("password", "trusted", "host", "expected"),
    [
        ("wrong word", True, "127.0.0.1", "check the user and the password"),
        ("s3cret #word", False, "127.0.0.1", "certificate"),
        ("s3cret #word", True, "localhost", "certificate"),
    ],
)
def test_a_broker_that_cannot_be_used_is_explained(van, guarded, mqtt, folder, password, trusted, host, expected):
    (folder / "secret").write_text(password)
    environment = {"SSL_CERT_FILE": str(guarded.pem)} if trusted else {}
    url = guarded.url.replace("127.0.0.1", host)
    bridge = mqtt(van.daemon, url, "--password-file", folder / "secret", environment=environment)
    bridge.wait_for_log(expected)
    assert password not in bridge.log
    assert guarded.messages() == []


@pytest.mark.parametrize(
    "rule", ["topic locationd/van/#", "topic homeassistant/#\ntopic locationd/van/position", "size"]
)
def test_a_broker_that_hangs_up_on_what_it_refuses_still_gets_the_rest(van, make_broker, mqtt, journey, folder, rule):
    (folder / "acl").write_text(rule + "\n")
    broker = make_broker(
        "allow_anonymous true\n" + ("message_size_limit 350\n" if rule == "size" else f"acl_file {folder}/acl\n")
    )
    bridge = mqtt(van.daemon, f"mqtt://127.0.0.1:{broker.guarded_port}")
    van.drive(fixes := round_trip(journey))
    wait_for(lambda: fixes[-1].timestamp in "".join(broker.payloads(f"{BASE}/position")), "the last position")
    times = once(each["timestamp"] for each in broker.objects(f"{BASE}/position"))
    assert (times, len(times) >= 24) == (sorted(times), True)
    assert "was skipped: the broker refused it" in bridge.log


def test_two_devices_of_one_name_are_told(van, broker, mqtt):
    mqtt(van.daemon, broker.url)
    mqtt(van.daemon, broker.url).wait_for_log("if another device has this name")


def test_points_with_a_wrong_date_neither_come_last_nor_hide_an_outage(van, broker, mqtt, journey):
    def last_sent():
        return "".join(broker.payloads(f"{BASE}/position")[-1:])

    bridge = mqtt(van.daemon, broker.url)
    wait_for(last_sent, "the first position")
    van.drive([replace(fix, time=fix.time + timedelta(days=30)) for fix in journey.stay(3)])
    wait_for(lambda: "2026-04" in last_sent(), "the wrong date")
    bridge.close()
    van.drive(fixes := round_trip(journey))
    bridge.start()
    wait_for(lambda: fixes[-1].timestamp in last_sent(), "the last position")
    broker.wait_for_state(f"{BASE}/region/depot", "ON")
    assert sum(each["speed"] > 5 for each in broker.objects(f"{BASE}/position")) >= 4
    assert "2026-04" not in last_sent()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be other users")
def test_what_waits_is_not_sent_once_the_permission_is_narrowed(van, broker, link, mqtt, journey, folder):
    folder.chmod(0o755)
    van.client.call("setAccess", user=64_001, authorization="authorizedAlways")
    link.close()
    bridge = mqtt(van.daemon, f"mqtt://127.0.0.1:{link.port}", user=User(64_001))
    van.drive(fixes := round_trip(journey))
    van.client.call("setAccess", user=64_001, authorization="authorizedAlways", approximate=True)
    bridge.wait_for_log("without authorizedAlways and the exact location")
    link.start()
    broker.wait_for_state(f"{BASE}/alarm", "None")
    wait_for(lambda: broker.payloads(f"{BASE}/position"), "the coarse position")
    assert {each["gps_accuracy"] for each in broker.objects(f"{BASE}/position")} == {3000}
    van.client.call("setAccess", user=64_001, authorization="authorizedAlways")
    wait_for(lambda: fixes[-1].timestamp in "".join(broker.payloads(f"{BASE}/position")), "the exact ones")


def test_the_alarm_sensor_stays_on_while_another_alarm_stands(van, broker, mqtt, journey):
    van.add(*(circle(name, 30, east=500, alarm="outside") for name in ("anchor", "mooring")))
    van.drive(journey.stay(15))
    bridge = mqtt(van.daemon, broker.url)
    broker.wait_for_state(f"{BASE}/alarm", "ON")
    bridge.close()
    van.client.call("acknowledgeAlarm", identifier="anchor")
    bridge.start()
    wait_for(lambda: len(broker.payloads(f"{BASE}/alarm")) >= 2, "the state")
    assert set(broker.payloads(f"{BASE}/alarm")) == {"ON"}


def test_a_broker_of_version_3_is_tried_again_in_its_version(van, mqtt, cleanup):
    old = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    old.settimeout(PATIENCE)
    mqtt(van.daemon, f"mqtt://127.0.0.1:{old.getsockname()[1]}")
    for version, code in (5, 1), (4, 0):
        client = cleanup.enter_context(old.accept()[0])
        assert b"MQTT" + bytes([version]) in client.recv(4096)
        client.sendall(bytes([0x20, 2, 0, code]))
    assert b"homeassistant/device_tracker/" in client.recv(4096)


def test_traccar_gets_reports_by_time_distance_and_turn(van, server, make_bridge, journey):
    device = "van 7&lat=0/é"
    make_bridge(van.daemon, "traccar", "--url", server.url, "--device", device, "--distance", 245).start()
    wait_for(lambda: server.reports, "the first report")
    start = int(server.reports[0]["timestamp"])
    van.drive(journey.stay(130) + journey.go(400j) + (last := journey.go(100 + 400j)))
    server.wait_for(last[-1])
    positions = [report for report in server.reports if "event" not in report]
    # Two minutes, setting off, 245 m, the turn, and the last fix before the receiver fell silent.
    assert [int(report["timestamp"]) - start for report in positions] == approx([0, 60, 120, 131, 156, 171, 180], abs=1)
    assert {report["id"] for report in server.reports} == {device}
    assert (float(positions[-1]["speed"]), float(positions[-1]["bearing"])) == approx((10 / KNOT, 90), abs=0.01)
    assert (float(positions[-1]["lat"]), float(positions[-1]["accuracy"])) == approx((last[-1].latitude, 3.6))
    assert [(report["event"], report["region"]) for report in server.reports if "event" in report] == [
        ("exit", "depot")
    ]


def test_traccar_gets_everything_after_failures_but_what_it_refuses(van, server, make_bridge, journey):
    bridge = make_bridge(van.daemon, "traccar", "--url", server.url, "--device", "van").start()
    wait_for(lambda: server.reports, "the first report")
    statuses = itertools.cycle([503, 401, 404])
    server.answer = lambda report: next(statuses)
    van.add(circle("anchor", 200, alarm="outside"))
    van.drive(journey.stay(15) + (fixes := round_trip(journey)))
    bridge.wait_for_log("reports wait")
    bridge.kill()
    server.answer = lambda report: 400 if report.get("event") == "exit" else 200
    bridge.start()
    server.wait_for(fixes[-1])
    assert "a report was skipped" in bridge.log
    assert [report["event"] for report in server.reports if "event" in report].count("exit") == 0
    wait_for(lambda: sum(report.get("event") == "enter" for report in server.reports) >= 3, "the return")
    times = [int(report["timestamp"]) for report in server.reports[1:]]
    assert times == sorted(times)
    assert {seconds(point["timestamp"]) for point in van.client.call("getHistory")["locations"][2:]} <= set(times)
    wait_for(lambda: any(report.get("alarm") == "geofenceExit" for report in server.reports), "the alarm")


def test_what_traccar_refused_before_it_knew_the_device_is_sent_again(van, server, make_bridge, journey):
    server.answer = lambda report: 400
    bridge = make_bridge(van.daemon, "traccar", "--url", server.url, "--device", "van").start()
    bridge.wait_for_log("for a device that it does not know")
    van.drive(round_trip(journey))
    wait_for(lambda: len(server.headers) >= 26, "the reports of the trip")
    server.answer = lambda report: 200
    van.drive(journey.stay(70))
    wait_for(
        lambda: [report["event"] for report in server.reports if "event" in report][-2:] == ["exit", "enter"],
        "the trip",
    )
    assert sum(float(report["speed"]) > 5 for report in server.reports) >= 4


def test_traccar_with_tls_and_a_password(van, make_bridge, folder, cleanup):
    pem, key = certificate(folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    server = cleanup.enter_context(Traccar())
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.05,)).start()
    cleanup.callback(server.shutdown)
    (folder / "secret").write_text("p@ss:w/rd\n")
    settings = (
        f"[traccar]\nurl = https://van@127.0.0.1:{server.server_port}/\ndevice = van\npassword-file = {folder}/secret\n"
    )
    make_bridge(van.daemon, "traccar", config=settings).start().wait_for_log("cannot be verified")
    make_bridge(van.daemon, "traccar", config=settings + f"ca-file = {pem}\n").start()
    wait_for(lambda: server.reports, "a report")
    assert server.headers[0]["Authorization"] == "Basic " + base64.b64encode(b"van:p@ss:w/rd").decode()


def test_it_starts_before_the_daemon_and_the_broker(make_daemon, make_bridge, folder, cleanup):
    daemon = make_daemon("fixed:1,2")
    broker = cleanup.enter_context(contextlib.closing(Broker(folder / "broker")))
    bridge = make_bridge(daemon, "mqtt", "--broker", broker.url, "--device", "van").start()
    bridge.wait_for_log("cannot reach locationd")
    bridge.wait_for_log("connection refused")
    daemon.start()
    broker.start()
    assert wait_for(lambda: broker.objects(f"{BASE}/position"), "a position")[0]["longitude"] == 2
