"""Small language models with seeded random weights, and tokenizers of each kind, as folders and as GGUF files."""

import functools
import json
import re
from pathlib import Path

import gguf
import numpy as np
import torch
import transformers
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

VOCABULARY = 1000
CORPUS = [(Path(__file__).parents[2] / "LICENSE").read_text(), "Küche café 照明をつけて 12345 67 \n\n    \t" * 20]
SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
TEMPLATE = "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>{% endfor %}<s>assistant\n"


def trained_tokenizer(style):
    """Set up as llama3's, qwen's, gemma's, llama2's or metaspace (Mistral's) is."""
    byte_level = style in ("llama3", "qwen")
    specials = ["<unk>", "<s>", "</s>"]
    tokenizer = Tokenizer(models.BPE())
    if byte_level:
        pattern = Regex(SPLIT.replace("DIGITS", r"\p{N}{1,3}" if style == "llama3" else r"\p{N}"))
        steps = [pre_tokenizers.Split(pattern, "isolated"), pre_tokenizers.ByteLevel(False, use_regex=False)]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
        settings = {"initial_alphabet": pre_tokenizers.ByteLevel.alphabet(), "special_tokens": specials}
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        settings = {"special_tokens": specials + [f"<0x{byte:02X}>" for byte in range(256)]}
    tokenizer.train_from_iterator(
        CORPUS, trainers.BpeTrainer(vocab_size=VOCABULARY - 1, show_progress=False, **settings)
    )

    described = json.loads(tokenizer.to_str())
    described["added_tokens"] = described["added_tokens"][: len(specials)]
    described["model"] |= {"byte_fallback": not byte_level, "ignore_merges": style == "llama3"}
    tokenizer = Tokenizer.from_str(json.dumps(described))
    tokenizer.add_tokens([AddedToken("<think>", normalized=False)])
    if style == "qwen":
        tokenizer.normalizer = normalizers.NFC()
        return tokenizer
    if style == "gemma":
        tokenizer.normalizer = normalizers.Replace(" ", "▁")
        tokenizer.pre_tokenizer = pre_tokenizers.Split(" ", "merged_with_previous")
    elif style == "llama2":
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        tokenizer.pre_tokenizer = None
    elif style == "metaspace":
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return tokenizer


def seeded_model(kind, **settings):
    sizes = {"vocab_size": VOCABULARY, "hidden_size": 256, "intermediate_size": 256, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 1024}
    ids = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(kind, **sizes | ids | settings)
    )
    return with_seeded_weights(model)


def with_seeded_weights(model):
    generator = torch.Generator().manual_seed(1)
    for name, parameter in model.named_parameters():
        noise = torch.randn(parameter.shape, generator=generator)
        if parameter.ndim == 1:
            owner = model.get_submodule(name.rpartition(".")[0])
            parameter.data = 0.2 * noise + ("norm" in name and "Gemma" not in type(owner).__name__)
        else:
            parameter.data = noise / parameter[0].numel() ** 0.5
    return model.eval()


def save_folder(model, tokenizer, folder):
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return folder


def add_tokenizer(writer, tokenizer, splitting):
    """`splitting` is llama.cpp's name for a byte-level one's, or None for SentencePiece."""
    described = json.loads(tokenizer.to_str())
    kinds = {each["id"]: 3 if each["special"] else 4 for each in described["added_tokens"]}
    tokens = [tokenizer.id_to_token(token) for token in range(tokenizer.get_vocab_size())]
    writer.add_tokenizer_model("gpt2" if splitting else "llama")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(at, 6 if re.fullmatch("<0x..>", each) else 1) for at, each in enumerate(tokens)])
    if splitting:
        writer.add_tokenizer_pre(splitting)
        writer.add_token_merges([" ".join(pair) for pair in described["model"]["merges"]])
    else:
        writer.add_token_scores([-float(token) for token in range(len(tokens))])
        writer.add_add_space_prefix("Prepend" in json.dumps(described["normalizer"]))
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)


@functools.cache
def plausible_blocks(kind):
    """Random blocks whose values are small and centred, as weights are. An offset would swamp the int8 keys."""
    blocks = np.random.default_rng(1).integers(0, 256, (40_000, gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)
    with np.errstate(all="ignore"):
        values = gguf.quants.dequantize(blocks, kind)
        sizes, is_centred = np.abs(values).max(axis=1), np.abs(values.mean(axis=1)) < 0.5 * values.std(axis=1)
    return blocks[(sizes > 0.03) & (sizes < 0.2) & is_centred]


def encoded(values, kind):
    """The gguf package cannot quantise to most types, so those get random blocks."""
    if kind.name in ("F16", "BF16", "Q8_0", "Q4_0", "Q5_0"):
        return gguf.quants.quantize(values, kind)
    count = values.size // gguf.GGML_QUANT_SIZES[kind][0]
    return np.random.default_rng(1).choice(plausible_blocks(kind), count).reshape(len(values), -1)


def write_gguf(model, tokenizer, splitting, kind, path, template=TEMPLATE, pools=False, **writer_options):
    """Also rounds the model's weights to what the file holds."""
    config = model.config
    family = config.model_type.removesuffix("_text")
    head_size = getattr(config, "head_dim", config.hidden_size // config.num_attention_heads)
    writer = gguf.GGUFWriter(path, family, **writer_options)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters.get("full_attention", config.rope_parameters)["rope_theta"])
    if (rope := config.rope_parameters).get("rope_type") == "yarn":
        writer.add_rope_scaling_type(gguf.RopeScalingType.YARN)
        writer.add_rope_scaling_factor(rope["factor"])
        writer.add_rope_scaling_orig_ctx_len(rope["original_max_position_embeddings"])
    if family == "gemma3":
        writer.add_sliding_window(config.sliding_window)
    if pools:
        writer.add_pooling_type(gguf.PoolingType.LAST)
    add_tokenizer(writer, tokenizer, splitting)
    writer.add_chat_template(template)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[family.upper()], config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        values, stored_name = parameter.detach().numpy(), names.get_name(name, (".weight", ".bias"))
        if values.ndim == 1:
            writer.add_tensor(stored_name, values + np.float32(family == "gemma3"))
            continue
        order = np.arange(len(values))
        if family == "llama" and re.search("[qk]_proj", name):
            order = order.reshape(-1, 2, head_size // 2).swapaxes(1, 2).ravel()
        content = encoded(values[order], gguf.GGMLQuantizationType[kind])
        writer.add_tensor(stored_name, content, raw_dtype=gguf.GGMLQuantizationType[kind])
        values[order] = gguf.quants.dequantize(content, gguf.GGMLQuantizationType[kind])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
