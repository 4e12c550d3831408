"""The package under a real systemd. The tests share one guest and run in order, as a machine's life does."""

import base64
import contextlib
import json
import os
import tarfile
import tempfile
from pathlib import Path

import pytest
from guest import Guest, Receiver
from pytest import approx

from harness import boat, rtcm
from harness.nmea import Fix
from harness.programs import PROJECT

HOME = Fix(latitude=47.3127, longitude=9.6841)
INSIDE, OUTSIDE = HOME.moved(95, 0), HOME.moved(105, 0)
REGION = {"identifier": "home", **HOME.coordinate, "radius": 100, "margin": 0, "confirmTime": 0}
CONFIGURATION = "/etc/locationd/locationd.conf"
MACHINE = os.environ["LOCATIOND_MACHINE"]
# The board's own serial port. On ARM it is a PL011, as on the GPIO pins of a Raspberry Pi.
RECEIVER_PORT = "/dev/ttyAMA0" if MACHINE.endswith("arm64") else "/dev/ttyS0"
SERIAL = f"serial:{RECEIVER_PORT}?baud=115200"
STEP = "sudo locationctl access allow $USER"
HELPERS = "locationctl-alarm@sailor locationctl-map@sailor locationd-bridge-gpsd"
BRIDGES = "/etc/locationd/bridges.conf"
APT = "DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes"


@pytest.fixture(scope="module")
def machine():
    with tempfile.TemporaryDirectory(prefix="locationd-vm-") as path:
        folder = Path(path)
        with tarfile.open(folder / "files.tar", "w") as archive:
            archive.add(os.environ["LOCATIOND_PACKAGE"], "locationd.deb")
            (geoclue,) = Path(os.environ["LOCATIOND_PACKAGE"]).parent.glob("geoclue/*.deb")
            archive.add(geoclue, "geoclue.deb")
            archive.add(PROJECT / "Tests/VM/access-points", "access-points")
            shipped = ["Examples", "README.md", "Sources/Clients/MapPage/Page", "config", "docs", "systemd", "udev"]
            for name in (*shipped, "debian", "packaging", "scripts"):
                archive.add(PROJECT / name, f"clone/{name}")
        guest = Guest(Path(os.environ["LOCATIOND_IMAGE"]), folder / "files.tar", folder)
        try:
            guest.boot()
            guest.run("tar -xf /dev/vdb -C /srv; useradd alice; useradd bob; useradd carol")
            yield guest
        finally:
            guest.kill()


@pytest.fixture
def guest(machine):
    yield machine
    # pytest shows this if the test has failed.
    print(machine.run("journalctl --quiet --unit locationd --unit 'locationd-*' --lines 40"))


@pytest.fixture
def send(guest):
    with contextlib.ExitStack() as stack:

        def start(*route, port="receiver", **options):
            return stack.enter_context(contextlib.closing(Receiver(guest.connect(port), *route, **options)))

        yield start


def configure(guest, source, then="systemctl restart locationd"):
    guest.run(f"printf '[location]\\nsource = %s\\n' '{source}' >{CONFIGURATION}; {then}")


def is_at(fix):
    return lambda message: message.get("latitude") == approx(fix.latitude, abs=1e-6)


def test_it_is_the_machine_that_was_asked_for_and_has_no_toolchain(guest):
    assert guest.run(". /etc/os-release; echo $VERSION_CODENAME-$(dpkg --print-architecture)") == MACHINE
    assert guest.run("getconf PAGESIZE") == ("16384" if MACHINE == "trixie-arm64" else "4096")
    assert guest.run("dpkg-query --show | grep -E 'swift|-dev\\b' || true") == ""


def test_installing_starts_the_service_and_prints_the_one_step(guest):
    assert STEP in guest.run(f"{APT} install /srv/locationd.deb")
    assert guest.service("ActiveState") == "active"
    assert guest.run("systemctl is-enabled locationd.service locationd.socket").split() == ["enabled"] * 2
    assert guest.run("ls /sys/class/net") == "lo"


