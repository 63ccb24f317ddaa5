"""Prints the error that 8-bit products add to each kind of linear layer, under four ways of choosing their scales.

Each figure is the error of one layer's output as a percentage of its size, on real activations from transformers:
first the median over the layers of that kind, then the worst.
"""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from arguments import common_parser
from recordings import load_audio, read_clips
from references import Reference, model_folder
from scoring import print_header, print_row

CLIP_STRIDE = 40


def rounded(values: Tensor, scale: Tensor) -> Tensor:
    return (values / scale.clamp(min=1e-12)).round() * scale


def by_row(values: Tensor) -> Tensor:
    return rounded(values, values.abs().amax(-1, keepdim=True) / 127)


def by_span(values: Tensor) -> Tensor:
    """As src/kernels/int8-inl.h does for activations. Its rule for weights is a little finer."""
    spans = values.reshape(len(values), -1, 16, 2, 2)
    longest_half = spans.square().sum((2, 4)).sqrt().amax(-1)
    peak = torch.maximum(spans.abs().amax(-1), spans.sum(-1).abs()).amax((2, 3))
    return rounded(spans, torch.maximum(longest_half / 178, peak / 127)[..., None, None, None]).reshape(values.shape)


def rotated(values: Tensor) -> Tensor:
    """A Hadamard transform of every 64 values."""
    matrix = torch.ones(1, 1)
    for _ in range(6):
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return (values.reshape(-1, 64) @ matrix / 8).reshape(values.shape)


def rotated_by_row(inputs: Tensor, weights: Tensor) -> Tensor:
    """As src/kernels/row_scaled-inl.h does."""
    return by_row(rotated(inputs).bfloat16().float()) @ by_row(rotated(weights)).T


def smoothed(inputs: Tensor, weights: Tensor) -> Tensor:
    """SmoothQuant at its best: calibrated on the very input."""
    shift = (inputs.abs().amax(0) / weights.abs().amax(0)).sqrt().clamp(1e-4, 1e4)
    return by_row(inputs / shift) @ by_row(weights * shift).T


SCHEMES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "A scale per row": lambda inputs, weights: by_row(inputs) @ by_row(weights).T,
    "The same, smoothed": smoothed,
    "The same, rotated": rotated_by_row,
    "A scale per 64": lambda inputs, weights: by_span(inputs) @ by_span(weights).T,
}


def main() -> None:
    arguments = common_parser(__doc__).parse_args()
    reference = Reference.load(model_folder(arguments.model))
    layers = {name: layer for name, layer in reference.model.named_modules() if isinstance(layer, torch.nn.Linear)}
    seen: dict[str, list[Tensor]] = defaultdict(list)

    def keep_input(name: str, _: torch.nn.Module, inputs: tuple[Tensor]) -> None:
        rows = inputs[0][0]
        seen[name].append(rows[:: max(1, len(rows) // 100)].clone())

    for name, layer in layers.items():
        layer.register_forward_pre_hook(partial(keep_input, name))
    for clip in read_clips(arguments.recordings / "read-en")[::CLIP_STRIDE]:
        text = reference.tokenizer().encode(" " + clip.text.capitalize())
        reference.logits(load_audio(clip.path), reference.start_ids(clip.language) + text)

    errors: dict[str, list[list[float]]] = defaultdict(list)
    for name, layer in layers.items():
        inputs, weights = torch.cat(seen[name]), layer.weight.detach()
        exact = inputs @ weights.T
        kind = re.sub(r"model\.|layers\.\d+\.", "", re.sub(r"[qkv]_proj", "qkv_proj", name))
        errors[kind].append([float((run(inputs, weights) - exact).norm() / exact.norm()) for run in SCHEMES.values()])
    print_header("Layer", *SCHEMES)
    for kind, rows in errors.items():
        print_row(
            kind, *(f"{100 * statistics.median(each):.1f}, {100 * max(each):.1f}" for each in zip(*rows, strict=True))
        )


if __name__ == "__main__":
    main()
