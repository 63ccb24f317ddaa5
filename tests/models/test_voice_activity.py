"""The voice activity model, against the TorchScript module that its makers publish beside its weights."""

import io
import zipfile

import numpy as np
import pytest
import torch

from recordings import SAMPLE_RATE, load_audio


@pytest.fixture
def silero(hearth_binary):
    wheels = list(hearth_binary.parent.parent.glob("silero-vad-*/*.whl"))
    if not wheels:
        pytest.skip("the build was given the weights alone, without their package")
    return torch.jit.load(io.BytesIO(zipfile.Path(max(wheels), "silero_vad/data/silero_vad.jit").read_bytes()))


def test_probabilities_of_speech(probe, silero, kitchen, save_wav):
    noise = np.random.default_rng(0).normal(0, 0.02, 2 * SAMPLE_RATE).astype(np.float32)
    clip = save_wav(np.concatenate([noise, load_audio(kitchen), 0 * noise]))
    found = probe.speech_probabilities(clip)
    expected = silero.audio_forward(torch.from_numpy(load_audio(clip))[None], SAMPLE_RATE)[0].numpy()
    assert expected.min() < 0.05 and expected.max() > 0.95
    # The module pads the last, partial step.
    np.testing.assert_allclose(found, expected[:-1], rtol=0, atol=1e-4)