def test_only_that_step_lets_a_user_hear_the_serial_port(guest, send):
    send(HOME)
    configure(guest, SERIAL)
    refusal = guest.ask("getLocation", "alice")
    assert refusal["code"] == "denied"
    assert "locationctl access allow alice" in refusal["message"]
    assert guest.attempt("locationctl access allow alice", "alice")[0] == 4

    guest.run("locationctl access allow alice")
    with guest.subscribe("alice") as client:
        client.wait(is_at(HOME), "a location")
        assert RECEIVER_PORT in guest.service("StatusText")
    assert guest.ask("getLocation", "bob")["code"] == "denied"
    guest.run("usermod --append --groups location carol")
    assert is_at(HOME)(guest.ask("getLocation", "carol")["location"])


@pytest.mark.skipif(not boat.LOG.exists(), reason="the outside reference data is not beside this checkout")
def test_a_real_boats_log_on_that_port_gives_its_crossings(guest):
    guest.run("useradd --groups location skipper; systemctl restart locationd")
    with guest.subscribe("skipper", topic="region") as client, guest.connect("receiver") as port:
        guest.ask("addRegion", "skipper", **boat.CIRCLE)
        guest.until(f"ls -l /proc/{guest.service('MainPID')}/fd | grep -q {RECEIVER_PORT}")
        port.sendall(boat.LOG.read_bytes())
        boat.check_crossings(client.take("region", 2))
    # The later tests begin with an empty journal.
    guest.run("systemctl stop locationd; rm /var/lib/locationd/*; locationctl access allow alice")


def test_it_names_a_login_console_or_the_sandbox_that_keeps_it_from_the_port(guest, send):
    getty, override = f"serial-getty@{Path(RECEIVER_PORT).name}", "/run/systemd/system/locationd.service.d"
    guest.run(f"systemctl start {getty}")
    guest.run("systemctl restart locationd")
    with guest.subscribe(topic="location"):
        guest.until("locationctl status | grep -q 'login console'")
    # The reboot that the cure asks for gives the port back.
    guest.run(f"systemctl stop {getty}; chown :dialout {RECEIVER_PORT}; chmod 660 {RECEIVER_PORT}")

    guest.run(f"mkdir {override}; printf '[Service]\\nDeviceAllow=' >{override}/test.conf")
    guest.run("systemctl daemon-reload; systemctl restart locationd")
    with guest.subscribe(topic="location"):
        guest.until("locationctl status | grep -q DeviceAllow")
    guest.run(f"rm -r {override}; systemctl daemon-reload; systemctl restart locationd")
    send(HOME)
    assert is_at(HOME)(guest.ask("getLocation")["location"])


