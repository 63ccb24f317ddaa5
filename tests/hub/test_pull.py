"""What `hearth pull` fetches, and what it refuses."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from support.mock_hub import commit, digest

NEEDED = ["config.json", "generation_config.json", "model.safetensors", "vocab.json"]


def contents(result):
    """The files of the snapshot that a pull printed."""
    assert result.returncode == 0, result.stderr
    return {path.name: path.read_bytes() for path in Path(result.stdout.strip()).iterdir()}


def shard(files, names):
    del files["model.safetensors"]
    files["model.safetensors.index.json"] = json.dumps({"weight_map": dict(enumerate(names))}).encode()
    files.update({name: f"weights in {name}".encode() for name in names})


def test_fetches_only_what_is_needed_into_the_standard_layout(hearth, hub, files, cache):
    result = hearth("pull", "tiny")
    assert contents(result) == {name: files[name] for name in NEEDED}
    assert len(hub.downloads()) == len(NEEDED)
    assert all(f"/resolve/{commit(files)}/" in request.path for request in hub.downloads())
    repository = cache / "models--openai--whisper-tiny"
    assert (repository / "refs/main").read_text() == commit(files)
    for name in NEEDED:
        assert (
            os.readlink(repository / "snapshots" / commit(files) / name) == f"../../blobs/{digest(name, files[name])}"
        )
    assert len(list((repository / "blobs").iterdir())) == len(NEEDED)


def test_shards_and_tokenizer_json(hearth, hub, files, listed):
    shard(files, ["1.safetensors", "2.safetensors", "1.safetensors"])
    del files["vocab.json"], files["generation_config.json"]
    result = hearth("pull", "tiny")
    expected = {"config.json", "tokenizer.json", "model.safetensors.index.json", "1.safetensors", "2.safetensors"}
    assert contents(result).keys() == expected
    assert listed() == ["tiny"]
    (Path(result.stdout.strip()) / "2.safetensors").unlink()
    assert listed() == []


def test_single_file_in_a_subfolder(hearth, hub):
    result = hearth("pull", "ggerganov/whisper.cpp:q5/ggml tiny.bin")
    assert Path(result.stdout.strip()).read_bytes() == b"lmgg tiny"
    assert len(hub.downloads()) == 1


def test_cached_model_makes_no_request(hearth, hub):
    first = hearth("pull", "tiny")
    hub.requests.clear()
    assert hearth("pull", "Whisper-Tiny").stdout == first.stdout != ""
    assert hub.requests == []


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_damaged_file_alone_is_fetched_again(hearth, hub, files, name):
    (Path(hearth("pull", "tiny").stdout.strip()) / name).write_bytes(bytes(len(files[name])))
    hub.requests.clear()
    assert contents(hearth("pull", "tiny"))[name] == files[name]
    assert [Path(request.path).name for request in hub.downloads()] == [name]


def test_update_fetches_only_what_changed(hearth, hub, files):
    hearth("pull", "tiny")
    files["vocab.json"] = b'{"b": 0}'
    hub.requests.clear()
    assert contents(hearth("pull", "--update", "tiny"))["vocab.json"] == b'{"b": 0}'
    assert len(hub.downloads()) == 1
    assert contents(hearth("pull", "tiny"))["vocab.json"] == b'{"b": 0}'


def test_other_kind_of_model_is_refused_before_its_weights(hearth, hub, files):
    files["config.json"] = b'{"model_type": "bert"}'
    result = hearth("pull", "tiny")
    assert result.returncode == 1 and "not a model that Hearth runs" in result.stderr and "bert" in result.stderr
    assert len(hub.downloads()) == 1


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("nobody/nothing", 1, "hearth: nobody/nothing: not found"),
        ("ggerganov/whisper.cpp", 1, "as in ggerganov/whisper.cpp:ggml-base.bin"),
        ("ggerganov/whisper.cpp:ggml-huge.bin", 1, "has no file ggml-huge.bin"),
        ("openai/whisper-tiny:model.safetensors", 1, "name openai/whisper-tiny alone"),
        ("ggerganov/whisper.cpp:../ggml-base.bin", 2, "unknown model"),
        ("tinny", 2, "unknown model 'tinny'"),
    ],
)
def test_bad_names(hearth, hub, name, status, message):
    result = hearth("pull", name)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_repository_without_safetensors(hearth, hub, files):
    del files["model.safetensors"]
    result = hearth("pull", "tiny")
    assert result.returncode == 1 and "openai/whisper-tiny has no safetensors weights" in result.stderr


def test_other_models_are_still_pulled_after_a_failure(hearth, hub, listed):
    assert hearth("pull", "nobody/nothing", "tiny").returncode == 1
    assert listed() == ["tiny"]


def test_shard_may_not_leave_the_snapshot(hearth, hub, files, tmp_path):
    shard(files, ["../../../outside.safetensors"])
    result = hearth("pull", "tiny")
    assert result.returncode == 1 and "inside the repository" in result.stderr
    assert list(tmp_path.rglob("outside*")) == []


def test_commit_and_digest_may_not_be_paths(hearth, hub, tmp_path):
    hub.commit_override = "../../outside"
    assert "no valid commit" in hearth("pull", "tiny").stderr
    hub.commit_override = None
    hub.header_overrides = {"X-Linked-Etag": '"../../outside"'}
    assert "no size and digest" in hearth("pull", "tiny").stderr
    assert list(tmp_path.rglob("outside*")) == []


def test_log_gets_one_line_for_each_large_file(hearth, hub, files):
    files["model.safetensors"] = bytes(12_000_000)
    assert hearth("pull", "tiny").stderr == "Downloading openai/whisper-tiny/model.safetensors (12 MB)\n"


def test_terminal_gets_a_bar_that_is_erased(hearth_binary, hub):
    screen, terminal = pty.openpty()
    subprocess.run([hearth_binary, "pull", "tiny"], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    drawn = os.read(screen, 65536).decode()
    os.close(screen)
    assert "model.safetensors [" in drawn and "of 300 kB" in drawn and drawn.endswith("\r\x1b[K")
