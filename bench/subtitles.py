"""Prints how the default cues keep subtitlers' limits, and how well `hearth align` finds each utterance of `long`.

    bench/subtitles.py RECORDINGS --model small --more CONVERSATION

An utterance's speech starts at its first 30 ms that are all within 25 dB of its loudest.
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np

from arguments import common_parser
from cues import count_faults, read_srt
from recordings import SAMPLE_RATE, Floats, load_audio, read_clips, read_table
from scoring import print_header, print_row


def run_hearth(arguments: argparse.Namespace, subcommand: str, *rest: object) -> str:
    command = [arguments.hearth, subcommand, "-q", "-m", arguments.model, "-l", "en", *map(str, rest)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def report_cues(arguments: argparse.Namespace, paths: list[Path]) -> None:
    print_header("Recording", "Cues", "Faults", "Characters a second: median", "95th percentile", "Over 20, %")
    for path in paths:
        srt = run_hearth(arguments, "transcribe", "--format", "srt", path)
        (arguments.results / f"{path.stem}.srt").write_text(srt)
        cues = read_srt(srt)
        speeds = np.array([cue.characters_per_second for cue in cues])
        figures = (*np.percentile(speeds, [50, 95]), 100 * np.mean(speeds > 20))
        print_row(path.name, len(cues), dict(+count_faults(cues)) or "none", *(f"{each:.1f}" for each in figures))


def speech_onset(audio: Floats, start: float, end: float) -> float:
    part = audio[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
    power = np.square(part[: len(part) // 160 * 160]).reshape(-1, 160).mean(axis=1)
    is_loud = power > power.max() / 10**2.5
    return start + int(np.argmax(is_loud[:-2] & is_loud[1:-1] & is_loud[2:])) / 100


def report_alignment(arguments: argparse.Namespace) -> None:
    folder = arguments.recordings / "long"
    rows = read_table(folder / "segments.tsv")
    print_header("Chapter", "Utterances", "Start within 200 ms", "Median ms", "Passages called missing")
    for name in sorted({row["file"] for row in rows if row["file"].startswith("librispeech")}):
        lines, audio = [row for row in rows if row["file"] == name], load_audio(folder / name)
        script = arguments.results / f"{name}.txt"
        script.write_text("".join(row["text"] + "\n" for row in lines))
        result = json.loads(run_hearth(arguments, "align", "--format", "json", folder / name, script))
        starts = {segment["text"].strip(): segment["start"] for segment in result["segments"]}
        onsets = [speech_onset(audio, float(row["start"]), float(row["end"])) for row in lines]
        errors = np.abs([starts.get(row["text"], np.inf) - onset for row, onset in zip(lines, onsets, strict=True)])
        print_row(name, len(lines), np.sum(errors <= 0.2), f"{1000 * np.median(errors):.0f}", len(result["missing"]))


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=["cues", "align"], default=["cues", "align"])
    parser.add_argument("--more", nargs="+", type=Path, default=[], help="other recordings in English to make cues of")
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)
    if "cues" in arguments.parts:
        report_cues(arguments, [*(clip.path for clip in read_clips(arguments.recordings / "long")), *arguments.more])
        print()
    if "align" in arguments.parts:
        report_alignment(arguments)


if __name__ == "__main__":
    main()
