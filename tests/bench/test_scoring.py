from pathlib import Path

import pytest

from recordings import Clip, Word
from scoring import ErrorCount, count_errors, count_words_within, word_time_errors


@pytest.mark.parametrize(
    ("language", "said", "written", "expected"),
    [
        ("en", "MISTER CROW PAID TWENTY DOLLARS", "Mr. Crow paid $20.", ErrorCount(0, 4)),
        ("en", "turn on the light", "turn the lights off", ErrorCount(3, 4)),
        ("en", "turn on the light", "", ErrorCount(4, 4)),
        ("fr", "Allume la lumière !", "allume la lumiere", ErrorCount(1, 3)),
        ("ja", "今日は、晴れ。", "今日 は雨", ErrorCount(2, 5)),
        ("", "", "Thank you.", ErrorCount(2, 0)),
    ],
)
def test_errors_are_counted_after_normalising(language, said, written, expected):
    assert count_errors([Clip(Path("clip.flac"), language, 1, said)], [written]) == expected


def test_word_times_pair_only_words_spelt_alike():
    expected = [Word("turn", 0, 0.3), Word("on", 0.3, 0.5), Word("lights", 0.5, 1)]
    found = [Word("Turn", 0.02, 0.32), Word("off", 0.3, 0.4), Word("the", 0.4, 0.5), Word("lights.", 0.5, 1.04)]
    assert word_time_errors(expected, found) == [(20, 20), (0, 40)]
    assert count_words_within(20, expected, found) == 1
