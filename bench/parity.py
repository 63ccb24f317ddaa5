"""Prints how closely Hearth in f32 follows the references.

Whisper is compared with transformers and openai-whisper on the sets read-en and aligned. Parakeet's tokens are compared
with transformers' on read-en and commands.
"""

import argparse
import statistics
import subprocess
import sys
from dataclasses import replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np

from arguments import common_parser
from hearth_runs import REFERENCE_FLAGS, Probe, Transcript, build_settings, tokens_of, transcribe, words_of
from parakeet_reference import ParakeetReference, is_parakeet, parakeet_folder
from recordings import Clip, Floats, Word, load_audio, read_clips, read_word_times
from references import Reference, mel_window, model_folder
from results import Results
from scoring import count_words_within, word_time_errors

# Logits take 200 kB a token, so values are compared on one clip in this many.
VALUE_STRIDE = 16


class ReferenceResults:
    """The references' results for one model, each computed at most once."""

    def __init__(self, model: str, root: Path) -> None:
        def results(program: str, what: str) -> Results:
            return Results(root, program, model, {"result": what, "version": version(program)})

        self.folder = model_folder(model)
        self._tokens = results("transformers", "greedy tokens without timestamps")
        self._logits = results("transformers", "logits along the greedy tokens")
        self._words = results("openai-whisper", "greedy transcript with word times")

    @cached_property
    def reference(self) -> Reference:
        return Reference.load(self.folder)

    def tokens(self, clip: Clip) -> list[int]:
        return list(self._tokens.value(clip, lambda _: self.reference.greedy_tokens(*self._input(clip))))

    def ids(self, clip: Clip) -> list[int]:
        return self.reference.start_ids(clip.language) + self.tokens(clip)

    def logits(self, clip: Clip) -> Floats:
        return self._logits.array(clip, lambda _: self.reference.logits(load_audio(clip.path), self.ids(clip)))

    def words(self, clip: Clip) -> list[Word]:
        def compute(_: Clip) -> Transcript:
            return self.reference.transcribe(*self._input(clip), word_timestamps=True)

        return words_of(self._words.value(clip, compute))

    @staticmethod
    def _input(clip: Clip) -> tuple[Floats, str]:
        return load_audio(clip.path), clip.language


def share(count: int, total: int) -> str:
    return f"{100 * count / total:.1f}% ({count} of {total})"


def run_hearth(arguments: argparse.Namespace, clips: list[Clip], flag: str) -> list[Transcript]:
    flags = [*REFERENCE_FLAGS, "--no-fallback", flag]
    return transcribe(arguments.hearth, arguments.model, flags, clips, arguments.results)


def report_values(arguments: argparse.Namespace, expected: ReferenceResults, clips: list[Clip]) -> None:
    probe = Probe(arguments.hearth)

    def differences(clip: Clip) -> dict[str, float]:
        bands = expected.reference.bands
        mel = probe.mel(clip.path, bands) - mel_window(load_audio(clip.path), bands)
        logits = probe.logits(expected.folder, clip.path, expected.ids(clip)) - expected.logits(clip)
        return {"mel": float(np.abs(mel).max()), "logit": float(np.abs(logits).max())}

    settings = {"transformers": version("transformers"), **build_settings(probe.binary)}
    results = Results(arguments.results, "hearth_probe", arguments.model, settings)
    found = [results.value(clip, differences) for clip in clips]
    for what in ("mel", "logit"):
        largest = np.max([difference[what] for difference in found])
        print(f"Largest {what} difference from transformers, over {len(clips)} clips: {largest:.1e}")


def report_tokens(clips: list[Clip], expected: list[list[int]], found: list[Transcript]) -> None:
    compared = zip(clips, expected, found, strict=True)
    differing = [clip for clip, tokens, transcript in compared if tokens_of(transcript) != tokens]
    print(f"Clips with the same greedy tokens as transformers: {share(len(clips) - len(differing), len(clips))}")
    for clip in differing:
        print(f"  differs: {clip.name}")


def report_aligner_error(program: str, aligned: list[list[Word]], found: list[list[Word]]) -> None:
    pairs = [ends for words in zip(aligned, found, strict=True) for ends in word_time_errors(*words)]
    print(f"{program} against the aligner, on the {share(len(pairs), sum(map(len, aligned)))} of words spelt alike:")
    if not pairs:
        return
    starts, ends = zip(*pairs, strict=True)
    for name, errors in {"starts": starts, "ends": ends, "both": starts + ends}.items():
        within = [f"{np.mean(np.array(errors) <= limit):.1%} within {limit} ms" for limit in (50, 100, 200)]
        averages = [f"mean {statistics.mean(errors):.0f} ms", f"median {statistics.median(errors):.0f} ms"]
        print(f"  {name}: {', '.join(averages + within)}")


def report_words(arguments: argparse.Namespace, expected: ReferenceResults, clips: list[Clip]) -> None:
    ours = [words_of(transcript) for transcript in run_hearth(arguments, clips, "--word-timestamps")]
    theirs = [expected.words(clip) for clip in clips]
    close = sum(count_words_within(20, *words) for words in zip(theirs, ours, strict=True))
    print(f"Words within 20 ms of openai-whisper at both ends: {share(close, sum(map(len, theirs)))}")
    times = read_word_times(arguments.recordings / "aligned")
    aligned = [times[clip.path.name] for clip in clips]
    report_aligner_error("Hearth", aligned, ours)
    report_aligner_error("openai-whisper", aligned, theirs)


def compare_parakeet(arguments: argparse.Namespace) -> None:
    reference = cache(lambda: ParakeetReference.load(parakeet_folder(arguments.model)))
    settings = {"result": "greedy tokens with their frames", "version": version("transformers")}
    results = Results(arguments.results, "transformers", arguments.model, settings)

    def expected_tokens(clip: Clip) -> list[int]:
        timed = results.value(clip, lambda _: reference().greedy_tokens(load_audio(clip.path)))
        return [token for token, _, _ in timed]

    for name in ("commands", "read-en"):
        # A language would keep Hearth to its script, which transformers cannot do.
        clips = [replace(clip, language="") for clip in read_clips(arguments.recordings / name)]
        expected = [expected_tokens(clip) for clip in clips]
        if not arguments.references_only:
            found = transcribe(arguments.hearth, arguments.model, REFERENCE_FLAGS, clips, arguments.results)
            print(f"{name}: ", end="")
            report_tokens(clips, expected, found)


def compare_whisper(arguments: argparse.Namespace) -> None:
    read = read_clips(arguments.recordings / "read-en")
    aligned = read_clips(arguments.recordings / "aligned")
    expected = ReferenceResults(arguments.model, arguments.results)
    if arguments.references_only:
        for clip in read[::VALUE_STRIDE]:
            expected.logits(clip)
        for clip in aligned:
            expected.words(clip)
        for clip in read:
            expected.tokens(clip)
        return
    report_values(arguments, expected, read[::VALUE_STRIDE])
    report_tokens(read, [expected.tokens(clip) for clip in read], run_hearth(arguments, read, "--no-timestamps"))
    report_words(arguments, expected, aligned)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--references-only", action="store_true", help="compute and keep the references' results")
    arguments = parser.parse_args()
    (compare_parakeet if is_parakeet(arguments.model) else compare_whisper)(arguments)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
