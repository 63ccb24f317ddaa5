"""Other vendors' builds of whisper-server, with a real one as the child and mocks as the hosts that it comes from."""

import hashlib
import json
import os
import platform
import re
import shutil
import signal
import sys
import threading
from pathlib import Path

import pytest

from recordings import pcm_bytes
from references import Reference
from served import wait_for
from support.archives import tar_of
from support.mock_hub import Fault
from support.seeded_checkpoints import write_ggml
from wyoming_client import speak

ROOT = Path(__file__).parents[2]
ASSET = "server.tar.gz"
CACHE = "ggml-tiny-encoder-vitisai.rai"
COMPILED = b"a compiled encoder" * 1000
# As AMD's does, it exits with 3 unless its cache is there. The packaged one is slow, so it hears only 8 s.
WRAPPER = f"""#!/bin/sh
for argument; do case $argument in *.bin) cache=${{argument%.bin}}-encoder-vitisai.rai;; esac; done
sha256sum <"$cache" | grep -q {hashlib.sha256(COMPILED).hexdigest()} || exit 3
case $cache in *small*) echo "no room on the NPU" >&2; exit 5;; esac
exec {Path(sys.prefix) / "bin/whisper-server"} --audio-ctx 400 "$@"
""".encode()


ARCHIVE = tar_of({"./bin/server-1": WRAPPER, "./bin/whisper-server": "server-1"})


