"""Whole transcripts from tiny in f32, against openai-whisper."""

import json

import numpy as np
import pytest
import whisper

from hearth_runs import REFERENCE_FLAGS, tokens_of, words_of
from recordings import SAMPLE_RATE, load_audio
from scoring import count_words_within

PROMPT = "Smart-home log, entry № 7: Zoë's café."
DECODINGS = {
    "greedy": ([], {}),
    "beam": (["--beam-size", 5], {"beam_size": 5}),
    "prompt": (["--prompt", PROMPT], {"initial_prompt": PROMPT}),
    "no-timestamps": (["--no-timestamps"], {"without_timestamps": True}),
}


@pytest.fixture
def transcribe(hearth, folder_of):
    def transcribe(path, *flags, model="tiny"):
        fixed = [*REFERENCE_FLAGS, "--no-fallback", "--format", "jsonl"]
        result = hearth("transcribe", "-m", folder_of(model), *fixed, *flags, path)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return transcribe


@pytest.fixture
def tiny(reference_of):
    return reference_of("tiny")


@pytest.fixture
def long_recording(speech, save_wav):
    audio = load_audio(speech / "long/librispeech-32-21631.mp3")[: 65 * SAMPLE_RATE]
    # Hearth clamps the mel by the maximum so far. That is the whole file's maximum if the loudest part comes first.
    audio[25 * SAMPLE_RATE :] *= 0.5
    assert whisper.log_mel_spectrogram(audio).amax(dim=0).argmax() < 3000
    return save_wav(audio)


def assert_same_segments(found, expected):
    assert tokens_of(expected)
    assert tokens_of(found) == tokens_of(expected)
    assert found["text"] == expected["text"].strip()
    for ours, theirs in zip(found["segments"], expected["segments"], strict=True):
        assert ours["tokens"] == theirs["tokens"]
        # The reference may end a segment after the audio does.
        assert ours["end"] == pytest.approx(min(theirs["end"], found["duration"]), abs=0.01)
        for field in ("seek", "start", "avg_logprob", "no_speech_prob"):
            assert ours[field] == pytest.approx(theirs[field], abs=2e-3), field


def assert_same_words(found, expected):
    ours, theirs = words_of(found), words_of(expected)
    assert theirs
    assert [word.text for word in ours] == [word.text for word in theirs]
    assert count_words_within(20, theirs, ours) >= 0.95 * len(theirs)
    probabilities = [[word["probability"] for word in transcript["words"]] for transcript in (found, expected)]
    np.testing.assert_allclose(*probabilities, atol=5e-3)


@pytest.mark.parametrize(("flags", "options"), DECODINGS.values(), ids=DECODINGS)
def test_synthesised_speech(transcribe, tiny, kitchen, flags, options):
    assert_same_segments(transcribe(kitchen, "-l", "en", *flags), tiny.transcribe(load_audio(kitchen), "en", **options))


@pytest.mark.parametrize("decoding", ["greedy", "beam"])
def test_difficult_recording(transcribe, tiny, speech, decoding):
    flags, options = DECODINGS[decoding]
    clip = speech / "read-en/test-other-2609-156975-0007.flac"
    assert_same_segments(transcribe(clip, "-l", "en", *flags), tiny.transcribe(load_audio(clip), "en", **options))


def test_english_only_model(transcribe, reference_of, kitchen):
    expected = reference_of("tiny.en").transcribe(load_audio(kitchen), "en", word_timestamps=True)
    found = transcribe(kitchen, "--word-timestamps", model="tiny.en")
    assert tokens_of(found) == tokens_of(expected)
    assert_same_words(found, expected)


def test_translation(transcribe, tiny, speech, save_wav):
    clip = save_wav(load_audio(speech / "multilingual/fleurs-de-003.ogg"))
    expected = tiny.transcribe(load_audio(clip), "de", task="translate")
    assert_same_segments(transcribe(clip, "-l", "de", "--translate"), expected)


@pytest.mark.parametrize(("name", "language"), [("fleurs-fr-002.ogg", "fr"), ("commonvoice-ja-24511055.mp3", "ja")])
def test_detected_language(transcribe, tiny, speech, save_wav, name, language):
    clip = save_wav(load_audio(speech / "multilingual" / name))
    audio = load_audio(clip)
    assert tiny.detect_language(audio) == language
    expected = tiny.transcribe(audio, language, word_timestamps=True)
    found = transcribe(clip, "--word-timestamps")
    assert found["language"].lower() == whisper.tokenizer.LANGUAGES[language]
    assert tokens_of(found) == tokens_of(expected)
    assert_same_words(found, expected)


def test_word_times(transcribe, tiny, kitchen):
    expected = tiny.transcribe(load_audio(kitchen), "en", word_timestamps=True)
    assert_same_words(transcribe(kitchen, "-l", "en", "--word-timestamps"), expected)


def test_long_recording(transcribe, tiny, long_recording):
    expected = tiny.transcribe(load_audio(long_recording), "en")
    assert len({segment["seek"] for segment in expected["segments"]}) > 2
    assert_same_segments(transcribe(long_recording, "-l", "en"), expected)


def test_word_times_of_a_long_recording(transcribe, tiny, long_recording):
    expected = tiny.transcribe(load_audio(long_recording), "en", word_timestamps=True)
    assert_same_words(transcribe(long_recording, "-l", "en", "--word-timestamps"), expected)
