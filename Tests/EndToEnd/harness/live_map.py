"""A running `locationctl map`, and tiles for it."""

import contextlib
import http.client
import json
import os
import sqlite3
import ssl
import struct
import subprocess
import zlib
from pathlib import Path
from urllib.parse import urlsplit

from .programs import program, stop
from .waiting import PATIENCE


class LiveMap:
    def __init__(
        self, socket: Path, *flags: str | Path, opens: bool = False, env: dict[str, str] | None = None
    ) -> None:
        command: list[str | Path] = [program("locationctl"), "map", "--socket", socket]
        command += ["--places-socket", socket.with_name("places.sock"), *flags]
        if not opens:
            command.append("--no-open")
        # Pins are stored there, and the user's own must stay out of it.
        env = env or os.environ | {"XDG_STATE_HOME": str(socket.with_name("map-state"))}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, env=env)
        assert self.process.stdout
        with self.process.stdout as output:
            self.address = output.readline().decode().strip()
            lines = (line.decode().strip() for line in output)
            embeds = "--embed-origin" in flags
            self.script = next(line for line in lines if line.endswith("/mapView.js")) if embeds else ""
        parts = urlsplit(self.address)
        assert parts.port, "it printed no address"
        self.port, self.query = parts.port, parts.query
        self.tls: ssl.SSLContext | None = None

    def request(
        self, path: str, body: object = None, *, token: bool = True, method: str | None = None, **headers: str
    ) -> http.client.HTTPResponse:
        connection = (
            http.client.HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE, context=self.tls)
            if self.tls
            else http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        )
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection.request(
            method or ("GET" if body is None else "POST"),
            f"{path}?{self.query}" if token else path,
            data,
            {"Connection": "close", **headers},
        )
        return connection.getresponse()

    def close(self) -> None:
        stop(self.process)


def png(red: int, green: int, blue: int, alpha: int = 255) -> bytes:
    """One pixel."""

    def chunk(data: bytes) -> bytes:
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 6, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes([0, red, green, blue, alpha]))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


def write_mbtiles(path: Path, tiles: dict[tuple[int, int, int], bytes], **metadata: str) -> Path:
    """The keys are zoom, column and row as the file has them, with rows counted from the south."""
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE metadata (name, value)")
        database.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        database.executemany("INSERT INTO metadata VALUES (?, ?)", metadata.items())
        database.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", [(*key, data) for key, data in tiles.items()])
    return path
