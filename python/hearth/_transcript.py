"""Results. Times are seconds from the recording's start, and text keeps the space that comes before it."""

from dataclasses import dataclass
from typing import Any, Literal

Match = Literal["none", "command", "free_text", "ambiguous"]


@dataclass(frozen=True)
class Progress:
    seconds_done: float
    seconds_total: float | None


@dataclass(frozen=True)
class Word:
    text: str
    start: float
    end: float
    probability: float


@dataclass(frozen=True)
class Segment:
    text: str
    start: float
    end: float
    words: list[Word]
    tokens: list[int]
    seek: int
    temperature: float
    avg_logprob: float
    compression_ratio: float
    no_speech_prob: float
    match: Match
    intent: str
    language: str
    speaker: str


@dataclass(frozen=True)
class Transcript:
    text: str
    language: str
    language_probability: float
    translated: bool
    duration: float
    segments: list[Segment]
    windows: int
    redone_windows: int
    match: Match
    notes: list[str]
    """What a person should know: which track was taken, why there is no text, what was damaged."""


def read_segment(data: dict[str, Any]) -> Segment:
    return Segment(words=[Word(**word) for word in data.pop("words")], **data)


def read_transcript(data: dict[str, Any]) -> Transcript:
    return Transcript(segments=[read_segment(segment) for segment in data.pop("segments")], **data)
