"""Each parser under libFuzzer, for FUZZ_SECONDS. Corpora and findings are kept in build/sanitize/fuzz."""

import json
import os
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import gguf
import numpy as np
import safetensors.numpy

from support.seeded_checkpoints import pack

BYTES = [f"<0x{byte:02X}>" for byte in range(8)]
TOKENS = ["<unk>", "<s>", "▁", "H", "e", "l", "He", "ll", *BYTES]


def ggml_seed():
    header = b"lmgg" + pack(51865, 1500, 64, 1, 1, 448, 64, 1, 1, 80, 2007, 80, 201, 50257) + (pack(1) + b"a") * 7
    tensors = [(b"encoder.ln_post.bias", 0, [64], 256), (b"decoder.blocks.0.mlp.0.weight", 8, [32, 2], 68)]
    return header + b"".join(
        pack(len(dims), len(name), kind, *dims) + name + bytes(size) for name, kind, dims, size in tensors
    )


def gguf_seed(path, tokenizer):
    writer = gguf.GGUFWriter(path, "llama")
    sizes = {
        "block_count": 1,
        "embedding_length": 4,
        "feed_forward_length": 4,
        "attention.head_count": 1,
        "context_length": 64,
    }
    for name, size in sizes.items():
        writer.add_uint32(f"llama.{name}", size)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model(tokenizer)
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list(TOKENS)
    writer.add_token_merges(["H e", "l l"])
    writer.add_token_scores([0.5] * len(TOKENS))
    writer.add_token_types([2, 3] + [1] * 6 + [6] * 8)
    matrices = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
    shapes = {"token_embd": (16, 4), "output_norm": 4, "blk.0.attn_norm": 4, "blk.0.ffn_norm": 4}
    for name, shape in (shapes | {f"blk.0.{name}": (4, 4) for name in matrices}).items():
        writer.add_tensor(f"{name}.weight", np.ones(shape, np.float16))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path.read_bytes()


def tokenizer_seeds():
    model = {"type": "BPE", "vocab": {token: id for id, token in enumerate(TOKENS)}, "merges": [["H", "e"], "l l"]}
    added = [{"id": 1, "content": "<s>", "special": True, "lstrip": True, "rstrip": False}]
    split = {"type": "Split", "pattern": {"Regex": r"\p{L}+|\s+"}, "behavior": "Isolated", "invert": False}
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True}
    start = {"type": "TemplateProcessing", "single": [{"SpecialToken": {"id": "<s>"}}, {"Sequence": {"id": "A"}}]}
    return [
        {
            "model": model,
            "added_tokens": added,
            "normalizer": {"type": "NFC"},
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, byte_level]},
            "post_processor": start | {"special_tokens": {"<s>": {"ids": [1]}}},
        },
        {
            "model": model | {"byte_fallback": True, "unk_token": "<unk>"},
            "added_tokens": added,
            "normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
            "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False},
        },
    ]


