"""`locationctl map --listen`: the lasting token, its QR code, and TLS."""

import contextlib
import hashlib
import http.client
import json
import socket
import ssl
import subprocess

import pytest

from harness.commands import Commands
from harness.journey import circle
from harness.live_map import LiveMap
from harness.waiting import wait_for


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("fixed:47.25,8.5")


@pytest.fixture
def ctl(daemon, folder, cleanup):
    return Commands(daemon.socket, folder, cleanup)


@pytest.fixture
def serve(daemon, ctl, cleanup):
    return lambda *flags: cleanup.enter_context(
        contextlib.closing(LiveMap(daemon.socket, "--listen", "127.0.0.1:0", *flags, env=ctl.environment))
    )


def scan(lines, folder):
    """What a real decoder reads in block characters, printed light on dark."""
    rows = [[mark not in light for mark in line] for line in lines for light in ("█▀", "█▄")]
    dots = "\n".join(" ".join(str(int(dark)) for dark in row for _ in range(4)) for row in rows for _ in range(4))
    (folder / "code.pbm").write_text(f"P1 {4 * len(rows[0])} {4 * len(rows)}\n{dots}\n")
    return subprocess.check_output(["zbarimg", "-q", "--raw", "--nodbus", folder / "code.pbm"], text=True).strip()


def test_the_token_lasts_and_is_shown_as_a_qr_code(serve, ctl, folder):
    first = serve()
    assert "Max-Age=" in first.request("/").headers["Set-Cookie"]
    first.close()
    second = serve()
    assert second.query == first.query
    address, *code = ctl("map", "--show-address").stdout.splitlines()
    assert address == scan(code, folder) == second.address
    state = folder / ".local/state/locationctl/map"
    assert {path.stat().st_mode & 0o77 for path in (state, *state.iterdir())} == {0}


def test_a_revoked_token_ends_at_once_and_its_streams_with_it(serve, ctl):
    live = serve()
    cookie = live.request("/").headers["Set-Cookie"].split(";")[0]
    with live.request("/events") as events:
        (shown,) = ctl.objects("map", "--revoke")
        with contextlib.suppress(http.client.IncompleteRead):
            events.read()
    assert (live.request("/").status, live.request("/", token=False, Cookie=cookie).status) == (403, 403)
    live.query = shown["address"].split("?")[1]
    assert live.request("/").status == 200


def test_a_token_that_is_lost_admits_nobody(serve, ctl, folder):
    live = serve()
    (folder / ".local/state/locationctl/map/token").write_text("")
    assert (live.request("/").status, live.request("/?token=", token=False).status) == (403, 403)
    assert "--revoke makes a new one" in ctl("map", "--listen", "127.0.0.1:0", status=1).stderr.replace("`", "")


def test_only_this_machines_names_are_its_hosts(serve):
    live = serve("--host", "Boat.example.org")
    assert live.address.startswith("http://boat.example.org:")
    for host in "192.168.1.5:80", "[fd00::1]:8947", "[::1]", f"{socket.gethostname()}.local:1", "boat.example.org":
        assert live.request("/", Host=host, Origin=f"http://{host}").status == 200, host
    for host in "example.org", "192.168.1.5.example.org", f"{socket.gethostname()}.example.org", "1.2.3.4:80@x":
        assert "--host" in json.load(live.request("/", Host=host))["message"], host
    assert live.request("/", Origin="http://example.org").status == 403


def test_a_network_is_told_what_it_can_see(ctl):
    ctl.start("map", "--listen", "0.0.0.0:0")
    said = wait_for(lambda: [line for line in ctl.lines("said") if line.startswith("http://")], "the address")
    assert "0.0.0.0" not in said[0]
    assert "without --tls, whoever can listen in" in ctl.lines("said")[0]


def test_its_own_certificate_lasts_and_has_the_fingerprint_that_is_shown(serve, ctl, folder):
    serve("--tls").close()
    (before,) = ctl.objects("map", "--show-address")
    live = serve("--tls")
    served = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", live.port)))
    assert hashlib.sha256(served).digest().hex(":").upper() == before["fingerprint"]
    live.tls = ssl.create_default_context(cadata=served)
    live.tls.check_hostname = False
    assert live.request("/", Origin=f"https://127.0.0.1:{live.port}").headers["Set-Cookie"].endswith("; Secure")
    live.tls = None
    with pytest.raises((ConnectionError, http.client.BadStatusLine)):
        live.request("/")


def test_a_users_certificate_is_served_or_its_fault_is_named(serve, ctl, folder):
    for name in "boat", "other":
        request = f"req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.crt -subj /CN=boat"
        command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    live = serve("--certificate", folder / "boat.crt", "--key", folder / "boat.key")
    live.tls = ssl.create_default_context(cafile=folder / "boat.crt")
    assert live.request("/setup").status == 200
    for key, cause in ("other.key", "do not match"), ("boat.crt", "no certificate and its key"), ("no", "cannot read"):
        flags = "--listen", "127.0.0.1:0", "--certificate", "boat.crt", "--key", key
        assert cause in ctl("map", *flags, status=1).stderr


def test_bad_flags_name_their_cause(serve, ctl):
    assert "has served no map with --listen" in ctl("map", "--show-address", status=1).stderr
    for flags, status, cause in [
        (["--listen", "8947"], 2, "such as 0.0.0.0:8947"),
        (["--listen", "boat:8947"], 2, "an IP address and a port"),
        (["--listen", "127.0.0.1:70000"], 2, "an IP address and a port"),
        (["--listen", "127.0.0.1:0", "--port", "1"], 2, "leave out --port"),
        (["--listen", "127.0.0.1:0", "--host", "http://boat"], 2, "a name alone"),
        (["--listen", "127.0.0.1:0", "--key", "k"], 2, "needs its --certificate"),
        (["--tls"], 2, "give --listen too"),
        (["--listen", "203.0.113.1:8947"], 1, "an address of this machine"),
        (["--listen", f"127.0.0.1:{serve().port}"], 1, "already in use; give another port"),
    ]:
        assert cause in ctl("map", *flags, status=status).stderr


def test_the_journal_gives_the_last_events_in_order(serve, daemon):
    client = daemon.connect().subscribe("alarm")
    for number in range(150):
        client.call("addRegion", **circle(f"r{number}", 100, alarm="inside"))
    for _ in range(150):
        client.next("alarm")
    events = json.load(serve().request("/journal"))
    last = events[-1]["sequence"]
    assert [event["sequence"] for event in events] == list(range(last - 199, last + 1))
    assert last >= 300
    assert {event["type"] for event in events} == {"region", "alarm"}
