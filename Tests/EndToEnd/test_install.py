"""The package, scripts/install and the library as a dependency. Nothing is installed on this machine."""

import os
import re
import shutil
import subprocess

import pytest
from pytest import approx

from harness.iio import Magnetometer
from harness.programs import PROJECT, program, run

UNITS = {unit.name for pattern in ("*.service", "*.socket") for unit in (PROJECT / "systemd").rglob(pattern)}


def output(*command, cwd=None, **variables):
    """For a command that takes as long as a build does."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def script(name, *arguments, **variables):
    return output(PROJECT / "scripts" / name, *arguments, LOCATIOND_BIN=program("locationd").parent, **variables)


def assert_gives_true_heading(programs, make_daemon, folder):
    Magnetometer(folder / "iio").point(90)
    daemon = make_daemon("fixed:-33.9,151.2", iio_root=folder / "iio")
    daemon.command[0] = programs / "locationd"
    # Where the kernel lets us, the daemon sees the checkout as empty.
    hide = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', PROJECT]
    if run(*hide, "true").returncode == 0:
        daemon.command = hide + daemon.command
    client = daemon.start().connect().subscribe("heading").subscribe("region")
    assert client.wait(lambda message: "trueHeading" in message, "a heading")["trueHeading"] == approx(102.85, abs=0.5)
    output(programs / "locationctl", "region", "add", "here", "--here", "--radius=500", LOCATIOND_SOCKET=daemon.socket)
    assert client.next("region")["event"] == "enter"
    for path in programs.iterdir():
        assert not re.search("swift|Foundation|dispatch", output("readelf", "--dynamic", path))


def test_the_package(make_daemon, folder):
    package = script("package", folder / "a folder", DPKG_DEB_COMPRESSOR_LEVEL=1).strip()
    output("lintian", "--fail-on", "error,warning", package)
    assert (
        output("dpkg-deb", "--field", package, "Version").strip()
        == output(program("locationd"), "--version").split()[1]
    )

    root = folder / "root"
    output("dpkg-deb", "--raw-extract", package, root)
    assert "/etc/locationd/locationd.conf" in (root / "DEBIAN/conffiles").read_text().split()
    expected = UNITS | {rules.name for rules in (PROJECT / "udev").iterdir()} | {"locationd.8.gz", "locationctl.1.gz"}
    assert expected <= {path.name for path in root.rglob("*")}
    after_installing = (root / "DEBIAN/postinst").read_text()
    assert after_installing.index("systemd-sysusers") < after_installing.index("deb-systemd-invoke")
    enabled = re.findall(
        r"deb-systemd-helper --quiet was-enabled '(.*)'", re.sub("(?s)debian-installed.*?\nfi\n", "", after_installing)
    )
    # Nothing would start a bridge again that an upgrade had stopped.
    assert not (root / "DEBIAN/preinst").exists()
    assert set(enabled) == {"locationd.service", "locationd.socket", "locationd-places.socket"}
    assert_gives_true_heading(root / "usr/bin", make_daemon, folder)

    (geoclue,) = (folder / "a folder/geoclue").iterdir()
    output("lintian", "--fail-on", "error,warning", geoclue)
    assert "org.freedesktop.GeoClue2.service" in output("dpkg-deb", "--contents", geoclue)
    assert not list(root.rglob("*GeoClue*"))


def test_installing_into_a_staging_folder(make_daemon, folder):
    root = folder / "a folder"
    script("install", DESTDIR=root, PREFIX="/usr/local/")
    units = list((root / "usr/local/lib/systemd").glob("*/*"))
    assert {unit.name for unit in units} == UNITS
    started = {path for unit in units for path in re.findall(r"^Exec\w+=(\S*location\S*)", unit.read_text(), re.M)}
    assert "/usr/local/bin/locationd" in started
    assert all((root / path[1:]).is_file() for path in started)
    assert_gives_true_heading(root / "usr/local/bin", make_daemon, folder)

    settings = root / "etc/locationd/locationd.conf"
    settings.write_text(edited := settings.read_text() + "# mine\n")
    script("install", DESTDIR=root, PREFIX="/usr/local")
    assert settings.read_text() == edited


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    assert "There is no service" in script("install", DESTDIR=root, PREFIX="/opt/my programs")
    assert [path.name for path in root.iterdir()] == ["opt"]
    return root / "opt/my programs"


def test_every_command_has_a_man_page_with_its_options(prefix):
    overview = output(program("locationctl"), "--help").split("\n\n")[1].splitlines()[1:]
    commands = [["locationctl", *re.match(r" ( [a-z]+)+", row)[0].split()] for row in overview]
    assert ["locationctl", "region", "add"] in commands
    for name, *words in [["locationd"], ["locationctl"], *commands]:
        title = "-".join([name, *words])
        page = output("man", "--manpath", prefix / "share/man", title, MANWIDTH=500, LC_ALL="C")
        assert page.startswith(title.upper())
        assert all(option in page for option in re.findall(r"--[a-z-]+", output(program(name), *words, "--help")))


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("locationd --s", "--socket --source --state-dir"),
        ("locationd --config ", ""),
        ("locationctl wh", "where"),
        ("locationctl reg", "region"),
        ("locationctl --json region re", "remove"),
        ("locationctl --socket wh", ""),
        ("locationctl region add home --no", "--no-entry --no-exit --no-wait"),
        ("locationctl region import ", ""),
        ("locationctl on -- ls --", ""),
    ],
)
def test_completion(prefix, line, offers):
    words = line.split(" ")
    complete = """
        source "$0/share/bash-completion/completions/$1"
        read -ra specification < <(complete -p "$1")
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        "${specification[-2]}" "$0/bin/$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    assert sorted(output("bash", "-c", complete, prefix, *words).split()) == offers.split()


def test_another_package_depends_on_the_library_without_our_c_libraries(start_daemon, folder):
    repository, user = folder / "locationd", folder / "user"
    for name in ("Sources", "Tests", "Benchmarks"):
        shutil.copytree(PROJECT / name, repository / name)
    shutil.copy(PROJECT / "Package.swift", repository)
    # This machine has the libraries, so any use of them is made to fail.
    for header in (repository / "Sources/CLibraries").rglob("*.h"):
        header.write_text('#error "the client library must need no C library"\n')
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], ["commit", "--message=all"], ["tag", "1.0.0"]):
        output(*git, *command, GIT_CONFIG_GLOBAL=os.devnull)

    (user / "Sources").mkdir(parents=True)
    (user / "Package.swift").write_text(f"""// swift-tools-version: 6.0
        import PackageDescription
        let library = Target.Dependency.product(name: "LocationClient", package: "locationd")
        let package = Package(
            name: "user", dependencies: [.package(url: "file://{repository}", from: "1.0.0")],
            targets: [.executableTarget(name: "user", dependencies: [library])])
    """)
    (user / "Sources/main.swift").write_text("""
        import LocationClient
        print(try await LocationManager().location().coordinate.latitude)
    """)
    output("swift", "build", "--cache-path", folder / "cache", cwd=user)
    assert output(user / ".build/debug/user", LOCATIOND_SOCKET=start_daemon("fixed:12.5,34").socket) == "12.5\n"
