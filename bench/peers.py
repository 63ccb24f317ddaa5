"""Runs Hearth and its peers in turn on sets of recordings, and prints time, word error rate and memory side by side.

    bench/peers.py RECORDINGS --model small --set commands --whisper-cpp BIN --ggml FILE --chart speed.svg
    bench/peers.py RECORDINGS --model parakeet --set commands long --clips ::3 1:2 --whisper-cpp BIN

The Python peers are installed on first use. whisper.cpp runs only where its path is given. Parakeet is converted for it
on first use; Whisper needs --ggml.
"""

import argparse
import dataclasses
import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from arguments import engines_from, peer_parser
from engines import BENCH, PYTHON_PEERS, WHISPER_CPP_PEERS, Engines, Run, peer_python
from parakeet_peers import ONNX_PEERS, PARAKEET_CLI_PEERS, ParakeetPeers
from parakeet_reference import is_parakeet
from recordings import Clip, read_clips
from scoring import count_errors, print_header, print_row

type Runners = dict[str, Callable[[Sequence[Clip]], Run]]

# Hearth with its default model, which Parakeet is also measured against.
HEARTH_SMALL = "hearth-small"


def whisper_runners(arguments: argparse.Namespace) -> Runners:
    engines = engines_from(arguments, arguments.beam_size)
    names = ("hearth", *PYTHON_PEERS, *(WHISPER_CPP_PEERS if engines.whisper_cpp else ()))
    return {name: partial(engines.run, name) for name in names}


def parakeet_runners(arguments: argparse.Namespace) -> Runners:
    if arguments.beam_size != 1 or arguments.ggml:
        sys.exit("--beam-size and --ggml are only for Whisper")
    hearth = Engines(arguments.model, arguments.threads, arguments.hearth, arguments.results, calibration=())
    peers = ParakeetPeers(
        arguments.model, arguments.threads, arguments.results, arguments.piece_seconds, arguments.whisper_cpp
    )
    runners: Runners = {
        "hearth": partial(hearth.run, "hearth"),
        HEARTH_SMALL: partial(dataclasses.replace(hearth, model="small").run, "hearth"),
    }
    names = (*ONNX_PEERS, *(PARAKEET_CLI_PEERS if peers.whisper_cpp else ()))
    return runners | {name: partial(peers.run, name) for name in names}


def compare(runners: Runners, clips: Sequence[Clip]) -> list[dict[str, object]]:
    """Prints a table whose ratios are to its first row. Gives the bars of a chart."""
    print_header("Engine", "Median s", "Ratio", "Total s", "Ratio", "WER %", "Peak MB", "")
    ours: list[float] = []
    bars: list[dict[str, object]] = []
    for name, runner in runners.items():
        run = runner(clips)
        ours = ours or run.seconds
        median, total, errors = statistics.median(run.seconds), sum(run.seconds), count_errors(clips, run.texts)
        times = (f"{median:.3f}", f"{median / statistics.median(ours):.1f}", f"{total:.1f}", f"{total / sum(ours):.1f}")
        print_row(name, *times, errors, f"{run.peak_megabytes:.0f}", run.note)
        bars.append({"name": name, "seconds": median, "note": f"WER {errors}%"})
    return bars


def parse_slice(text: str) -> slice:
    return slice(*(int(part) if part else None for part in text.split(":")))


def parse_arguments() -> argparse.Namespace:
    parser = peer_parser(__doc__)
    parser.add_argument("--set", nargs="+", default=["commands"], help="folders within the recordings")
    parser.add_argument("--clips", nargs="+", type=parse_slice, help="a slice of each set's manifest, such as ::3")
    parser.add_argument("--beam-size", type=int, default=1)
    names = (*PYTHON_PEERS, *WHISPER_CPP_PEERS, HEARTH_SMALL, *ONNX_PEERS, *PARAKEET_CLI_PEERS)
    parser.add_argument("--peers", nargs="*", choices=names, help="by default, all that the model has")
    parser.add_argument(
        "--piece-seconds", type=int, default=30, help="the most audio that Parakeet's peers hear at once"
    )
    parser.add_argument("--chart", type=Path, help="draw the first set's times into this image")
    arguments = parser.parse_args()
    arguments.clips = arguments.clips or [slice(None)] * len(arguments.set)
    if len(arguments.clips) != len(arguments.set):
        parser.error("--clips takes one slice for each set")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    parakeet = is_parakeet(arguments.model)
    runners = parakeet_runners(arguments) if parakeet else whisper_runners(arguments)
    if arguments.peers is not None:
        if absent := set(arguments.peers) - set(runners):
            sys.exit(f"{', '.join(sorted(absent))}: not a peer for {arguments.model}, or it needs --whisper-cpp")
        runners = {name: runners[name] for name in ("hearth", *arguments.peers)}

    charts = []
    for name, chosen in zip(arguments.set, arguments.clips, strict=True):
        clips = read_clips(arguments.recordings / name)[chosen]
        print(f"\n{name}: {len(clips)} clips, {sum(clip.seconds for clip in clips):.0f} s\n")
        charts.append(compare(runners, clips))
    if arguments.chart:
        model = "Parakeet" if parakeet else f"Whisper {arguments.model}"
        title = f"{model} on {arguments.threads} threads: median seconds per clip of '{arguments.set[0]}'"
        subprocess.run([peer_python(), BENCH / "chart.py", arguments.chart, title, json.dumps(charts[0])], check=True)


if __name__ == "__main__":
    main()
