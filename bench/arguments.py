"""The arguments that the benchmark commands share."""

import argparse
from pathlib import Path

from hearth_runs import DEFAULT_BINARY
from results import DEFAULT_RESULTS


def common_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", type=Path, help="a folder of sets, each a folder with a manifest.tsv")
    parser.add_argument("--model", required=True, help="a short name, a hub id or a path")
    parser.add_argument("--hearth", type=Path, default=DEFAULT_BINARY, help="the program to measure")
    parser.add_argument("--results", type=Path, default=DEFAULT_RESULTS, help="where results are kept for reuse")
    return parser
