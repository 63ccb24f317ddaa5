"""`list` and `rm`, and sharing the cache with other clients."""

import json
from pathlib import Path

import huggingface_hub
import pytest

from support.mock_hub import Fault, commit

TINY = "openai/whisper-tiny"
GGML_BASE = "ggerganov/whisper.cpp:ggml-base.bin"
GGML_TINY = "ggerganov/whisper.cpp:q5/ggml tiny.bin"


def python_download(hub, cache, name):
    return huggingface_hub.hf_hub_download(TINY, name, endpoint=hub.url, cache_dir=cache, token=False)


def lemonade_download(cache, snapshot):
    file = cache / "models--ggerganov--whisper.cpp/snapshots" / snapshot / "ggml-base.bin"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"lmgg base")
    return file


def test_list(hearth, hub):
    assert json.loads(hearth("list", "--json").stdout) == []
    path = hearth("pull", GGML_BASE, TINY).stdout.splitlines()[0]
    assert json.loads(hearth("list", "--json").stdout)[0] == {
        "name": GGML_BASE,
        "id": GGML_BASE,
        "size": 9,
        "path": path,
    }
    assert hearth("list").stdout.splitlines()[2].split() == ["tiny", "300", "kB", TINY]


def test_python_client_reads_what_hearth_wrote(hearth, hub, files, cache):
    snapshot = Path(hearth("pull", "tiny").stdout.strip())
    hub.requests.clear()
    assert python_download(hub, cache, "model.safetensors") == str(snapshot / "model.safetensors")
    assert hub.downloads() == []
    report = huggingface_hub.scan_cache_dir(cache)
    assert report.warnings == []
    assert [repository.refs["main"].commit_hash for repository in report.repos] == [commit(files)]


def test_hearth_reads_what_the_python_client_wrote(hearth, hub, cache, listed):
    for name in ["config.json", "tokenizer.json", "pytorch_model.bin"]:
        python_download(hub, cache, name)
    assert listed() == []
    weights = Path(python_download(hub, cache, "model.safetensors"))
    hub.requests.clear()
    assert listed() == ["tiny"]
    assert hearth("pull", "tiny").stdout == f"{weights.parent}\n"
    assert hub.requests == []


def test_whole_model_outlives_a_newer_partial_one(hearth, hub, files, cache):
    path = hearth("pull", "tiny").stdout
    files["README.md"] = b"# Edited"
    python_download(hub, cache, "README.md")
    assert hearth("pull", "tiny", env={"HF_HUB_OFFLINE": "1"}).stdout == path != ""


def test_other_branches_and_other_kinds_of_model_are_not_listed(hearth, hub, cache, listed):
    config = Path(hearth("pull", "tiny").stdout.strip()) / "config.json"
    main = cache / "models--openai--whisper-tiny/refs/main"
    branch = main.rename(main.with_name("experiment"))
    assert listed() == []
    branch.rename(main)
    config.write_text('{"model_type": "bert"}')
    assert listed() == []


@pytest.mark.parametrize("mark", ["ggml-base.bin.partial", ".download_manifest.json"])
def test_lemonades_file_is_ready_unless_marked(hearth, hub, cache, listed, mark):
    file = lemonade_download(cache, "main")
    assert listed() == [GGML_BASE]
    file.with_name(mark).touch()
    assert listed() == []
    assert hearth("pull", GGML_BASE).returncode == 0
    assert listed() == [GGML_BASE]


def test_lemonades_file_is_verified_in_place(hearth, hub, cache):
    file = lemonade_download(cache, commit(hub.repositories["ggerganov/whisper.cpp"]))
    assert hearth("pull", GGML_BASE).stdout == f"{file}\n"
    assert hub.downloads() == []
    file.write_bytes(b"lmgg bas?")
    hearth("pull", GGML_BASE)
    assert file.read_bytes() == b"lmgg base"


def test_rm_removes_the_rest_after_a_failure(hearth, hub, cache, listed):
    hearth("pull", "tiny", GGML_BASE)
    result = hearth("rm", "base", "tiny")
    assert result.returncode == 1 and "openai/whisper-base: not in the cache" in result.stderr
    assert listed() == [GGML_BASE]
    assert not (cache / "models--openai--whisper-tiny").exists()


def test_rm_of_one_file_frees_its_blob_unless_shared(hearth, hub, cache, listed):
    copy = "ggerganov/whisper.cpp:copy.bin"
    hub.repositories["ggerganov/whisper.cpp"]["copy.bin"] = b"lmgg base"
    hearth("pull", GGML_BASE, GGML_TINY, copy)
    assert hearth("rm", GGML_BASE, GGML_TINY).returncode == 0
    assert listed() == [copy]
    assert len(list(cache.glob("*/blobs/*"))) == 1
    hearth("rm", copy)
    assert list(cache.glob("models--*")) == []


def test_rm_clears_an_unfinished_download(hearth, hub, cache):
    hub.faults["model.safetensors"] = [Fault(drop_after=1000), Fault(status=403)]
    assert hearth("pull", "tiny").returncode == 1
    assert hearth("rm", "tiny").returncode == 0
    assert list(cache.glob("models--*")) == []


def test_rm_never_deletes_the_users_own_folder(hearth, hub, tmp_path):
    config = tmp_path / "tiny/config.json"
    config.parent.mkdir()
    config.touch()
    assert hearth("rm", "tiny", cwd=tmp_path).returncode == 1
    assert hearth("rm", config.parent).returncode == 2
    assert config.exists()
