"""The README and docs/: their links lead somewhere, and the programs take their commands, requests and settings."""

import functools
import json
import re
import shlex
import socket
import textwrap

import pytest

from harness.commands import Commands
from harness.places import Places
from harness.programs import PROJECT, program, run
from harness.waiting import PATIENCE

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```\n", re.DOTALL | re.MULTILINE)
PROGRAM = re.compile(r"(?<![\w/.@-])(?:\.build/release/)?(location(?:ctl|d|d-bridge|d-places)) +(\S.*)")

# These run until they are stopped.
LASTING = {"watch", "on", "record", "simulate", "alarm sound"}
# These need a magnetometer, a listener, a radio or a browser. Their own tests run them.
NEEDING_MORE = {"calibrate", "alarm test", "wifi", "map"}


def prose(page):
    return FENCE.sub("", page.read_text())


def blocks(*languages):
    for page in PAGES:
        for language, text in FENCE.findall(page.read_text()):
            if language in languages:
                yield page.name, textwrap.dedent(text)


def shell_lines():
    """What the reader is to type."""
    for name, text in blocks("sh"):
        yield from ((name, line) for line in text.splitlines())
    for name, text in blocks("console"):
        yield from ((name, line[2:]) for line in text.splitlines() if line.startswith("$ "))


def spans():
    for page in PAGES:
        yield from ((page.name, " ".join(span.split())) for span in re.findall(r"`([^`]+)`", prose(page)))


def command_lines(texts):
    """Each use of one of our programs, up to the shell's next operator."""
    for name, text in texts:
        if re.match(r"(sudo )?(systemctl|journalctl|apt|-u) |#", text) or not (found := PROGRAM.search(text)):
            continue
        words = shlex.split(found[2])
        end = next((index for index, word in enumerate(words) if word in {"|", ">", "&", "&&", "#"}), None)
        yield name, [found[1], *words[:end]]


def cases(pairs):
    return [
        pytest.param(value, id=f"{name}: {shlex.join(value) if isinstance(value, list) else value.splitlines()[0]}")
        for name, value in pairs
    ]


def typed(name):
    return [(page, words[1:]) for page, words in command_lines(shell_lines()) if words[0] == name]


def is_among(words, commands):
    return any(words[: len(command.split())] == command.split() for command in commands)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@functools.cache
def help_of(name, *words):
    result = run(program(name), *words, "--help")
    assert result.returncode == 0, result
    return result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose(page)))
    assert [link for link in links if "://" not in link and not resolves(link)] == []


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


def test_the_scripts_and_units_that_it_names_exist():
    text = "".join(page.read_text() for page in PAGES)
    assert [path for path in re.findall(r"\bscripts/[\w-]+", text) if not (PROJECT / path).exists()] == []
    units = {path.name for folder in ("systemd", "packaging") for path in (PROJECT / folder).rglob("*")}
    named = set(re.findall(r"systemctl (?:--user )?\w+ (?:--now )?(location[a-z.-]*[a-z]@?)(?![\w-]*KIND)", text))
    assert "locationd" in named
    assert [unit for unit in named if not {unit, f"{unit}.service"} & units] == []


def test_the_architecture_names_every_module():
    text = (PROJECT / "docs/architecture.md").read_text()
    modules = [path.name for path in (PROJECT / "Sources").glob("*/*") if path.parent.name != "CLibraries"]
    assert [module for module in modules if f"`{module}`" not in text] == []


def test_every_command_and_flag_that_it_mentions_exists():
    for page, (name, *words) in command_lines([*shell_lines(), *spans()]):
        command = re.match(r"([a-z]+\b ?){0,2}", " ".join(words))[0].split()
        flags = re.findall(r"(?<![\w-])--[a-z-]+", " ".join(words).partition(" -- ")[0])
        known = re.findall(r"--[a-z-]+", help_of(name, *command))
        assert [flag for flag in flags if flag not in known] == [], (page, words)