TEMPLATES = [
    "{% for m in messages[1:] if m.role != 'x' %}{{ loop.index0 % 2 }}{{ m['content'] | trim + 'a' }}{% endfor %}",
    "{%- set n = namespace(a=[1, 2.5]) %}{% set n.a = n.a + [3 * 4 // 2 ** 3 - 1] %}{{ bos_token ~ n.a[::-1] }}",
    "{% macro f(x, y='a') %}{{ x.split(y)[-1] if x is string else x | length }}{% endmacro %}{{ f('bab') * 3 }}",
    "{{ messages | selectattr('role', 'equalto', 'user') | map(attribute='content') | list | join(', ') | upper }}",
    "{% for k, v in {'a': 1} | items %}{% if v in range(1, 9, 2) and not k %}{% break %}{% endif %}{% endfor %}",
    "{{ 'a b'.replace('a', '\\n').lstrip() | default(none) | indent(2) }}{{ strftime_now('%d') }}{# c #}",
    "{% if tools %}{{ tools | tojson(indent=2) }}{% else %}{{ '2' | int }}{% endif %}{{ (1 / 3) | round(2) }}",
]
SCHEMAS = [
    {"type": "object", "properties": {"a": {"type": "integer", "minimum": -5, "maximum": 120}}, "required": ["a"]},
    {"type": "array", "prefixItems": [{"enum": ["a", 1, None]}], "items": {"const": 2}, "minItems": 1, "maxItems": 3},
    {"$defs": {"a": {"anyOf": [{"type": "null"}, {"items": {"$ref": "#/$defs/a"}}]}}, "allOf": [{"$ref": "#/$defs/a"}]},
    {"type": ["string", "number"], "minLength": 1, "maxLength": 4, "exclusiveMinimum": 0.5, "exclusiveMaximum": 1e3},
    {"oneOf": [{"additionalProperties": {"type": "boolean"}}, True]},
]
SENTENCE_FILE = b"""
intents:
  A: {data: [{sentences: ["<r> {n}"], slots: {a: [1]}, requires_context: {d: [x]}, lists: {w: {wildcard: true}}}]}
expansion_rules: {r: "turn {v}"}
lists: {n: {range: {from: 1, to: 9, fractions: halves}}, v: {values: [off, {in: "on", out: 1, context: {d: x}}]}}
skip_words: [please]
"""
WYOMING = (
    b'{"type":"audio-chunk","data":{"rate":1},"data_length":11,"payload_length":2}\n{"width":2}ab{"type":"ping"}\n'
)
FORM = b'--b\r\nContent-Disposition: form-data; name="a"; filename="\\"c"\r\n\r\ntext\r\n--b--\r\n'
HTTP = [
    b"POST /a%%20b?c=d+e HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: %d\r\n\r\n%b"
    % (len(FORM), FORM),
    b"POST / HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n"
    b"HEAD / HTTP/1.0\r\n\r\n",
    b"GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n\x01\x81\0\0\0\0a\x89\x80\0\0\0\0\x80\x81\0\0\0\0b",
]
MDNS = (
    struct.pack(">6H", 1, 0, 2, 0, 0, 0) + b"\x08_wyoming\x04_tcp\x05local\0\0\x0c\0\x01\x06hearth\xc0\x0c\0\x21\0\x01"
)


def test_no_parser_breaks(build_preset, tmp_path):
    build = build_preset("sanitize", "hearth_fuzz")
    seeds = {
        "template": [text.encode() for text in TEMPLATES],
        "schema": [json.dumps(schema).encode() for schema in SCHEMAS],
        "gguf": [gguf_seed(tmp_path / kind, kind) for kind in ("gpt2", "llama")],
        "tokenizer": [json.dumps(seed, ensure_ascii=False).encode() for seed in tokenizer_seeds()],
        "safetensors": [safetensors.numpy.save({"a": np.ones((2, 3), np.float16), "b": np.ones(1, np.float32)})],
        "ggml": [ggml_seed()],
        "wyoming": [WYOMING],
        "http": HTTP,
        "mdns": [MDNS],
        "sentence": [b"turn (on|off) [the] lamp[s] <r>", b"({a:b};[two \\(];{0..9,3:n}) {w} 5"],
        "sentence_file": [SENTENCE_FILE],
        "home": [b"areas: [a, {name: b, aliases: &c [d]}]\nentities:\n- {name: e, domain: f}\ntriggers: ['g {h}']"],
    }

    def fuzz(parser):
        corpus = build / "fuzz" / parser
        corpus.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds[parser]):
            (corpus / f"seed-{index}").write_bytes(seed)
        limits = [f"-max_total_time={os.environ.get('FUZZ_SECONDS', 300)}", "-timeout=20", "-max_len=4096"]
        command = [build / "bin/hearth_fuzz", *limits, f"-artifact_prefix={corpus}-", corpus]
        with corpus.with_suffix(".log").open("w") as log:
            return subprocess.run(command, env=os.environ | {"PARSER": parser}, stderr=log).returncode

    parsers = os.environ.get("FUZZ_PARSERS", " ".join(seeds)).split()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        assert dict(zip(parsers, pool.map(fuzz, parsers), strict=True)) == dict.fromkeys(parsers, 0)
