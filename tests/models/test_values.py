"""The log-mel and the logits in f32, against transformers."""

import shutil

import numpy as np
import pytest
import torch

from recordings import load_audio
from references import Reference, mel_window
from support.seeded_checkpoints import GGML_TYPES, seeded_model, write_ggml

LARGE_V3 = {"num_mel_bins": 128, "vocab_size": 51866}
SHAPES = {
    "large-v3": (LARGE_V3 | {"width": 64, "encoder_layers": 32, "decoder_layers": 32}, torch.float16),
    "turbo": (LARGE_V3 | {"width": 64, "encoder_layers": 32, "decoder_layers": 4}, torch.float16),
    "distilled": ({"width": 192, "encoder_layers": 8, "decoder_layers": 2}, torch.bfloat16),
    "english": ({"vocab_size": 51864}, torch.float32),
    "untied-head": ({"tie_word_embeddings": False}, torch.float32),
    "narrow-feed-forward": ({"encoder_ffn_dim": 320, "decoder_ffn_dim": 192}, torch.bfloat16),
}


@pytest.fixture
def check_logits(probe, kitchen):
    def check(model_path, reference):
        text = reference.tokenizer().encode(" Turn on the kitchen lights and set a timer for ten minutes.")
        ids = [*reference.start_ids(), *text, reference.model.config.vocab_size - 1]
        expected = reference.logits(load_audio(kitchen), ids)
        np.testing.assert_allclose(probe.logits(model_path, kitchen, ids), expected, rtol=0, atol=2e-3)

    return check


@pytest.fixture
def save(tmp_path, folder_of):
    def save(model, **options):
        model.save_pretrained(tmp_path, **options)
        shutil.copy(folder_of("tiny") / "vocab.json", tmp_path)
        return tmp_path

    return save


@pytest.mark.parametrize("bands", [80, 128])
def test_mel_of_synthesised_speech(probe, kitchen, bands):
    np.testing.assert_allclose(probe.mel(kitchen, bands), mel_window(load_audio(kitchen), bands), rtol=0, atol=1e-4)


@pytest.mark.parametrize("bands", [80, 128])
def test_mel_of_a_recording(probe, speech, bands):
    clip = speech / "read-en/test-other-3080-5032-0009.flac"
    np.testing.assert_allclose(probe.mel(clip, bands), mel_window(load_audio(clip), bands), rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", ["tiny", "base"])
def test_logits_of_real_weights(check_logits, folder_of, reference_of, name):
    check_logits(folder_of(name), reference_of(name))


@pytest.mark.parametrize(("settings", "stored_as"), SHAPES.values(), ids=SHAPES)
def test_logits_of_each_shape(check_logits, save, settings, stored_as):
    model = seeded_model(**settings).to(stored_as)
    folder = save(model)
    check_logits(folder, Reference(model))


def test_logits_of_a_sharded_checkpoint(check_logits, save):
    model = seeded_model()
    folder = save(model, max_shard_size="1MB")
    assert len(list(folder.glob("*.safetensors"))) > 2
    check_logits(folder, Reference(model))


@pytest.mark.parametrize("kind", GGML_TYPES)
def test_logits_of_a_ggml_file(check_logits, tmp_path, kind):
    model = seeded_model()
    write_ggml(model, kind, tmp_path / "model.bin")
    check_logits(tmp_path / "model.bin", Reference(model))
