import subprocess
import sys
import threading

import numpy as np
import pytest

from hearth.faster_whisper import (
    BatchedInferencePipeline,
    WhisperModel,
    decode_audio,
    download_model,
    format_timestamp,
    tokenizer,
)
from hearth.faster_whisper.utils import original_name
from hearth.faster_whisper.vad import VadOptions, find_speech
from served import wait_for


@pytest.fixture(scope="module")
def model():
    return WhisperModel("Systran/faster-whisper-tiny", device="cpu", compute_type="int8")


@pytest.fixture(params=["sequential", "batched"])
def transcribe(request, model):
    return (model if request.param == "sequential" else BatchedInferencePipeline(model)).transcribe


def text_of(segments):
    return "".join(segment.text for segment in segments)


def test_segments_words_and_language(transcribe, kitchen):
    segments, info = transcribe(str(kitchen), word_timestamps=True)
    assert (info.language, info.language_probability) == info.all_language_probs[0] and info.language == "en"
    assert sum(probability for _, probability in info.all_language_probs) == pytest.approx(1, abs=1e-3)
    assert info.duration == pytest.approx(7.7, abs=0.1) and info.transcription_options.beam_size == 5
    segments = list(segments)
    assert "kitchen lights" in text_of(segments) and segments[0].id == 1
    for segment in segments:
        assert segment.text == "".join(word.word for word in segment.words)
        assert (segment.start, segment.end) == (segment.words[0].start, segment.words[-1].end)


def test_times_are_the_recordings_after_silence_is_taken_out(transcribe, samples):
    audio = np.concatenate([np.zeros(20 * 16000), samples[:56000], np.zeros(40 * 16000), samples[61000:]])
    segments, info = transcribe(audio, vad_filter=True, word_timestamps=True)
    starts = {word.word.strip(" .,").lower(): word.start for segment in segments for word in segment.words}
    assert 20 < starts["kitchen"] < 21.5 and 65 < starts["sister"] < 67 and info.duration_after_vad < 10


def test_clips_are_heard_alone(model, samples):
    for segments, _ in [
        model.transcribe(samples, clip_timestamps="3.8"),
        model.transcribe(samples, clip_timestamps=[3.8, 100]),
        BatchedInferencePipeline(model).transcribe(samples, clip_timestamps=[{"start": 3.8, "end": 7.7}]),
    ]:
        first, *rest = segments
        assert first.start >= 3.8 and "sister" in text_of([first, *rest]) and "kitchen" not in first.text


def test_batches_come_in_order(model, samples):
    audio = np.tile(np.concatenate([samples, np.zeros(16000)]), 12)
    segments = list(BatchedInferencePipeline(model).transcribe(audio, batch_size=3, chunk_length=9, beam_size=1)[0])
    assert text_of(segments).count("kitchen") == 12 and [each.id for each in segments] == [*range(1, len(segments) + 1)]
    assert all(a.end <= b.start and a.end - a.start <= 9 for a, b in zip(segments, segments[1:], strict=False))


def test_prompts_and_the_task_change_the_text(transcribe, samples):
    for argument in ("initial_prompt", "hotwords"):
        assert "kitchen" not in text_of(
            transcribe(samples, **{argument: "TURN OFF THE KITCHEN LIGHTS. SET A TIMER."})[0]
        )
    assert "kitchen" in text_of(transcribe(samples, language="fr", task="translate")[0])


def test_no_audio_gives_no_segments(transcribe):
    assert list(transcribe(np.zeros(0, np.float32))[0]) == []


def test_work_starts_when_segments_are_read_and_stops_when_they_are_dropped(transcribe, samples):
    threads = threading.active_count()
    segments, _ = transcribe(np.tile(samples, 100), language="en")
    assert threading.active_count() == threads
    assert "kitchen" in next(segments).text and threading.active_count() > threads
    del segments
    assert wait_for(lambda: threading.active_count() == threads, seconds=10)


