"""A client of GeoClue that is driven by JSON lines, [path, interface, method, arguments as GVariant text].

It prints each reply, error and signal as a JSON line.
"""

import json
import sys
import threading

from gi.repository import Gio, GLib

NAME = "org.freedesktop.GeoClue2"
bus = Gio.bus_get_sync(Gio.BusType.SYSTEM)
loop = GLib.MainLoop()


def say(**message: object) -> None:
    print(json.dumps(message), flush=True)


def call(line: str) -> None:
    path, interface, method, arguments = json.loads(line)
    try:
        reply = bus.call_sync(NAME, path, interface, method, GLib.Variant.parse(None, arguments), None, 0, -1)
        say(type="answer", values=reply.unpack())
    except GLib.Error as error:
        say(type="answer", error=error.message)


def read() -> None:
    for line in sys.stdin:
        GLib.idle_add(call, line)
    GLib.idle_add(loop.quit)


bus.signal_subscribe(NAME, None, None, None, None, 0, lambda *signal: say(type=signal[4], values=signal[5].unpack()))
threading.Thread(target=read, daemon=True).start()
loop.run()
