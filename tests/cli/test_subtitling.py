"""Default cues, word times, and `hearth align`."""

import json

import numpy as np
import pytest

from cues import count_faults, read_srt
from hearth_runs import words_of
from joined import join_clips
from recordings import Word, read_clips, read_word_times
from scoring import word_time_errors

SCRIPT = [
    "TURN ON the kitchen lights, and set a timer for ten minutes.",
    "After that,",
    "remind me to call my sister tomorrow!",
]


@pytest.fixture
def align(hearth, kitchen, tmp_path):
    def run(script, *flags):
        (tmp_path / "script.txt").write_bytes(script if isinstance(script, bytes) else script.encode())
        return hearth("align", "-q", "-m", "tiny", *flags, kitchen, tmp_path / "script.txt")

    return run


def test_default_cues_keep_the_limits_and_every_word(hearth, speech):
    def output(*flags):
        return hearth(
            "transcribe", "-m", "tiny", "-d", "90s", *flags, speech / "long/librispeech-7312-92432.opus"
        ).stdout

    cues = read_srt(output("--format", "srt"))
    assert not +count_faults(cues)
    assert " ".join(cue.text for cue in cues).split() == output().split()
    raw = output("--format", "srt", "--raw-segments")
    assert count_faults(read_srt(raw))["too much text"] > 0 and raw == output("--format", "srt", "--max-len", 0)


@pytest.mark.parametrize(
    ("model", "flags", "share"), [("base", [], 0.88), ("base", ["--sequential"], 0.85), ("parakeet", [], 0.68)]
)
def test_word_boundaries_are_within_100_ms_of_a_forced_aligners(hearth, speech, tmp_path, model, flags, share):
    clips, times = read_clips(speech / "aligned")[:6], read_word_times(speech / "aligned")
    whole, starts = join_clips(clips, tmp_path / "joined.wav")
    expected = [
        Word(w.text, w.start + at, w.end + at)
        for clip, at in zip(clips, starts, strict=False)
        for w in times[clip.path.name]
    ]
    result = hearth("transcribe", "-m", model, "--format", "json", "--word-timestamps", *flags, whole.path)
    errors = np.array(word_time_errors(expected, words_of(json.loads(result.stdout))))
    assert len(errors) > 80 and np.mean(errors <= 100) >= share


def test_a_format_that_is_not_written_is_refused(hearth, kitchen, tmp_path):
    result = hearth("transcribe", "-m", "tiny", "-o", tmp_path / "talk.ass", kitchen)
    assert result.returncode == 2 and "does not write .ass" in result.stderr
    hearth("transcribe", "-m", "tiny", "-o", tmp_path / "TALK.SRT", kitchen)
    assert "-->" in (tmp_path / "TALK.SRT").read_text()


def test_a_script_keeps_its_words_and_gets_their_times(align):
    result = align("\n".join(SCRIPT), "--raw-segments")
    cues = read_srt(result.stdout)
    assert [cue.text for cue in cues] == SCRIPT and result.stderr == ""
    assert [cue.start for cue in cues] == pytest.approx([0, 4040, 5050], abs=200)
    assert align(b"\xef\xbb\xbf" + "\r\n\r\n".join(SCRIPT).encode(), "--raw-segments").stdout == result.stdout


def test_a_passage_that_the_audio_lacks_is_reported_and_not_timed(align):
    extra = "Nobody ever said this line aloud."
    result = align("\n".join([SCRIPT[0], extra, *SCRIPT[1:]]), "--format", "json")
    document = json.loads(result.stdout)
    assert [(each["line"], each["text"]) for each in document["missing"]] == [(2, extra)]
    assert document["text"] == " ".join(SCRIPT) and "script.txt:2: not in the audio" in result.stderr


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("Four score and seven years ago our fathers brought forth a new nation.", 1, "none of it was heard"),
        (" \n", 2, "has no words"),
        ("1\n00:00:01,000 --> 00:00:02,000\nHello", 2, "times of subtitles"),
    ],
)
def test_a_wrong_script_is_refused(align, script, status, message):
    result = align(script)
    assert (result.returncode, result.stdout) == (status, "") and message in result.stderr


def test_the_script_is_never_overwritten(align, tmp_path):
    assert "would overwrite" in align(SCRIPT[0], "--format", "srt", "-o", tmp_path / "script.txt").stderr
