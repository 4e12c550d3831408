"""Runs Home Assistant without its web interface, and prints each change of a state as a JSON line.

usage: home_assistant.py FOLDER BROKER-PORT HTTP-PORT | --requirements
"""

import asyncio
import json
import sys
from pathlib import Path

import homeassistant


def requirements():
    components, wanted, seen = Path(homeassistant.__file__).parent / "components", ["mqtt", "owntracks"], set()
    while wanted:
        if (name := wanted.pop()) not in seen:
            seen.add(name)
            manifest = json.loads((components / name / "manifest.json").read_text())
            wanted += manifest.get("dependencies", []) + manifest.get("after_dependencies", [])
            yield from manifest.get("requirements", [])


def say(event):
    state = event.data["new_state"]
    fields = {"state": state.state, **state.attributes} if state else {"state": None}
    print(json.dumps({**fields, "type": event.data["entity_id"]}, default=str), flush=True)


async def configure(hass, domain, answers):
    flow = await hass.config_entries.flow.async_init(domain, context={"source": "user"})
    result = await hass.config_entries.flow.async_configure(flow["flow_id"], answers)
    assert result["type"] == "create_entry", result


async def main(folder, broker_port, http_port):
    from homeassistant import auth, bootstrap, config_entries, core, core_config, loader, setup

    Path(folder, "configuration.yaml").touch()
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    home = {"latitude": 47.25, "longitude": 8.5, "internal_url": f"http://127.0.0.1:{http_port}"}
    await core_config.async_process_ha_core_config(hass, home)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    settings = {"http": {"server_host": ["127.0.0.1"], "server_port": int(http_port)}}
    for domain in "homeassistant", "http", "zone":
        assert await setup.async_setup_component(hass, domain, settings)
    hass.bus.async_listen("state_changed", core.callback(say))
    await hass.async_start()
    no_tls = {"set_client_cert": False, "set_ca_cert": "off"}
    await configure(hass, "mqtt", {"broker": "127.0.0.1", "port": int(broker_port), "other_settings": no_tls})
    await configure(hass, "owntracks", {})
    print('{"type":"ready"}', flush=True)
    await asyncio.Event().wait()


if sys.argv[1] == "--requirements":
    print("\n".join(sorted(set(requirements()))))
else:
    asyncio.run(main(*sys.argv[1:]))
