"""Token ids, against Hugging Face's tokenizer."""

import random

import pytest
import tokenizers

AWKWARD = {
    "contractions": " It's what they'd've said, isn't it? I'M SURE IT'S 'tis rock'n'roll, l’été.",
    "spaces": "a  b   c\t\td \t e\n\n f\r\ng \u00a0h\u3000\u3000i\u2028j\u180e\u180e k\u0085 \x1c\x1f l   ",
    "numbers": "3.14159 1,000,000 ½ x² ٣٤٥ Ⅻ 2024-01-02 0x1F v1.2rc3",
    "accents": " Ça va très bien, Grüße, Straße, İstanbul, e\u0301 against é, Łódź",
    "scripts": "日本語のテキスト。中文，한국어 ภาษาไทย مرحبا שלום नमस्ते Привет",
    "symbols": "♪♪ ♫ 「」 👩‍👩‍👧 🇫🇷 ❤️ --> [[x]] ((y)) \\n \ufeff \ufffd \U0010ffff",
    "runs": "a" * 3000 + " " * 500 + "." * 777 + "ab" * 999,
    "one-space": " ",
    "empty": "",
}


def random_text():
    """Pieces of all the above, so that each kind of character meets each other kind."""
    generator = random.Random(1)
    texts = [text for text in AWKWARD.values() if text]
    starts = [(text, generator.randrange(len(text))) for text in generator.choices(texts, k=5000)]
    return "x" + "".join(text[start : start + generator.randint(1, 5)] for text, start in starts)


@pytest.fixture(scope="module", params=["tiny", "tiny.en"])
def model(request, folder_of):
    folder = folder_of(request.param)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True
    return folder, lambda text: tokenizer.encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize("text", [*AWKWARD.values(), random_text()], ids=[*AWKWARD, "random"])
def test_same_ids(probe, model, text):
    folder, encode = model
    assert probe.encode(folder, text) == encode(text)


def test_special_tokens_in_text_stay_text(probe, model):
    folder, encode = model
    text = "<|endoftext|> <|startoftranscript|><|en|>"
    assert max(encode(text)) < 50256
    assert probe.encode(folder, text) == encode(text)


def test_tokenizer_json_serves_without_vocab_json(probe, model, tmp_path):
    folder, encode = model
    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        (tmp_path / name).symlink_to(folder / name)
    assert probe.encode(tmp_path, random_text()) == encode(random_text())
