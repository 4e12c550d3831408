"""Debian's headless Chromium, driven through chromedriver. It can reach nothing but this machine."""

import base64
import contextlib
import http.client
import json
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .programs import stop
from .waiting import PATIENCE, wait_for

Pixel = tuple[float, float]

ENTER, ESCAPE, DELETE, RIGHT, DOWN = "\ue007", "\ue00c", "\ue017", "\ue014", "\ue015"
DESKTOP, PHONE = (1280, 800), (390, 780)
FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--no-proxy-server",
    "--autoplay-policy=document-user-activation-required",
    "--mute-audio",
    "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


class Browser:
    def __init__(self, port: int) -> None:
        self._port = port
        self._session = "/session"
        options = {
            "goog:chromeOptions": {"args": FLAGS},
            "goog:loggingPrefs": {"browser": "SEVERE"},
            "acceptInsecureCerts": True,
        }
        self._session += "/" + self.command("", {"capabilities": {"alwaysMatch": options}})["sessionId"]

    def command(self, path: str, body: object = None, method: str = "POST") -> Any:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=4 * PATIENCE)) as driver:
            driver.request(method, self._session + path, None if body is None else json.dumps(body))
            response = driver.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value["message"]
        return value

    def devtools(self, name: str, **parameters: object) -> Any:
        return self.command("/goog/cdp/execute", {"cmd": name, "params": parameters})

    def emulate(self, size: tuple[int, int] = DESKTOP, scheme: str = "light", density: float = 1) -> None:
        width, height = size
        self.devtools(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=density, mobile=False
        )
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, address: str) -> None:
        self.command("/url", {"url": address})

    def run(self, script: str, *arguments: object) -> Any:
        """The body of an async function."""
        return self.command("/execute/sync", {"script": f"return (async () => {{ {script} }})()", "args": arguments})

    def texts(self, selector: str) -> list[str]:
        """Of the matching elements that are shown."""
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return list(self.run(script + ".map(e => e.innerText ?? e.textContent)", selector))

    def wait_for_text(self, selector: str, text: str = "") -> None:
        self._wait_for(lambda: any(text in each for each in self.texts(selector)), f"{text!r} in {selector}")

    def wait_for_texts(self, selector: str, texts: list[str]) -> None:
        """These and no others. What a page drops may linger while it fades."""
        self._wait_for(lambda: self.texts(selector) == texts, f"{texts} in {selector}")

    def _wait_for(self, condition: Callable[[], bool], what: str) -> None:
        try:
            wait_for(condition, what)
        except TimeoutError as error:
            raise AssertionError(f"{error}; the page says {self.texts('body')}") from None

    def middle(self, selector: str, text: str = "") -> Pixel:
        """Once the element is there and at rest."""
        script = """
            const found = [...document.querySelectorAll(arguments[0])]
                .find(e => e.checkVisibility() && e.textContent.includes(arguments[1]));
            found?.scrollIntoView({block: "nearest"});
            const box = found?.getBoundingClientRect();
            await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
            const later = found?.getBoundingClientRect();
            return box && box.x === later.x && box.y === later.y && [box.x + box.width / 2, box.y + box.height / 2];"""

        def find() -> list[float]:
            return list(self.run(script, selector, text) or [])

        x, y = wait_for(find, f"{selector} {text}")
        return x, y

    def drag(self, *path: Pixel, pointer: str = "mouse") -> None:
        """With one point, a click or a tap."""
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0} for x, y in path]
        steps = [moves[0], {"type": "pointerDown", "button": 0}, *moves[1:], {"type": "pointerUp", "button": 0}]
        if pointer == "touch" and len(path) > 1:
            # A finger that leaves at speed starts a fling, and the next tap would only stop that.
            steps.insert(-1, {"type": "pause", "duration": 200})
        source = {"type": "pointer", "id": pointer, "parameters": {"pointerType": pointer}, "actions": steps}
        self.command("/actions", {"actions": [source]})

    def click(self, selector: str, text: str = "", pointer: str = "mouse") -> None:
        """On a busy machine the element may move, or a fling swallow the tap, so this clicks until it has hit."""
        listen = """
            const [selector, text] = arguments;
            window.hit = new Promise(done => addEventListener("click", ({target}) =>
                done(Boolean(target.closest(selector)?.textContent.includes(text))), {capture: true, once: true}));"""
        outcome = "return Promise.race([window.hit, new Promise(done => setTimeout(done, 5000, false))])"

        def hits() -> bool:
            pixel = self.middle(selector, text)
            self.run(listen, selector, text)
            self.drag(pixel, pointer=pointer)
            return bool(self.run(outcome))

        wait_for(hits, f"a click on {selector} {text}")

    def press(self, keys: str) -> None:
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.command("/actions", {"actions": [{"type": "key", "id": "keyboard", "actions": steps}]})

    def faults(self) -> list[str]:
        """Uncaught exceptions and breaches of the content security policy since the last call."""
        entries = self.command("/se/log", {"type": "browser"})
        return [entry["message"] for entry in entries if entry["source"] != "network"]

    def screenshot(self) -> bytes:
        return base64.b64decode(self.command("/screenshot", method="GET"))


@contextlib.contextmanager
def chromium(folder: Path) -> Iterator[Browser]:
    log = folder / "chromedriver.log"
    with contextlib.ExitStack() as stack:
        with log.open("wb") as output:
            stack.callback(stop, subprocess.Popen(["chromedriver", "--port=0"], stdout=output, stderr=output))
        started = wait_for(lambda: re.search(r"successfully on port (\d+)", log.read_text()), "chromedriver")
        browser = Browser(int(started[1]))
        stack.callback(browser.command, "", method="DELETE")
        browser.emulate()
        yield browser
