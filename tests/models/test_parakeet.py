"""Parakeet against transformers: seeded checkpoints of every variant on every device, and the real v3."""

import json

import numpy as np
import pytest

from hearth_runs import REFERENCE_FLAGS, tokens_of
from parakeet_reference import ParakeetReference
from recordings import SAMPLE_RATE, load_audio
from support.seeded_parakeet import VARIANTS

DEVICES = {
    "cpu": ("--device", "cpu"),
    "openvino": ("--device", "openvino:cpu"),
    "static": ("--device", "openvino:cpu", "--static-shapes"),
    "vulkan": ("--device", "vulkan"),
}


def transcribe(hearth, model, paths, *flags, env=None):
    result = hearth("transcribe", "-m", model, "--format", "jsonl", *flags, *paths, env=env)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def reference_ids(reference, path):
    return [token.id for token in reference.greedy_tokens(load_audio(path))]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_seeded_model_gives_transformers_tokens(hearth, seeded_parakeet, kitchen, save_wav, variant, device):
    # Odd and even counts of frames at each halving, and more frames than one tile holds.
    audio = load_audio(kitchen)
    paths = [save_wav(audio[3000 : 3000 + count], f"{count}.wav") for count in (9000, 25777, 110000)]
    folder = seeded_parakeet(variant)
    reference = ParakeetReference.load(folder)
    expected = [reference_ids(reference, path) for path in paths]
    assert len(set(expected[-1])) > 10
    found = transcribe(hearth, folder, paths, *REFERENCE_FLAGS, "--no-timestamps", *DEVICES[device])
    assert [tokens_of(transcript) for transcript in found] == expected


def test_the_longest_clip_gives_transformers_tokens(hearth, seeded_parakeet, kitchen, save_wav):
    path = save_wav(np.resize(load_audio(kitchen), 30 * SAMPLE_RATE))
    [found] = transcribe(hearth, seeded_parakeet("tdt"), [path], *REFERENCE_FLAGS, "--no-timestamps")
    assert tokens_of(found) == reference_ids(ParakeetReference.load(seeded_parakeet("tdt")), path)


def test_v3_gives_transformers_tokens_and_times(hearth, parakeet, kitchen):
    expected = ParakeetReference.load(parakeet).greedy_tokens(load_audio(kitchen))
    [found] = transcribe(hearth, "parakeet", [kitchen], *REFERENCE_FLAGS, "--word-timestamps")
    assert tokens_of(found) == [token.id for token in expected] and "kitchen lights" in found["text"]
    assert found["words"][0]["start"] == pytest.approx(0.08 * expected[0].frame)
    assert {round(word["start"] / 0.08) for word in found["words"]} <= {token.frame for token in expected}


@pytest.mark.parametrize("flags", [(), ("--precision", "int4")], ids=["int8", "int4"])
def test_quantised_v3_gives_the_text_of_f32(hearth, parakeet, kitchen, flags):
    [exact] = transcribe(hearth, "parakeet", [kitchen], "--precision", "f32")
    [found] = transcribe(hearth, "parakeet", [kitchen], *flags)
    assert found["text"] == exact["text"] != ""
