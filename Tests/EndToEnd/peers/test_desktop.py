"""Desktop programs, unchanged, on the bridges geoclue and gpsd."""

import contextlib
import http.server
import itertools
import json
import queue
import re
import select
import subprocess
import sys
import threading
from datetime import timedelta
from pathlib import Path

import pytest
from pytest import approx

from harness.bus import Bus
from harness.nmea import Fix, epoch
from harness.ports import free_port
from harness.programs import stop
from harness.waiting import PATIENCE, wait_for

HERE = approx([47.25, 8.5])


@pytest.fixture
def daemon(start_daemon, receiver):
    receiver.play((epoch(Fix(time=Fix().time + timedelta(seconds=count))) for count in itertools.count()), period=1)
    return start_daemon(receiver.uri)


@pytest.fixture
def desktop(daemon, make_bridge, folder, cleanup):
    """The environment of a session."""
    system, session = (cleanup.enter_context(contextlib.closing(Bus(folder / name))) for name in ("system", "session"))
    make_bridge(daemon, "geoclue", environment=system.environment).start()
    return system.environment | {
        "DBUS_SESSION_BUS_ADDRESS": session.address,
        "HOME": str(folder),
        "XDG_RUNTIME_DIR": str(folder),
    }


@pytest.fixture
def start(desktop, cleanup):
    def start(*command, **options):
        process = subprocess.Popen(command, env=desktop, **options)
        cleanup.callback(stop, process)
        return process

    return start


def python(start, script):
    process = start(sys.executable, "-uc", script, stdout=subprocess.PIPE)
    assert select.select([process.stdout], [], [], PATIENCE)[0]
    return json.loads(process.stdout.readline())


def applications(daemon):
    return [
        each["application"]
        for each in daemon.connect().call("listApplications")["applications"]
        if "lastLocated" in each
    ]


def test_where_am_i(start):
    said = start("/usr/libexec/geoclue-2.0/demos/where-am-i", "--timeout=3", stdout=subprocess.PIPE).communicate()[0]
    assert [float(word) for word in re.findall(rb"itude: +([\d.]+)", said)[:2]] == HERE


@pytest.mark.parametrize(
    ("methods", "accuracy"),
    [("", 3000), ("source.setPreferredPositioningMethods(Source.PositioningMethod.AllPositioningMethods)", 3.6)],
)
def test_qt(start, daemon, methods, accuracy):
    script = f"""import json
from PyQt6.QtCore import QCoreApplication
from PyQt6.QtPositioning import QGeoPositionInfo, QGeoPositionInfoSource as Source
application = QCoreApplication([])
application.setApplicationName("chart")
source = Source.createSource("geoclue2", None)
{methods}
accuracy = QGeoPositionInfo.Attribute.HorizontalAccuracy
source.positionUpdated.connect(lambda at: print(json.dumps([at.coordinate().latitude(), at.attribute(accuracy)])))
source.startUpdates()
application.exec()"""
    assert python(start, script) == [
        approx(47.25, abs=accuracy / 1e5),
        accuracy,
    ]
    assert applications(daemon) == ["chart"]


def test_the_location_portal(start, desktop, daemon, folder):
    backend = "org.freedesktop.impl.portal.Test"
    (folder / "portals").mkdir()
    (folder / "portals/test.portal").write_text(
        f"[portal]\nDBusName={backend}\nInterfaces=org.freedesktop.impl.portal.Access;\nUseIn=test\n"
    )
    desktop |= {"XDG_DESKTOP_PORTAL_DIR": str(folder / "portals"), "XDG_CURRENT_DESKTOP": "test"}
    # It stands in for the desktop's dialogs, which a program outside a sandbox is never shown.
    dialogs = [
        sys.executable,
        "-m",
        "dbusmock",
        backend,
        "/org/freedesktop/portal/desktop",
        "org.freedesktop.impl.portal.Access",
    ]
    for name, command in [
        (backend, dialogs),
        ("org.freedesktop.impl.portal.PermissionStore", ["/usr/libexec/xdg-permission-store"]),
        ("org.freedesktop.portal.Desktop", ["/usr/libexec/xdg-desktop-portal"]),
    ]:
        start(*command)
        subprocess.run(["gdbus", "wait", "--session", name], env=desktop, timeout=PATIENCE, check=True)
    script = """import json
from gi.repository import Gio, GLib
bus, portal = Gio.bus_get_sync(Gio.BusType.SESSION), "org.freedesktop.portal.Location"
show = lambda *signal: print(json.dumps(signal[5].unpack()[1]))
bus.signal_subscribe(None, portal, "LocationUpdated", None, None, 0, show)
def call(method, *arguments):
    where = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop", portal
    return bus.call_sync(*where, method, GLib.Variant(*arguments), None, 0, -1).unpack()[0]
session = call("CreateSession", "(a{sv})", [{"session_handle_token": GLib.Variant("s", "a")}])
call("Start", "(osa{sv})", [session, "", {}])
GLib.MainLoop().run()"""
    location = python(start, script)
    assert [location["Latitude"], location["Longitude"]] == HERE
    assert applications(daemon) == ["xdg-desktop-portal"]


def test_firefox(start, daemon, folder, cleanup):
    paths = queue.Queue()

    class Page(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            paths.put(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"""<script>navigator.geolocation.watchPosition(
                ({coords}) => fetch(`/at/${coords.latitude}/${coords.longitude}`),
                null, {enableHighAccuracy: true})</script>""")

    server = cleanup.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Page))
    threading.Thread(target=server.serve_forever).start()
    cleanup.callback(server.shutdown)
    # All that Firefox would fetch from elsewhere goes to a closed port here.
    closed = {"network.proxy.type": 1, "network.proxy.socks": '"127.0.0.1"', "network.proxy.socks_port": free_port()}
    closed |= {
        "network.proxy.failover_direct": "false",
        "network.proxy.allow_bypass": "false",
        "network.dns.disabled": "true",
    }
    settings = closed | {"permissions.default.geo": 1, "geo.provider.network.url": '""'}
    (folder / "profile").mkdir()
    (folder / "profile/user.js").write_text(
        "".join(f'user_pref("{key}", {value});\n' for key, value in settings.items())
    )
    start("firefox-esr", "--headless", "--profile", folder / "profile", f"http://127.0.0.1:{server.server_port}/")
    while not (path := paths.get(timeout=4 * PATIENCE)).startswith("/at/"):
        pass
    assert [float(word) for word in path.split("/")[2:]] == HERE
    assert applications(daemon) == ["firefox"]


def test_navit(start, desktop, daemon, make_bridge, folder):
    port, log = free_port(), folder / "track.gpx"
    make_bridge(daemon, "gpsd", "--listen", port).start()
    vehicle = rf'\1source="gpsd://127.0.0.1:{port}"\2<log type="gpx" data="{log}" flush_size="1" flush_time="1"/>'
    settings = re.sub(
        r'(<vehicle name="Local GPS"[^>]*)source="gpsd://localhost"([^>]*>)',
        vehicle,
        Path("/etc/navit/navit.xml").read_text(),
    )
    assert str(log) in settings
    (folder / "navit.xml").write_text(settings)
    desktop["DISPLAY"] = (
        ":"
        + start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", stdout=subprocess.PIPE)
        .stdout.readline()
        .decode()
        .strip()
    )
    start("navit", "-c", folder / "navit.xml")
    point = wait_for(lambda: log.exists() and re.search('<trkpt lat="(.*?)" lon="(.*?)"', log.read_text()), "a point")
    assert [float(word) for word in point.groups()] == HERE
