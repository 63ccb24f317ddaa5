"""Names that stand for a GGUF file: Ollama's, Lemonade's, and a repository with a quantisation."""

from pathlib import Path

import pytest

REPOSITORY = "example/Chat-GGUF"
PARTS = [f"Q8_0/Chat-Q8_0-0000{part}-of-00002.gguf" for part in (1, 2)]


def gguf_files(*names):
    return {name: b"GGUF" + name.encode() for name in names}


@pytest.mark.parametrize(
    ("name", "repository", "file"),
    [
        ("qwen3:4b-instruct", "unsloth/Qwen3-4B-Instruct-2507-GGUF", "x-Q4_K_M.gguf"),
        ("qwen3:4b-instruct-q8_0", "unsloth/Qwen3-4B-Instruct-2507-GGUF", "x.q8_0.gguf"),
        ("qwen3:4b-q4_K_M", "unsloth/Qwen3-4B-GGUF", "x-Q4_K_M.gguf"),
        ("llama3.2:latest", "unsloth/Llama-3.2-3B-Instruct-GGUF", "x-Q4_K_M.gguf"),
        ("llama3.2:1b-instruct-fp16", "unsloth/Llama-3.2-1B-Instruct-GGUF", "x-F16.gguf"),
        ("Qwen3-0.6B-GGUF", "unsloth/Qwen3-0.6B-GGUF", "x-Q4_0.gguf"),
        ("Llama-3.2-1B-Instruct-GGUF", "unsloth/Llama-3.2-1B-Instruct-GGUF", "x-UD-Q4_K_XL.gguf"),
        (f"{REPOSITORY}:q4_k_m", REPOSITORY, "x-Q4_K_M.gguf"),
        (f"hf.co/{REPOSITORY}:Q4_0", REPOSITORY, "x-Q4_0.gguf"),
        (f"hf.co/{REPOSITORY}", REPOSITORY, "x-Q4_K_M.gguf"),
    ],
)
def test_a_name_fetches_one_file_and_then_needs_no_network(hearth, hub, cache, monkeypatch, name, repository, file):
    others = ["x-BF16.gguf", "x-F16.gguf", "x-IQ4_XS.gguf", "x-Q4_0.gguf", "x-Q4_K_M.gguf", "x-Q4_K_XL.gguf"]
    hub.repositories[repository] = gguf_files(*others, "x-UD-Q4_K_XL.gguf", "x.q8_0.gguf")
    path = Path(hearth("pull", name).stdout.strip())
    assert path.name == file and list(cache.rglob("*.gguf")) == [path]
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert hearth("pull", name).stdout.strip() == str(path)


def test_a_released_name_still_means_its_makers_weights(hearth, hub):
    assert "Qwen/Qwen3-4B" in hearth("pull", "qwen3:4b").stderr


def test_a_short_name_is_listed_as_it_was_asked_for(hearth, hub, listed):
    hub.repositories["unsloth/Qwen3-4B-Instruct-2507-GGUF"] = gguf_files("x-Q4_K_M.gguf")
    hearth("pull", "qwen3:4b-instruct")
    assert listed() == ["qwen3:4b-instruct"]


def test_parts_and_the_projector_come_and_go_with_their_model(hearth, hub, cache, listed):
    hub.repositories[REPOSITORY] = gguf_files(*PARTS, "Chat-Q4_0.gguf", "mmproj-BF16.gguf", "mmproj-F16.gguf")

    def cached():
        return sorted(path.name for path in cache.rglob("*.gguf"))

    assert hearth("pull", f"{REPOSITORY}:Q8_0", f"{REPOSITORY}:Q4_0").returncode == 0
    assert cached() == ["Chat-Q4_0.gguf", *(Path(part).name for part in PARTS), "mmproj-F16.gguf"]
    assert listed() == [f"{REPOSITORY}:Chat-Q4_0.gguf", f"{REPOSITORY}:{PARTS[0]}"]
    hearth("rm", f"{REPOSITORY}:Q8_0")
    assert cached() == ["Chat-Q4_0.gguf", "mmproj-F16.gguf"]
    hearth("rm", f"{REPOSITORY}:Q4_0")
    assert cached() == []


def test_a_quantisation_that_is_not_there(hearth, hub):
    hub.repositories[REPOSITORY] = gguf_files("Chat-Q4_0.gguf", PARTS[0])
    assert "has no GGUF file in Q6_K" in hearth("pull", f"{REPOSITORY}:Q6_K").stderr
    assert f"has no file {PARTS[1]}" in hearth("pull", f"{REPOSITORY}:Q8_0").stderr
