"""Scans as the Wi-Fi bridge reads them, and a stand-in for a server of the Geolocate API."""

import json
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def address(number: int) -> str:
    return ":".join(f"{byte:02x}" for byte in (0x0011_0000_0000 + number).to_bytes(6, "big"))


def scan(levels: Mapping[int, float], **position: float) -> bytes:
    """`levels` has the dBm of each access point, by its number."""
    heard = [{"macAddress": address(number), "signalStrength": level} for number, level in levels.items()]
    return json.dumps({"wifiAccessPoints": heard} | ({"position": position} if position else {})).encode() + b"\n"


class GeolocateServer:
    """Built from Ichnaea's description of the API. It answers every question with `status` and `answer`."""

    def __init__(self) -> None:
        self.questions: list[Any] = []
        self.status = 200
        self.answer: object = {"location": {"lat": 52.5, "lng": 13.4}, "accuracy": 100}
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                server.questions.append(question)
                is_right = self.path == "/v1/geolocate" and self.headers["Content-Type"] == "application/json"
                body = json.dumps(server.answer).encode()
                self.send_response(server.status if is_right else 400)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
