"""Swift programs that are built against LocationClient, as another package's would be."""

import subprocess
from pathlib import Path

import pytest

from .programs import program

MODULES = ["LocationClient", "LocationProtocol", "LocationModel", "LocationSupport"]


def swiftc(*arguments: str | Path) -> None:
    modules = program("locationctl").parent / "Modules"
    if not modules.is_dir():
        pytest.skip("the programs under test are not in a build folder")
    status = subprocess.call(["swiftc", "-swift-version", "6", "-I", modules, *arguments])
    assert status == 0


def build_client(source: Path, folder: Path) -> Path:
    build = program("locationctl").parent
    objects = [file for module in MODULES for file in (build / f"{module}.build").glob("*.swift.o")]
    swiftc(source, *objects, "-static-stdlib", "-o", folder / source.stem)
    return folder / source.stem
