"""Prints what listing rare words as names does to their errors, to those of other words, and to the time.

    bench/names.py RECORDINGS --model parakeet --half report

Each clip of read-en/biasing.tsv is sent with its own rare words among 100 others, and then among 1,000. A name that
was not said but appears is a false one. Rewards were chosen on the half "tune".
"""

import json
import random
import re
import time
from collections import Counter

import jiwer

from arguments import HALVES, common_parser
from recordings import read_clips, read_table
from scoring import print_header, print_row
from served import serve


def plain_words(text: str) -> list[str]:
    """In LibriSpeech's spelling. Whisper's normaliser would change the rare words themselves."""
    titles = {"mr": "mister", "mrs": "missus", "dr": "doctor", "st": "saint"}
    words = (word.strip("'") for word in re.findall(r"[\w']+", text.lower().replace("’", "'")))
    return [titles.get(word, word) for word in words if word]


def count_by_kind(reference: str, text: str, rare: set[str], listed: set[str]) -> Counter[str]:
    """An inserted word counts against the rare words if it is listed, as in Le and others' B-WER."""
    expected, found = plain_words(reference), plain_words(text)
    counts = Counter("rare" if word in rare else "other" for word in expected)
    counts["false"] = sum(word in listed and word not in expected for word in found)
    for edit in jiwer.process_words(" ".join(expected), " ".join(found)).alignments[0]:
        if edit.type == "insert":
            counts.update(
                "rare errors" if word in listed else "other errors"
                for word in found[edit.hyp_start_idx : edit.hyp_end_idx]
            )
        elif edit.type != "equal":
            counts.update(
                "rare errors" if word in rare else "other errors"
                for word in expected[edit.ref_start_idx : edit.ref_end_idx]
            )
    return counts


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--sizes", nargs="+", type=int, default=[0, 100, 1000], help="other names in each list")
    parser.add_argument("--show", action="store_true", help="print each text that has an error in a name")
    arguments = parser.parse_args()
    clips = {clip.path.name: clip for clip in read_clips(arguments.recordings / "read-en")}
    rows = read_table(arguments.recordings / "read-en/biasing.tsv")
    spoken = {word for clip in clips.values() for word in plain_words(clip.text)}
    unspoken = sorted({word for row in rows for word in json.loads(row["list"])} - spoken)

    print_header("Other names", "Rare words", "Their errors", "Other words' WER %", "False names", "Seconds")
    with serve(arguments.hearth, ["-m", arguments.model]) as server:
        for size in arguments.sizes:
            counts, start = Counter[str](), time.monotonic()
            for row in rows[HALVES[arguments.half]]:
                clip = clips[row["file"]]
                names = [*json.loads(row["list"]), *random.Random(row["file"]).sample(unspoken, max(0, size - 100))]
                text = server.upload(clip.path.read_bytes(), language="en", keywords=names if size else []).json["text"]
                own = count_by_kind(clip.text, text, set(json.loads(row["rare_words"])), set(names))
                if arguments.show and (own["rare errors"] or own["false"]):
                    print(f"  {row['rare_words']} {[word for word in plain_words(text) if word in names]}: {text}")
                counts += own
            others, seconds = 100 * counts["other errors"] / counts["other"], time.monotonic() - start
            print_row(
                size or "no list",
                counts["rare"],
                counts["rare errors"],
                f"{others:.2f}",
                counts["false"],
                f"{seconds:.1f}",
            )


if __name__ == "__main__":
    main()
