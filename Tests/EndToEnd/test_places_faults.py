"""locationd-places with a server that misbehaves, and its manners towards one. Real ones: test_places_servers.py."""

import socket
from urllib.parse import parse_qs, urlsplit

import pytest

from harness.places import Places, mock_server, point
from harness.waiting import wait_for

TRIP = {"from": point(43.7311, 7.4213), "to": point(43.7392, 7.4282)}
LINE = {"type": "LineString", "coordinates": [[7.42, 43.73], [7.43, 43.74]]}


def routes(steps=(), **changes):
    return {
        "code": "Ok",
        "routes": [{"distance": 1, "duration": 1, "geometry": LINE, "legs": [{"steps": steps}]} | changes],
    }


@pytest.fixture
def server(cleanup):
    return cleanup.enter_context(mock_server())


@pytest.fixture
def start(folder, cleanup, server):
    def start(network="rate = 1000", url=server.url):
        flags = ["--nominatim", url, "--osrm", f"driving={url}"]
        return cleanup.enter_context(Places(folder, *flags, config=f"[network]\n{network}\n"))

    return start


def assert_fails_with(client, cause):
    reply = client.call("geocode", query="Perth")
    assert reply["placemarks"][0]["provider"] == "offline"
    assert cause in reply["warning"]
    assert client.reverse(3.139, 101.68685)[0]["provider"] == "offline"
    for error in (client.ask("geocode", query="1 Nowhere Lane"), client.ask("directions", **TRIP)):
        assert error["code"] == "network"
        assert cause in error["message"]


