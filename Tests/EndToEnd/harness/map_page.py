"""Gestures on the map's page, and what it has painted."""

import re

from pytest import approx

from .browser import Browser, Pixel
from .journey import CENTRE
from .waiting import wait_for

HERE = f"fixed:{CENTRE.latitude},{CENTRE.longitude}"
VIEW = f"#17/{CENTRE.latitude}/{CENTRE.longitude}"
MARKUP = "<img src=x onerror=alert(1)>"


def beside(pixel: Pixel, east: float = 0, south: float = 0) -> Pixel:
    return pixel[0] + east, pixel[1] + south


def pull(browser: Browser, start: Pixel, east: float = 0, south: float = 0, pointer: str = "mouse") -> None:
    """Leaflet spends the first step on seeing that this is a drag."""
    grip = beside(start, east=-5)
    browser.drag(grip, start, beside(start, east / 2, south / 2), beside(start, east, south), pointer=pointer)


def go_to(browser: Browser, zoom: int, latitude: float, longitude: float) -> None:
    """By the address. A panel that opens meanwhile resizes the map, which moves its centre to a whole pixel."""
    address = f"#{zoom}/{latitude}/{longitude}"
    # Setting the address that the page was opened with changes nothing, until the page has written its own.
    wait_for(lambda: str(browser.run("return location.hash")) != address, "the page to write its address")
    browser.run("location.hash = arguments[0]", address)
    degrees_per_pixel = 360 / 2 ** (zoom + 8)

    def is_written_back() -> bool:
        view = re.fullmatch(rf"#{zoom}/(-?\d+\.\d{{6}})/(-?\d+\.\d{{6}})", browser.run("return location.hash"))
        return bool(view and [*map(float, view.groups())] == approx([latitude, longitude], abs=degrees_per_pixel))

    wait_for(is_written_back, "the view in the address")


def paint_at(browser: Browser, pane: str, pixel: Pixel) -> list[int]:
    """Red, green and blue in one of Leaflet's panes. Empty where it has no paint."""
    script = """
        const [pane, [x, y]] = arguments;
        for (const canvas of document.querySelectorAll(`.leaflet-${pane}-pane canvas`)) {
            const box = canvas.getBoundingClientRect();
            const [...rgba] = canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data;
            if (rgba.pop()) return rgba;
        }
        return [];"""
    return list(browser.run(script, pane, pixel))


def angles(browser: Browser, selector: str) -> set[int]:
    """The degrees by which the matching elements are turned on the screen."""
    script = """
        return [...document.querySelectorAll(arguments[0])].map(node => {
            let angle = 0;
            for (; node; node = node.parentElement) angle += parseFloat(getComputedStyle(node).rotate) || 0;
            return Math.round(angle);
        });"""
    return set(browser.run(script, selector))
