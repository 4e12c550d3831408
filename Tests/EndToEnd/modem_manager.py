"""A stand-in for ModemManager with one modem, built from its published interfaces.

Each line of its input is a JSON object that changes `state`. It prints that, and each Setup, as a JSON line.
"""

import json
import sys
from typing import Any

from gi.repository import Gio, GLib

NAME = "org.freedesktop.ModemManager1"
ROOT, MODEM = "/org/freedesktop/ModemManager1", "/org/freedesktop/ModemManager1/Modem/3"
INTERFACES = f"""<node>
<interface name="org.freedesktop.DBus.ObjectManager">
  <method name="GetManagedObjects"><arg type="a{{oa{{sa{{sv}}}}}}" direction="out"/></method></interface>
<interface name="{NAME}.Modem"><property name="AccessTechnologies" type="u" access="read"/></interface>
<interface name="{NAME}.Modem.Location">
  <method name="Setup"><arg type="u"/><arg type="b"/></method>
  <method name="SetGpsRefreshRate"><arg type="u"/></method>
  <method name="GetLocation"><arg type="a{{uv}}" direction="out"/></method>
  <property name="Capabilities" type="u" access="read"/><property name="Enabled" type="u" access="read"/>
  <property name="SignalsLocation" type="b" access="read"/></interface></node>"""
CELL, RAW, NMEA = 1, 2, 4

state: dict[str, Any] = {"Capabilities": CELL | RAW | NMEA, "Enabled": RAW, "SignalsLocation": False}
state |= {"AccessTechnologies": 1 << 14, "rate": 30, "cell": "", "nmea": [], "refuses": False}
loop = GLib.MainLoop()


def say(**message: object) -> None:
    print(json.dumps(message), flush=True)


def location() -> dict[int, Any]:
    found = {RAW: GLib.Variant("a{sv}", {"latitude": GLib.Variant("d", 1)})}
    if state["cell"]:
        found[CELL] = GLib.Variant("s", state["cell"])
    if state["nmea"]:
        moves_on = state["rate"] == 0 and len(state["nmea"]) > 1
        found[NMEA] = GLib.Variant("s", state["nmea"].pop(0) if moves_on else state["nmea"][0])
    return {source: value for source, value in found.items() if source & state["Enabled"]}


def call(*details: Any) -> None:
    method, arguments, invocation = details[-3:]
    if method == "GetManagedObjects":
        modem = {f"{NAME}.Modem": {"Model": GLib.Variant("s", "EC25")}, f"{NAME}.Modem.Location": {}}
        objects = {f"{ROOT}/Modem/0": {f"{NAME}.Modem": {}}, MODEM: modem}
        invocation.return_value(GLib.Variant("(a{oa{sa{sv}}})", (objects,)))
    elif state["refuses"]:
        invocation.return_dbus_error(f"{NAME}.Error.Core.Unauthorized", "PolicyKit authorization failed")
    elif method == "GetLocation":
        invocation.return_value(GLib.Variant("(a{uv})", (location(),)))
    elif method == "Setup":
        state["Enabled"], state["SignalsLocation"] = arguments
        say(type="setup", sources=state["Enabled"], signals=state["SignalsLocation"])
        invocation.return_value(None)
    else:
        state["rate"] = arguments[0]
        invocation.return_value(None)


def get(*details: Any) -> Any:
    return GLib.Variant("b" if details[-1] == "SignalsLocation" else "u", state[details[-1]])


def read(*_: object) -> bool:
    if line := sys.stdin.readline():
        state.update(json.loads(line))
        say(type="changed")
    else:
        loop.quit()
    return True


bus = Gio.bus_get_sync(Gio.BusType.SYSTEM)
for path, interface in zip((ROOT, MODEM, MODEM), Gio.DBusNodeInfo.new_for_xml(INTERFACES).interfaces, strict=True):
    bus.register_object(path, interface, call, get)
Gio.bus_own_name_on_connection(bus, NAME, 0, lambda *_: say(type="ready"))
GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP, read)
loop.run()
