"""The rules of docs/architecture.md on who may import what."""

import json
import re
import subprocess

import pytest

from harness.programs import PROJECT


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    command = ["swift", "package", "--scratch-path", tmp_path_factory.mktemp("manifest"), "dump-package"]
    manifest = json.loads(subprocess.run(command, cwd=PROJECT, check=True, capture_output=True).stdout)
    return {target["name"]: target for target in manifest["targets"]}


def source(target):
    return "".join(file.read_text() for file in (PROJECT / target["path"]).rglob("*.swift"))


def declared(target):
    return {dependency["byName"][0] for dependency in target["dependencies"]}


def reached(targets, name):
    return {found for other in declared(targets[name]) for found in {other, *reached(targets, other)}}


def test_the_manifest_declares_every_import_and_no_other(targets):
    for name, target in targets.items():
        imported = set(re.findall(r"^(?:@\w+ )?import (\w+)", source(target), re.MULTILINE))
        assert declared(target) == imported & set(targets), name


def test_the_core_has_no_io_and_no_clock(targets):
    core = {name: target for name, target in targets.items() if target["path"].startswith("Sources/Core/")}
    assert "Geofencing" in core
    for name, target in core.items():
        assert {targets[other]["path"].split("/")[1] for other in declared(target)} <= {"Core", "CLibraries"}, name
        assert not re.findall(r"clock_gettime|\bDate\(\)|Clock\(\)|FileManager|\bprint\(", source(target)), name


def test_the_service_knows_neither_sockets_nor_the_real_loop(targets):
    assert not declared(targets["Service"]) & {"SocketServer", "LineServer", "EventLoop", "CLinux", "CSystemd"}
    assert "JSONWriter" not in source(targets["Service"])


def test_json_is_parsed_only_behind_the_check_for_keys_that_trap():
    users = [file.name for file in (PROJECT / "Sources").rglob("*.swift") if "JSONDecoder()" in file.read_text()]
    assert users == ["JSONOutline.swift"]


def test_the_library_brings_only_modules_whose_names_will_not_clash_with_a_users(targets):
    assert reached(targets, "LocationClient") == {"LocationModel", "LocationProtocol", "LocationSupport"}
