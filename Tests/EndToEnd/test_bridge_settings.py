"""locationd-bridge's flags and bridges.conf."""

import re

import pytest

from harness.programs import PROJECT, program, run

KINDS = ["gpsd", "nmea", "chrony", "geoclue", "mqtt", "traccar", "ntrip", "wifi", "modem"]


@pytest.fixture
def check(folder):
    def check(*arguments, config=""):
        (folder / "bridges.conf").write_bytes(config if isinstance(config, bytes) else config.encode())
        return run(program("locationd-bridge"), *arguments, "--config", folder / "bridges.conf", "--check-config")

    return check


@pytest.mark.parametrize("kind", KINDS)
def test_every_example_in_the_shipped_file_is_valid(check, kind):
    examples = re.sub(r"^#([a-z-]+ = )", r"\1", (PROJECT / "config/bridges.conf").read_text(), flags=re.MULTILINE)
    result = check(kind, config=examples.replace("/etc/locationd/home-ca.pem", "/dev/null"))
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("kind", KINDS)
def test_every_option_with_a_value_is_a_key(check, kind):
    options = set(re.findall(r"--([a-z-]+) [A-Z]+", run(program("locationd-bridge"), kind, "--help").stdout))
    keys = check(kind, config=f"[{kind}]\n{'q' * 30} = 1\n").stderr.split("the keys here are ")[1]
    assert set(keys.strip().split(", ")) == options - {"config"}


@pytest.mark.parametrize(
    "config",
    [
        "\ufeff[MQTT]\r\nBroker = 'MQTT://hub'  # ours\r\n\r\nFormat: OwnTracks\r\n",
        "broker=mqtt://hub\nlisten = 1\n",
        "[mqtt]\n  broker = mqtts://[::1]:8883/\nformat = Home Assistant\nstate_dir = /a\n[gpsd]\nlistn = 1\n",
    ],
)
def test_the_file_is_read_as_people_write_it(check, config):
    assert check("mqtt", config=config).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "config", "expected"),
    [
        ([], "", "the kind of bridge is missing"),
        (["mqt"], "", "did you mean mqtt?"),
        (["mqtt"], "", "the broker is missing; give --broker URL"),
        (["gpsd", "--broker", "x"], "", "--broker is not an option of gpsd"),
        (["gpsd", "--listen", "localhost:99999"], "", "--listen: the port must be"),
        (["nmea", "--send", "tcp://a:1"], "", "write udp://ADDRESS:PORT"),
        (["mqtt", "--broker", "hub:1883"], "", "write it as mqtt://"),
        (["mqtt", "--broker", "mqtt://hub", "--device", "a/#"], "", "becomes part of a topic"),
        (["mqtt", "--broker", "mqtt://hub", "--interval", "0"], "", "from 1 to 86400"),
        (["mqtt", "--broker", "mqtt://hub", "--ca-file", "/nonexistent"], "", "no such file"),
        (["ntrip", "--caster", "ntrip://hub"], "", "the mount is missing"),
        (["traccar", "--url", "http://hub"], "", "the device is missing"),
        (["mqtt"], "[mqtt]\nbrokr = mqtt://hub\n", 'bridges.conf:2: unknown key "brokr"; did you mean broker?'),
        (["mqtt"], "[mqtt]\nbroker = mqtt://a\nbroker = mqtt://b\n", "already set on line 2"),
        (["mqtt"], "[mqt]\nbroker = mqtt://a\n", "unknown section"),
        (["mqtt"], "[mqtt]\nbroker = mqtt://a\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named(check, arguments, config, expected):
    result = check(*arguments, config=config)
    assert result.returncode == 2
    assert expected in result.stderr


@pytest.mark.parametrize(
    ("arguments", "config"),
    [
        (["mqtt", "--broker", "mqtt://van:hunter2@hub"], ""),
        (["mqtt", "--broker", "mqtt://van:hunter2/x@hub"], ""),
        (["ntrip", "--caster", "ntrip://van:hunter2@hub/BASE"], ""),
        (["traccar", "--device", "van", "--url", "https://van:hunter2@hub"], ""),
        (["mqtt", "--broker", "mqtt://van@hub", "--password=hunter2"], ""),
        (["mqtt", "--broker", "mqtt://van@hub", "--password-file", "hunter2"], ""),
        (["mqtt", "--broker", "mqtt://van@hub"], "[mqtt]\npassword = hunter2\n"),
    ],
)
def test_a_password_in_the_wrong_place_is_refused_and_not_repeated(check, arguments, config):
    result = check(*arguments, config=config)
    assert result.returncode == 2
    assert "password-file" in result.stderr
    assert "hunter2" not in result.stderr
