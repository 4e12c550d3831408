"""The map on small screens. SCREENSHOTS names a folder for a picture of each state."""

import os
from pathlib import Path

import pytest

from harness.browser import ENTER
from harness.journey import CENTRE, circle
from harness.live_map import png, write_mbtiles
from harness.map_page import beside
from harness.waiting import wait_for

# What scrolling hides does not count. A link within the credits is text, and markers go wherever the map goes.
FAULTS = """
    const name = node => node.id || node.className || node.textContent;
    function inSight(node) {
        let {left, top, right, bottom} = node.getBoundingClientRect();
        for (let outer = node.parentElement; outer; outer = outer.parentElement) {
            if (!/auto|scroll/.test(getComputedStyle(outer).overflow)) continue;
            const box = outer.getBoundingClientRect();
            [left, top] = [Math.max(left, box.left), Math.max(top, box.top)];
            [right, bottom] = [Math.min(right, box.right), Math.min(bottom, box.bottom)];
        }
        return {node, left, top, right, bottom};
    }
    const all = selector => [...document.querySelectorAll(selector)].filter(node => node.checkVisibility());
    const targets = all("button, input, select, .handle, .pin, .cluster");
    const small = targets.filter(node => Math.min(node.offsetWidth, node.offsetHeight) < 44);
    const boxes = [...all("button, input, select, .notice, #scale, #caveat, #attribution, #health")]
        .map(inSight).filter(box => box.right > box.left && box.bottom > box.top);
    const covers = (a, b) => !a.node.contains(b.node) && !b.node.contains(a.node)
        && Math.min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top) > 0.5;
    const edge = stage.getBoundingClientRect();
    return [
        ...small.map(node => `${name(node)} is ${node.offsetWidth} by ${node.offsetHeight}`),
        ...boxes.flatMap(a => boxes.filter(b => covers(a, b)).map(b => `${name(a.node)} meets ${name(b.node)}`)),
        ...boxes.filter(box => box.left < 0 || box.right > innerWidth + 0.5 || box.bottom > innerHeight + 0.5
            || stage.contains(box.node) && box.bottom > edge.bottom + 0.5).map(box => `${name(box.node)} sticks out`),
        ...(edge.height < 200 ? ["the map is too small"] : []),
        ...(panel.scrollHeight > panel.clientHeight + 1 ? ["the panel does not fit"] : []),
    ];"""


@pytest.mark.parametrize(("size", "scheme"), [((375, 553), "light"), ((390, 664), "dark")])
def test_no_control_covers_another_and_each_takes_a_finger(browser, show, yacht, journey, folder, size, scheme):
    faults = {}

    def look(state):
        browser.middle("#stage")
        faults[state] = browser.run(FAULTS)
        if pictures := os.environ.get("SCREENSHOTS"):
            Path(pictures, f"{size[0]}-{len(faults):02}-{state}.png").write_bytes(browser.screenshot())

    def tap(selector, text=""):
        browser.click(selector, text, pointer="touch")

    yacht.client.call("setHistory", enabled=True, keepDays=36_500)
    yacht.add(circle("The harbour's mouth", 60, east=150))
    marks = write_mbtiles(
        folder / "marks", {(17, 68630, 85104): png(0, 0, 0, 0)}, attribution="© The sea marks' makers"
    )
    online = "https://tiles.invalid/{z}/{x}/{y}"
    browser.emulate(size, scheme, density=2)
    show(yacht.daemon, "--tiles", online, "--satellite-tiles", online, f"--overlay-tiles=Sea marks={marks}")
    browser.wait_for_text("#health", "Live")
    look("question")
    tap("#notice-consent button", "Do not load")
    tap("#layers button", "Sea marks")
    tap("#coordinates")
    yacht.drag(journey, 60 + 30j)
    look("map")
    for page in "regions", "events", "sky":
        tap(f"#tab-{page}")
        look(page)
    tap("#tab-history")
    browser.run(
        "const day = document.getElementById('history-day'); day.value = arguments[0]; day.onchange()",
        CENTRE.time.date().isoformat(),
    )
    browser.wait_for_text(".past-position")
    look("history")

    browser.drag(beside(browser.middle("#stage"), -70, 20), pointer="touch")
    browser.wait_for_text("#place", "No address")
    look("place")
    tap("#place button", "Pin")
    tap("#place button", "Edit pin")
    look("pin")
    tap("#pin-save")
    browser.wait_for_texts("#pin-editor", [])
    look("pins")
    browser.press("/47.26, 8.52" + ENTER)
    browser.wait_for_text("#results button")
    look("search")
    tap("#results button")
    tap("#place button", "Directions")
    tap("#mode-direct")
    browser.wait_for_text("#route-summary", "km")
    look("route")
    tap("#mode-transit")
    browser.wait_for_text("#route-steps", "direct line")
    look("transit")
    tap("#tab-regions")
    tap("#draw-polygon")
    look("drawing")
    tap("#notice-drawing .close")

    tap("#anchor")
    browser.wait_for_text("#anchor-verdict", "Armed")
    tap("#follow")
    tap("#compass")
    look("anchor")
    tap("#anchor-adjust")
    look("editor")
    yacht.receiver.pause()
    tap("#tab-events")
    browser.wait_for_text("#notice-health", "is old")
    look("stale")
    tap("#notice-health .close")
    wait_for(lambda: browser.texts("#warnings"), "the sign")
    look("closed")
    assert {state: found for state, found in faults.items() if found} == {}


@pytest.mark.parametrize("size", [(568, 320), (667, 331)])
def test_on_its_side_a_page_comes_into_view(browser, show, yacht, size):
    yacht.add(circle("anchor", 40, alarm="outside"))
    browser.emulate(size, density=2)
    show(yacht.daemon)
    browser.wait_for_text("#anchor-verdict", "Armed")
    browser.click("#tab-pins", pointer="touch")
    assert browser.run("return document.getElementById('open-file').getBoundingClientRect().bottom <= innerHeight")
    assert [fault for fault in browser.run(FAULTS) if " meets " in fault] == []