def test_the_sandbox_holds(guest):
    process = guest.service("MainPID")
    status = dict(line.split(":\t") for line in guest.run(f"cat /proc/{process}/status").splitlines() if ":\t" in line)
    assert status["Uid"].split()[0] == guest.run("id -u locationd")
    assert (int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
    assert "Read-only" in guest.attempt(f"nsenter --target {process} --mount touch /etc/file")[1]
    assert "Permission denied" in guest.attempt("ls /var/lib/locationd", "alice")[1]
    # Root in the service's control group meets its device policy, and nothing else.
    joined = "echo $$ >/sys/fs/cgroup/system.slice/locationd.service/cgroup.procs"
    for access in (": </dev/vda", f": >{RECEIVER_PORT}"):
        assert "not permitted" in guest.attempt(f"{joined}; {access}")[1]
    guest.run("systemd-analyze security --threshold=15 locationd.service")


def test_places_answers_from_its_own_sandbox(guest):
    assert "Kuala Lumpur" in guest.run("locationctl geocode 'kuala lumpur'", "bob")
    assert "near the border of Canada" in guest.run("locationctl geocode 42.3173,-83.0389", "bob")
    assert guest.run("systemctl is-active locationd-places.service") == "active"


def test_a_connection_starts_the_stopped_service(guest):
    guest.run("systemctl stop locationd.service")
    assert (guest.service("ActiveState"), guest.service("Result")) == ("inactive", "success")
    assert guest.ask("getStatus")["type"] == "reply"
    assert guest.service("ActiveState") == "active"


def test_reloading_keeps_clients_and_refuses_a_bad_file(guest, send):
    send(HOME)
    process = guest.service("MainPID")
    with guest.subscribe("alice", topic="location") as client:
        client.wait(is_at(HOME), "a location")
        configure(guest, "fixed:12,34", then="systemctl reload locationd")
        client.next("location", latitude=12)
        assert guest.attempt(f"echo 'sorce = auto' >>{CONFIGURATION}; systemctl reload locationd")[0] != 0
        guest.until("journalctl --unit locationd --priority err | grep -q sorce")
        assert guest.ask("getLocation")["location"]["latitude"] == 12
        configure(guest, "fixed:13,34", then="systemctl reload locationd")
        client.next("location", latitude=13)
    assert guest.service("MainPID") == process


def test_a_bad_file_does_not_start_it_again_and_again(guest):
    assert guest.attempt(f"echo 'sorce = auto' >{CONFIGURATION}; systemctl restart locationd")[0] != 0
    assert (guest.service("ActiveState"), guest.service("ExecMainStatus")) == ("failed", "2")
    assert guest.attempt("locationctl status")[0] == 3
    guest.until("systemctl is-failed --quiet locationd.socket")
    configure(guest, SERIAL)
    assert guest.ask("getStatus")["type"] == "reply"


@pytest.mark.parametrize(("signal", "result"), [("STOP", "watchdog"), ("KILL", "signal")])
def test_a_hung_or_killed_daemon_is_replaced(guest, signal, result):
    process = guest.service("MainPID")
    guest.run(f"kill -{signal} {process}")
    guest.until(f"journalctl --unit locationd | grep -q \"Failed with result '{result}'\"")
    guest.until("systemctl is-active --quiet locationd")
    assert guest.service("MainPID") != process


def test_auto_opens_a_usb_receiver_that_is_plugged_in_later(guest, send):
    # qemu's adapter is a generic one, which our own rules must not mark.
    rule = 'SUBSYSTEM=="tty", ATTRS{idVendor}=="0403", ENV{LOCATIOND_GNSS}="1"'
    guest.run(f"echo '{rule}' >/etc/udev/rules.d/69-test.rules; udevadm control --reload")
    configure(guest, "auto")
    with guest.subscribe(topic="location") as client:
        client.next("error", code="locationUnknown")
        send(HOME, port="usb")
        client.wait(is_at(HOME), "a location", timeout=90)
        assert "/dev/serial/by-id/usb-QEMU" in guest.run("locationctl status")


def test_it_reaches_gpsd(guest, send):
    send(OUTSIDE)
    configure(guest, "gpsd://localhost")
    guest.run(f"systemd-run --unit test-gpsd gpsd -N -n -b -s 115200 {RECEIVER_PORT}")
    try:
        with guest.subscribe(topic="location") as client:
            client.wait(is_at(OUTSIDE), "a location", timeout=90)
    finally:
        guest.run("systemctl stop test-gpsd")


@pytest.mark.skipif(MACHINE.endswith("arm64"), reason="Debian's kernel for arm64 has no i2c-stub")
def test_a_kernel_driver_gives_true_heading_at_a_raised_rate(guest):
    # A LIS3MDL's identity, and a field of (-1438, 0, -2980) counts: its y axis points to magnetic east.
    registers = {0x0F: 0x3D, 0x28: 0x62, 0x29: 0xFA, 0x2C: 0x5C, 0x2D: 0xF4}
    guest.run("modprobe i2c-dev; modprobe i2c-stub chip_addr=0x1c; modprobe st_magn_i2c")
    bus = guest.run("grep -l stub /sys/bus/i2c/devices/*/name").split("/")[-2].removeprefix("i2c-")
    # The driver sets an address's top bit when it reads.
    guest.run("\n".join(f"i2cset -y {bus} 0x1c {address | 0x80} {value}" for address, value in registers.items()))
    guest.run(f"echo lis3mdl 0x1c >/sys/bus/i2c/devices/i2c-{bus}/new_device; udevadm settle")
    sensor = "/sys/bus/iio/devices/iio:device0"
    assert guest.run(f"cat {sensor}/sampling_frequency") == "1"
    assert guest.run(f"find {sensor}/ -group locationd") == f"{sensor}/sampling_frequency"

    configure(guest, "fixed:-33.87,151.21")
    with guest.subscribe(topic="heading") as client:
        heading = client.wait(lambda message: "trueHeading" in message, "a true heading")
        assert guest.run(f"cat {sensor}/sampling_frequency") == "80"
    assert heading["magneticHeading"] == approx(90, abs=0.5)
    assert heading["trueHeading"] == approx(90 + 12.8, abs=1)


def test_regions_are_watched_from_boot_with_no_client(guest, send):
    configure(guest, SERIAL)
    receiver = send(INSIDE)
    with guest.subscribe("alice", topic="region") as client:
        guest.ask("addRegion", "alice", **REGION)
        entry = client.next("region", event="enter")
    receiver.close()
    guest.reboot()
    receiver = send(INSIDE)
    # Nothing connects to the socket until the exit is on disk.
    guest.until("systemctl show locationd --property StatusText | grep -qi tracking")
    receiver.route = (OUTSIDE,)
    guest.until("grep -qs exit /var/lib/locationd/*-wal")
    with guest.subscribe("alice", topic="region", since=0) as client:
        assert client.next("region") == entry
        assert client.next("region")["event"] == "exit"


@pytest.mark.parametrize("count", [20, 33])
def test_every_delivered_event_survives_a_power_cut(guest, send, count):
    receiver = send(INSIDE, OUTSIDE, period=0.05)
    with guest.subscribe("alice", topic="region") as client:
        delivered = client.take("region", count)
        guest.kill()
        delivered += [message for message in client.until_closed() if message["type"] == "region"]
    receiver.close()
    durable = [event for event in delivered if "sequence" in event]
    assert len(durable) > count / 2

    guest.boot()
    with guest.subscribe("alice", topic="region", since=durable[0]["sequence"] - 1) as client:
        stored = client.through("region", sequence=durable[-1]["sequence"])
    assert [event for event in stored if event in durable] == durable
    check = "sqlite3 /var/lib/locationd/locationd.db 'pragma integrity_check'"
    assert guest.run(f"systemctl stop locationd; runuser -u locationd -- {check}; systemctl start locationd").endswith(
        "ok"
    )


def test_a_drag_during_a_power_cut_sounds_at_boot_and_reaches_the_map(guest, send):
    def ask_map(request, route="POST /locationd"):
        """By the address that the user is shown."""
        address = guest.run("locationctl map --show-address 2>/dev/null | sed -n 1p", "sailor")
        head = f"{route}?{address.split('?')[1]} HTTP/1.0\\r\\nHost: 127.0.0.1\\r\\n"
        return guest.run(f"printf '{head}Content-Length: {len(request)}\\r\\n\\r\\n{request}' | nc 127.0.0.1 8947")

    is_sounding = "grep -qs RUNNING /proc/asound/card0/pcm0p/sub*/status"
    guest.run("echo snd-dummy >/etc/modules-load.d/sound.conf; modprobe snd-dummy; udevadm settle")
    guest.run("useradd --create-home sailor; locationctl access allow sailor")
    guest.run("systemctl enable --now locationctl-alarm@sailor locationctl-map@sailor; sync")
    receiver = send(HOME)
    guest.until("runuser -u sailor locationctl alarm list | grep -q 'Listeners: 1'")
    assert "armed; it sounds beyond" in guest.run("locationctl anchor drop", "sailor")
    assert guest.attempt(is_sounding)[0] != 0
    guest.until("nc -z 127.0.0.1 8947")
    assert '"alarms":[]' in ask_map('{"op":"listAlarms"}')
    assert '"name":"Monaco"' in ask_map("", "GET /tiles/base/10/533/373")
    assert '"saved":1' in ask_map('{"save":{"name":"Berth","latitude":1,"longitude":2}}', "POST /pins")
    receiver.close()
    guest.kill()

    guest.boot()
    send(HOME.moved(90, 180))
    guest.until("runuser -u sailor locationctl alarm list | grep -q 'raised  *outside'")
    guest.until(is_sounding)
    guest.until("nc -z 127.0.0.1 8947")
    assert '"type":"reply"' in ask_map('{"op":"acknowledgeAlarm","identifier":"anchor"}')
    guest.until(f"! {is_sounding}")
    assert '"name":"Berth"' in ask_map("{}", "POST /pins")
    assert "token=" not in guest.run("journalctl --quiet --merge --unit locationctl-map@sailor")
    guest.run("locationctl anchor raise", "sailor")


def test_bridges_are_off_until_one_command_enables_them(guest, send):
    send(HOME)
    configure(guest, SERIAL)
    assert guest.run("systemctl list-units --no-legend 'locationd-bridge-*'") == ""
    assert (
        guest.run("systemctl preset locationd-bridge-gpsd; systemctl is-enabled locationd-bridge-gpsd || true")
        == "disabled"
    )
    guest.run("systemctl enable --now locationd-bridge-gpsd locationd-bridge-nmea")
    guest.until("""echo '?WATCH={"json":true}' | timeout 5 nc localhost 2947 | grep '"lat":47.3127,'""")
    guest.until("timeout 5 nc -d localhost 10110 | grep 'GPRMC.*,A,4718.762'")
    guest.run("locationctl access deny locationd-nmea")
    guest.until("systemctl show --property StatusText locationd-bridge-nmea | grep 'access allow locationd-nmea'")
    guest.run("systemctl disable --now locationd-bridge-nmea")


def test_root_decides_for_a_unit_whoever_it_runs_as(guest, send):
    send(HOME)
    ask = "--wait --pipe --quiet --collect locationctl where"
    guest.run("locationctl access allow --unit tracker")
    assert "47.3127" in guest.run(f"systemd-run --unit tracker --property DynamicUser=yes {ask}")
    assert guest.attempt(f"systemd-run --unit other --property DynamicUser=yes {ask}")[0] == 4
    guest.run("locationctl access deny --unit tracker")
    assert "--unit tracker.service" in guest.attempt(f"systemd-run --unit tracker --uid alice {ask}")[1]
    guest.run("locationctl access reset --unit tracker")


def test_the_sandbox_lets_corrections_through_only_while_their_bridge_runs(guest):
    frame = rtcm.frames(1)[0]
    answer = base64.b64encode(b"ICY 200 OK\r\n" + frame).decode()
    may_write = f"echo $$ >/sys/fs/cgroup/system.slice/locationd.service/cgroup.procs; test -w {RECEIVER_PORT}"
    configure(guest, f"{SERIAL}&corrections")
    assert guest.attempt(may_write)[0] == 1
    guest.run(
        f"printf '[ntrip]\\ncaster = ntrip://rover@localhost/BASE\\n' >{BRIDGES}\n"
        "(umask 077; echo s3cret >/etc/locationd/ntrip.password)\n"
        f"base64 -d <<<{answer} | nc -l 127.0.0.1 2101 >/run/request 2>&1 &"
    )
    with guest.connect("receiver") as port, guest.subscribe(topic="location"):
        guest.until(f"ls -l /proc/{guest.service('MainPID')}/fd | grep -q {RECEIVER_PORT}")
        guest.run("systemctl enable --now locationd-bridge-ntrip")
        port.settimeout(90)
        written = b""
        while frame not in written:
            written += port.recv(4096)
    assert base64.b64encode(b"rover:s3cret").decode() in guest.run("cat /run/request")
    guest.run("systemctl disable --now locationd-bridge-ntrip")
    assert guest.attempt(may_write)[0] == 1
    configure(guest, SERIAL)


def test_trackers_run_with_a_password_or_none_and_see_a_users_regions(guest, send):
    send(HOME)
    guest.run(
        "cd /etc/mosquitto; mosquitto_passwd -b -c users van s3cret; chown mosquitto users\n"
        "printf 'listener 1883 127.0.0.1\\npassword_file /etc/mosquitto/users\\n' >conf.d/test.conf\n"
        "(umask 077; echo s3cret >/etc/locationd/mqtt.password); systemctl start mosquitto\n"
        "printf '[mqtt]\\nbroker = mqtt://van@localhost\\n[traccar]\\nurl = http://localhost:5055\\ndevice = van\\n'"
        f" >{BRIDGES}; nc -dl 127.0.0.1 5055 >/run/request 2>&1 &"
    )
    hear = "mosquitto_sub -u van -P s3cret -C 1 -W 5 -t locationd/guest"
    guest.run("systemctl enable --now locationd-bridge-mqtt locationd-bridge-traccar")
    guest.until(f"{hear}/position | grep 47.3127")
    guest.until("grep 'id=van&lat=47.3127' /run/request")
    guest.run("systemctl disable --now locationd-bridge-mqtt; systemctl enable --now locationd-bridge-mqtt@alice")
    guest.until(f"{hear}/region/home | grep ON")
    guest.run("systemctl disable --now locationd-bridge-mqtt@alice locationd-bridge-traccar; systemctl stop mosquitto")


def test_chrony_gets_the_time_also_after_its_restart(guest, send):
    send(HOME)
    guest.run(
        "echo 'refclock SOCK /run/chrony.locationd.sock refid GNSS poll 0 filter 1 noselect'"
        " >/etc/chrony/conf.d/locationd.conf\n"
        "systemctl enable locationd-bridge-chrony"
    )
    for _ in range(2):
        guest.run("systemctl restart chrony")
        guest.until("chronyc -c sources | grep -E 'GNSS,0,0,[1-9]'")
    guest.run("systemctl stop chrony; systemctl disable locationd-bridge-chrony")


def test_the_geoclue_package_replaces_geoclue_on_the_system_bus(guest, send):
    send(HOME)
    assert "enable --now locationd-bridge-geoclue" in guest.run(f"{APT} install /srv/geoclue.deb")
    assert guest.attempt("test -e /usr/libexec/geoclue")[0] == 1
    locate = "timeout 60 gammastep -p -v -l geoclue2 -m dummy"
    assert guest.attempt(locate, "alice")[0] != 0
    guest.run("systemctl enable --now locationd-bridge-geoclue")
    assert "Location: 47.3" in guest.run(locate, "alice")
    assert "gammastep" in guest.run("locationctl apps list", "alice")
    assert "denied" in guest.attempt(locate, "bob")[1].lower()
    guest.run(f"{APT} purge locationd-geoclue; ! systemctl is-active locationd-bridge-geoclue")


def test_wifi_is_learned_beside_a_receiver_and_answers_after_a_reboot_without_one(guest, send):
    def wifi_fix(command):
        fix = json.loads(guest.until(f'{command} --json --timeout 10 2>/dev/null | grep \'"quality":"wifi"\''))
        assert (fix["latitude"], fix["longitude"]) == approx((HOME.latitude, HOME.longitude), abs=1e-4)
        return fix

    assert "enable --now locationd-bridge-wifi" in guest.attempt("locationctl wifi list")[1]
    # Her region would keep the receiver open.
    guest.run("locationctl access allow alice --when-in-use")
    guest.run(f"/srv/access-points; echo 'source = provider:wifi' >>{CONFIGURATION}; systemctl restart locationd")
    receiver = send(HOME)
    guest.run("systemctl enable --now locationd-bridge-wifi")
    with guest.subscribe(topic="location", desiredAccuracy=100) as client:
        client.next("location", source=SERIAL)
        guest.until("locationctl wifi list | grep -c 47.31 | grep -x 3")
        guest.until("locationctl status --no-wake | grep 'left closed'")
    assert guest.run("locationctl wifi list | cut -c -17").split()[1:] == [f"00:11:22:00:00:0{n}" for n in (1, 2, 3)]
    assert guest.attempt("locationctl wifi list", "alice")[0] == 4
    receiver.close()

    guest.reboot()
    assert '"cached":true' in guest.run("locationctl where --json --maximum-age 86400")
    guest.run("/srv/access-points")
    wifi_fix("runuser -u alice -- locationctl where")
    # With nobody else to scan, the bridge's own capability must do.
    guest.run("systemctl stop NetworkManager wpa_supplicant; ip link set wlan0 up")
    assert "Learned 3 access points" in guest.run(f"locationctl wifi mark {HOME.latitude},{HOME.longitude} --floor 4")
    assert wifi_fix("locationctl where --maximum-age 0")["floor"] == 4
    guest.until("! locationctl status --no-wake | grep -q searching")
    assert "scan started" not in guest.run("sleep 5; timeout 25 stdbuf -oL iw event || true")
    guest.run("ip link set wlan0 down")
    guest.until("locationctl status | grep 'interface is off'")
    guest.run("systemctl disable --now locationd-bridge-wifi")
    guest.until("test ! -e /run/locationd/wifi.sock")
    guest.run("pkill hostapd; modprobe -r mac80211_hwsim; locationctl access allow alice")


def test_the_modem_bridge_reaches_the_real_modem_manager_and_polkit_allows_it(guest):
    configure(guest, "provider:modem")
    guest.run("systemctl start ModemManager; systemctl enable --now locationd-bridge-modem")
    guest.until("locationctl status | grep 'ModemManager has no modem'")
    bridge = "$(systemctl show --value --property MainPID locationd-bridge-modem)"
    for action, is_allowed in ("Location", True), ("Device.Control", True), ("Messaging", False):
        status, _ = guest.attempt(f"pkcheck --action-id org.freedesktop.ModemManager1.{action} --process {bridge}")
        assert (status == 0) == is_allowed
    assert "No cells" in guest.run("locationctl modem list")
    guest.run("systemctl disable --now locationd-bridge-modem; systemctl stop ModemManager")
    configure(guest, SERIAL)


def test_the_log_has_priorities_and_no_coordinates(guest):
    log = "journalctl --quiet --merge --output cat _COMM=locationd _COMM=locationd-bridg"
    everything = guest.run(log)
    assert 0 < len(guest.run(f"{log} --priority warning")) < len(everything)
    assert not [digits for digits in ("47.31", "9.684", "4718.", "33.87", "151.2") if digits in everything]


def test_an_upgrade_keeps_regions_journal_permissions_and_settings(guest):
    def first_event():
        with guest.subscribe("alice", topic="region", since=0) as client:
            return client.next("region")

    def helpers():
        return set(guest.run(f"systemctl show --value --property MainPID {HELPERS}").split())

    before, process, old_helpers = first_event(), guest.service("MainPID"), helpers()
    guest.run(
        "cd /srv; dpkg-deb --raw-extract locationd.deb next; sed -i '/^Version:/s/$/.1/' next/DEBIAN/control\n"
        "dpkg-deb -Znone --build next next.deb"
    )
    assert STEP not in guest.run(f"{APT} install /srv/next.deb")
    assert guest.service("MainPID") not in ("0", process)
    assert not helpers() & {"0", *old_helpers}
    assert first_event() == before
    assert [region["identifier"] for region in guest.ask("listRegions", "alice")["regions"]] == ["home"]
    assert guest.ask("listRegions", "bob")["code"] == "denied"
    assert SERIAL in guest.run(f"cat {CONFIGURATION}")


def test_removing_keeps_the_state_and_purging_erases_it(guest):
    guest.run(f"{APT} remove locationd; ls /var/lib/locationd/*.db {CONFIGURATION}")
    assert guest.service("ActiveState") == "inactive"
    assert guest.attempt(f"systemctl is-active {HELPERS}")[1].split() == ["inactive"] * 3
    guest.run(
        f"{APT} purge locationd; [[ ! -e /var/lib/locationd && ! -e /var/lib/locationd-bridge && ! -e /etc/locationd ]]"
    )


def test_installing_from_a_clone_that_is_then_deleted(guest, send):
    send(HOME)
    guest.run("userdel locationd; groupdel location")
    assert STEP in guest.run("LOCATIOND_BIN=/srv/next/usr/bin /srv/clone/scripts/install; rm -r /srv/*")
    assert "path=/usr/local/bin/locationd" in guest.service("ExecStart")
    configure(guest, SERIAL, then="systemctl reload locationd")
    assert guest.ask("getLocation", "alice")["code"] == "denied"
    guest.run("locationctl access allow alice")
    assert is_at(HOME)(guest.ask("getLocation", "alice")["location"])
