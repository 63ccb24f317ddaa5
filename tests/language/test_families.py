"""Each family and file format against transformers."""

import json
import subprocess

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import served
from support.seeded_language import VOCABULARY, save_folder, seeded_model, trained_tokenizer, write_gguf

IDS = np.random.default_rng(1).integers(3, VOCABULARY, 200).tolist()
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 5e5,
    "factor": 32.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
}
YARN = {"rope_type": "yarn", "rope_theta": 1e4, "factor": 4.0, "original_max_position_embeddings": 128}
GGML_TYPES = """F16 BF16 Q8_0 Q4_0 Q4_1 Q5_1 Q2_K Q3_K Q4_K Q5_K Q6_K IQ1_S IQ1_M IQ2_XXS IQ2_XS IQ2_S IQ3_XXS IQ3_S
IQ4_NL IQ4_XS TQ1_0 TQ2_0 MXFP4 NVFP4"""
GEMMA = {"num_hidden_layers": 6, "sliding_window": 40, "head_dim": 256, "num_key_value_heads": 1}
GEMMA_ROPE = {
    "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 1e6},
    "sliding_attention": {"rope_type": "default", "rope_theta": 1e4},
}
FAMILIES = {
    "llama3": ("llama", {"rope_parameters": LLAMA3_ROPE | {"original_max_position_embeddings": 128}}),
    "odd sizes": ("llama", {"hidden_size": 72, "intermediate_size": 100, "head_dim": 18, "attention_bias": True}),
    "qwen2": ("qwen2", {"hidden_size": 448, "num_attention_heads": 7, "num_key_value_heads": 1}),
    "qwen2 sliding": ("qwen2", {"use_sliding_window": True, "sliding_window": 70, "max_window_layers": 1}),
    "qwen3": ("qwen3", {"head_dim": 128, "tie_word_embeddings": True}),
    "qwen3 yarn": ("qwen3", {"head_dim": 64, "rope_parameters": YARN | {"beta_fast": 8, "truncate": False}}),
    "gemma3": ("gemma3_text", GEMMA | {"rope_parameters": GEMMA_ROPE, "query_pre_attn_scalar": 168}),
    "gemma3 narrow": ("gemma3_text", GEMMA | {"head_dim": 16, "hidden_size": 32, "query_pre_attn_scalar": 16}),
}


@pytest.fixture(scope="module")
def tokenizer():
    return trained_tokenizer("llama3")


@torch.no_grad()
def logits_of(model, ids):
    return model(torch.tensor([ids])).logits[0].numpy()


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def assert_same_greedy_tokens(binary, folder, model, prompt):
    ids = model.generate(torch.tensor([prompt]), do_sample=False, max_new_tokens=64, suppress_tokens=[2])[
        0, len(prompt) :
    ]
    with served.serve(binary, ["-m", folder, "--precision", "f32", "--no-wyoming"]) as server:
        request = {"prompt": prompt, "temperature": 0, "max_tokens": 64, "logprobs": 0, "logit_bias": {"2": -100}}
        found = server.post("/v1/completions", **request).json["choices"][0]["logprobs"]["token_logprobs"]
    expected = torch.tensor(logits_of(model, prompt + ids.tolist())).log_softmax(-1)[len(prompt) - 1 : -1]
    assert found == pytest.approx(expected[range(64), ids].tolist(), abs=2e-3)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_family(probe, hearth_binary, tokenizer, tmp_path, name):
    kind, settings = FAMILIES[name]
    model = seeded_model(kind, **settings)
    folder = save_folder(model, tokenizer, tmp_path / "model")
    expected = logits_of(model, IDS)
    assert np.abs(probe.logits(folder, IDS) - expected).max() < 2e-3
    assert relative_error(probe.logits(folder, IDS, "int8"), expected) < 0.1
    assert relative_error(probe.logits(folder, IDS, "int4"), expected) < 0.5
    assert_same_greedy_tokens(hearth_binary, folder, model, IDS[:100])


