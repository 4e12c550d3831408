"""The anchor watch on a phone's screen, in a real browser."""

import contextlib
import os
import signal
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from pytest import approx

from harness.browser import PHONE, chromium
from harness.journey import CENTRE, circle
from harness.live_map import LiveMap, png, write_mbtiles
from harness.waiting import wait_for

SMALL_PHONE, PHONE_ON_ITS_SIDE = (320, 568), (780, 360)
ANCHOR = circle("anchor", 40, alarm="outside")


@pytest.fixture
def browser(folder):
    """One for each test, since a browser remembers that it was allowed to sound."""
    with chromium(folder) as browser:
        browser.emulate(PHONE, "dark", density=2)
        yield browser
        assert browser.faults() == []


@pytest.fixture
def serve(yacht, ctl, cleanup, folder):
    tiles = {(17, x, y): png(150, 200, 230) for x in range(68620, 68640) for y in range(85090, 85110)}
    chart = write_mbtiles(folder / "sea.mbtiles", tiles)

    def start(*flags, port=0):
        live = LiveMap(
            yacht.daemon.socket, "--listen", f"127.0.0.1:{port}", "--tiles", chart, *flags, env=ctl.environment
        )
        return cleanup.enter_context(contextlib.closing(live))

    return start


def tap(browser, selector):
    browser.click(selector, pointer="touch")


def look(browser, name):
    """Nothing may stick out sideways. SCREENSHOTS names a folder for pictures."""
    assert browser.run("return Math.max(document.documentElement.scrollWidth, panel.scrollWidth) <= innerWidth")
    if folder := os.environ.get("SCREENSHOTS"):
        Path(folder, f"{name}.png").write_bytes(browser.screenshot())


def wait_for_sound(browser, sound):
    script = "return !player.paused && player.currentTime > 0 ? player.dataset.sound : null"
    wait_for(lambda: browser.run(script) == sound, f"the sound {sound}")


def fills_the_screen(browser):
    return browser.run(
        """const corners = [[1, 1], [innerWidth - 1, 1], [1, innerHeight - 1], [innerWidth - 1, innerHeight - 1]];
        return corners.every(([x, y]) => document.elementFromPoint(x, y) === alarm)
            && acknowledge.getBoundingClientRect().bottom <= innerHeight"""
    )


def swing_width(browser):
    return browser.run("return document.querySelector('.swing').getBBox().width")


def test_a_night_at_anchor(browser, serve, yacht, journey):
    browser.open(serve("--tls").address)
    browser.wait_for_text("#health", "Live")
    look(browser, "before")
    tap(browser, "#anchor")
    browser.wait_for_text("#anchor-verdict", "Armed: sounds beyond about 46 m")
    wait_for_sound(browser, "standby")
    assert (browser.texts("#anchor"), yacht.alarms()["listeners"]) == ([], 1)

    for place in 25j, 18 + 18j, 30, 20 - 20j, 25:
        yacht.drag(journey, place)
    for _ in "as it goes", "after a reload":
        browser.wait_for_texts("#anchor-distance, #anchor-bearing, #anchor-radius", ["25 m", "270°", "40 m"])
        wait_for(lambda: browser.texts("#anchor-furthest")[0] in ("28 m", "29 m", "30 m"), "the furthest point")
        rode = "return document.querySelector('.rode').getBBox().width"
        wait_for(lambda rode=rode: swing_width(browser) == approx(browser.run(rode) * 30 / 25, rel=0.1), "the swing")
        look(browser, "swing")
        browser.command("/refresh", {})

    tap(browser, "#anchor-test")
    wait_for_sound(browser, "alarm")
    wait_for_sound(browser, "standby")
    yacht.drag(journey, 75)
    browser.wait_for_text("#alarm", "The anchor is dragging")
    browser.wait_for_text("#alarm-way", "75 m away, at 270°")
    wait_for_sound(browser, "alarm")
    for size in SMALL_PHONE, PHONE_ON_ITS_SIDE, PHONE:
        browser.emulate(size, "dark", density=2)
        assert fills_the_screen(browser)
        look(browser, f"alarm-{size[0]}")

    tap(browser, "#acknowledge")
    wait_for_sound(browser, "standby")
    wait_for(lambda: browser.run("return !panel.inert"), "the page to take taps again")
    assert [alarm["state"] for alarm in yacht.alarms()["alarms"]] == ["acknowledged"]
    browser.wait_for_texts("#health, #anchor, #alarm", ["Dragging"])
    assert 0 < browser.middle(".position")[0] < PHONE[0] - 50
    for size in SMALL_PHONE, PHONE_ON_ITS_SIDE, PHONE:
        browser.emulate(size, "light", density=2)
        look(browser, f"dragging-{size[0]}")

    # A double tap neither ends the watch nor starts one where the boat is now.
    pixel = browser.middle("#anchor-raise")
    browser.drag(pixel, pointer="touch")
    browser.wait_for_text("#anchor-end")
    look(browser, "question")
    browser.drag(pixel, pointer="touch")
    browser.wait_for_text("#anchor-raise")
    assert yacht.client.call("listRegions")["regions"][0].items() >= ANCHOR.items()
    tap(browser, "#anchor-raise")
    tap(browser, "#anchor-end")
    browser.wait_for_texts("#health, #watch", ["Live"])
    wait_for_sound(browser, None)
    assert yacht.client.call("listRegions")["regions"] == []

    browser.command("/refresh", {})
    tap(browser, "#tab-events")
    titles = ["Alarm of anchor is over", "Alarm of anchor acknowledged", "Alarm: The anchor is dragging", "Left anchor"]
    wait_for(lambda: browser.texts("#event-list span")[:5] == [*titles, "Inside anchor"], "the journal's events")
    look(browser, "events")


