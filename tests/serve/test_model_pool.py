"""Loading on demand, the memory budget and idle unloading."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from served import FORM_HEADERS, TRANSCRIPTIONS, form_body, wait_for


@pytest.fixture
def start_with_room(server, start, model_dir):
    """Starts a server whose budget holds so many models."""
    each = server.get("/v1/health").json["all_models_loaded"][0]["memory_bytes"] / 1e6
    return lambda count: start("--model-dir", model_dir, "--memory-budget", round(each * (count + 0.5)))


def load(server, name, **fields):
    return server.post("/v1/load", model_name=name, **fields)


def test_callers_at_once_share_one_load(start, flac):
    server = start()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: server.upload(flac, model="tiny").status, range(4))) == {200}
    assert server.log.count("loaded Whisper-Tiny") == 1


def test_the_least_recently_used_model_makes_room(start_with_room, flac):
    server = start_with_room(2)
    for name in ("one", "two", "one", "three"):
        assert server.upload(flac, model=name).status == 200
    assert server.loaded_models() == ["one", "three"]


def test_a_pinned_model_stays(start_with_room):
    server = start_with_room(1)
    load(server, "one", pinned=True)
    reply = load(server, "two")
    assert (reply.status, reply.json["error"]["code"]) == (409, "slots_pinned_error")
    load(server, "one", pinned=False)
    assert load(server, "two").status == 200 and server.loaded_models() == ["two"]


def test_a_busy_model_stays(start_with_room, long_recording):
    server = start_with_room(1)
    job = server.send("POST", TRANSCRIPTIONS, form_body(long_recording, model="one"), FORM_HEADERS)
    wait_for(lambda: server.metric("active_requests") == 1)
    reply = load(server, "two")
    assert (reply.status, reply.json["error"]["code"]) == (429, "models_busy")
    job.close()
    wait_for(lambda: load(server, "two").status == 200)


def test_a_model_past_the_budget_is_refused(start_with_room):
    reply = load(start_with_room(0), "one")
    assert reply.status == 409 and "--memory-budget" in reply.text


def test_unloading_lets_a_running_request_finish(start, flac, samples, save_wav):
    server = start("-m", "tiny")
    job = server.send("POST", TRANSCRIPTIONS, form_body(flac, stream="true", beam_size=16), FORM_HEADERS).getresponse()
    assert server.post("/v1/unload").status == 200 and server.loaded_models() == []
    assert b"sister" in job.read().partition(b"transcript.text.done")[2]


def test_an_idle_model_gives_its_memory_back_unless_it_was_named_at_the_start(start, model_dir, flac):
    # AddressSanitizer would hold on to what is freed.
    env = {"ASAN_OPTIONS": "quarantine_size_mb=0"}
    server = start("-m", "tiny", "--model-dir", model_dir, "--idle-unload", 1, env=env)
    server.upload(flac)
    before = server.resident_megabytes
    server.upload(flac, model="one")
    taken = server.resident_megabytes - before
    server.await_log("unloading one: it is idle")
    assert taken > 30 and server.loaded_models() == ["Whisper-Tiny"]
    wait_for(lambda: server.resident_megabytes < before + taken / 10, seconds=10)


@pytest.mark.parametrize("model", ["tiny", "smollm2-135m"])
def test_the_checkpoint_leaves_memory_once_its_weights_are_packed(start, tmp_path, model):
    server = start("-m", model, env={"HEARTH_CACHE": tmp_path / "cache"})
    mappings = Path(f"/proc/{server.process.pid}/smaps").read_text()
    # The hub's cache keeps files in blobs. Either checkpoint has over 150 MB.
    assert sum(map(int, re.findall(r"/blobs/.*?^Rss: +(\d+) kB", mappings, re.DOTALL | re.MULTILINE))) < 10_000
