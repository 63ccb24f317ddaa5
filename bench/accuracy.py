"""Prints Hearth's word error rate, in percent, for each set of recordings under each variant of its flags.

Both sides pass through Whisper's normalisers. Japanese and Chinese count characters.

    bench/accuracy.py RECORDINGS --model base --sets read-en --variants f32 int8 'beam=--beam-size 5'
    bench/accuracy.py RECORDINGS --model parakeet --languages en fr de es pt --variants 'f32=--precision f32' int8
"""

import argparse
import shlex
import subprocess
import sys
from dataclasses import dataclass

from arguments import common_parser
from hearth_runs import REFERENCE_FLAGS, transcribe
from recordings import read_clips
from scoring import count_errors, print_header, print_row

NAMED_FLAGS = {"f32": REFERENCE_FLAGS, "int8": ()}
# Parts of a set that are also scored alone, by the start of their file names. Some models are trained on train-clean.
PARTS = {"read-en": ("test-other", "train-clean")}


@dataclass(frozen=True)
class Variant:
    name: str
    flags: tuple[str, ...]


def parse_variant(text: str) -> Variant:
    name, equals, flags = text.partition("=")
    if equals:
        return Variant(name, tuple(shlex.split(flags)))
    if name not in NAMED_FLAGS:
        raise argparse.ArgumentTypeError(f"expected {', '.join(NAMED_FLAGS)} or NAME=FLAGS, not {text!r}")
    return Variant(name, NAMED_FLAGS[name])


def score_set(arguments: argparse.Namespace, name: str) -> None:
    clips = read_clips(arguments.recordings / name)
    if arguments.languages:
        clips = [clip for clip in clips if clip.language in ("", *arguments.languages)]
    texts = []
    for variant in arguments.variants:
        transcripts = transcribe(arguments.hearth, arguments.model, variant.flags, clips, arguments.results)
        texts.append({clip: transcript["text"] for clip, transcript in zip(clips, transcripts, strict=True)})
    for part in ("", *PARTS.get(name, ())):
        chosen = [clip for clip in clips if clip.path.name.startswith(part)]
        counts = [count_errors(chosen, [by_clip[clip] for clip in chosen]) for by_clip in texts]
        print_row(f"{name} {part}".strip(), len(chosen), counts[0].units, *counts)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--sets", nargs="+", default=["read-en", "commands", "multilingual"])
    parser.add_argument("--languages", nargs="+", help="leave out speech in any other language")
    parser.add_argument(
        "--variants",
        nargs="+",
        type=parse_variant,
        default=[parse_variant(name) for name in NAMED_FLAGS],
        help="f32 (with the full window), int8 (the defaults) or NAME=FLAGS",
    )
    arguments = parser.parse_args()
    print_header("Set", "Clips", "Words", *(variant.name for variant in arguments.variants))
    for name in arguments.sets:
        score_set(arguments, name)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
