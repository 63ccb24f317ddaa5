"""Error rates of transcripts, errors of word times, and the tables that show them."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import jiwer
from whisper.normalizers import BasicTextNormalizer, EnglishTextNormalizer

from recordings import Clip, Word

SCORED_BY_CHARACTER = {"ja", "zh"}

english_normalizer = cache(EnglishTextNormalizer)


def scored_units(text: str, language: str) -> list[str]:
    """The normalised words of a text, or its characters in a language written without spaces."""
    normalizer = english_normalizer() if language == "en" else BasicTextNormalizer()
    words: list[str] = normalizer(text).split()
    return list("".join(words)) if language in SCORED_BY_CHARACTER else words


@dataclass(frozen=True)
class ErrorCount:
    errors: int
    units: int

    def __str__(self) -> str:
        # Where nothing is said there is no rate, and every error is an invented word.
        return f"{100 * self.errors / self.units:.2f}" if self.units else f"{self.errors} words"


def count_errors(clips: Sequence[Clip], texts: Sequence[str]) -> ErrorCount:
    errors = units = 0
    for clip, text in zip(clips, texts, strict=True):
        expected, found = scored_units(clip.text, clip.language), scored_units(text, clip.language)
        if expected:
            edits = jiwer.process_words(" ".join(expected), " ".join(found))
            errors += edits.substitutions + edits.deletions + edits.insertions
        else:
            errors += len(found)
        units += len(expected)
    return ErrorCount(errors, units)


def word_time_errors(expected: Sequence[Word], found: Sequence[Word]) -> list[tuple[int, int]]:
    """Milliseconds between the starts, and between the ends, of the words that both sides spell alike."""
    spellings = [[re.sub(r"\W", "", word.text.lower()) for word in words] for words in (expected, found)]
    blocks = difflib.SequenceMatcher(None, spellings[0], spellings[1], autojunk=False).get_matching_blocks()
    pairs = [(expected[block.a + i], found[block.b + i]) for block in blocks for i in range(block.size)]
    return [(round(1000 * abs(a.start - b.start)), round(1000 * abs(a.end - b.end))) for a, b in pairs]


def count_words_within(milliseconds: int, expected: Sequence[Word], found: Sequence[Word]) -> int:
    """How many of the expected words were found with both ends that close."""
    return sum(max(ends) <= milliseconds for ends in word_time_errors(expected, found))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))
