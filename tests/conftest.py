"""Fixtures for the tests that drive the built program."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from recordings import load_audio, write_wav
from support.mock_gpu import MockGpu

ROOT = Path(__file__).resolve().parent.parent
# Samples of the example.
SECOND_SENTENCE = slice(61000, 123000)


@pytest.fixture(scope="session", autouse=True)
def hearth_cache(tmp_path_factory):
    """Keeps packed weights out of the user's own cache."""
    folder = tmp_path_factory.mktemp("hearth-cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEARTH_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def software_vulkan():
    """Makes Mesa's software device the only one. ggml takes such a device only when it is named."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VK_DRIVER_FILES", f"{sys.prefix}/share/vulkan/icd.d")
        patch.setenv("GGML_VK_VISIBLE_DEVICES", "0")
        yield


@pytest.fixture(scope="session")
def hearth_binary():
    return Path(os.environ.get("HEARTH_BINARY", ROOT / "build/default/bin/hearth")).resolve()


@pytest.fixture(scope="session")
def hearth(hearth_binary):
    """Runs the program. `env` adds to the environment, `input` is bytes or text, and output must be valid UTF-8."""

    def run(*args, env=None, input=None, cwd=None):
        result = subprocess.run(
            [hearth_binary, *map(str, args)],
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            input=input.encode() if isinstance(input, str) else input or b"",
            cwd=cwd,
            capture_output=True,
        )
        return subprocess.CompletedProcess(
            result.args, result.returncode, result.stdout.decode(), result.stderr.decode()
        )

    return run


@pytest.fixture
def mock_gpu(hearth_binary, tmp_path_factory):
    """A discrete GPU for the programs that are run with its `env`."""
    return MockGpu(hearth_binary, tmp_path_factory.mktemp("mock-gpu"))


@pytest.fixture
def trusted_gpu(hearth, mock_gpu):
    """The same, once it has passed its check."""
    assert "mock            auto" in hearth("devices", env=mock_gpu.env).stdout
    return mock_gpu


def pulled(hearth, name):
    result = hearth("pull", name)
    assert result.returncode == 0, result.stderr
    return Path(result.stdout.strip())


@pytest.fixture(scope="session")
def smollm2(hearth):
    return pulled(hearth, "smollm2-135m")


@pytest.fixture(scope="session")
def smolvlm(hearth):
    return pulled(hearth, "smolvlm-256m")


@pytest.fixture(scope="session")
def parakeet(hearth):
    return pulled(hearth, "parakeet")


@pytest.fixture(scope="session")
def seeded_parakeet(tmp_path_factory):
    """Gives the folder of one of support.seeded_parakeet's variants."""
    from support.seeded_parakeet import save_folder, seeded_model

    return cache(lambda variant: save_folder(seeded_model(variant), tmp_path_factory.mktemp(variant)))


@pytest.fixture(scope="session")
def kitchen():
    return ROOT / "examples/kitchen.flac"


@pytest.fixture
def save_wav(tmp_path):
    """Stores samples as 16 bits, so that Hearth and a reference need no decoder or resampler to read the same."""

    def save(audio, name="audio.wav"):
        write_wav(tmp_path / name, audio)
        return tmp_path / name

    return save


@pytest.fixture
def ffmpeg(tmp_path):
    """Runs FFmpeg. The last argument is the output's name, and the result its path."""

    def run(*arguments):
        output = tmp_path / arguments[-1]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments[:-1]), output], check=True)
        return output

    return run


@pytest.fixture
def interview(kitchen, save_wav, ffmpeg):
    """The example's sentences by turns on two channels. Each microphone also hears the other speaker, at a fifth."""
    audio = np.concatenate([load_audio(kitchen), np.zeros(8000), load_audio(kitchen)[:23500]])
    first, second = audio.copy(), audio.copy()
    first[SECOND_SENTENCE], second[: SECOND_SENTENCE.start], second[SECOND_SENTENCE.stop :] = 0, 0, 0
    sides = save_wav(first + second / 5, "left.wav"), save_wav(second + first / 5, "right.wav")
    return ffmpeg("-i", sides[0], "-i", sides[1], "-filter_complex", "amerge", "interview.wav")


@pytest.fixture(scope="session")
def speech():
    """The real recordings beside the checkout."""
    folder = ROOT.parent / "shared/speech"
    if not folder.is_dir():
        pytest.skip(f"no recordings at {folder}")
    return folder
