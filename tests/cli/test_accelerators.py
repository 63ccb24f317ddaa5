"""Whisper through OpenVINO and ggml, on the stand-ins that any machine has."""

import json

import pytest

from hearth_runs import words_of
from scoring import count_words_within

OPENVINO = ("--device", "openvino:cpu")
STATIC = (*OPENVINO, "--static-shapes")
VULKAN = ("--device", "vulkan")


@pytest.fixture(scope="module")
def transcribe(hearth):
    def run(path, *flags, env=None):
        result = hearth("transcribe", "-m", "tiny", "-l", "en", "--format", "jsonl", *flags, path, env=env)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


def assert_same_words(transcribe, path, device, *flags):
    exact = ("--precision", "f32", "--word-timestamps", *flags)
    expected, found = transcribe(path, "--device", "cpu", *exact), transcribe(path, *device, *exact)
    assert found["text"] == expected["text"] != ""
    assert count_words_within(20, words_of(expected), words_of(found)) >= 0.95 * len(expected["words"])


@pytest.mark.parametrize("device", [OPENVINO, STATIC, VULKAN], ids=" ".join)
def test_words_and_times_are_the_cpus(transcribe, speech, device):
    assert_same_words(transcribe, speech / "aligned/LJ001-0002.flac", device)


@pytest.mark.parametrize("device", [OPENVINO, STATIC], ids=" ".join)
def test_beams_and_a_prompt_over_several_windows(transcribe, speech, device):
    prompt = (
        "What follows is a chapter of an old novel, which a volunteer has read aloud for a library of recordings. "
        "It goes on from where the last one ended, late in the evening, after the guests had left the house."
    )
    flags = ("--duration", "40000", "--beam-size", "3", "--prompt", prompt)
    assert_same_words(transcribe, min((speech / "long").glob("librispeech-*")), device, *flags)


def test_compiled_models_are_kept_and_a_damaged_one_is_made_again(transcribe, kitchen, tmp_path):
    def files():
        return {path: path.stat().st_ino for path in tmp_path.glob("packed/*.openvino-*")}

    env = {"HEARTH_CACHE": tmp_path}
    text = transcribe(kitchen, *OPENVINO, env=env)["text"]
    first = files()
    assert "kitchen lights" in text and len(first) == 2
    damaged, kept = first
    with damaged.open("r+b") as file:
        file.seek(damaged.stat().st_size // 2)
        file.write(b"damage" * 100)
    assert transcribe(kitchen, *OPENVINO, env=env)["text"] == text
    assert files()[kept] == first[kept] and files()[damaged] != first[damaged]


def test_auto_passes_over_a_software_device_and_says_what_it_took(hearth, kitchen):
    devices = {device["name"]: device for device in json.loads(hearth("devices", "--json").stdout)}
    assert "llvmpipe" in devices["vulkan"]["description"] and devices["vulkan"]["state"] == "for tests"
    [best] = [name for name, device in devices.items() if device["state"] == "auto"]
    assert f"using {best} (" in hearth("transcribe", "-m", "tiny", kitchen).stderr


def test_the_program_works_without_its_modules(hearth, kitchen, tmp_path):
    (tmp_path / "ggml.so").write_text("not a library")
    env = {"HEARTH_MODULES": tmp_path}
    devices = {device["name"]: device for device in json.loads(hearth("devices", "--json", env=env).stdout)}
    assert [name for name, device in devices.items() if device["usable"]] == ["cpu"]
    assert "not installed" in devices["openvino:gpu"]["description"] and "ggml.so" in devices["vulkan"]["description"]
    assert "kitchen" in hearth("transcribe", "-m", "tiny", kitchen, env=env).stdout
    refusal = hearth("transcribe", "-m", "tiny", *OPENVINO, kitchen, env=env)
    assert refusal.returncode == 2 and "openvino.so is not installed" in refusal.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("transcribe", "--device", "openvino:npu.7", "-"), "is not available"),
        (("transcribe", "--device", "cpu", "--precision", "f16", "-"), "has no f16"),
        (("transcribe", *VULKAN, "--precision", "int4", "-"), "has no int4"),
        (("transcribe", *VULKAN, "--static-shapes", "-"), "does not use static shapes"),
        (("chat", *OPENVINO, "Hello"), "only speech models"),
    ],
)
def test_what_a_device_cannot_do_is_refused_before_any_download(hearth, arguments, message):
    result = hearth(*arguments, "-m", "example/absent", env={"HF_HUB_OFFLINE": 1})
    assert result.returncode == 2 and message in result.stderr


def test_bench_compares_devices(hearth):
    result = hearth("bench", "-m", "tiny", "--repeats", 1, "--tokens", 2, "--json", "--device", "cpu,openvino:cpu")
    reports = json.loads(result.stdout)["devices"]
    assert [report["device"] for report in reports] == ["cpu", "openvino:cpu"]
    assert all(report["milliseconds"]["encoder"] > 0 for report in reports)
