"""Token ids against those of Hugging Face's tokenizers package."""

import random

import pytest
from tokenizers import Tokenizer

from support.seeded_language import CORPUS, save_folder, seeded_model, trained_tokenizer, write_gguf

PIECES = [
    *" \n\t\r\u00a0\u180e\u3000▁'.,!-_0½٣aZé照😀\x00\x04",
    "  ",
    "e\u0301",
    "'S",
    "'ll",
    "12345",
    " the",
    "License",
    "<think>",
]
PIECES += ["</s>", "<|im_end|>", "<|im_", "<0x41>"]
chance = random.Random(1)
TEXTS = [*CORPUS, "a" * 5000, " " * 5000] + [
    "".join(chance.choices(PIECES, k=chance.randint(1, 30))) for _ in range(500)
]


def assert_same_ids(probe, model, tokenizer):
    for text, ids in zip(TEXTS, probe.encode(model, TEXTS), strict=True):
        assert ids == tokenizer.encode(text).ids, repr(text)


def test_smollm2(probe, smollm2):
    assert_same_ids(probe, smollm2, Tokenizer.from_file(str(smollm2 / "tokenizer.json")))


@pytest.mark.parametrize("style", ["llama3", "qwen", "gemma", "llama2", "metaspace"])
def test_a_style_of_tokenizer_json(probe, tmp_path, style):
    tokenizer = trained_tokenizer(style)
    assert_same_ids(probe, save_folder(seeded_model("llama"), tokenizer, tmp_path), tokenizer)


@pytest.mark.parametrize(
    ("style", "splitting"), [("llama3", "llama-bpe"), ("qwen", "qwen2"), ("gemma", None), ("llama2", None)]
)
def test_the_same_from_gguf(probe, tmp_path, style, splitting):
    tokenizer = trained_tokenizer(style)
    assert_same_ids(
        probe, write_gguf(seeded_model("llama"), tokenizer, splitting, "F16", tmp_path / "a.gguf"), tokenizer
    )
