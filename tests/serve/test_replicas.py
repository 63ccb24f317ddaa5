"""The nginx configuration that is shipped, before two real replicas."""

import base64
import contextlib
import json
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from openai import OpenAI
from websockets.sync.client import connect

from recordings import pcm_bytes
from served import wait_for
from wyoming_client import speak

CONFIGURATION = Path(__file__).resolve().parents[2] / "packaging/nginx.conf"
STREAM_MODULE = Path(sys.prefix, "lib/nginx/modules/ngx_stream_module.so")
# With no master it stays the user that it is, but the one that is named must exist.
IN_FOREGROUND = "daemon off; master_process off; user root; pid nginx.pid;"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_open(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.fixture
def behind_nginx(tmp_path):
    """Starts nginx with only addresses and files changed, and gives its HTTP and Wyoming ports."""
    with contextlib.ExitStack() as running:

        def start(first, second):
            ports = free_port(), free_port()
            files = "".join(
                f"{kind}_temp_path {kind}; " for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
            )
            changes = {
                "include /etc/nginx/modules-enabled/*.conf;": f"load_module {STREAM_MODULE}; {IN_FOREGROUND}",
                "http {": f"http {{ access_log off; {files}",
                "listen 13305": f"listen 127.0.0.1:{ports[0]}",
                "listen 10300": f"listen 127.0.0.1:{ports[1]}",
                ":13306 ": f":{first.port} ",
                ":13307 ": f":{second.port} ",
                ":10301 ": f":{first.wyoming_port} ",
                ":10302 ": f":{second.wyoming_port} ",
            }
            text = CONFIGURATION.read_text()
            for old, new in changes.items():
                assert old in text
                text = text.replace(old, new)
            (tmp_path / "nginx.conf").write_text(text + "error_log error.log;")
            nginx = running.enter_context(
                subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
            )
            running.callback(nginx.terminate)
            wait_for(lambda: is_open(ports[0]), 10)
            return ports

        yield start


def client_of(port, conversation):
    headers = {"X-Conversation-Id": str(conversation)}
    return OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="none", max_retries=0, default_headers=headers)


def transcribe(port, conversation, flac):
    client = client_of(port, conversation)
    return client.audio.transcriptions.create(model="tiny", file=("a.flac", flac), language="en").text


def test_a_conversation_finds_its_prefix_and_websockets_pass(start, behind_nginx, samples):
    replicas = [start("-m", "smollm2-135m", "-m", "tiny") for _ in range(2)]
    port, _ = behind_nginx(*replicas)
    for conversation in range(20):
        system = {"role": "system", "content": f"House {conversation}. " + "There is a lamp in the hall. " * 10}
        replies = [
            client_of(port, conversation).chat.completions.create(
                model="smollm2-135m", messages=[system, {"role": "user", "content": question}], max_tokens=1
            )
            for question in ("Is it on?", "Where is it?")
        ]
        assert [reply.usage.prompt_tokens_details.cached_tokens for reply in replies] == [0, 64]
    assert all("/v1/chat/completions 200" in replica.log for replica in replicas)

    with connect(f"ws://127.0.0.1:{port}/v1/realtime?model=Whisper-Tiny", proxy=None) as live:
        live.send(
            json.dumps({"type": "input_audio_buffer.append", "audio": base64.b64encode(pcm_bytes(samples)).decode()})
        )
        live.send(json.dumps({"type": "input_audio_buffer.commit"}))
        assert "kitchen" in next(event["transcript"] for event in map(json.loads, live) if "transcript" in event)


def test_nothing_is_lost_when_one_replica_drains_and_then_one_is_killed(start, behind_nginx, flac, samples):
    first, second = (start("-m", "tiny", "-t", 1) for _ in range(2))
    port, wyoming_port = behind_nginx(first, second)
    done, texts, voice_is_paused = threading.Event(), [], threading.Lock()

    def upload(number):
        while not done.is_set():
            texts.append(transcribe(port, f"{number} {len(texts)}", flac))

    def command():
        while not done.is_set():
            with voice_is_paused:
                texts.append(speak(wyoming_port, pcm_bytes(samples)).text)
            done.wait(0.01)

    def await_more():
        enough = len(texts) + 8
        wait_for(lambda: len(texts) >= enough or any(each.done() for each in clients))

    with ThreadPoolExecutor() as pool:
        clients = [*(pool.submit(upload, number) for number in range(3)), pool.submit(command)]
        try:
            ports = first.port, first.wyoming_port
            wait_for(lambda: first.metric("active_requests") > 0)
            first.process.terminate()
            assert first.process.wait() == 0
            await_more()
            start("-m", "tiny", "-t", 1, ports=ports)
            # A stream cannot be sent again, so a command that is being spoken to a killed replica is lost.
            with voice_is_paused:
                wait_for(lambda: second.metric("active_requests") > 0)
                second.kill()
            await_more()
        finally:
            done.set()
    for each in clients:
        each.result()
    assert all("kitchen lights" in text for text in texts)


def test_a_request_goes_back_to_a_replica_that_was_away_when_it_came(start, behind_nginx, flac, tmp_path):
    first, second = (start("-m", "tiny", "-t", 1) for _ in range(2))
    port, _ = behind_nginx(first, second)
    ports = first.port, first.wyoming_port
    first.kill()
    second.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor(20) as pool:
        try:
            uploads = [pool.submit(transcribe, port, conversation, flac) for conversation in range(20)]
            wait_for(lambda: "Connection refused" in (tmp_path / "error.log").read_text())
            start("-m", "tiny", ports=ports)
        finally:
            second.kill()
    assert all("kitchen lights" in upload.result() for upload in uploads)
