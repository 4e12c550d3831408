"""Several receivers, of which one is heard at a time."""

import itertools
import signal
from dataclasses import replace
from types import SimpleNamespace

import pytest

from harness.nmea import Fix, epoch, track
from harness.waiting import wait_for


def drive(latitude, start=0, valid=True):
    return map(epoch, track(Fix(latitude=latitude, valid=valid).after(start), 900))


def runs(locations, field):
    return [value for value, _ in itertools.groupby(location[field] for location in locations)]


@pytest.mark.parametrize("failure", ["silence", "no fix", "unplugged"])
def test_the_spare_takes_over_and_hands_back(start_daemon, make_receiver, failure):
    best, spare = make_receiver().plug(), make_receiver().plug()
    client = start_daemon(best.path, spare.path).listen()
    best.play(drive(10))
    heard = client.take("location", 1)
    spare.play(drive(20))
    heard += client.take("location", 10)

    {"silence": best.pause, "no fix": lambda: best.play(drive(10, 900, False)), "unplugged": best.unplug}[failure]()
    heard += client.through("location", latitude=20)
    (best.plug() if failure == "unplugged" else best).play(drive(10, 1800))
    heard += client.through("location", latitude=10) + client.take("location", 10)

    assert runs(heard, "latitude") == [10, 20, 10]
    assert runs(heard, "source") == [best.uri, spare.uri, best.uri]
    assert not client.drain("error")


def test_a_reload_costs_the_spare_no_fix(make_daemon, make_receiver):
    best, spare = make_receiver().plug(), make_receiver().plug()
    config = f"[location]\nsource = {best.uri}\nsource = {spare.uri}\n"
    daemon = make_daemon(best.uri, config=config)
    del daemon.command[-2:]
    client = daemon.start().listen()
    fixes = list(track(Fix(), 900))
    spare.play(map(epoch, fixes))
    heard = client.take("location", 1)
    for reloads in range(1, 5):
        daemon.config.write_text(config + f"source = {make_receiver().uri}\n" * (reloads % 2))
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda reloads=reloads: daemon.log.count("was reloaded") == reloads, "the reload")
        heard += client.take("location", 3)
    sent, published = [fix.timestamp for fix in fixes], [location["timestamp"] for location in heard]
    assert published == sent[sent.index(published[0]) :][: len(published)]


def test_two_receivers_behind_one_gpsd_are_never_interleaved(start_daemon, start_gpsd, make_receiver):
    first, second = make_receiver().plug(), make_receiver().plug()
    daemon = start_daemon(start_gpsd(first, second).uri)
    client = daemon.listen()
    first.play(drive(10))
    heard = client.take("location", 1)
    second.play(drive(20))
    heard += client.take("location", 20)
    first.pause()
    heard += client.through("location", latitude=20)
    first.play(drive(10, 900))
    heard += client.take("location", 20)

    assert runs(heard, "latitude") == [10, 20]
    assert daemon.sources()[0]["device"] == second.device


def test_behind_one_gpsd_a_void_receiver_yields_to_its_neighbour(start_daemon, start_gpsd, make_receiver):
    first, second = make_receiver().plug(), make_receiver().plug()
    client = start_daemon(start_gpsd(first, second).uri).listen()
    fixes = track(Fix(latitude=10), 900)
    first.play(epoch(replace(fix, valid=index < 10)) for index, fix in enumerate(fixes))
    heard = client.take("location", 1)
    second.play(drive(20))
    heard += client.through("location", latitude=20)

    assert max(location["timestamp"] for location in heard[:-1]) == fixes[9].timestamp


def test_a_gpsd_may_relay_another(start_daemon, start_gpsd, receiver):
    relay = start_gpsd(SimpleNamespace(device=start_gpsd(receiver).uri))
    client = start_daemon(relay.uri).listen()
    receiver.play(drive(10))
    times = [location["timestamp"] for location in client.take("location", 10)]
    assert times == sorted(set(times))
