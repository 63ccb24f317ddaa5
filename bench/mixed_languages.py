"""Joins the clips of `multilingual` in a seeded random order, and prints how many keep their language and their words.

    bench/mixed_languages.py RECORDINGS --model small --half report

A segment belongs to the clip in which its middle lies. A clip's language is that of most of its text.
"""

import bisect
import random
from collections import Counter
from dataclasses import replace

from arguments import HALVES, common_parser
from hearth_runs import transcribe
from joined import join_clips
from recordings import read_clips
from scoring import count_errors, print_header, print_row


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--languages", nargs="+", help="leave out speech in any other language")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    clips = read_clips(arguments.recordings / "multilingual")[HALVES[arguments.half]]
    clips = [clip for clip in clips if not arguments.languages or clip.language in arguments.languages]
    random.Random(arguments.seed).shuffle(clips)
    name = "-".join(["multilingual", arguments.half, str(arguments.seed), *(arguments.languages or [])])
    whole, starts = join_clips(clips, arguments.results / f"joined/{name}.wav")

    unnamed = [replace(clip, language="") for clip in clips]
    *alone, joined = transcribe(arguments.hearth, arguments.model, [], [*unnamed, whole], arguments.results)
    texts, shares = [""] * len(clips), [Counter[str]() for _ in clips]
    for segment in joined["segments"]:
        index = bisect.bisect(starts, (segment["start"] + segment["end"]) / 2) - 1
        texts[index] += segment["text"]
        shares[index][segment.get("language", "")] += len(segment["text"])
    right = sum(
        max(share, key=share.__getitem__, default="") == clip.language
        for clip, share in zip(clips, shares, strict=True)
    )

    print_header("Clips", "In the right language", "WER % joined", "WER % alone", "Languages")
    rates = count_errors(clips, texts), count_errors(clips, [transcript["text"] for transcript in alone])
    print_row(len(clips), right, *rates, len({clip.language for clip in clips}))


if __name__ == "__main__":
    main()
