import json
import os
import random

import pytest

from support.mock_hub import mock_hub


@pytest.fixture
def files():
    """A repository like openai/whisper-tiny, with the files that Hearth has no use for."""
    return {
        "README.md": b"# A model",
        "config.json": b'{"model_type": "whisper"}',
        "generation_config.json": b'{"alignment_heads": []}',
        "model.fp32.safetensors": b"the same weights, larger",
        "model.safetensors": random.Random(1).randbytes(300_000),
        "pytorch_model.bin": b"PK another framework's weights",
        "tokenizer.json": b'{"model": {}}',
        "vocab.json": b'{"a": 0}',
    }


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "home/hub"


@pytest.fixture
def hub(files, cache, monkeypatch):
    """A mock hub, with the environment pointing at it and at an empty cache."""
    for name in os.environ:
        if name.startswith(("HF_", "HUGGINGFACE_")):
            monkeypatch.delenv(name)
    with mock_hub() as mock:
        mock.repositories["openai/whisper-tiny"] = files
        mock.repositories["ggerganov/whisper.cpp"] = {"ggml-base.bin": b"lmgg base", "q5/ggml tiny.bin": b"lmgg tiny"}
        monkeypatch.setenv("HF_ENDPOINT", mock.url)
        monkeypatch.setenv("HF_HOME", str(cache.parent))
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        yield mock


@pytest.fixture
def listed(hearth):
    """Gives the names that `hearth list` shows."""
    return lambda: [model["name"] for model in json.loads(hearth("list", "--json").stdout)]
