"""A real Nominatim, OSRM and Valhalla on loopback, from the programs that scripts/test-places installs."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import zipfile
from collections.abc import Sequence
from pathlib import Path

from .ports import free_port
from .programs import stop
from .waiting import wait_for

PROFILES = {"driving": "car", "walking": "foot", "cycling": "bicycle"}


def _prepare(*command: str | Path, folder: Path, env: dict[str, str] | None = None, user: str | None = None) -> None:
    result = subprocess.run(command, cwd=folder, env=env, user=user, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def _serve(
    stack: contextlib.ExitStack, command: Sequence[str | Path], port: int, folder: Path, env: dict[str, str] | None
) -> str:
    log = folder / f"{port}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
    stack.callback(stop, process)

    def listens() -> bool:
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(listens, f"{command[0]} to listen", timeout=120)
    return f"http://127.0.0.1:{port}"


def start_osrm(stack: contextlib.ExitStack, tools: Path, extract: Path, folder: Path, mode: str) -> str:
    osrm = next(tools.glob("osrm/lib/python3.*/site-packages/osrm"))
    folder.mkdir()
    shutil.copyfile(extract, folder / "map.osm.pbf")
    profile = osrm / f"share/profiles/{PROFILES[mode]}.lua"
    _prepare(osrm / "bin/osrm-extract", "-p", profile, "map.osm.pbf", folder=folder)
    for stage in ("partition", "customize"):
        _prepare(osrm / f"bin/osrm-{stage}", "map.osrm", folder=folder)
    port = free_port()
    flags = ["-a", "mld", "-i", "127.0.0.1", "-p", str(port), "map.osrm"]
    return _serve(stack, [osrm / "bin/osrm-routed", *flags], port, folder, None)


def start_valhalla(stack: contextlib.ExitStack, tools: Path, data: Path, folder: Path) -> str:
    """Serves the streets and the timetable of Helsinki."""
    for name in ("tiles", "stops"):
        (folder / name).mkdir(parents=True)
    with zipfile.ZipFile(data / "helsinki-gtfs.zip") as feed:
        feed.extractall(folder / "feeds/hsl")
    zones = """CREATE TABLE tz_world(TZID TEXT);
        SELECT AddGeometryColumn('tz_world', 'geom', 4326, 'MULTIPOLYGON', 2);
        INSERT INTO tz_world VALUES('Europe/Helsinki', CastToMultiPolygon(BuildMbr(24, 59, 26, 61, 4326)));
        SELECT CreateSpatialIndex('tz_world', 'geom');"""
    _prepare("spatialite", "zones.sqlite", zones, folder=folder)
    programs, port = tools / "osrm/bin", free_port()
    env = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    defaults = subprocess.run([programs / "valhalla_build_config"], env=env, capture_output=True, check=True).stdout
    # Its parts talk through sockets, which would lie in /tmp and be shared with any other Valhalla.
    config = json.loads(defaults.decode().replace("ipc:///tmp/", f"ipc://{folder}/"))
    paths = {"tile_dir": "tiles", "transit_dir": "stops", "transit_feeds_dir": "feeds", "timezone": "zones.sqlite"}
    config["mjolnir"] |= {key: str(folder / name) for key, name in paths.items()}
    config["httpd"]["service"]["listen"] = f"tcp://127.0.0.1:{port}"
    (folder / "config.json").write_text(json.dumps(config))
    for stage in ("ingest_transit", "convert_transit"):
        _prepare(programs / f"valhalla_{stage}", "-c", "config.json", folder=folder, env=env)
    _prepare(programs / "valhalla_build_tiles", "-c", "config.json", data / "helsinki.osm.pbf", folder=folder, env=env)
    # The program in bin would start this one as a child, and not end it.
    service = next(tools.glob("osrm/lib/python3.*/site-packages/valhalla/bin/valhalla_service"))
    return _serve(stack, [service, "config.json", "1"], port, folder, env)


def start_nominatim(stack: contextlib.ExitStack, tools: Path, extract: Path, folder: Path) -> str:
    """PostgreSQL listens only on a socket in the folder, whose parents the user postgres must be able to enter."""
    postgres = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[4])).parent
    data = folder / "postgres"
    data.mkdir(parents=True)
    owner = "postgres" if os.geteuid() == 0 else None
    if owner:
        shutil.chown(data, owner)
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PG", "NOMINATIM_"))}
    env |= {"PGHOST": str(data), "PGUSER": "postgres", "PGDATA": str(data)}

    def run(*command: str | Path) -> None:
        _prepare(postgres / command[0], *command[1:], folder=folder, env=env, user=owner)

    run("initdb", "--auth=trust", "--encoding=UTF8", "--username=postgres", "--no-sync")
    run("pg_ctl", "start", "--log", data / "log", "-o", f"-h '' -k {data} -F")
    stack.callback(run, "pg_ctl", "stop", "--mode=immediate")
    run("createuser", "www-data")
    nominatim = tools / "nominatim/bin/nominatim"
    # Without --offline it would fetch data from the internet.
    _prepare(nominatim, "import", "--offline", "--osm-file", extract, folder=folder, env=env)
    port = free_port()
    return _serve(stack, [nominatim, "serve", "--server", f"127.0.0.1:{port}"], port, folder, env)
