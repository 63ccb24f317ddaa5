"""Compares hearth.faster_whisper with faster-whisper, and calls from Python with calls from C++.

bench/python_calls.py RECORDINGS --model small --parts drop-in overhead
"""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from typing import Any

from arguments import engines_from, peer_parser
from engines import BENCH, Engines, json_lines, peer_python
from recordings import Clip, read_clips
from results import ROOT
from scoring import count_errors, print_header, print_row

ROUNDS = 6


def run_script(engines: Engines, **job: Any) -> list[Any]:
    variables = {"PYTHONPATH": str(ROOT / "python"), "HEARTH_INSTALLATION": str(engines.hearth.parents[1])}
    command = [str(peer_python()), str(BENCH / "python_script.py"), json.dumps(job | {"threads": engines.threads})]
    return json_lines(subprocess.check_output(command, env=os.environ | variables, text=True))


def compare_drop_in(engines: Engines, clips: Sequence[Clip]) -> None:
    models = {"hearth.faster_whisper": engines.model, "faster_whisper": str(engines.peer_models / "ctranslate2")}
    print_header("Class", "Import", "Seconds", "Ratio", "WER %")
    for kind in ("WhisperModel", "BatchedInferencePipeline"):
        ours = 0.0
        for module, model in models.items():
            lines = run_script(engines, module=module, model=model, kind=kind, files=[str(clip.path) for clip in clips])
            seconds = sum(line["seconds"] for line in lines)
            ours = ours or seconds
            errors = count_errors(clips, [line["text"] for line in lines])
            print_row(kind, module, f"{seconds:.1f}", f"{seconds / ours:.1f}", errors)


def compare_overhead(engines: Engines, clips: Sequence[Clip]) -> None:
    """Each figure is the best of the rounds, in which the two languages take turns."""
    files = [str(clip.path) for clip in clips]
    command = [str(engines.hearth.with_name("hearth_latency")), "--callers", "4", engines.model, str(engines.threads)]
    rates: dict[str, list[list[float]]] = {"C++": [], "Python": []}
    for _ in range(ROUNDS):
        report = subprocess.check_output([*command, "en", *files], text=True)
        rates["C++"].append([float(rate) for rate in re.findall(r"([\d.]+) for", report)])
        rates["Python"] += [
            line["rates"] for line in run_script(engines, kind="clips", model=engines.model, files=files)
        ]
    print_header("Clips a second", "One thread", "Four threads")
    for language, rounds in rates.items():
        print_row(language, *(f"{max(column):.2f}" for column in zip(*rounds, strict=True)))


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=["drop-in", "overhead"], default=["drop-in", "overhead"])
    arguments = parser.parse_args()
    engines = engines_from(arguments)
    if "drop-in" in arguments.parts:
        compare_drop_in(engines, read_clips(arguments.recordings / "long"))
    if "overhead" in arguments.parts:
        commands = [clip for clip in read_clips(arguments.recordings / "commands") if clip.language == "en"]
        compare_overhead(engines, commands[::3])


if __name__ == "__main__":
    main()