def test_smollm2(probe, hearth_binary, smollm2):
    model = transformers.AutoModelForCausalLM.from_pretrained(smollm2, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(smollm2)
    messages = [{"role": "user", "content": "Tell me a long story about a lighthouse keeper and her cat."}]
    ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    assert np.abs(probe.logits(smollm2, ids) - logits_of(model, ids)).max() < 2e-3
    assert_same_greedy_tokens(hearth_binary, smollm2, model, ids)


def test_gemmas_older_config_and_its_multimodal_layout(probe, tokenizer, tmp_path):
    model = seeded_model("gemma3_text", **GEMMA, rope_parameters=GEMMA_ROPE)
    folder = save_folder(model, tokenizer, tmp_path / "model")
    text = json.loads((folder / "config.json").read_text())
    for key in ("rope_parameters", "layer_types", "head_dim", "query_pre_attn_scalar"):
        del text[key]
    text["rope_scaling"] = {"rope_type": "linear", "factor": 8.0}
    (folder / "config.json").write_text(json.dumps({"model_type": "gemma3", "text_config": text}))
    assert np.abs(probe.logits(folder, IDS) - logits_of(model, IDS)).max() < 2e-3


@pytest.mark.parametrize(
    ("kind", "settings", "stored"),
    [("llama", {}, stored) for stored in GGML_TYPES.split()]
    + [("qwen3", {"head_dim": 64, "rope_parameters": YARN}, "F16")]
    + [("qwen2", {}, "Q5_0"), ("qwen3", {"head_dim": 128}, "Q8_0"), ("gemma3_text", GEMMA, "Q8_0")],
)
def test_gguf(probe, tokenizer, tmp_path, kind, settings, stored):
    model = seeded_model(kind, **settings)
    path = write_gguf(model, tokenizer, "llama-bpe", stored, tmp_path / "model.gguf")
    expected = logits_of(model, IDS)
    assert np.abs(probe.logits(path, IDS) - expected).max() < 2e-3
    assert relative_error(probe.logits(path, IDS, "int8"), expected) < 0.1


def test_a_split_gguf_opens_from_any_part_and_a_missing_one_is_named(probe, hearth, tokenizer, tmp_path):
    model = seeded_model("llama")
    write_gguf(model, tokenizer, "llama-bpe", "Q8_0", tmp_path / "model.gguf", split_max_tensors=8)
    parts = sorted(tmp_path.glob("model-*.gguf"))
    assert len(parts) == 3
    for part in (parts[0], parts[2]):
        assert np.abs(probe.logits(part, IDS) - logits_of(model, IDS)).max() < 2e-3
    parts[1].unlink()
    result = hearth("chat", "-m", parts[0], "Hi")
    assert result.returncode == 1 and parts[1].name in result.stderr


@pytest.mark.parametrize("is_same", [True, False])
def test_a_stored_copy_of_tied_embeddings_is_kept_once(hearth, probe, tokenizer, tmp_path, monkeypatch, is_same):
    def packed_bytes(folder):
        monkeypatch.setenv("HEARTH_CACHE", str(cache := tmp_path / f"{folder.name}-cache"))
        assert hearth("chat", "-n", "1", "-m", folder, "Hi").returncode == 0
        return sum(file.stat().st_size for file in cache.rglob("*.weights"))

    model = seeded_model("qwen3", head_dim=64, tie_word_embeddings=True)
    plain, copied = (save_folder(model, tokenizer, tmp_path / name) for name in ("plain1", "copied"))
    tensors = load_file(copied / "model.safetensors")
    tensors["lm_head.weight"] = tensors["model.embed_tokens.weight"] * (1 if is_same else 2)
    save_file(tensors, copied / "model.safetensors")
    assert (packed_bytes(copied) > packed_bytes(plain) + 10_000) != is_same
    assert np.abs(probe.logits(copied, IDS) - logits_of(model, IDS) * (1 if is_same else 2)).max() < 4e-3


def test_a_damaged_gguf_is_named_and_never_crashes(hearth, hearth_binary, tokenizer, tmp_path):
    whole = write_gguf(seeded_model("llama"), tokenizer, "llama-bpe", "Q4_0", tmp_path / "model.gguf").read_bytes()
    path, chance = tmp_path / "damaged.gguf", np.random.default_rng(1)
    for size in (10, 5000, len(whole) - 100):
        path.write_bytes(whole[:size])
        result = hearth("chat", "-m", path, "Hi")
        assert result.returncode == 1 and "damaged.gguf: truncated" in result.stderr
    for at in chance.integers(4, 700, 60):
        path.write_bytes(whole[:at] + bytes([chance.integers(256)]) + whole[at + 1 :])
        assert subprocess.run([hearth_binary, "chat", "-n", "1", "-m", path, "Hi"], capture_output=True).returncode in (
            0,
            1,
            2,
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "mamba"}, "mamba"),
        ({"layer_types": ["full_attention", "linear_attention"]}, "linear_attention"),
        ({"rope_parameters": {"rope_type": "longrope"}}, "longrope"),
        ({"hidden_size": 128}, "has shape"),
        ({"num_key_value_heads": 0}, "sizes"),
        ({"hidden_size": "wide"}, "wrong type"),
        ({"num_hidden_layers": 2**32 + 2}, "4294967298 is not a whole number in range"),
        ({"head_dim": 1e30}, "not a whole number in range"),
    ],
)
def test_a_config_that_cannot_be_honoured(hearth, tokenizer, tmp_path, change, cause):
    config = save_folder(seeded_model("llama"), tokenizer, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    result = hearth("chat", "-m", config.parent, "Hi")
    assert result.returncode == 1 and str(config.parent) in result.stderr and cause in result.stderr
