"""Each kind of work stops when its client leaves. Work is counted in the server's processor time."""

import json
import os
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from served import FORM_HEADERS, TRANSCRIPTIONS, form_body, wait_for
from support.mock_hub import Fault
from support.pictures import image_part, saved

CHAT = "/v1/chat/completions"
# Each job would take several times this, even on many cores. A sanitizer slows every step.
MOST_SECONDS = float(os.environ.get("HEARTH_TEST_SLOWDOWN", 1)) * len(os.sched_getaffinity(0))


def processor_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def work_after_leaving(server, path, body, headers=None):
    before = processor_seconds(server)
    request = server.send("POST", path, body, headers or {"Content-Type": "application/json"})
    wait_for(lambda: processor_seconds(server) > before + 0.5)
    request.close()
    left = processor_seconds(server)
    server.await_log(" 499 ")
    time.sleep(0.2)
    return processor_seconds(server) - left


def asking(content, **fields):
    return json.dumps({"messages": [{"role": "user", "content": content}]} | fields).encode()


def test_twenty_photographs(start):
    sky = np.add.outer(np.arange(3000), np.arange(4000))
    parts = [image_part(saved(Image.fromarray((sky // (30 + n)).astype(np.uint8)), "JPEG")) for n in range(20)]
    server = start("-m", "smolvlm-256m", "--image-detail", "low")
    assert work_after_leaving(server, CHAT, asking(parts)) < MOST_SECONDS


@pytest.mark.parametrize("stream", [False, True])
def test_a_long_prompt(start, stream):
    body = asking("one two three " * 2600, stream=stream)
    assert work_after_leaving(start("-m", "smollm2-135m"), CHAT, body) < MOST_SECONDS


def test_many_replies(start):
    body = asking("Tell me a long story.", n=128, max_tokens=500)
    assert work_after_leaving(start("-m", "smollm2-135m"), CHAT, body) < MOST_SECONDS


@pytest.mark.parametrize("model", ["tiny", "parakeet"])
def test_a_long_recording(start, long_recording, model):
    server = start("-m", model)
    assert work_after_leaving(server, TRANSCRIPTIONS, form_body(long_recording), FORM_HEADERS) < MOST_SECONDS


def test_packing_a_model(start, parakeet, flac, tmp_path):
    server = start(env={"HEARTH_CACHE": tmp_path})
    body = form_body(flac, model="parakeet")
    assert work_after_leaving(server, TRANSCRIPTIONS, body, FORM_HEADERS) < MOST_SECONDS
    assert server.loaded_models() == []
    assert "kitchen" in server.upload(flac, model="parakeet").json["text"]


@pytest.mark.parametrize(
    "fault",
    [Fault(drop_after=1000, stall=100), Fault(status=429, headers={"Retry-After": "500"})],
    ids=["silent", "429"],
)
def test_a_download_that_waits(hub, start, flac, fault):
    hub.faults["model.safetensors"] = [fault]
    server = start(env={"HF_HUB_DOWNLOAD_TIMEOUT": 500})
    request = server.send("POST", TRANSCRIPTIONS, form_body(flac, model="tiny"), FORM_HEADERS)
    wait_for(lambda: hub.downloads("model.safetensors"))
    request.close()
    wait_for(lambda: " 499 " in server.log, seconds=30)
    assert len(hub.downloads("model.safetensors")) == 1
