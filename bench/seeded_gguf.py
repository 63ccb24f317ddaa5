"""Writes a GGUF file with Qwen3-4B's shape and Q4_K_M's types, and seeded weights, for measuring memory and speed.

It has SmolLM2's tokenizer and template, and writes nonsense.

bench/seeded_gguf.py FILE
"""

import argparse
import json
from pathlib import Path

import gguf
import numpy as np
import transformers
from gguf import GGMLQuantizationType as Type

VOCABULARY, WIDTH, FEED_FORWARD, LAYERS, HEADS, KEY_HEADS, HEAD = 151_936, 2560, 9728, 36, 32, 8, 128


def add_tokenizer(writer: gguf.GGUFWriter) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokens = list(tokenizer.convert_ids_to_tokens(list(range(len(tokenizer)))))
    tokens += [f"unused{token}" for token in range(len(tokens), VOCABULARY)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in tokenizer.added_tokens_decoder else 1 for token in range(VOCABULARY)])
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_chat_template(tokenizer.chat_template)


def add_matrix(writer: gguf.GGUFWriter, name: str, rows: int, columns: int, kind: Type) -> None:
    chance = np.random.default_rng(rows + columns)
    blocks = chance.integers(0, 256, (20_000, gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)
    with np.errstate(all="ignore"):
        sizes = np.abs(gguf.quants.dequantize(blocks, kind)).max(axis=1)
    chosen = chance.choice(blocks[(sizes > 0.01) & (sizes < 0.1)], rows * columns // 256)
    writer.add_tensor(f"{name}.weight", chosen.reshape(rows, -1), raw_dtype=kind)


def add_layer(writer: gguf.GGUFWriter, layer: int) -> None:
    has_more_bits = layer < LAYERS // 8 or layer >= 7 * LAYERS // 8 or (layer - LAYERS // 8) % 3 == 2
    sensitive = Type.Q6_K if has_more_bits else Type.Q4_K
    for name, size in {"attn_norm": WIDTH, "ffn_norm": WIDTH, "attn_q_norm": HEAD, "attn_k_norm": HEAD}.items():
        writer.add_tensor(f"blk.{layer}.{name}.weight", np.ones(size, np.float32))
    for name, matrix in {
        "attn_q": (HEADS * HEAD, WIDTH, Type.Q4_K),
        "attn_k": (KEY_HEADS * HEAD, WIDTH, Type.Q4_K),
        "attn_v": (KEY_HEADS * HEAD, WIDTH, sensitive),
        "attn_output": (WIDTH, HEADS * HEAD, Type.Q4_K),
        "ffn_gate": (FEED_FORWARD, WIDTH, Type.Q4_K),
        "ffn_up": (FEED_FORWARD, WIDTH, Type.Q4_K),
        "ffn_down": (WIDTH, FEED_FORWARD, sensitive),
    }.items():
        add_matrix(writer, f"blk.{layer}.{name}", *matrix)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    writer = gguf.GGUFWriter(parser.parse_args().file, "qwen3")
    writer.add_block_count(LAYERS)
    writer.add_context_length(262_144)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(FEED_FORWARD)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_key_length(HEAD)
    writer.add_value_length(HEAD)
    writer.add_layer_norm_rms_eps(1e-6)
    add_tokenizer(writer)
    add_matrix(writer, "token_embd", VOCABULARY, WIDTH, Type.Q6_K)
    writer.add_tensor("output_norm.weight", np.ones(WIDTH, np.float32))
    for layer in range(LAYERS):
        add_layer(writer, layer)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