def test_a_flag_in_the_text_belongs_to_some_command():
    commands = [line.split() for line in re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", help_of("locationctl"), re.MULTILINE)]
    kinds = [path.stem.split("-")[2] for path in PROJECT.glob("systemd/locationd-bridge-*[a-z].service")]
    helps = [help_of("locationd"), help_of("locationd-places")]
    helps += [help_of("locationctl", *command) for command in commands]
    helps += [help_of("locationd-bridge", kind) for kind in kinds]
    known = set(re.findall(r"--[a-z-]+", "".join(helps)))
    starts = ("--", *(f"{command[0]} " for command in commands))
    for page, span in spans():
        # The flags on those pages are the scripts'.
        if span.startswith(starts) and page not in {"performance.md", "testing.md"}:
            assert set(re.findall(r"--[a-z][a-z-]*", span)) <= known, page


@pytest.fixture
def reader(start_daemon, folder, cleanup):
    """locationctl for somebody who has done what the examples take for granted."""
    daemon = start_daemon("fixed:47.25,8.5")
    ctl = Commands(daemon.socket, folder, cleanup)
    ctl("history", "on")
    ctl("region", "add", "anchor", "47.25,8.5", "--radius", "40", "--alarm", "outside", "--no-wait")
    (folder / "stops.csv").write_text("Customer,lat,lon\nA,47.25,8.5\n")
    # The format is told from the content.
    (folder / "fields.kmz").write_text('{"type":"Polygon","coordinates":[[[8,47],[9,47],[9,48],[8,47]]]}')
    return ctl


def as_the_reader(words):
    """With a user who exists."""
    return [{"$USER": "nobody", "ann": "nobody"}.get(word, word) for word in words]


@pytest.mark.parametrize(
    "words", cases(pair for pair in typed("locationctl") if not is_among(pair[1], LASTING | NEEDING_MORE))
)
def test_a_command_succeeds(words, reader, cleanup):
    if "geocode" in words or "--address" in words:
        places = cleanup.enter_context(Places(reader.folder / "places"))
        reader.environment["LOCATIOND_PLACES_SOCKET"] = str(places.socket)
    reader(*as_the_reader(words))


@pytest.mark.parametrize("words", cases(pair for pair in typed("locationctl") if is_among(pair[1], LASTING)))
def test_a_lasting_command_gets_as_far_as_the_daemon(words, folder, cleanup):
    if words == ["alarm", "sound"]:
        words = [*words, "--", "true"]  # It would open this machine's sound card.
    for name in ("welcome", "notify", "siren"):
        (folder / name).symlink_to("/bin/true")
    listener = cleanup.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(str(folder / "locationd.sock"))
    listener.listen()
    listener.settimeout(PATIENCE)
    ctl = Commands(folder / "locationd.sock", folder, cleanup)
    if words[0] == "simulate":
        cleanup.enter_context(Places(folder))
    ctl.start(*words)
    cleanup.callback(lambda: print(ctl.lines("said")))
    listener.accept()[0].close()


@pytest.mark.parametrize("line", cases(pair for pair in shell_lines() if "| nc " in pair[1]))
def test_a_request_is_granted(line, start_daemon, folder, cleanup):
    request = json.loads(shlex.split(line)[1])
    is_for_places = line.endswith("places.sock")
    server = cleanup.enter_context(Places(folder)) if is_for_places else start_daemon("fixed:47.25,8.5")
    client = server.connect()
    client.send(request)
    assert client.answer()["type"] == "reply"


def assert_valid(command, settings, folder):
    """The check opens no source and asks no server."""
    (folder / "settings.conf").write_text(settings)
    own = ["--config", folder / "settings.conf", "--socket", folder / "unused.sock", "--check-config"]
    result = run(program(command[0]), *command[1:], *own)
    assert result.returncode == 0, result


@pytest.mark.parametrize("settings", cases(pair for pair in blocks("ini") if pair[1].startswith("[")))
def test_settings_are_valid(settings, folder):
    section = re.match(r"\[(\w+)", settings)[1]
    if section in {"location", "compass", "access", "region"}:
        assert_valid(["locationd"], settings, folder)
    elif section in {"nominatim", "valhalla", "osrm", "network", "offline"}:
        assert_valid(["locationd-places"], settings, folder)
    else:
        assert_valid(["locationd-bridge", section], settings, folder)


@pytest.mark.parametrize("setting", cases(pair for pair in spans() if re.match(r"source = \S", pair[1])))
def test_a_source_in_the_text_is_valid(setting, folder):
    assert_valid(["locationd"], f"[location]\n{setting}\n", folder)


@pytest.mark.parametrize("command", cases(pair for pair in command_lines(shell_lines()) if pair[1][0] != "locationctl"))
def test_a_services_command_line_is_valid(command, folder, monkeypatch):
    monkeypatch.chdir(PROJECT)
    assert_valid(command, "", folder)
