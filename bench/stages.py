"""Times the full-window encoder and a decoder step beside the peers' and the machine's limits, in one run.

bench/stages.py RECORDINGS --model small --whisper-cpp BIN --ggml FILE
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from arguments import engines_from, peer_parser
from engines import Engines, run_measured, whisper_cpp_time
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


type Times = tuple[float, float | None]


def time_each(engines: Engines, config: dict[str, Any], openvino: bool) -> Iterator[tuple[str, Times]]:
    """Milliseconds for the encoder and for a token."""
    command = [engines.hearth, "bench", "--device", "cpu", "-m", engines.model, "-t", engines.threads, "--json"]
    ours = json.loads(run_measured([*command, "--repeats", REPEATS, "--tokens", TOKENS])[0])["milliseconds"]
    yield "hearth", (ours["encoder"], ours["token"])
    limits = json.loads(run_measured([engines.hearth.with_name("hearth_limits"), engines.threads])[0])
    print(limits, file=sys.stderr)
    arithmetic, reading = 1e6 * limits["int8_gops"], 1e6 * limits["memory_gb_per_s"]
    yield "the machine's limit", (encoder_operations(config) / arithmetic, bytes_per_token(config) / reading)
    if engines.whisper_cpp:
        _, log, _ = run_measured([engines.whisper_cpp / "whisper-bench", "-m", engines.ggml, "-t", engines.threads])
        yield "whisper.cpp", (whisper_cpp_time(log, "encode"), whisper_cpp_time(log, "decode"))
    if openvino:
        lines, _ = engines.run_worker("openvino-encoder", bands=config["num_mel_bins"], repeats=REPEATS)
        yield "openvino", (1000 * lines[0]["seconds"], None)


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--no-openvino", action="store_true")
    parser.add_argument("--rounds", type=int, default=3, help="each engine's best counts, as other load only slows it")
    arguments = parser.parse_args()
    engines = engines_from(arguments)
    config = json.loads((engines.checkpoint / "config.json").read_text())
    encoders: dict[str, list[float]] = defaultdict(list)
    tokens: dict[str, list[float]] = defaultdict(list)
    for _ in range(arguments.rounds):
        for name, (encoder, token) in time_each(engines, config, not arguments.no_openvino):
            encoders[name].append(encoder)
            if token is not None:
                tokens[name].append(token)

    def cells(times: dict[str, list[float]], name: str, digits: int) -> tuple[str, str]:
        if name not in times:
            return "", ""
        best, worst = min(times[name]), max(times[name])
        return f"{best:.{digits}f} ({worst:.{digits}f})", f"{best / min(times['hearth']):.2f}"

    print_header("Engine", "Encoder ms, best (worst)", "Ratio", "Token ms, best (worst)", "Ratio")
    for name in encoders:
        print_row(name, *cells(encoders, name, 0), *cells(tokens, name, 2))


if __name__ == "__main__":
    main()
