"""`transcribe -m parakeet`."""

import json
import re

import numpy as np
import pytest

from recordings import SAMPLE_RATE, load_audio, pcm_bytes, read_clips
from scoring import count_errors


@pytest.fixture(scope="module")
def transcribe(hearth, parakeet):
    def run(*arguments, **settings):
        result = hearth("transcribe", "-m", "parakeet", "--format", "jsonl", *arguments, **settings)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run


@pytest.mark.parametrize("flags", [(), ("--sequential",)], ids=["speech", "sequential"])
def test_a_recording_longer_than_a_chunk_loses_no_word(transcribe, kitchen, save_wav, flags):
    audio = load_audio(kitchen)
    [found] = transcribe("--word-timestamps", *flags, save_wav(np.tile(audio, 9)))
    starts = [word["start"] for word in found["words"] if word["word"].strip() == "kitchen"]
    assert np.diff(starts) == pytest.approx([len(audio) / SAMPLE_RATE] * 8, abs=0.25)
    times = [time for word in found["words"] for time in (word["start"], word["end"])]
    assert times == sorted(times) and times[-1] <= found["duration"] == pytest.approx(
        9 * len(audio) / SAMPLE_RATE, abs=0.01
    )
    assert all(0 < word["probability"] <= 1 for word in found["words"]) and found["language"] == "english"


def test_an_offset_keeps_the_recordings_clock(transcribe, kitchen):
    def start_of_sister(*flags):
        [found] = transcribe("--word-timestamps", *flags, kitchen)
        return next(word["start"] for word in found["words"] if "sister" in word["word"])

    assert start_of_sister("--offset", "2000") == pytest.approx(start_of_sister(), abs=0.2)


@pytest.mark.parametrize("name", ["text", "srt", "vtt", "json", "csv", "lrc"])
def test_every_format(hearth, parakeet, kitchen, name):
    assert "kitchen lights" in hearth("transcribe", "-m", "parakeet", "--format", name, kitchen).stdout


def test_files_in_a_batch_give_what_each_gives_alone(transcribe, speech):
    paths = [clip.path for clip in read_clips(speech / "commands")[::12]]
    assert [found["text"] for found in transcribe(*paths)] == [transcribe(path)[0]["text"] for path in paths]


def test_commands_are_heard(transcribe, speech):
    clips = [clip for clip in read_clips(speech / "commands") if clip.path.name.startswith("home-en")]
    texts = [found["text"] for found in transcribe("-l", "en", *(clip.path for clip in clips))]
    count = count_errors(clips, texts)
    assert count.errors < 0.09 * count.units


def test_noise_and_music_give_no_text(transcribe, speech):
    found = transcribe(*(clip.path for clip in read_clips(speech / "nonspeech")))
    assert [each["text"] for each in found] == [""] * 16


@pytest.mark.parametrize("samples", [1, 159, 160, 400, 1500])
@pytest.mark.parametrize("flags", [(), ("--full-window",)], ids=["speech", "full"])
def test_a_moment_of_silence_gives_no_text(transcribe, save_wav, samples, flags):
    assert transcribe(*flags, save_wav(np.zeros(samples, np.float32)))[0]["text"] == ""


@pytest.mark.parametrize(("language", "letters"), [("fr", "a-zA-Zé"), ("ru", "а-я"), ("Greek", "α-δ")])
def test_a_language_keeps_the_text_in_its_script(hearth, seeded_parakeet, kitchen, language, letters):
    def foreign_letters(*flags):
        text = hearth("transcribe", "-m", seeded_parakeet("tdt"), *flags, kitchen).stdout
        assert re.search(f"[{letters}]", text)
        return re.sub(rf"[{letters}\s.,?7]", "", text)

    assert foreign_letters() != "" and foreign_letters("-l", language) == ""


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--translate",), "cannot translate"),
        (("-l", "ja"), "does not know 'ja', only bg, cs"),
        (("--prompt", "Lights"), "takes no prompt"),
        (("--beam-size", "3"), "no beam search"),
        (("--temperature", "0.5"), "does not sample"),
        (("--detect-language",), "cannot detect the language"),
    ],
)
def test_what_it_cannot_do_is_wrong_usage(hearth, parakeet, kitchen, flags, cause):
    result = hearth("transcribe", "-m", "parakeet", *flags, kitchen)
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr


def test_live_pieces_add_up_to_the_segments(transcribe, kitchen):
    pcm = pcm_bytes(load_audio(kitchen)) + bytes(4 * SAMPLE_RATE)
    events = transcribe("--live", "-", input=pcm * 2)
    pieces, segments = (
        "".join(each["text"] for each in events if each["type"] == kind) for kind in ("text", "segment")
    )
    assert pieces == segments and pieces.count("kitchen") == 2


def test_bench_times_its_stages(hearth, seeded_parakeet):
    result = hearth("bench", "-m", seeded_parakeet("tdt"), "--repeats", 1, "--tokens", 2, "--json", "--device", "cpu")
    assert {"encoder", "encoder_3_s", "token"} < set(json.loads(result.stdout)["milliseconds"])
