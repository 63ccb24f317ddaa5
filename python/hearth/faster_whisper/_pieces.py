"""The parts of a recording that the model hears, and the way from their times back to the recording's."""

import bisect
import itertools
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from hearth._audio import SAMPLE_RATE
from hearth._errors import OptionError
from hearth._transcript import Segment as HeardSegment
from hearth.faster_whisper._types import Segment, Word

Stretch = tuple[int, int]


class Piece:
    """Stretches of a recording, in samples, that are heard joined together."""

    def __init__(self, audio: NDArray[np.float32], stretches: Sequence[Stretch]) -> None:
        self._audio = audio
        self._stretches = stretches
        self._ends = list(itertools.accumulate(end - start for start, end in stretches))

    def __len__(self) -> int:
        return self._ends[-1] if self._ends else 0

    def samples(self) -> NDArray[np.float32]:
        parts = [self._audio[start:end] for start, end in self._stretches]
        return parts[0] if len(parts) == 1 else np.concatenate([self._audio[:0], *parts])

    def _stretch_at(self, seconds: float, is_end: bool = False) -> int:
        find = bisect.bisect_left if is_end else bisect.bisect_right
        return min(find(self._ends, round(seconds * SAMPLE_RATE)), len(self._ends) - 1)

    def _restored(self, seconds: float, index: int) -> float:
        start, end = self._stretches[index]
        return round(min(max(seconds * SAMPLE_RATE + end - self._ends[index], start), end) / SAMPLE_RATE, 3)

    def restore(self, heard: HeardSegment, has_words: bool) -> Segment:
        """Its id is left at 0."""
        words = []
        for word in heard.words:
            # A word stays within one stretch, or it would last through the silence that was taken out.
            index = self._stretch_at((word.start + word.end) / 2)
            words.append(
                Word(self._restored(word.start, index), self._restored(word.end, index), word.text, word.probability)
            )
        return Segment(
            id=0,
            seek=heard.seek + self._stretches[0][0] * 100 // SAMPLE_RATE,
            start=words[0].start if words else self._restored(heard.start, self._stretch_at(heard.start)),
            end=words[-1].end if words else self._restored(heard.end, self._stretch_at(heard.end, is_end=True)),
            text=heard.text,
            tokens=heard.tokens,
            avg_logprob=heard.avg_logprob,
            compression_ratio=heard.compression_ratio,
            no_speech_prob=heard.no_speech_prob,
            words=words if has_words else None,
            temperature=heard.temperature,
        )


def clipped(times: Iterable[tuple[float, float]], length: int) -> list[Stretch]:
    """From seconds. What lies past the end is left out."""
    stretches = []
    for start, end in times:
        if not 0 <= start <= end:
            raise OptionError(f"clip_timestamps cannot run from {start} to {end}")
        stretches.append((round(start * SAMPLE_RATE), round(min(end * SAMPLE_RATE, length))))
    return [(start, end) for start, end in stretches if start < end]


def packed(stretches: Iterable[Stretch], limit: float) -> list[list[Stretch]]:
    """Groups neighbours, up to `limit` samples in each group."""
    groups: list[list[Stretch]] = []
    room = 0.0
    for start, end in stretches:
        if end - start > room:
            groups.append([])
            room = limit
        groups[-1].append((start, end))
        room -= end - start
    return groups
