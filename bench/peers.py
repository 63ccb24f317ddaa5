"""Runs Hearth and its peers in turn on a set of recordings, and prints time, word error rate and memory side by side.

    bench/peers.py RECORDINGS --model small --set commands --whisper-cpp BIN --ggml FILE --chart docs/speed.svg

The Python peers are installed on first use. whisper.cpp runs only where its path is given.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from arguments import engines_from, peer_parser
from engines import BENCH, PYTHON_PEERS, WHISPER_CPP_PEERS, peer_python
from recordings import read_clips
from scoring import count_errors, print_header, print_row


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--set", default="commands", help="a folder within the recordings")
    parser.add_argument("--clips", default="::", help="a slice of its manifest, such as ::3")
    parser.add_argument("--beam-size", type=int, default=1)
    parser.add_argument("--peers", nargs="*", choices=PYTHON_PEERS + WHISPER_CPP_PEERS, help="by default, all")
    parser.add_argument("--chart", type=Path, help="draw the times into this image")
    arguments = parser.parse_args()
    engines = engines_from(arguments, arguments.beam_size)
    peers = PYTHON_PEERS + (WHISPER_CPP_PEERS if engines.whisper_cpp else ())
    if set(arguments.peers or ()) - set(peers):
        sys.exit("whisper.cpp needs --whisper-cpp and --ggml")
    chosen = slice(*(int(part) if part else None for part in arguments.clips.split(":")))
    clips = read_clips(arguments.recordings / arguments.set)[chosen]

    print_header("Engine", "Median s", "Ratio", "Total s", "Ratio", "WER %", "Peak MB", "")
    runs, bars = {}, []
    for name in ("hearth", *(peers if arguments.peers is None else arguments.peers)):
        run = runs[name] = engines.run(name, clips)
        median, total, errors = statistics.median(run.seconds), sum(run.seconds), count_errors(clips, run.texts)
        ours = runs["hearth"].seconds
        times = (f"{median:.3f}", f"{median / statistics.median(ours):.1f}", f"{total:.1f}", f"{total / sum(ours):.1f}")
        print_row(name, *times, errors, f"{run.peak_megabytes:.0f}", run.note)
        bars.append({"name": name, "seconds": median, "errors": str(errors)})
    if arguments.chart:
        title = (
            f"Whisper {arguments.model} on {arguments.threads} threads: median seconds per clip of '{arguments.set}'"
        )
        subprocess.run([peer_python(), BENCH / "chart.py", arguments.chart, title, json.dumps(bars)], check=True)


if __name__ == "__main__":
    main()