@pytest.mark.parametrize(
    ("status", "body", "headers", "cause"),
    [
        (500, b"oops", {}, "HTTP 500"),
        (302, b"", {"Location": "/elsewhere"}, "redirects"),
        (200, b"<html>Sign in to the marina's Wi-Fi</html>", {}, "unreadable"),
        (200, b"", {}, "unreadable"),
        (200, b"[" * 100_000, {}, "unreadable"),
        (200, [{"lat": "nan", "lon": "0"}], {}, "unreadable"),
        (200, [{"lat": "91", "lon": "0"}], {}, "unreadable"),
        (200, routes(distance=-1), {}, "unreadable"),
        (200, routes(geometry={"coordinates": [[1, 200]]}), {}, "unreadable"),
        (200, b"[", {"Content-Length": "50"}, "partial"),
        (200, b" " * (17 << 20), {}, "16 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_nonsense_is_a_network_error_and_is_not_cached(start, server, status, body, headers, cause):
    server.status, server.body, server.headers = status, body, headers
    client = start().connect()
    assert_fails_with(client, cause)
    assert len(server.paths) == 4
    server.status, server.body, server.headers = 200, [{"lat": "1", "lon": "2"}], {}
    assert client.geocode("Perth")[0]["provider"] == "nominatim"


def test_a_server_that_is_down_is_named_without_its_password(start):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        places = start(url=f"http://me:secret@{host}")
        assert_fails_with(places.connect(), f"the server {host} cannot be reached")
        assert "offline gazetteer" in places.ctl("geocode", "Perth").stderr
    assert not any(word in places.log.read_text() for word in ("secret", "Perth", "43.7"))


def test_a_silent_server_times_out(start, server):
    server.gate.clear()
    assert_fails_with(start("rate = 1000\ntimeout = 1").connect(), "timed out")


def test_a_slow_answer_holds_up_nobody(start, server):
    places = start("rate = 1000\ntimeout = 100")
    waiting, leaving, other = places.connect(), places.connect(), places.connect()
    other.geocode("Perth")
    server.gate.clear()
    for client in (waiting, leaving):
        client.send({"op": "geocode", "query": "Paris", "id": 1})
    wait_for(lambda: len(server.paths) == 3, "both requests")
    leaving.close()
    assert other.geocode("Perth") == waiting.geocode("Perth")
    server.gate.set()
    assert waiting.next(id=1)["placemarks"]


def test_a_limiting_server_is_left_alone_for_as_long_as_it_asks(start, server):
    server.status, server.headers = 429, {"Retry-After": "3"}
    client = start().connect()
    assert_fails_with(client, "429")
    server.status = 200
    wait_for(lambda: "warning" not in client.call("geocode", query="Perth"), "the pause to end")
    assert len(server.times) == 2
    assert server.times[1] - server.times[0] >= 3


def test_a_server_that_forbids_is_left_alone(start, server):
    server.status = 403
    assert_fails_with(start().connect(), "403")
    assert len(server.times) == 1


@pytest.mark.parametrize(
    ("trip", "cause"),
    [
        ({}, "tells no time zone"),
        ({"legs": [{"shape": "?", "maneuvers": []}]}, "unreadable"),
        (
            {
                "legs": [
                    {"shape": "??", "maneuvers": [{"instruction": "", "time": 0, "length": 0, "begin_shape_index": 1}]}
                ]
            },
            "unreadable",
        ),
        ({"summary": {"time": -1, "length": 0}}, "unreadable"),
    ],
)
def test_a_valhalla_that_makes_no_sense_gives_no_route(folder, server, trip, cause):
    sound = {"locations": [{}], "summary": {"time": 0, "length": 0}, "legs": [{"shape": "??", "maneuvers": []}]}
    server.body = {"trip": sound | trip}
    with Places(folder, "--valhalla", server.url) as places:
        assert cause in places.connect().ask("directions", mode="transit", **TRIP)["message"]


def test_the_default_is_one_request_a_second_and_clients_take_turns(start, server):
    places = start("")
    batch, other = places.connect(), places.connect()
    for number in range(12):
        batch.send({"op": "geocode", "query": f"batch{number}"})
    wait_for(lambda: len(server.paths) >= 2, "the batch to start")
    other.geocode("other")
    assert len(server.paths) < 7
    assert server.times[-1] - server.times[0] > len(server.times) - 1.5


def test_an_answer_is_fetched_once(start, server):
    client = start("rate = 0.01").connect()
    client.send(b'{"op":"geocode","query":"Perth"}\n' * 40)
    assert len(client.take("reply", 40)) == 40
    assert len(server.paths) == 1


def test_text_stays_text_in_the_url(start, server):
    query = "a&limit=1#b %41+/../北京\r\nHost: x\0y"
    start("contact = me@example.org", url=server.url + "/geo/?key=k").connect().geocode(query, language="pt_BR")
    url = urlsplit(server.paths[0])
    assert url.path == "/geo/search"
    assert parse_qs(url.query) == {
        "q": [query],
        "limit": ["10"],
        "format": ["jsonv2"],
        "addressdetails": ["1"],
        "accept-language": ["pt-BR"],
        "key": ["k"],
    }
    assert server.agent.startswith("locationd/")
    assert server.agent.endswith(" (me@example.org)")


def test_a_servers_text_cannot_steer_the_terminal(start, server):
    server.body = [{"lat": "1", "lon": "2", "name": "\x1b[2Jhi"}]
    assert "\\u001b[2Jhi" in start().ctl("geocode", "hi").stdout


def test_no_route_is_an_empty_list(start, server):
    server.status, server.body = 400, {"code": "NoRoute", "message": "Impossible route between points"}
    assert start().connect().call("directions", **TRIP)["routes"] == []


def test_a_route_from_somewhere_else_is_refused(start, server):
    server.body = routes() | {"waypoints": [{"distance": 3}, {"distance": 686_000}]}
    error = start().connect().ask("directions", **TRIP)
    assert error["code"] == "notFound"
    assert error["message"].startswith("the destination is more than 1000 m")


def test_a_wide_search_nearby_joins_the_servers_two_answers(start, server):
    server.body = [{"lat": latitude, "lon": "7", "name": "Quay"} for latitude in ("43.2", "43.01", "44")]
    reply = start().connect().call("searchNearby", kind="marina", near=point(43, 7), radius=30_000)
    assert ([place["latitude"] for place in reply["placemarks"]], "warning" in reply) == ([43.01, 43.2], False)
    close, wide = (parse_qs(urlsplit(path).query) for path in server.paths)
    assert (close["q"], wide["bounded"]) == (["[leisure=marina] 43.0,7.0"], ["1"])
