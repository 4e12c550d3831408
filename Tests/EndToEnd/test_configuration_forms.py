"""The configuration as people save it gives the same daemon, or a message that names the line."""

import pytest

TEXT = """\
# The boat
[location]
keep-on = true

[region Café Nord]
latitude = 47.3127
longitude = -9.6841
radius = 1500
notify-on-exit = false
"""
REGION = {"identifier": "Café Nord", "latitude": 47.3127, "longitude": -9.6841, "radius": 1500, "notifyOnExit": False}
FORMS = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "byte-order mark": TEXT.removeprefix("# The boat\n").encode("utf-8-sig"),
    "no last line end": TEXT.rstrip().encode(),
    "capitals": TEXT.upper().replace("CAFÉ NORD", "Café Nord").encode(),
    "indented": TEXT.replace("\n", "\n \t").encode(),
    "long comment": TEXT.replace("boat", "radius = 1 " * 5000).encode(),
    "long setting": TEXT.replace("= 1500", "=" + " " * 60_000 + "1500").encode(),
    "# comments": TEXT.replace("\n", " # note\n").encode(),
    "; comments": TEXT.replace("\n", " ; note\n").encode(),
    "quotes": TEXT.replace("1500", '"1500" ; metres').replace("Café Nord", '"Café Nord"').encode(),
    "latin-1 comment": TEXT.encode().replace(b"boat", b"b\xe5t"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_settings(make_daemon, form):
    daemon = make_daemon("fixed:1,2")
    daemon.config.write_bytes(FORMS[form])
    (region,) = daemon.start().connect().call("listRegions")["regions"]
    assert {key: region[key] for key in REGION} == REGION


def test_quotes_keep_comment_signs_in_a_value(make_daemon):
    result = make_daemon("fixed:1,2", config='[location]\nlinger = "1 ;2 #3"\n').run("--check-config")
    assert 'linger is "1 ;2 #3"' in result.stderr


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TEXT.encode("utf-16"), ":1: this is not UTF-8"),
        (TEXT.encode("latin-1"), ":5: this is not UTF-8"),
        (b"[daemon]\nstate-dir = /srv/b\xe5t\n", ":2: this is not UTF-8"),
        (b"\n[location] keep-on = true\n", ":2: text follows the section's ]"),
        (b"[daemon]\nstate-dir = # later\n", ":2: state-dir has no value"),
        (b'[daemon]\nstate-dir = "/srv/boat\n', "at both ends"),
        ("[daemon]\nstate-dir = “/srv/boat”\n".encode(), "at both ends"),
        (b"[location]\nlinger = 0x10\n", ":2: linger is"),
        (b"[location]\nlinger = 2,5\n", "decimal point"),
    ],
)
def test_what_would_be_misread_is_refused(make_daemon, data, message):
    daemon = make_daemon("fixed:1,2")
    daemon.config.write_bytes(data)
    result = daemon.run("--check-config")
    assert result.returncode == 2
    assert message in result.stderr
