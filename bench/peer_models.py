"""Converts a model for faster-whisper and OpenVINO. Runs in the peers' environment.

peer_models.py CHECKPOINT_FOLDER OUTPUT_FOLDER CALIBRATION_AUDIO...
"""

import shutil
import subprocess
import sys
from pathlib import Path

import ctranslate2
import nncf
import openvino
import transformers

from recordings import load_audio

ENCODER = "openvino_encoder_model.xml"
DECODER = "openvino_decoder_model.xml"


def quantise_encoder(checkpoint: Path, source: Path, target: Path, calibration: list[str]) -> None:
    """Gives the encoder's linear layers int8 activations too, as OpenVINO's own Whisper notebook does."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("openvino_encoder_model.*"))
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(checkpoint)
    mels = [
        extractor(load_audio(Path(path)), sampling_rate=16000, return_tensors="np").input_features
        for path in calibration
    ]
    quantised = nncf.quantize(
        openvino.Core().read_model(source / ENCODER),
        nncf.Dataset(mels),
        model_type=nncf.ModelType.TRANSFORMER,
        advanced_parameters=nncf.AdvancedQuantizationParameters(smooth_quant_alpha=0.5, disable_bias_correction=True),
    )
    openvino.save_model(quantised, target / ENCODER)


def main() -> None:
    checkpoint, output = map(Path, sys.argv[1:3])
    shutil.rmtree(output, ignore_errors=True)
    files = ["tokenizer.json", "preprocessor_config.json"]
    converter = ctranslate2.converters.TransformersConverter(str(checkpoint), copy_files=files)
    converter.convert(str(output / "ctranslate2"), quantization="int8")

    export = [str(Path(sys.executable).with_name("optimum-cli")), "export", "openvino", "--model", str(checkpoint)]
    task = ["--task", "automatic-speech-recognition-with-past", "--weight-format", "fp16"]
    subprocess.run([*export, *task, str(output / "floats")], check=True)
    quantise_encoder(checkpoint, output / "floats", output / "openvino", sys.argv[3:])
    shutil.copytree(output / "openvino", output / "openvino-weights")
    for name, folders in {ENCODER: ["openvino-weights"], DECODER: ["openvino", "openvino-weights"]}.items():
        compressed = nncf.compress_weights(openvino.Core().read_model(output / "floats" / name))
        for folder in folders:
            openvino.save_model(compressed, output / folder / name)
    shutil.rmtree(output / "floats")
    (output / "complete").touch()


if __name__ == "__main__":
    main()
