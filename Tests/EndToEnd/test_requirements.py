"""A build that cannot work ends before it fetches or compiles anything. Stand-ins on PATH play the unfit machine."""

import os
import shutil

import pytest

from harness.programs import PROJECT, run

SWIFT_6 = 'case $1 in --version) echo "Swift version 6.0.3 (swift-6.0.3-RELEASE)" ;; *) echo "swift $*" ;; esac'
TOOLS = "awk bash dirname dpkg dpkg-query env getconf grep nproc realpath sed sort tr"


@pytest.fixture
def machine(folder, monkeypatch):
    """machine(NAME=SCRIPT) replaces commands. Nothing else that fetches or compiles is on PATH."""
    for name in TOOLS.split():
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.delenv("LOCATIOND_BIN", raising=False)
    monkeypatch.delenv("SWIFT_FLAGS", raising=False)

    def replace(**commands):
        for name, script in commands.items():
            path = folder / name.replace("_", "-")
            path.unlink(missing_ok=True)
            path.write_text(f"#!/bin/sh\n{script}\n")
            path.chmod(0o755)

    replace(apt_get='echo "apt-get $*" >&2', sudo='exec "$@"')
    return replace


def start(folder, script, *arguments, before=()):
    return run(*before, "env", f"PATH={folder}", PROJECT / "scripts" / script, *arguments)


def getconf(bits, glibc):
    return f"case $1 in LONG_BIT) echo {bits} ;; *) echo glibc {glibc} ;; esac"


UNFIT = {
    "32 bits": ({"getconf": getconf(32, "2.41")}, "32-bit system", "Raspberry Pi OS (64-bit)"),
    "Ubuntu 22.04": ({"getconf": getconf(64, "2.35")}, "it has glibc 2.35", "Debian 12 or 13"),
    "an old glibc that sorts last as text": ({"getconf": getconf(64, "2.9")}, "it has glibc 2.9", "Debian 12 or 13"),
    "Swift 5": ({"swift": "echo Swift version 5.10.1"}, "is Swift 5.10.1", "scripts/cross-build"),
    "OpenStack's swift": ({"swift": "echo python-swiftclient 4.1.0"}, "not a Swift compiler", "swift.org"),
    "only Swift 5 in apt": ({"apt_cache": "echo '  Candidate: 5.6.5-2'"}, "no package of Swift 6", "swift.org"),
}


@pytest.mark.parametrize("script", ["run", "test", "build", "package"])
@pytest.mark.parametrize(("commands", "cause", "cure"), UNFIT.values(), ids=UNFIT)
def test_an_unfit_machine(machine, folder, script, commands, cause, cure):
    machine(**commands)
    result = start(folder, script)
    assert result.returncode == 1
    assert cause in result.stderr
    assert cure in result.stderr
    assert "apt-get" not in result.stderr


def test_no_swift_even_in_fresh_lists(machine, folder):
    machine(apt_cache=":", dpkg_query='[ "$3" = swiftlang ] || echo installed')
    result = start(folder, "build")
    assert result.returncode == 1
    assert "no package of Swift 6" in result.stderr
    assert [line.split()[-1] for line in result.stderr.splitlines() if "apt-get" in line] == ["update"]


def test_debians_swift_is_installed_where_there_is_none(machine, folder):
    machine(apt_cache="echo '  Candidate: 6.0.3-2'", dpkg_query='[ "$3" = swiftlang ] || echo installed')
    result = start(folder, "install-packages", "build")
    assert result.returncode == 0
    assert "install swiftlang" in result.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a mount namespace")
@pytest.mark.parametrize(
    ("memory", "swap", "limit", "said"),
    [
        (350, 0, "max", "350 MB are free"),
        (8000, 0, 512 << 20, "512 MB are free"),
        (350, 500, "max", "--jobs 1 "),
        (1200, 0, "max", "--jobs 2 "),
        (8000, 0, "max", "--jobs 4 "),
    ],
)
def test_memory_limits_the_jobs_or_ends_the_build(machine, folder, memory, swap, limit, said):
    machine(swift=SWIFT_6, nproc="echo 4")
    (folder / "meminfo").write_text(
        f"MemTotal: 9999999 kB\nMemAvailable: {memory << 10} kB\nSwapFree: {swap << 10} kB\n"
    )
    (folder / "memory.max").write_text(f"{limit}\n")
    mounts = 'mount --bind "$0/meminfo" /proc/meminfo && mount --bind "$0" /sys/fs/cgroup && exec "$@"'
    result = start(folder, "build", before=["unshare", "--mount", "sh", "-c", mounts, folder])
    assert said in result.stdout + result.stderr
    assert (result.returncode, "Add swap" in result.stderr) == ((1, True) if "free" in said else (0, False))


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        ("cross-build jammy arm64", "bookworm (Debian 12) or trixie"),
        ("cross-build trixie armhf", "Install a 64-bit one"),
        ("cross-build trixie aarch64", "Name amd64 or arm64"),
        ("test-vm bullseye-arm64", "bookworm (Debian 12) or trixie"),
    ],
)
def test_an_unsupported_target(machine, folder, command, cure):
    result = start(folder, *command.split())
    assert result.returncode == 1
    assert cure in result.stderr
