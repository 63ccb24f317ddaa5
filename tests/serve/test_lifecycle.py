"""Starting, leaving clients, stopping, logs and metrics."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from wyoming.audio import AudioChunk, AudioStop
from wyoming.event import read_event, write_event

from recordings import pcm_bytes
from served import FORM_HEADERS, TRANSCRIPTIONS, Server, form_body, wait_for


@pytest.mark.parametrize("stream", ["false", "true"])
def test_a_client_that_leaves_stops_only_its_own_work(start, long_recording, flac, stream):
    server = start("-m", "tiny")
    leaving = server.send("POST", TRANSCRIPTIONS, form_body(long_recording, stream=stream), FORM_HEADERS)
    wait_for(lambda: server.metric("active_requests") == 1)
    staying = server.send("POST", TRANSCRIPTIONS, form_body(flac), FORM_HEADERS)
    leaving.close()
    assert "kitchen lights" in json.load(staying.getresponse())["text"]
    server.await_log("transcriptions 499 ")
    assert server.metric("audio_seconds_total") < 10


def test_sigterm_lets_requests_finish(start, samples, save_wav):
    # Under a sanitizer they can take longer than the usual limit.
    server = start("-m", "tiny", "--drain-timeout", 300)
    body = form_body(save_wav(np.tile(samples, 8)).read_bytes(), stream="true")
    upload = server.send("POST", TRANSCRIPTIONS, body, FORM_HEADERS).getresponse()
    with server.connect() as idle, server.connect(server.wyoming_port) as voice, voice.makefile("rwb") as stream:
        write_event(AudioChunk(16000, 2, 1, pcm_bytes(samples)).event(), stream)
        assert read_event(stream).type == "transcript-start"
        server.process.terminate()
        server.await_log("stopping")
        with pytest.raises(ConnectionRefusedError):
            server.connect()
        assert idle.recv(1) == b""
        write_event(AudioStop().event(), stream)
        assert "sister" in list(iter(lambda: read_event(stream), None))[-2].data["text"]
    assert b"transcript.text.done" in upload.read()
    assert server.process.wait(20) == 0


def test_the_drain_has_an_end(start, long_recording):
    server = start("-m", "tiny", "--drain-timeout", 0)
    job = server.send("POST", TRANSCRIPTIONS, form_body(long_recording), FORM_HEADERS)
    wait_for(lambda: server.metric("active_requests") == 1)
    server.process.terminate()
    reply = job.getresponse()
    assert (reply.status, json.load(reply)["error"]["code"]) == (503, "server_stopping")
    assert server.process.wait(20) == 0 and "cutting off" in server.log


def test_a_port_in_use_or_a_bad_model_stops_the_start(server, hearth, tmp_path):
    taken = hearth("serve", "--port", server.port, "--no-wyoming")
    assert taken.returncode == 1 and f"port {server.port}" in taken.stderr and "in use" in taken.stderr
    (tmp_path / "model.bin").write_bytes(b"not a model")
    damaged = hearth("serve", "--port", 0, "--no-wyoming", "-m", tmp_path / "model.bin")
    assert damaged.returncode == 1 and "model.bin" in damaged.stderr


def test_each_request_is_one_log_line_without_its_content(start, flac):
    server = start("-m", "tiny")
    server.upload(flac, prompt="a secret")
    server.upload(flac, language="secret")
    server.get("/secret?secret")
    lines = wait_for(lambda: len(found := server.log.partition(" ready\n")[2].splitlines()) == 3 and found)
    assert sorted(re.search(r" (\d{3}) \d+ms", line)[1] for line in lines) == ["200", "400", "404"]
    assert "model=Whisper-Tiny audio=7.7s" in server.log and not re.search("secret|kitchen", server.log)


def test_a_log_that_nobody_reads_loses_lines_and_no_requests(hearth_binary, tmp_path):
    with subprocess.Popen([hearth_binary, "serve", "--port=0", "--no-wyoming"], stderr=subprocess.PIPE) as process:
        try:
            (tmp_path / "log").write_bytes(next(line for line in process.stderr if b"listening" in line))
            server = Server(process, tmp_path / "log")
            assert {server.get("/v1/models/none").status for _ in range(2000)} == {404}
            assert server.metric("dropped_log_lines_total") > 0
            os.read(process.stderr.fileno(), 1 << 20)
            server.get("/v1/models/none")
        finally:
            process.terminate()
        assert re.search(rb"warning: \d+ lines were dropped", process.stderr.read())


def test_metrics_count_requests(start, flac):
    server = start("-m", "tiny")
    server.upload(flac)
    server.await_log("transcriptions 200")
    families = text_string_to_metric_families(server.get("/metrics").text)
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert values["hearth_requests_total", f"POST {TRANSCRIPTIONS}", "200"] == 1
    assert values["hearth_wait_seconds_bucket", "+Inf"] == values["hearth_loaded_models",] == 1
    assert values["hearth_audio_seconds_total",] == pytest.approx(7.7, abs=0.1)
