"""Small Whisper checkpoints with seeded random weights, in each of the forms that Hearth reads."""

import struct

import numpy as np
import torch
import transformers
import whisper

from references import Reference, openai_name

# The codes of a whole file's type and of one tensor's.
GGML_TYPES = {"f16": (1, 1), "q4_0": (2, 2), "q4_1": (3, 3), "q5_0": (8, 6), "q5_1": (9, 7), "q8_0": (7, 8)}


def seeded_model(width=128, **settings):
    sizes = {"d_model": width, "vocab_size": 51865, "num_mel_bins": 80}
    for stack in ("encoder", "decoder"):
        sizes |= {f"{stack}_layers": 2, f"{stack}_attention_heads": width // 64, f"{stack}_ffn_dim": 4 * width}
    model = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(**sizes | settings))

    # Transformers starts with zero biases and flat attention, under which many a mistake would not show.
    generator = torch.Generator().manual_seed(1)
    for name, parameter in model.named_parameters():
        noise = torch.randn(parameter.shape, generator=generator)
        if name.endswith("layer_norm.weight"):
            parameter.data = 1 + 0.1 * noise
        elif parameter.ndim == 1:
            parameter.data = 0.1 * noise
        else:
            sharpness = 3 if "encoder_attn.q_proj" in name else 1
            parameter.data = sharpness * noise / parameter[0].numel() ** 0.5
    return model.eval()


def encode_blocks(values, kind):
    """The bytes of `values` in one of ggml's quantised types, and the values that those bytes stand for."""
    bits, has_minimum = int(kind[1]), kind.endswith("_1")
    blocks = values.reshape(-1, 32)
    middle = 2 ** (bits - 1)
    if has_minimum:
        minimum = blocks.min(axis=1, keepdims=True).astype("<f2")
        scale = (np.ptp(blocks, axis=1, keepdims=True) / (2**bits - 1)).astype("<f2")
        fields, lowest = [scale, minimum], minimum.astype(np.float32)
    else:
        scale = (np.abs(blocks).max(axis=1, keepdims=True) / middle).astype("<f2")
        fields, lowest = [scale], -middle * scale.astype(np.float32)
    levels = np.rint((blocks - lowest) / scale).clip(0, 2**bits - 1).astype(np.uint8)

    if bits == 8:
        fields.append((levels.astype(np.int16) - middle).astype(np.int8))
    else:
        if bits == 5:
            fields.append(np.packbits(levels >> 4, axis=1, bitorder="little"))
        fields.append((levels[:, :16] & 15) | (levels[:, 16:] & 15) << 4)
    content = np.hstack([field.view(np.uint8) for field in fields]).tobytes()
    return content, (levels * scale.astype(np.float32) + lowest).reshape(values.shape)


def encode_tensor(name, values, kind):
    """The type code and bytes that whisper.cpp would store a tensor with, and the values that they stand for."""
    if values.ndim == 1 or name.endswith("positional_embedding"):
        return 0, values.tobytes(), values
    if values.ndim == 3 or kind == "f16":
        halves = values.astype("<f2")
        return 1, halves.tobytes(), halves.astype(np.float32)
    return GGML_TYPES[kind][1], *encode_blocks(values, kind)


def pack(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


def write_ggml(model, kind, path):
    """Writes whisper.cpp's format, and rounds the model's weights to what the file holds."""
    config = model.config
    encoder = config.max_source_positions, config.d_model, config.encoder_attention_heads, config.encoder_layers
    decoder = config.max_target_positions, config.d_model, config.decoder_attention_heads, config.decoder_layers
    file_type = GGML_TYPES[kind][0] + (0 if kind == "f16" else 2000)
    filters = whisper.audio.mel_filters("cpu", config.num_mel_bins).numpy()
    tokenizer = Reference(model).tokenizer()
    with path.open("wb") as file:
        file.write(b"lmgg" + pack(config.vocab_size, *encoder, *decoder, config.num_mel_bins, file_type))
        file.write(pack(*filters.shape) + filters.tobytes() + pack(tokenizer.eot))
        for token in tokenizer.encoding.decode_tokens_bytes(range(tokenizer.eot)):
            file.write(pack(len(token)) + token)
        for name, parameter in model.model.named_parameters():
            stored_name = openai_name(name)
            code, content, values = encode_tensor(stored_name, parameter.detach().numpy(), kind)
            shape = (*values.shape, 1) if "conv" in name and values.ndim == 1 else values.shape
            file.write(pack(len(shape), len(stored_name), code, *reversed(shape)) + stored_name.encode() + content)
            parameter.data = torch.from_numpy(values)
