"""Prints how near Hearth's word boundaries lie to a forced aligner's, for the clips of `aligned` alone and joined.

    bench/word_times.py RECORDINGS --model small --half report --flags=--full-window

Only words that both sides spell alike count. --cost also times a chapter of `long` with and without word times.
"""

import argparse
import json
import shlex
import subprocess
from collections.abc import Sequence

import numpy as np

from arguments import HALVES, common_parser
from hearth_runs import transcribe, words_of
from joined import join_clips
from recordings import Clip, Word, read_clips, read_word_times
from scoring import print_header, print_row, word_time_errors


def report(arguments: argparse.Namespace, name: str, clips: Sequence[Clip], expected: Sequence[list[Word]]) -> None:
    flags = ["--word-timestamps", *shlex.split(arguments.flags)]
    found = map(words_of, transcribe(arguments.hearth, arguments.model, flags, clips, arguments.results))
    errors = np.array([ends for pair in zip(expected, found, strict=True) for ends in word_time_errors(*pair)])
    shares = [f"{100 * np.mean(errors <= limit):.1f}" for limit in (50, 100, 200)]
    print_row(name, f"{len(errors)} of {sum(map(len, expected))}", *shares, f"{errors.mean():.0f}")


def report_cost(arguments: argparse.Namespace) -> None:
    chapter = read_clips(arguments.recordings / "long")[1]
    command = [arguments.hearth, "transcribe", "-q", "-m", arguments.model, "-l", "en", "--timings", chapter.path]

    def seconds(*flags: str) -> float:
        log = subprocess.run([*command, *flags], capture_output=True, text=True, check=True).stderr
        return float(json.loads(log.splitlines()[-1])["seconds"])

    runs = [(seconds(), seconds("--word-timestamps")) for _ in range(arguments.cost)]
    plain, timed = np.min(runs, axis=0)
    print(f"\n{chapter.name}: {plain:.1f} s, and {timed:.1f} s with word times: {timed / plain - 1:+.0%}")


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--flags", default="", help="more flags for Hearth")
    parser.add_argument("--cost", type=int, default=0, metavar="RUNS", help="the fastest of these runs counts")
    arguments = parser.parse_args()
    clips = read_clips(arguments.recordings / "aligned")[HALVES[arguments.half]]
    times = read_word_times(arguments.recordings / "aligned")
    expected = [times[clip.path.name] for clip in clips]

    print_header("Clips", "Words", "Within 50 ms, %", "100 ms", "200 ms", "Mean ms")
    report(arguments, "alone", clips, expected)
    whole, starts = join_clips(clips, arguments.results / f"joined/aligned-{arguments.half}.wav", "en")
    moved = [
        Word(word.text, word.start + start, word.end + start)
        for words, start in zip(expected, starts, strict=False)
        for word in words
    ]
    report(arguments, "joined", [whole], [moved])
    if arguments.cost:
        report_cost(arguments)


if __name__ == "__main__":
    main()
