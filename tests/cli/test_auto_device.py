"""What `auto` does about a GPU that fails, in its check or later."""

import json

import numpy as np
import pytest

from recordings import SAMPLE_RATE, load_audio


@pytest.fixture
def transcribe(hearth, kitchen):
    def run(gpu, *flags, path=kitchen, env=None):
        return hearth("transcribe", "-m", "tiny", "-l", "en", *flags, path, env=gpu.env | (env or {}))

    return run


@pytest.fixture
def new_gpu(mock_gpu, tmp_path):
    """One of which no verdict is kept."""
    mock_gpu.env["HEARTH_CACHE"] = tmp_path / "cache"
    return mock_gpu


def test_a_gpu_is_checked_once_for_each_driver(transcribe, new_gpu):
    for _ in range(2):
        result = transcribe(new_gpu)
        assert "using mock (" in result.stderr and "warning" not in result.stderr and "kitchen" in result.stdout
    assert (new_gpu.count("trial"), new_gpu.count("model")) == (2, 2)
    new_gpu.set_driver("mock driver 1.1")
    new_gpu.set_fault("wrong attention")
    assert "using cpu (" in transcribe(new_gpu).stderr and new_gpu.count("trial") == 3


@pytest.mark.parametrize(("fault", "message"), [("wrong row", "wrong"), ("crash", "crashed"), ("hang", "hung")])
def test_a_gpu_that_fails_its_check_is_named_and_passed_over(transcribe, new_gpu, fault, message):
    new_gpu.set_fault(fault)
    for _ in range(2):
        result = transcribe(new_gpu, env={"HEARTH_CHECK_TIMEOUT": 5} if fault == "hang" else None)
        assert "not using mock" in result.stderr and message in result.stderr and "using cpu (" in result.stderr
        assert result.returncode == 0 and "kitchen" in result.stdout
    assert (new_gpu.count("trial"), new_gpu.count("model")) == (1, 0)


def test_bench_check_renews_the_verdict(hearth, new_gpu):
    def state():
        return json.loads(hearth("devices", "--json", env=new_gpu.env).stdout)[0]["state"]

    new_gpu.set_fault("crash")
    assert state() == "failed"
    new_gpu.set_fault("")
    assert state() == "failed"
    assert hearth("bench", "--check", "--device", "mock", "--precision", "int8", env=new_gpu.env).returncode == 0
    assert state() == "auto" and new_gpu.count("trial") == 3


def test_a_gpu_that_was_only_short_of_memory_is_tried_again(transcribe, new_gpu):
    new_gpu.set_fault("no memory")
    result = transcribe(new_gpu, "--precision", "f16")
    assert "too little free memory" in result.stderr and "computes in f32" in result.stderr
    assert "kitchen" in result.stdout
    new_gpu.set_fault("")
    assert "using mock (" in transcribe(new_gpu, "--precision", "f16").stderr


def test_a_model_that_does_not_fit_goes_to_the_cpu(transcribe, trusted_gpu):
    trusted_gpu.set_fault("no memory")
    result = transcribe(trusted_gpu)
    assert "mock: too little free memory" in result.stderr and "using cpu (" in result.stderr
    assert "kitchen" in result.stdout


def test_a_recording_goes_on_on_the_cpu_and_loses_nothing(transcribe, trusted_gpu, kitchen, save_wav):
    path = save_wav(np.tile(np.concatenate([load_audio(kitchen), np.zeros(SAMPLE_RATE)]), 12))
    expected = transcribe(trusted_gpu, "--device", "cpu", "--format", "srt", path=path).stdout
    trusted_gpu.set_fault("lost soon")
    result = transcribe(trusted_gpu, "--format", "srt", path=path)
    assert result.returncode == 0 and result.stdout == expected and "kitchen" in expected
    assert result.stderr.count("going on on cpu") == 1 and "mock: device lost" in result.stderr


def test_a_named_device_is_not_replaced(transcribe, mock_gpu):
    mock_gpu.set_fault("lost soon")
    result = transcribe(mock_gpu, "--device", "mock")
    assert result.returncode == 1 and "mock: device lost" in result.stderr and result.stdout == ""
    assert mock_gpu.count("trial") == 0