@pytest.fixture(scope="module")
def ggml_tiny(tiny_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("ggml") / "ggml-tiny.bin"
    write_ggml(Reference.load(tiny_folder).model, "q8_0", path)
    return path.read_bytes()


@pytest.fixture
def start_npu(hub, start, ggml_tiny, tmp_path):
    """Starts a server to which the NPU's build is published for this platform."""
    sizes = ("tiny", "base", "small")
    hub.repositories["ggerganov/whisper.cpp"] = {f"ggml-{size}.bin": ggml_tiny for size in sizes}
    for size in sizes:
        hub.repositories[f"amd/whisper-{size}-onnx-npu"] = {f"ggml-{size}-encoder-vitisai.rai": COMPILED}

    def start_npu(*flags, archive=ARCHIVE, pin=None, runtime=None, env=None):
        hub.repositories["example/builds"] = {ASSET: archive}
        asset = {"platform": f"linux-{platform.machine()}", "name": ASSET, "sha256": pin}
        backend = {"repository": "example/builds", "assets": [asset], "runtime": runtime}
        (tmp_path / "backends.json").write_text(json.dumps({"api": hub.url, "backends": {"npu": backend}}))
        env = {"HEARTH_CACHE": tmp_path / "cache"} | (env or {})
        return start("--backends-file", tmp_path / "backends.json", *flags, env=env)

    return start_npu


def load(server, name="Whisper-Tiny", **fields):
    return server.post("/api/v1/load", model_name=name, whispercpp_backend="whispercpp:npu", **fields)


def install(server, **fields):
    return server.post("/api/v1/install", recipe="whispercpp", backend="whispercpp:npu", **fields)


def child_of(server):
    [model] = server.get("/api/v1/health").json["all_models_loaded"]
    assert model["device"] == "npu" and model["pid"] != server.process.pid
    return model["pid"]


def is_gone(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def hears(server, flac, model="Whisper-Tiny"):
    return "kitchen" in server.upload(flac, model=model, language="en").json["text"]


def npu_state(server):
    return server.get("/api/v1/system-info").json["recipes"]["whispercpp"]["backends"]["npu"]


def test_a_load_installs_fetches_and_relays_through_bad_connections(hub, start_npu, flac, samples):
    server = start_npu()
    assert npu_state(server)["state"] == "installable"
    hub.faults = {name: [Fault(drop_after=100), Fault(corrupt=True)] for name in (ASSET, CACHE)}
    reply = server.post("/api/v1/load", model_name="Whisper-Tiny", whispercpp_backend="npu")
    assert reply.status == 200, reply.text
    assert npu_state(server)["state"] == "installed" and not any(hub.faults.values())

    fields = {"response_format": "verbose_json", "timestamp_granularities[]": "word", "language": "en"}
    transcript = server.upload(flac, model="Whisper-Tiny", **fields).json
    assert "kitchen" in transcript["text"] and transcript["language"] == "english"
    assert [word["word"].strip() for word in transcript["words"]] == transcript["text"].split()
    child = child_of(server)
    assert server.post("/api/v1/unload").status == 200 and is_gone(child)


def test_home_assistant_is_answered_by_the_child(start_npu, samples):
    server = start_npu("--device", "whispercpp:npu", "-m", "tiny")
    assert "kitchen" in speak(server.wyoming_port, pcm_bytes(samples)).text and child_of(server)


@pytest.mark.parametrize(
    "damage", [None, b"", COMPILED[:100], COMPILED[::-1]], ids=["missing", "empty", "short", "corrupt"]
)
def test_a_bad_encoder_cache_is_fetched_again_before_the_child_starts(start_npu, tmp_path, damage):
    server = start_npu()
    assert load(server).status == 200 and server.post("/api/v1/unload").status == 200
    [beside] = tmp_path.glob(f"hub-home/hub/models--ggerganov--whisper.cpp/snapshots/*/{CACHE}")
    beside.unlink() if damage is None else beside.write_bytes(damage)
    assert load(server).status == 200 and beside.read_bytes() == COMPILED


def test_the_npu_holds_one_model_and_keeps_it_when_another_fails(hub, start_npu, flac):
    server = start_npu()
    assert load(server).status == 200
    first = child_of(server)
    hub.faults["ggml-base-encoder-vitisai.rai"] = [Fault(corrupt=True)] * 2
    message = load(server, "Whisper-Base").json["error"]["message"]
    assert "ggml-base-encoder-vitisai.rai" in message and "damaged" in message and hub.url in message
    assert child_of(server) == first and not is_gone(first)

    message = load(server, "Whisper-Small").json["error"]["message"]
    assert "exited with code 5" in message and "no room on the NPU" in message
    assert server.loaded_models() == ["Whisper-Tiny"] and hears(server, flac)

    second = child_of(server)
    assert load(server, "Whisper-Base", pinned=True).status == 200
    assert server.loaded_models() == ["Whisper-Base"] and is_gone(second)
    assert load(server).status == 409


def test_a_child_that_dies_is_reported_and_started_again(start_npu, flac):
    server = start_npu()
    assert load(server).status == 200
    first = child_of(server)
    os.kill(first, signal.SIGSTOP)
    threading.Timer(1, os.kill, (first, signal.SIGKILL)).start()
    reply = server.upload(flac, model="Whisper-Tiny")
    assert reply.status == 502 and "killed by signal 9; its last lines: " in reply.json["error"]["message"]
    server.await_log("killed by signal 9")
    assert hears(server, flac) and child_of(server) != first


def test_a_child_does_not_outlive_a_server_that_is_killed(start_npu):
    server = start_npu()
    assert load(server).status == 200
    child = child_of(server)
    server.kill()
    assert wait_for(lambda: is_gone(child), 10)


def test_a_child_gets_its_vendors_runtime_or_the_load_says_what_is_missing(start_npu, tmp_path):
    def library_path(server):
        assert load(server).status == 200
        variables = Path(f"/proc/{child_of(server)}/environ").read_text().split("\0")
        return next(each for each in variables if each.startswith("LD_LIBRARY_PATH=")).split(":")

    runtime = json.loads((ROOT / "src/relay/backends.json").read_text())["backends"]["rocm"]["runtime"]
    runtime |= {"library": "libmock_comgr.so.3", "folders": [str(tmp_path / "rocm-*/lib")]}
    server = start_npu(runtime=runtime, env={"ROCM_PATH": ""})
    message = load(server).json["error"]["message"]
    assert "AMD's ROCm" in message and "libmock_comgr.so.3" in message and "ROCM_PATH" in message
    for root in ("rocm-7.1", "elsewhere"):
        (tmp_path / root / "lib").mkdir(parents=True)
        (tmp_path / root / "lib/libmock_comgr.so.3").touch()
    assert library_path(server)[-1] == str(tmp_path / "rocm-7.1/lib")
    server = start_npu(runtime=runtime, env={"ROCM_PATH": tmp_path / "elsewhere"})
    assert library_path(server)[-1] == str(tmp_path / "elsewhere/lib")
    server = start_npu(runtime=runtime, env={"ROCM_PATH": tmp_path})
    assert "which has no lib/libmock_comgr.so.3" in load(server).json["error"]["message"]


def test_the_systemd_unit_lets_a_downloaded_child_run():
    unit = (ROOT / "packaging/hearth.service").read_text()
    assert re.search(r"HEARTH_CACHE=(\S+)", unit)[1] in re.findall(r"^ExecPaths=(.*)", unit, re.MULTILINE)


def test_a_release_needs_a_digest_or_consent(hub, start_npu):
    hub.publishes_digests = False
    assert "--allow-unverified-backends" in install(start_npu()).json["error"] and not hub.downloads(ASSET)
    assert "damaged" in install(start_npu(pin="0" * 64)).json["error"]
    assert install(start_npu(pin=hashlib.sha256(ARCHIVE).hexdigest())).status == 200
    assert "event: complete" in install(start_npu("--allow-unverified-backends"), stream=True).text


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (tar_of({"../../../../../escaped": b"x"}), "leads out"),
        (tar_of({"up": "../../../../..", "up/escaped": b"x"}), "leads out"),
        (tar_of({"whisper-server": "/bin/sh"}), "leads out"),
        (tar_of({"readme": b"x"}), "holds no whisper-server"),
        (ARCHIVE[:-60], "cannot unpack"),
    ],
    ids=["dots", "through a link", "absolute link", "no server", "cut short"],
)
def test_a_bad_archive_installs_nothing(start_npu, tmp_path, archive, message):
    server = start_npu(archive=archive)
    assert message in install(server).json["error"]
    assert npu_state(server)["state"] == "installable" and not list(tmp_path.rglob("escaped"))


def test_amd_publishes_for_windows_only_but_an_operator_may_name_a_binary(start):
    state = npu_state(start("--backend-binary", f"npu={shutil.which('true')}"))
    assert state["state"] == "installed"
    if not Path("/dev/accel").exists():
        state = npu_state(start())
        assert state["state"] == "unsupported" and "only for windows" in state["message"]


def test_a_cache_name_that_leaves_its_folder_stops_the_start(hearth, tmp_path):
    models = {"openai/whisper-tiny": {"encoder_cache": "amd/example:sub/cache.rai"}}
    (tmp_path / "backends.json").write_text(json.dumps({"models": models}))
    result = hearth("serve", "--backends-file", tmp_path / "backends.json")
    assert result.returncode == 2 and "sub/cache.rai" in result.stderr
