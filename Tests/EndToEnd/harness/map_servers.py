"""A real Nominatim and real OSRMs on loopback, from the programs that scripts/test-places installs."""

import contextlib
import os
import shutil
import socket
import subprocess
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
