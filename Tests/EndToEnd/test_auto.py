"""The source `auto`: hot-plug through the real sd-device, and the local gpsd."""

import itertools

import pytest

from harness.nmea import Fix, epoch, track
from harness.ports import free_port
from harness.udev import Udev
from harness.waiting import wait_for


def drive(latitude):
    return map(epoch, track(Fix(latitude=latitude), 1000))


@pytest.fixture
def udev(folder, make_daemon):
    made = Udev(folder / "root", make_daemon("auto", config=f"[location]\ngpsd = 127.0.0.1:{free_port()}\n"))
    if not made.is_possible():
        pytest.skip("this machine refuses private namespaces")
    return made


def test_a_marked_receiver_is_followed_as_it_comes_and_goes(udev, make_receiver):
    client = udev.daemon.start().connect().subscribe("location")
    for number in range(2):
        client.wait(lambda message: "no receiver was found" in message.get("message", ""), "the complaint")
        receiver = make_receiver().plug()
        path = udev.add(number, receiver.device, is_receiver=True)
        receiver.play(drive(10 + number))
        assert client.next("location", latitude=10 + number)["source"] == "auto"
        assert udev.daemon.sources()[0]["device"] == path
        receiver.unplug()
        udev.remove(number)


def test_a_generic_adapter_is_suggested_and_never_opened(udev, receiver):
    path = udev.add(0, receiver.device, is_receiver=False)
    client = udev.daemon.start().connect().subscribe("location")

    assert f"`source = {path}`" in client.next("error")["message"]
    assert not receiver.is_open_in(udev.daemon.process.pid)


def test_receivers_that_were_all_silent_keep_getting_their_turn(udev, make_receiver):
    receivers = [make_receiver().plug() for _ in range(2)]
    paths = [udev.add(number, each.device, is_receiver=True) for number, each in enumerate(receivers)]
    client = udev.daemon.start().connect().subscribe("location")
    wait_for(lambda: udev.daemon.sources()[0].get("device") == paths[1], "the second receiver's turn")
    client.wait(lambda message: f"{paths[1]} is silent" in message.get("message", ""), "its silence")
    waiting = 1 - paths.index(udev.daemon.sources()[0]["device"])

    receivers[waiting].play(map(epoch, track(Fix(latitude=10), 1000), itertools.repeat(("RMC",))), period=0.5)
    assert client.next("location")["latitude"] == 10


def test_a_lock_file_keeps_us_off_a_port_while_its_holder_lives(udev, receiver):
    lock = udev.root / "run/lock" / f"LCK..{receiver.device.rpartition('/')[2]}"
    udev.add(0, receiver.device, is_receiver=True)
    lock.write_text(f"{1:10}\n")
    client = udev.daemon.start().connect().subscribe("location")
    assert "held by another program" in client.next("error")["message"]

    lock.write_text(f"{2**31 - 1:10}\n")
    receiver.play(drive(10))
    assert client.next("location")["latitude"] == 10


def test_gpsd_is_followed_as_it_comes_and_goes(start_daemon, start_gpsd, receiver):
    gpsd = start_gpsd(receiver)
    client = start_daemon("auto", config=f"[location]\ngpsd = {gpsd.address}\n").connect().subscribe("location")
    for latitude in (10, 20):
        receiver.play(drive(latitude))
        client.next("location", latitude=latitude)
        receiver.pause()
        gpsd.kill()
        client.wait(lambda message: "no receiver was found" in message.get("message", ""), "the complaint")
        gpsd.start()


@pytest.fixture
def beside_gpsd(folder, make_daemon, start_gpsd):
    """A gpsd without a device, and a daemon whose network is this machine's, so that the two can meet."""
    gpsd = start_gpsd(control=folder / "gpsd.sock")
    made = Udev(
        folder / "root", make_daemon("auto", config=f"[location]\ngpsd = {gpsd.address}\n"), has_own_network=False
    )
    if not made.is_possible():
        pytest.skip("this machine refuses private namespaces")
    return gpsd, made


@pytest.mark.parametrize("gpsd_takes_it", [True, False])
def test_gpsd_gets_the_first_chance_at_a_receiver(beside_gpsd, receiver, gpsd_takes_it):
    gpsd, udev = beside_gpsd
    path = udev.add(0, receiver.device, is_receiver=True)
    client = udev.daemon.start().connect().subscribe("location")
    assert "open it first" in client.next("error")["message"]
    assert not receiver.is_open_in(udev.daemon.process.pid)

    if gpsd_takes_it:
        gpsd.hotplug("+", receiver)
    receiver.play(drive(10))
    client.next("location")
    assert udev.daemon.sources()[0]["device"] == (receiver.device if gpsd_takes_it else path)
