"""Runs benchmarks by name and prints their tables as Markdown."""

import argparse
import os
import platform
import resource
from pathlib import Path

import borders
import bridges
import compass
import crossings
import epochs
import fleet
import history
import instructions
import load
import logs
import map_page
import offline_map
import places
import regions
import soak
import wifi

BENCHMARKS = {
    "epochs": epochs.run,
    "instructions": instructions.run,
    "parser": logs.parser,
    "replay": logs.replay,
    "crossings": crossings.run,
    "regions": regions.run,
    "history": history.run,
    "compass": compass.run,
    "places": places.run,
    "borders": borders.run,
    "map": map_page.run,
    "offline-map": offline_map.run,
    "bridges": bridges.run,
    "fleet": fleet.run,
    "wifi": wifi.run,
    "load": load.run,
    "soak": soak.run,
}


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def counts(text: str) -> list[int]:
    return [count(part) for part in text.split(",")]


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(": ")[1] for line in lines if line.startswith(("model name", "Model"))), "")
    cores = len(os.sched_getaffinity(0))
    return f"{model} ({platform.machine()}), {cores} cores, load average {os.getloadavg()[0]:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--clients", type=counts, default="1,50,1000", help="numbers of clients (default: %(default)s)")
    parser.add_argument("--epochs", type=count, default=1000, help="epochs in a round (default: %(default)s)")
    parser.add_argument("--rounds", type=count, default=5, help="turns for each program (default: %(default)s)")
    parser.add_argument("--log-size", type=count, default=1000, help="megabytes to replay (default: %(default)s)")
    parser.add_argument("--write-order", action="store_true", help="with instructions: renew the link order")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(BENCHMARKS)}")

    _, most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    print(machine())
    for name in options.names or BENCHMARKS:
        print(f"\n## {name}\n")
        BENCHMARKS[name](options)


if __name__ == "__main__":
    main()
