"""Reads SRT, and checks its cues against subtitlers' limits for Latin scripts. Times are milliseconds."""

import re
from collections import Counter
from dataclasses import dataclass

LINE_LENGTH, MIN_DURATION, MAX_DURATION, MIN_GAP = 42, 834, 7000, 83
# A word that has more silence than this on a side cannot join the cue there.
MAX_JOINED_PAUSE = 1500


@dataclass(frozen=True)
class Cue:
    start: int
    end: int
    lines: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.lines)

    @property
    def characters_per_second(self) -> float:
        return 1000 * len(self.text) / (self.end - self.start)


def read_srt(text: str) -> list[Cue]:
    def milliseconds(time: str) -> int:
        hours, minutes, seconds, rest = map(int, re.split("[:,]", time))
        return ((hours * 60 + minutes) * 60 + seconds) * 1000 + rest

    blocks = [block.splitlines() for block in text.split("\n\n") if block.strip()]
    return [Cue(milliseconds(lines[1][:12]), milliseconds(lines[1][-12:]), lines[2:]) for lines in blocks]


def could_join(first: Cue, second: Cue) -> bool:
    words = f"{first.text} {second.text}".split()
    halves = [(" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(len(words))]
    fits = any(max(map(len, half)) <= LINE_LENGTH for half in halves)
    return fits and second.end - first.start <= MAX_DURATION and second.start - first.end <= MAX_JOINED_PAUSE


def count_faults(cues: list[Cue]) -> Counter[str]:
    faults = Counter[str]()
    for index, cue in enumerate(cues):
        before, after = cues[max(0, index - 1) : index], cues[index + 1 : index + 2]
        joinable = [could_join(each, cue) for each in before] + [could_join(cue, each) for each in after]
        faults["too much text"] += len(cue.lines) > 2 or max(map(len, cue.lines)) > LINE_LENGTH
        faults["too brief"] += cue.end - cue.start < MIN_DURATION
        faults["too long"] += cue.end - cue.start > MAX_DURATION
        faults["no gap"] += any(each.start - cue.end < MIN_GAP for each in after)
        faults["lone word"] += " " not in cue.text and any(joinable)
    return faults
