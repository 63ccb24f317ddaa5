"""Times the full-window encoder and a decoder step beside the peers' and the machine's limits, in one run.

bench/stages.py RECORDINGS --model small --whisper-cpp BIN --ggml FILE
"""

import json
from typing import Any

from arguments import engines_from, peer_parser
from engines import run_measured, whisper_cpp_time
from scoring import print_header, print_row

ROWS = 1500
# As in whisper-bench.
TOKENS = 256
REPEATS = 3


def encoder_operations(config: dict[str, Any]) -> float:
    """With the cross-attention keys and values, which Hearth's and whisper.cpp's encoders include."""
    width = config["d_model"]
    convolutions = 3 * width * (2 * config["num_mel_bins"] + width)
    layer = width * (4 * width + 2 * config["encoder_ffn_dim"] + 2 * ROWS)
    return float(2 * ROWS * (convolutions + config["encoder_layers"] * layer + config["decoder_layers"] * 2 * width**2))


def bytes_per_token(config: dict[str, Any]) -> float:
    """What Hearth reads: a byte for a weight, half a byte in the vocabulary, and 4 for the scale of every 64."""
    width = config["d_model"]
    layer = width * ((6 * width + 2 * config["decoder_ffn_dim"] + 2 * ROWS) * 68 / 64 + TOKENS / 2 * 4)
    return float(config["decoder_layers"] * layer + config["vocab_size"] * width * 36 / 64)


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--no-openvino", action="store_true")
    arguments = parser.parse_args()
    engines = engines_from(arguments)
    config = json.loads((engines.checkpoint / "config.json").read_text())
    command = [engines.hearth, "bench", "-m", engines.model, "-t", engines.threads, "--json"]
    ours = json.loads(run_measured([*command, "--repeats", REPEATS, "--tokens", TOKENS])[0])["milliseconds"]

    def report(name: str, encoder: float, token: float | None) -> None:
        per_token = ("", "") if token is None else (f"{token:.2f}", f"{token / ours['token']:.2f}")
        print_row(name, f"{encoder:.0f}", f"{encoder / ours['encoder']:.2f}", *per_token)

    print_header("Engine", "Encoder ms", "Ratio", "Token ms", "Ratio")
    report("hearth", ours["encoder"], ours["token"])
    limits = json.loads(run_measured([engines.hearth.with_name("hearth_limits"), engines.threads])[0])
    name = f"limit at {limits['int8_gops']:.0f} GOPS and {limits['memory_gb_per_s']:.1f} GB/s"
    report(
        name,
        encoder_operations(config) / limits["int8_gops"] / 1e6,
        bytes_per_token(config) / limits["memory_gb_per_s"] / 1e6,
    )
    if engines.whisper_cpp:
        _, log, _ = run_measured([engines.whisper_cpp / "whisper-bench", "-m", engines.ggml, "-t", engines.threads])
        report("whisper.cpp", whisper_cpp_time(log, "encode"), whisper_cpp_time(log, "decode"))
    if not arguments.no_openvino:
        lines, _ = engines.run_worker("openvino-encoder", bands=config["num_mel_bins"], repeats=REPEATS)
        report("openvino", 1000 * lines[0]["seconds"], None)


if __name__ == "__main__":
    main()
