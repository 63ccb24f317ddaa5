"""The arguments that the benchmark commands share."""

import argparse
import sys
from pathlib import Path

from engines import Engines
from hearth_runs import DEFAULT_BINARY
from recordings import read_clips
from results import DEFAULT_RESULTS

HALVES = {"tune": slice(0, None, 2), "report": slice(1, None, 2), "all": slice(None)}


def common_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", type=Path, help="a folder of sets, each a folder with a manifest.tsv")
    parser.add_argument("--model", required=True, help="a short name, a hub id or a path")
    parser.add_argument("--hearth", type=Path, default=DEFAULT_BINARY, help="the program to measure")
    parser.add_argument("--results", type=Path, default=DEFAULT_RESULTS, help="where results are kept for reuse")
    return parser


def peer_parser(description: str | None) -> argparse.ArgumentParser:
    parser = common_parser(description)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--whisper-cpp", type=Path, help="the folder with a native build's programs")
    parser.add_argument("--ggml", type=Path, help="the model as a file for whisper.cpp")
    return parser


def engines_from(arguments: argparse.Namespace, beam_size: int = 1) -> Engines:
    if bool(arguments.whisper_cpp) != bool(arguments.ggml):
        sys.exit("--whisper-cpp and --ggml go together")
    calibration = read_clips(arguments.recordings / "aligned")[::10]
    shared = (arguments.model, arguments.threads, arguments.hearth, arguments.results)
    return Engines(*shared, calibration, beam_size, arguments.whisper_cpp, arguments.ggml)