def test_a_page_that_may_not_sound_says_so(browser, serve, yacht, journey):
    yacht.add(ANCHOR)
    browser.open(serve().address)
    browser.wait_for_text("#notice-sound", "will not let this page sound until you tap it")
    browser.wait_for_text("#anchor-verdict", "but this page cannot sound")
    look(browser, "blocked")
    yacht.drag(journey, 80)
    browser.wait_for_text("#alarm-silence", "until you tap it")
    look(browser, "blocked-alarm")
    tap(browser, "#alarm h2")
    wait_for_sound(browser, "alarm")
    browser.wait_for_texts("#alarm-silence, #notice-sound", [])
    # Something else on the phone takes the speaker.
    browser.run("player.pause()")
    wait_for_sound(browser, "alarm")
    yacht.client.call("acknowledgeAlarm", identifier="anchor")
    browser.wait_for_texts("#alarm", [])


def test_the_tones_are_loud_and_faint(browser, serve, yacht):
    """Measured at the player's output."""
    yacht.add(ANCHOR)
    browser.open(serve().address)
    tap(browser, "#coordinates")
    wait_for_sound(browser, "standby")
    browser.run(
        """const context = new AudioContext();
        window.meter = new AnalyserNode(context, {fftSize: 8192});
        context.createMediaElementSource(player).connect(meter).connect(context.destination);"""
    )
    peak = "const wave = new Float32Array(8192); meter.getFloatTimeDomainData(wave); return Math.max(...wave)"
    wait_for(lambda: browser.run(peak) == approx(0.004, abs=0.001), "the standby tone")
    yacht.add(circle("shoal", 50, alarm="inside"))
    wait_for(lambda: browser.run(peak) > 0.9, "the alarm's tone")


@pytest.mark.parametrize("loss", ["map ends", "map hangs", "daemon ends", "daemon hangs", "token is revoked"])
def test_a_page_that_is_out_of_touch_sounds(browser, serve, yacht, ctl, loss):
    yacht.add(ANCHOR)
    live = serve()
    browser.open(live.address)
    browser.wait_for_text("#anchor-verdict", "Armed")
    tap(browser, "#coordinates")
    process = live.process if "map" in loss else yacht.daemon.process
    if "token" in loss:
        ctl("map", "--revoke")
    elif loss == "daemon ends":
        yacht.daemon.kill()
    else:
        process.send_signal(signal.SIGSTOP if "hangs" in loss else signal.SIGKILL)
    browser.wait_for_text("#alarm", "This page has lost the watch")
    wait_for_sound(browser, "alarm")
    look(browser, loss)
    tap(browser, "#acknowledge")
    wait_for_sound(browser, "standby")
    browser.wait_for_text("#anchor-verdict", "Not watched")
    if "token" in loss:
        return browser.wait_for_text("#notice-health", "revoked")
    if "hangs" in loss:
        process.send_signal(signal.SIGCONT)
    elif "map" in loss:
        process.wait()
        serve(port=live.port)
    else:
        yacht.start()
    browser.wait_for_text("#anchor-verdict", "Armed")
    yacht.add(circle("shoal", 50, alarm="inside"))
    browser.wait_for_text("#alarm", "Inside shoal")


