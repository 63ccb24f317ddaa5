"""Exports Parakeet TDT for ONNX Runtime, with dynamic int8. Runs in the Parakeet peers' environment.

parakeet_onnx.py CHECKPOINT_FOLDER OUTPUT_FOLDER [--tuned]

By default it follows sherpa-onnx's published model: an encoder with unsigned weights, convolutions included, and a
predictor and a joint with signed ones. --tuned writes the pointwise convolutions as matmuls and quantises only matmuls,
with signed weights, for which ONNX Runtime has faster kernels.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from parakeet_reference import ParakeetReference


class Function(torch.nn.Module):
    """The exporter takes only a module, which must own the weights."""

    def __init__(self, function: Callable[..., Any], *owners: torch.nn.Module) -> None:
        super().__init__()
        self.function, self.owners = function, torch.nn.ModuleList(owners)

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(*inputs)


def as_matmul(pointwise: Any) -> Function:
    linear = torch.nn.Linear(pointwise.in_channels, pointwise.out_channels, bias=False)
    linear.weight, linear.bias = torch.nn.Parameter(pointwise.weight.flatten(1)), pointwise.bias
    return Function(lambda channels_first: linear(channels_first.transpose(1, 2)).transpose(1, 2), linear)


def export(module: Function, inputs: dict[str, torch.Tensor], target: Path, **quantisation: Any) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        floats, axes = f"{folder}/floats.onnx", {"features": {1: "frames"}} if "features" in inputs else None
        torch.onnx.export(
            module.eval(), tuple(inputs.values()), floats, input_names=list(inputs), dynamic_axes=axes, dynamo=False
        )
        quantize_dynamic(floats, target, **quantisation)


@torch.no_grad()
def main() -> None:
    checkpoint, output = map(Path, sys.argv[1:3])
    reference = ParakeetReference.load(checkpoint)
    model, config = reference.model, reference.model.config
    model.set_attn_implementation("eager")
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)

    quantisation = {"weight_type": QuantType.QUInt8}
    if "--tuned" in sys.argv:
        quantisation = {"weight_type": QuantType.QInt8, "op_types_to_quantize": ["MatMul"]}
        for layer in model.encoder.layers:
            layer.conv.pointwise_conv1 = as_matmul(layer.conv.pointwise_conv1)
            layer.conv.pointwise_conv2 = as_matmul(layer.conv.pointwise_conv2)

    def encode(features: torch.Tensor) -> Any:
        return model.encoder_projector(model.encoder(features).last_hidden_state)

    def predict(token: torch.Tensor, hidden: torch.Tensor, cell: torch.Tensor) -> Any:
        values, state = model.decoder.lstm(model.decoder.embedding(token), (hidden, cell))
        return model.decoder.decoder_projector(values), *state

    features = torch.zeros(1, 300, config.encoder_config.num_mel_bins)
    state = torch.zeros(config.num_decoder_layers, 1, config.decoder_hidden_size)
    predictor_inputs = {"token": torch.tensor([[0]]), "hidden": state, "cell": state.clone()}
    joint_inputs = {"prediction": state[:1].clone(), "frame": state[:1].clone()}
    export(Function(predict, model.decoder), predictor_inputs, output / "predictor.onnx")
    export(Function(model.joint.forward, model.joint), joint_inputs, output / "joint.onnx")
    encoder = Function(encode, model.encoder, model.encoder_projector)
    export(encoder, {"features": features}, output / "encoder.onnx", **quantisation)

    np.save(output / "mel_filters.npy", reference.mel_filters)
    vocabulary = json.loads((checkpoint / "tokenizer.json").read_text())["model"]["vocab"]
    settings = {
        "pieces": sorted(vocabulary, key=vocabulary.get),
        "state_shape": list(state.shape),
        "blank": reference.blank,
        "durations": config.durations,
        "max_symbols": config.max_symbols_per_step,
    }
    # Written last: it marks the folder as complete.
    (output / "settings.json").write_text(json.dumps(settings))


if __name__ == "__main__":
    main()
