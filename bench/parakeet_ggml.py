"""Writes Parakeet TDT, from the hub's files, in whisper.cpp's format. Its own converter reads only NeMo's archives."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open

from parakeet_audio import FFT_SIZE, WINDOW
from parakeet_reference import mel_filters
from recordings import Floats

# From transformers' names to NeMo's, which the format uses. Applied in order.
NEMO_NAME_PARTS = {
    "subsampling.layers": "pre_encode.conv",
    "subsampling.linear": "pre_encode.out",
    "conv.norm": "conv.batch_norm",
    "relative_k_proj": "linear_pos",
    "q_proj": "linear_q",
    "k_proj": "linear_k",
    "v_proj": "linear_v",
    "o_proj": "linear_out",
    "self_attn.bias_": "self_attn.pos_bias_",
    "decoder.embedding": "decoder.prediction.embed",
    "decoder.lstm": "decoder.prediction.dec_rnn.lstm",
    "bias_hh": "bias_h",
    "decoder.decoder_projector": "joint.pred",
    "encoder_projector": "joint.enc",
    "joint.head": "joint.joint_net.2",
}
MAX_MEL_FRAMES = 5000
F32_CODE = 0


def pack(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}i", *numbers)


def stored_tensors(weights: Path) -> Iterator[tuple[str, Floats]]:
    with safe_open(weights, "np") as file:  # type: ignore[no-untyped-call]
        for name in file.offset_keys():
            values = file.get_tensor(name)
            # The format has one bias for an LSTM layer, and the gates in the order input, forget, output, cell.
            if "bias_ih" in name:
                continue
            if "bias_hh" in name:
                values = values + file.get_tensor(name.replace("bias_hh", "bias_ih"))
            if ".lstm." in name:
                values = np.concatenate([np.split(values, 4)[gate] for gate in (0, 1, 3, 2)])
            if "subsampling.layers" not in name:
                values = values.squeeze()
            elif name.endswith("bias"):
                values = values.reshape(1, -1, 1, 1)
            for part, replacement in NEMO_NAME_PARTS.items():
                name = name.replace(part, replacement)
            yield name, values.astype(np.float32)


def write_parakeet_ggml(checkpoint: Path, path: Path) -> None:
    """In f32, for parakeet-quantize."""
    config = json.loads((checkpoint / "config.json").read_text())
    vocabulary = json.loads((checkpoint / "tokenizer.json").read_text())["model"]["vocab"]
    encoder, durations = config["encoder_config"], config["durations"]
    sizes = [encoder[key] for key in ("hidden_size", "num_attention_heads", "num_hidden_layers", "num_mel_bins")]
    convolutions = [encoder[key] for key in ("subsampling_factor", "subsampling_conv_channels", "conv_kernel_size")]
    predictor = [config["decoder_hidden_size"], config["num_decoder_layers"]]
    filters = mel_filters(encoder["num_mel_bins"]).T
    with path.open("wb") as file:
        file.write(b"lmgg" + pack(len(vocabulary), MAX_MEL_FRAMES, *sizes, F32_CODE, FFT_SIZE, *convolutions))
        file.write(pack(*predictor, len(durations), config["max_symbols_per_step"]))
        file.write(pack(*filters.shape) + filters.tobytes())
        file.write(pack(WINDOW) + np.hanning(WINDOW).astype(np.float32).tobytes())
        file.write(pack(*durations, len(vocabulary)))
        for piece in sorted(vocabulary, key=vocabulary.get):
            file.write(pack(len(piece.encode())) + piece.encode())
        for name, values in stored_tensors(checkpoint / "model.safetensors"):
            file.write(pack(values.ndim, len(name), F32_CODE, *reversed(values.shape)) + name.encode())
            file.write(values.tobytes())