def test_blindness_sounds_also_with_location_services_off(browser, serve, yacht):
    yacht.add(ANCHOR | {"blindTime": 3})
    browser.open(serve().address)
    browser.wait_for_text("#anchor-verdict", "Armed")
    yacht.client.call("setLocationServicesEnabled", enabled=False)
    browser.wait_for_text("#alarm", "The anchor watch is blind")
    look(browser, "blind")


def test_an_anchor_without_an_alarm_is_armed_where_it_lies(browser, serve, yacht, journey):
    yacht.add(circle("anchor", 30, east=5, margin=2))
    browser.open(serve().address)
    browser.wait_for_text("#anchor-verdict", "Not armed")
    browser.emulate(SMALL_PHONE, density=2)
    look(browser, "unarmed")
    tap(browser, "#anchor-arm")
    browser.wait_for_text("#anchor-verdict", "Armed")
    (region,) = yacht.client.call("listRegions")["regions"]
    assert region.items() >= circle("anchor", 30, east=5, margin=2, alarm="outside").items()

    # The next anchor has only its radius.
    yacht.client.call("removeRegion", identifier="anchor")
    tap(browser, "#anchor")
    browser.wait_for_text("#anchor-verdict", "Armed")
    (region,) = yacht.client.call("listRegions")["regions"]
    assert (region["longitude"], region["radius"], region.get("margin")) == (CENTRE.longitude, 30, None)

    # A page that has not yet heard of it cannot move it.
    browser.run("document.getElementById('anchor').click()")
    browser.wait_for_text(".notice", "one is down already")


def test_a_page_that_is_loaded_while_the_daemon_is_down_sounds(browser, serve, yacht):
    yacht.add(ANCHOR)
    browser.open(serve().address)
    browser.wait_for_text("#anchor-verdict", "Armed")
    yacht.daemon.kill()
    browser.command("/refresh", {})
    browser.wait_for_text("#alarm", "This page has lost the watch")


def test_a_daemon_that_keeps_crashing_sounds(browser, serve, yacht):
    yacht.add(ANCHOR)
    browser.open(serve().address)
    for _ in range(3):
        browser.wait_for_text("#anchor-verdict", "Armed")
        yacht.daemon.kill()
        browser.wait_for_text("#health", "Disconnected")
        yacht.start()
    browser.wait_for_text("#alarm", "again and again")
    tap(browser, "#acknowledge")
    browser.wait_for_texts("#alarm", [])
    yacht.add(circle("shoal", 50, alarm="inside"))
    browser.wait_for_text("#alarm", "Inside shoal")


def test_the_swing_outlasts_a_wild_fix_and_a_wrong_date(browser, serve, yacht, journey):
    yacht.add(ANCHOR)
    browser.open(serve().address)
    browser.wait_for_text("#anchor-furthest", "0.0 m")
    yacht.receiver.pause()
    yacht.send([journey.stay(1)[0].moved(900, 0), *journey.stay(5)])
    yacht.send([replace(fix, time=fix.time + timedelta(days=400)) for fix in journey.go(12, 0.3)])
    wait_for(lambda: browser.texts("#anchor-furthest") == ["12 m"], "the fixes of the wrong date")
    yacht.send(journey.stay(10))
    yacht.drag(journey, 30)
    browser.wait_for_texts("#anchor-furthest", ["30 m"])


def test_many_tabs_leave_connections_for_the_alarms(browser, serve, yacht):
    yacht.add(ANCHOR)
    address = serve().address
    for _ in range(8):
        browser.command("/window", {"handle": browser.command("/window/new", {"type": "tab"})["handle"]})
        browser.open(address)
        browser.wait_for_text("#anchor-verdict", "Armed")
    yacht.add(circle("shoal", 50, alarm="inside"))
    browser.wait_for_texts("#alarm h2", ["Inside shoal"])
