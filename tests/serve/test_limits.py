"""Input far past each stated limit is refused by a server that has little memory and little processor time left."""

import base64
import contextlib
import io
import json
import re
import resource
import struct
import zlib
from pathlib import Path

import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import served
from served import FORM_HEADERS, TRANSCRIPTIONS, form_body

SPARE_BYTES = 400_000_000
SPARE_SECONDS = 5
CHAT = "/v1/chat/completions"


@pytest.fixture(scope="module")
def loaded(hearth_binary, private_settings):
    with served.serve(hearth_binary, ["-m", "tiny", "-m", "smolvlm-256m"], private_settings) as running:
        yield running


@pytest.fixture
def capped(loaded):
    pid = loaded.process.pid
    data = 1024 * int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))
    resource.prlimit(pid, resource.RLIMIT_DATA, (data + SPARE_BYTES, resource.RLIM_INFINITY))
    resource.prlimit(pid, resource.RLIMIT_CPU, (ticks // 100 + 1 + SPARE_SECONDS, resource.RLIM_INFINITY))
    yield loaded
    assert loaded.get("/health").status == 200


def http(path, body=b"", headers=None):
    headers = {"Host": "localhost", "Content-Length": len(body), "Connection": "close"} | (headers or {})
    return f"POST {path} HTTP/1.1\r\n{''.join(f'{k}: {v}\r\n' for k, v in headers.items())}\r\n".encode() + body


def chat(content, **fields):
    return http(CHAT, json.dumps({"messages": [{"role": "user", "content": content}]} | fields).encode())


def pictures(count, width=1, height=1, padding=0):
    """PNG files whose headers claim that size."""
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "PNG")
    content = file.getvalue()
    header = b"IHDR" + struct.pack(">2I", width, height) + content[24:29]
    content = content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:] + bytes(padding)
    return chat(
        [{"type": "image_url", "image_url": f"data:image/png;base64,{base64.b64encode(content).decode()}"}] * count
    )


def days_of_audio():
    """One sample a second."""
    sizes = struct.pack("<IHHIIHH", 16, 1, 1, 1, 1, 1, 8)
    return (
        b"RIFF"
        + struct.pack("<I", 900_036)
        + b"WAVEfmt "
        + sizes
        + b"data"
        + struct.pack("<I", 900_000)
        + bytes(900_000)
    )


def schema(value):
    return chat("Hi", response_format={"type": "json_schema", "json_schema": {"name": "a", "schema": value}})


HTTP_CASES = {
    "upload": (413, lambda: http(TRANSCRIPTIONS, b"", FORM_HEADERS | {"Content-Length": 10**13})),
    "audio": (413, lambda: http(TRANSCRIPTIONS, form_body(days_of_audio()), FORM_HEADERS)),
    "form's text": (413, lambda: http(TRANSCRIPTIONS, form_body(b"a", prompt="a" * 10**7), FORM_HEADERS)),
    "form's parts": (
        413,
        lambda: http(TRANSCRIPTIONS, form_body(b"a", **{f"a{n}": 1 for n in range(10**4)}), FORM_HEADERS),
    ),
    "JSON's size": (413, lambda: chat("a" * 10**7)),
    "JSON's depth": (400, lambda: http(CHAT, b"[" * 10**6)),
    "JSON's values": (413, lambda: chat("Hi", stop=[[]] * 10**6)),
    "URL": (414, lambda: http("/" + "a" * 10**5)),
    "header": (400, lambda: http(CHAT, b"{}", {"A": "a" * 10**6})),
    "headers": (400, lambda: http(CHAT, b"{}", {f"A{n}": 1 for n in range(1000)})),
    "context": (400, lambda: chat("a b " * 250_000)),
    "one long word": (400, lambda: chat("ab" * 500_000)),
    "schema's repeats": (400, lambda: schema({"type": "array", "minItems": 10**9})),
    "image's side": (400, lambda: pictures(1, 200_000, 1)),
    "image's pixels": (400, lambda: pictures(1, 16_000, 16_000)),
    "images": (400, lambda: pictures(640)),
    "images' bytes": (413, lambda: pictures(10, padding=10**7)),
}


def first_line(server, port, content):
    with server.connect(port) as connection, connection.makefile("rb") as stream:
        # It may answer and close before it has read everything.
        with contextlib.suppress(ConnectionError):
            connection.sendall(content)
        return stream.readline()


@pytest.mark.parametrize("limit", HTTP_CASES)
def test_http(capped, limit):
    status, request = HTTP_CASES[limit]
    assert int(first_line(capped, capped.port, request()).split()[1]) == status


@pytest.mark.parametrize("field", ["data_length", "payload_length", "line"])
def test_wyoming(capped, field):
    event = {"type": "audio-chunk", field: "a" * 10**7 if field == "line" else 2**31 - 1}
    assert json.loads(first_line(capped, capped.wyoming_port, json.dumps(event).encode() + b"\n"))["type"] == "error"


def test_running_out_of_memory_is_named_and_survived(start, flac):
    server = start("-m", "tiny")
    assert server.upload(flac).status == 200
    data = 1024 * int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1])
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (data + 30_000_000, resource.RLIM_INFINITY))
    refusal = server.post(CHAT, messages=[{"role": "user", "content": "a" * 40_000_000}])
    assert (refusal.status, refusal.json["error"]["code"]) == (503, "out_of_memory")
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert server.upload(flac).status == 200


def test_websocket(capped):
    with connect(f"ws://127.0.0.1:{capped.port}/v1/realtime", proxy=None) as live, pytest.raises(ConnectionClosed):
        live.send("a" * 10**8)
        while live.recv(60):
            pass