def test_a_script_that_reads_one_segment_ends(kitchen, script_environment):
    script = """
import sys, numpy
from hearth.faster_whisper import WhisperModel, decode_audio
segments, _ = WhisperModel("tiny").transcribe(numpy.tile(decode_audio(sys.argv[1]), 2000))
print(next(segments).text)
"""
    result = subprocess.run(
        [sys.executable, "-c", script, kitchen], env=script_environment, capture_output=True, timeout=60
    )
    assert (result.returncode, result.stderr) == (0, b"") and b"kitchen" in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        {"patience": 2},
        {"length_penalty": 0.5},
        {"repetition_penalty": 1.1},
        {"no_repeat_ngram_size": 3},
        {"prompt_reset_on_temperature": 0.1},
        {"prefix": "Turn"},
        {"suppress_blank": False},
        {"suppress_tokens": [-1, 11]},
        {"max_initial_timestamp": 5},
        {"max_new_tokens": 10},
        {"hallucination_silence_threshold": 2},
        {"initial_prompt": [1, 2]},
        {"task": "summarise"},
        {"chunk_length": 60},
        {"append_punctuations": ".", "word_timestamps": True},
        {"language": "xx"},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_what_is_not_honoured_raises_at_once(transcribe, samples, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        transcribe(samples, **arguments)


@pytest.mark.parametrize("temperature", [[], [0, 0.5, 0.6], [0, 0.2], [1, 0]])
def test_uneven_temperatures_raise(model, samples, temperature):
    with pytest.raises(ValueError, match="temperature"):
        model.transcribe(samples, temperature=temperature)


@pytest.mark.parametrize(
    "arguments",
    [{"device": "cuda"}, {"device_index": 1}, {"compute_type": "int16"}, {"revision": "v1"}, {"flash_attention": True}],
)
def test_a_model_that_would_differ_is_refused(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        WhisperModel("tiny", **arguments)


def test_downloads_keep_to_the_named_cache(tmp_path):
    with pytest.raises(OSError, match="forbids a download"):
        WhisperModel("tiny", download_root=tmp_path, local_files_only=True)
    folder = download_model("tiny", output_dir=tmp_path / "copy", local_files_only=True)
    assert not (tmp_path / "copy/model.safetensors").is_symlink() and "de" in WhisperModel(folder).supported_languages


@pytest.mark.parametrize(
    ("name", "original"),
    [
        ("Systran/faster-distil-whisper-large-v3", "distil-large-v3"),
        ("rhasspy/faster-whisper-tiny-int8", "tiny"),
        ("distil-whisper/distil-large-v3.5-ct2", "distil-large-v3.5"),
        ("someone/faster-whisper-small", "someone/faster-whisper-small"),
    ],
)
def test_known_conversions_mean_their_originals(name, original):
    assert original_name(name) == original


def test_the_languages_are_whispers(model):
    from whisper.tokenizer import LANGUAGES

    assert set(tokenizer._LANGUAGE_CODES) == set(LANGUAGES) == {*model.supported_languages, "yue"}


def test_stereo_is_split(save_wav, ffmpeg, samples):
    sides = save_wav(samples, "left.wav"), save_wav(samples[::-1], "right.wav")
    with ffmpeg("-i", sides[0], "-i", sides[1], "-filter_complex", "amerge", "both.wav").open("rb") as file:
        left, right = decode_audio(file, split_stereo=True)
    assert np.array_equal(left, samples) and np.array_equal(right, samples[::-1])


@pytest.mark.parametrize(
    ("steps", "options", "expected"),
    [
        ("..##-.#.....##......", {}, [(2, 7), (12, 14)]),
        ("..##-.#.....##......", {"min_speech_duration_ms": 70}, [(2, 7)]),
        ("..##-.#.....##......", {"speech_pad_ms": 96}, [(0, 9.5), (9.5, 17)]),
        ("..##-.#.....##......", {"min_silence_duration_ms": 32, "neg_threshold": 0.45}, [(2, 4), (6, 7), (12, 14)]),
        ("###....###########.", {"max_speech_duration_s": 0.32}, [(0, 3), (7, 17), (17, 19)]),
        ("--..", {}, []),
    ],
)
def test_each_vad_option_counts(steps, options, expected):
    probabilities = [{".": 0, "-": 0.4, "#": 0.9}[step] for step in steps]
    given = VadOptions(**{"min_silence_duration_ms": 160, "speech_pad_ms": 0} | options)
    assert [(a / 512, b / 512) for a, b in find_speech(probabilities, 512 * len(steps), given)] == expected


def test_times_are_formatted():
    assert [format_timestamp(61.5), format_timestamp(3599.9996, decimal_marker=",")] == ["01:01.500", "01:00:00,000"]
