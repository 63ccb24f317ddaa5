"""Malformed HTTP requests, and those that pass a limit."""

import random
import socket

import pytest

from served import BOUNDARY, FORM_HEADERS, TRANSCRIPTIONS, form_body, wait_for
from wyoming_client import speak


def raw_reply(server, content, finish=True):
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(content)
        if finish:
            connection.shutdown(socket.SHUT_WR)
        return stream.read().decode()


def upload_head(length):
    kind = FORM_HEADERS["Content-Type"]
    return f"POST {TRANSCRIPTIONS} HTTP/1.1\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\n\r\n".encode()


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not valid JSON"),
        (b'{"model_name": "\xff"}', 400, "not valid JSON"),
        (b"[]", 400, "JSON object"),
        (b"", 400, "'model_name' is missing"),
        (b'{"model_name": 5}', 400, "'model_name' must be text"),
        (b'{"model_name": "tiny", "pinned": "very"}', 400, "'pinned'"),
        (b'{"model_name": "a\\u0000b"}', 404, "unknown"),
        pytest.param(b"[" * 100_000, 400, "nested", id="deep"),
        pytest.param(b" " * (2 << 20), 413, "over 1048576 bytes", id="large"),
    ],
)
def test_bad_json(server, body, status, cause):
    reply = server.request("POST", "/api/v1/load", body)
    assert reply.status == status and cause in reply.json["error"]["message"]


def test_bad_forms(server, flac):
    def message(body, headers=FORM_HEADERS):
        reply = server.request("POST", TRANSCRIPTIONS, body, headers)
        assert reply.status == 400
        return reply.json["error"]["message"]

    whole = form_body(flac)
    assert "no 'file'" in message(form_body(None, model="tiny"))
    assert "multipart/form-data" in message(b"{}", {"Content-Type": "application/json"})
    assert "malformed" in message(whole[:-50])
    assert "malformed" in message(whole.replace(BOUNDARY.encode(), b"another"))
    assert "malformed" in message(whole, {"Content-Type": "multipart/form-data"})
    assert "not UTF-8" in message(form_body(flac, prompt="?").replace(b"\r\n?\r\n", b"\r\n\xff\r\n", 1))


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (b"hello\r\n\r\n", 400),
        (b"\x16\x03\x01\x02\x00\x01\n", 400),
        (b"GET /nowhere HTTP/1.1\r\n\r\n", 404),
        (b"GET /inference HTTP/1.1\r\n\r\n", 405),
        (b"DELETE /v1/models/tiny HTTP/1.1\r\n\r\n", 405),
        (b"GET /v1/realtime HTTP/1.1\r\n\r\n", 426),
        (b"GET /v1/models/%ff%00 HTTP/1.1\r\n\r\n", 404),
        (b"POST /v1/load HTTP/1.1\r\nContent-Length: many\r\n\r\n", 400),
        (b"POST /v1/load HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", 400),
        pytest.param(b"GET /" + b"a" * 10_000 + b" HTTP/1.1\r\n\r\n", 414, id="url"),
        pytest.param(b"GET / HTTP/1.1\r\nCookie: " + b"a" * 40_000 + b"\r\n\r\n", 400, id="header"),
    ],
)
def test_bad_http(server, content, status):
    reply = raw_reply(server, content)
    assert reply.startswith(f"HTTP/1.1 {status} ") and '"error"' in reply


def test_damaged_uploads_never_give_a_server_error(server, samples, save_wav):
    generator = random.Random(1)
    whole = form_body(save_wav(samples[:4000]).read_bytes(), response_format="srt", temperature=0.5, language="en")
    statuses = set()
    for _ in range(200):
        body = bytearray(whole)
        for _ in range(generator.randint(1, 3)):
            body[generator.randrange(450)] = generator.randrange(256)
        statuses.add(server.request("POST", TRANSCRIPTIONS, bytes(body), FORM_HEADERS).status)
    assert {200, 400} <= statuses <= {200, 400, 413}


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server, start):
    assert raw_reply(server, upload_head(5 * 10**9), finish=False).startswith("HTTP/1.1 413 ")
    reply = start("--max-upload", 1).upload(bytes(1_000_001))
    assert reply.status == 413 and "--max-upload" in reply.text


def test_audio_past_the_limit_is_refused(start, flac):
    server = start("-m", "tiny", "--max-audio", 5)
    reply = server.upload(flac)
    assert reply.status == 413 and "--max-audio" in reply.text
    assert speak(server.wyoming_port, bytes(6 * 32000)).events[-1].data["code"] == "audio_too_long"


def test_a_silent_client_is_let_go(start):
    server = start("--idle-timeout", 1)
    assert raw_reply(server, b"", finish=False) == ""
    assert raw_reply(server, b"GET / HTTP/1.1\r\nHost: loc", finish=False).startswith("HTTP/1.1 408 ")
    assert raw_reply(server, upload_head(1000), finish=False).startswith("HTTP/1.1 408 ")


def test_a_full_queue_says_when_to_come_back(start, flac):
    server = start("-m", "tiny", "--max-queue", 1)
    with server.connect() as slow:
        slow.sendall(upload_head(1000))
        wait_for(lambda: server.metric("queued_requests") == 1)
        reply = server.upload(flac)
        assert (reply.status, reply.headers["Retry-After"], reply.json["error"]["code"]) == (429, "1", "queue_full")
        assert speak(server.wyoming_port, b"").text == ""
    wait_for(lambda: server.metric("queued_requests") == 0)
    assert server.upload(flac).status == 200


def test_connections_are_bounded(start):
    server = start("--max-connections", 2)
    with server.connect(), server.connect():
        reply = server.get("/live")
        assert reply.status == 429 and "--max-connections" in reply.text
    wait_for(lambda: server.get("/live").status == 200)
