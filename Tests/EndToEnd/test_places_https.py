"""locationd-places with a server on loopback that speaks TLS."""

import http.server
import ssl
import threading

import pytest

from harness.places import Places
from harness.programs import run


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        body = b'[{"lat": "1", "lon": "2"}]'
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def ask(folder, cleanup, monkeypatch):
    """The reply to a query, and the requests that reached a server with a certificate for `name`."""

    def ask(name, trusted):
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        flags = f"req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName={name}".split()
        assert run("openssl", *flags, "-keyout", key, "-out", certificate).returncode == 0
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        server = cleanup.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Handler))
        server.socket, server.paths = context.wrap_socket(server.socket, server_side=True), []
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        cleanup.callback(server.shutdown)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate) if trusted else "")
        with Places(folder, "--nominatim", f"https://127.0.0.1:{server.server_port}") as places:
            return places.connect().call("geocode", query="Perth"), server.paths

    return ask


def test_a_trusted_server_answers(ask):
    reply, paths = ask("IP:127.0.0.1", trusted=True)
    assert [place["provider"] for place in reply["placemarks"]] == ["nominatim"]
    assert len(paths) == 1


@pytest.mark.parametrize(("name", "trusted"), [("IP:127.0.0.1", False), ("DNS:other.invalid", True)])
def test_a_server_that_cannot_be_verified_learns_nothing(ask, name, trusted):
    reply, paths = ask(name, trusted)
    assert reply["placemarks"][0]["provider"] == "offline"
    assert "certificate that cannot be verified; check this machine's clock" in reply["warning"]
    assert paths == []
