import contextlib
import itertools
import tempfile
from pathlib import Path

import pytest

from harness import client, places, schema
from harness.bridge import Bridge
from harness.browser import chromium
from harness.commands import Commands
from harness.daemon import Daemon
from harness.gpsd import Gpsd
from harness.journey import Journey, Yacht
from harness.live_map import LiveMap, png, write_mbtiles
from harness.programs import PROJECT
from harness.receiver import Receiver
from harness.waiting import wait_for

client.inspectors.append(schema.check)
places.inspectors.append(lambda line: schema.check(line, schema.PLACES))


def pytest_itemcollected(item):
    if "start_gpsd" in item.fixturenames:
        item.add_marker("gpsd")


@pytest.fixture
def folder():
    """A temporary folder whose path is short enough for a Unix socket."""
    with tempfile.TemporaryDirectory(prefix="locationd-") as path:
        yield Path(path)


@pytest.fixture
def cleanup(folder):
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def make_daemon(folder, cleanup):
    """make_daemon(*sources, config="", iio_root=None) is not started yet. The test fails if it crashes."""
    numbers = itertools.count()

    def make(*sources, **options):
        daemon = Daemon(folder / f"daemon{next(numbers)}", sources, **options)
        cleanup.callback(lambda: print(daemon.log))
        cleanup.callback(daemon.close)
        return daemon

    return make


@pytest.fixture
def start_daemon(make_daemon):
    return lambda *sources, **options: make_daemon(*sources, **options).start()


@pytest.fixture
def make_bridge(folder, cleanup):
    """make_bridge(daemon, kind, *flags, config="", environment=None, user=None) is not started yet."""
    numbers = itertools.count()

    def make(daemon, *arguments, **options):
        bridge = Bridge(folder / f"bridge{next(numbers)}", daemon.socket, arguments, **options)
        cleanup.callback(lambda: print(bridge.log))
        cleanup.callback(bridge.close)
        return bridge

    return make


@pytest.fixture
def make_receiver(folder, cleanup):
    """make_receiver() is not plugged in yet."""
    numbers = itertools.count()

    def make():
        receiver = Receiver(folder / f"tty{next(numbers)}")
        cleanup.callback(receiver.unplug)
        return receiver

    return make


@pytest.fixture
def receiver(make_receiver):
    return make_receiver().plug()


@pytest.fixture
def journey():
    return Journey()


@pytest.fixture
def yacht(make_daemon, receiver, journey):
    yacht = Yacht(make_daemon(receiver.path), receiver).start()
    yacht.lie(journey)
    return yacht


@pytest.fixture
def ctl(yacht, folder, cleanup):
    """locationctl on the yacht. Modules with another daemon have their own."""
    return Commands(yacht.daemon.socket, folder, cleanup)


@pytest.fixture
def start_gpsd(cleanup):
    return lambda *receivers, **options: cleanup.enter_context(contextlib.closing(Gpsd(receivers, **options))).start()


@pytest.fixture
def replay(folder):
    """replay(data, speed=0) is the URI of a log that holds these bytes."""
    numbers = itertools.count()

    def write(data, speed=0, loop=False):
        path = folder / f"log{next(numbers)}.nmea"
        path.write_bytes(data)
        return f"replay:{path}?speed={speed}{'&loop' if loop else ''}"

    return write


@pytest.fixture
def shared():
    path = PROJECT.parent / "shared"
    if not path.is_dir():
        pytest.skip("the outside reference data is not beside this checkout")
    return path


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def show(browser, cleanup, folder):
    """show(daemon, *flags) opens its map, on a chart of one colour unless there are other tiles."""

    def start(daemon, *flags, view=""):
        chart = folder / "plain.mbtiles"
        if not chart.exists():
            write_mbtiles(chart, {(17, x, y): png(9, 99, 9) for x in range(68620, 68640) for y in range(85090, 85110)})
        live = cleanup.enter_context(contextlib.closing(LiveMap(daemon.socket, "--tiles", chart, *flags)))
        browser.open(live.address + view)
        wait_for(lambda: browser.run("return layers.children.length"), "the map to start")
        return live

    yield start
    faults = browser.faults()
    browser.open("about:blank")
    browser.devtools("Network.clearBrowserCookies")
    browser.emulate()
    assert faults == []
