"""Times the first token at several lengths, dense and sparse, beside a native llama.cpp where its path is given.

bench/sparse_lengths.py TEXT --model FOLDER --llama-bench FILE --gguf FILE --chart docs/long-prompts.svg
"""

import json
import subprocess
from pathlib import Path

from engines import BENCH, peer_python
from language_runs import add_peer_arguments, language_parser, peer_rate
from scoring import print_header, print_row


def main() -> None:
    parser = language_parser(__doc__)
    add_peer_arguments(parser)
    parser.add_argument("--lengths", type=int, nargs="+", default=[2000, 4000, 8000, 16000, 32000])
    parser.add_argument("--setting", default="0.95:64:8:4096", help="THRESHOLD:BLOCK:STRIDE:START")
    parser.add_argument("--chart", type=Path, help="draw times and densities into this image")
    arguments = parser.parse_args()

    print_header(
        "Tokens",
        "Density",
        "Attention: dense, s",
        "sparse",
        "First token: dense, s",
        "sparse",
        "llama.cpp",
        "Perplexity",
    )
    points = []
    for length in arguments.lengths:
        words = [arguments.model, arguments.threads, arguments.text, length, 1, arguments.setting]
        output = subprocess.check_output([arguments.hearth.with_name("hearth_sparse"), *map(str, words)])
        dense, sparse = map(json.loads, output.splitlines())
        peer = length / peer_rate(arguments, length, 0) if arguments.gguf else None
        print_row(
            length,
            f"{sparse['density']:.2f}",
            f"{dense['attention_seconds']:.1f}",
            f"{sparse['attention_seconds']:.1f} ({dense['attention_seconds'] / sparse['attention_seconds']:.2f}x)",
            f"{dense['seconds']:.1f}",
            f"{sparse['seconds']:.1f}",
            f"{peer:.1f}" if peer else "",
            f"{dense['perplexity']:.2f}, {sparse['perplexity'] / dense['perplexity'] - 1:+.1%}",
        )
        seconds = {"llama.cpp": peer, "Hearth, dense": dense["seconds"], "Hearth, sparse": sparse["seconds"]}
        points.append({"tokens": length, "density": sparse["density"], "seconds": seconds})
    if arguments.chart:
        subprocess.run([peer_python(), BENCH / "sparse_chart.py", arguments.chart, json.dumps(points)], check=True)


if __name__ == "__main__":
    main()
