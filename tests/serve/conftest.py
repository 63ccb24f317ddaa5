import contextlib
import json
import os
import subprocess

import numpy as np
import pytest

import served
from recordings import SAMPLE_RATE, load_audio, write_wav
from references import model_folder
from support.mock_hub import mock_hub
from support.scripted_model import TWO_CALLS, save_scripted_model


@pytest.fixture(scope="session")
def private_settings(tmp_path_factory):
    """Keeps the user's own registered models and keys out."""
    return {"XDG_CONFIG_HOME": tmp_path_factory.mktemp("config"), "LEMONADE_API_KEY": ""}


@pytest.fixture(scope="session")
def server(hearth_binary, private_settings):
    """One with tiny loaded, for the tests that change nothing."""
    with served.serve(hearth_binary, ["-m", "tiny"], private_settings) as running:
        yield running


@pytest.fixture(scope="session")
def chat_server(hearth_binary, private_settings):
    with served.serve(hearth_binary, ["-m", "smollm2-135m", "-m", "tiny"], private_settings) as running:
        yield running


@pytest.fixture(scope="session")
def calling_server(hearth_binary, private_settings, tmp_path_factory):
    """Its model, "calls", reasons and then makes two calls, whatever it is asked."""
    folder = save_scripted_model(TWO_CALLS, tmp_path_factory.mktemp("scripted") / "calls")
    with served.serve(hearth_binary, ["-m", folder], private_settings) as running:
        yield running


@pytest.fixture(scope="session")
def vision_server(hearth_binary, private_settings):
    """Crops would take a dozen times as long."""
    flags = ["-m", "smolvlm-256m", "--image-detail", "low"]
    with served.serve(hearth_binary, flags, private_settings) as running:
        yield running


@pytest.fixture
def start(hearth_binary, private_settings, tmp_path):
    """Starts a server of the test's own."""
    with contextlib.ExitStack() as servers:

        def start(*flags, env=None, ready=True, ports=(0, 0)):
            environment = private_settings | {"XDG_CONFIG_HOME": tmp_path / "config"} | (env or {})
            return servers.enter_context(served.serve(hearth_binary, flags, environment, ready, ports))

        yield start


@pytest.fixture(scope="session")
def tiny_folder():
    return model_folder("tiny")


@pytest.fixture
def model_dir(tmp_path, tiny_folder):
    """A --model-dir with three models: one, two and three."""
    folder = tmp_path / "models"
    folder.mkdir()
    for name in ("one", "two", "three"):
        (folder / name).symlink_to(tiny_folder)
    return folder


@pytest.fixture
def hub(tiny_folder, tmp_path, monkeypatch):
    """A mock hub with the real tiny, and the environment pointing at it and at an empty cache."""
    files = {name: (tiny_folder / name).read_bytes() for name in ("config.json", "tokenizer.json", "model.safetensors")}
    for name in os.environ:
        if name.startswith(("HF_", "HUGGINGFACE_")):
            monkeypatch.delenv(name)
    with mock_hub() as mock:
        mock.repositories = {"openai/whisper-tiny": files, "example/fine-tuned": files}
        monkeypatch.setenv("HF_ENDPOINT", mock.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        yield mock


@pytest.fixture(scope="session")
def flac(kitchen):
    return kitchen.read_bytes()


@pytest.fixture(scope="session")
def samples(kitchen):
    return load_audio(kitchen)


@pytest.fixture(scope="session")
def long_recording(samples, tmp_path_factory):
    """The example many times over: a job that is still running while a test does something else."""
    path = tmp_path_factory.mktemp("long") / "long.wav"
    write_wav(path, np.tile(np.concatenate([samples, np.zeros(SAMPLE_RATE, np.float32)]), 400))
    return path.read_bytes()


@pytest.fixture(scope="session")
def raw_audio(kitchen):
    """The example as raw samples in one of FFmpeg's formats."""

    def convert(coding, rate, channels=1):
        output = ["-f", coding, "-ar", str(rate), "-ac", str(channels), "-"]
        return subprocess.run(["ffmpeg", "-v", "error", "-i", kitchen, *output], capture_output=True, check=True).stdout

    return convert


@pytest.fixture(scope="session")
def curl():
    """Gives the status and the body, which is parsed if it is JSON."""

    def run(*arguments):
        command = ["curl", "-sS", "--noproxy", "*", "-w", "\n%{http_code} %{content_type}", *map(str, arguments)]
        body, _, ending = subprocess.run(command, capture_output=True, text=True, check=True).stdout.rpartition("\n")
        return int(ending[:3]), json.loads(body) if "json" in ending else body

    return run
