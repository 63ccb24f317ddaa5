"""What the default windowing does with silence, noise, quiet speech, short clips and hours of audio."""

import json
import subprocess

import numpy as np
import pytest

from recordings import SAMPLE_RATE, load_audio, pcm_bytes, read_clips


def silence(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


@pytest.fixture
def transcribe(hearth):
    def transcribe(*args, model="tiny"):
        result = hearth("transcribe", "-m", model, "--format", "jsonl", *args)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return transcribe


@pytest.fixture(scope="module")
def spoken(kitchen):
    return load_audio(kitchen)


def test_silence_hiss_and_hum_give_no_text(transcribe, save_wav):
    hiss = np.random.default_rng(0).normal(0, 1, 20 * SAMPLE_RATE)
    hum = 0.3 * np.sin(2 * np.pi * 100 * np.arange(len(hiss)) / SAMPLE_RATE)
    sounds = [silence(40), 0.001 * hiss, 0.2 * hiss, hum]
    paths = [save_wav(sound, f"{index}.wav") for index, sound in enumerate(sounds)]
    assert [transcript["text"] for transcript in transcribe(*paths)] == [""] * len(sounds)


def test_real_noise_and_music_give_no_text(transcribe, speech):
    paths = [clip.path for clip in read_clips(speech / "nonspeech")]
    assert [transcript["text"] for transcript in transcribe(*paths)] == [""] * len(paths)


def test_silence_has_no_language(hearth, save_wav):
    path = save_wav(silence(3))
    result = hearth("transcribe", "-q", "-m", "tiny", "--detect-language", path)
    assert (result.returncode, result.stderr) == (1, f"hearth: {path}: no speech to tell the language from\n")


def test_quiet_speech_is_kept_also_after_loud_speech(transcribe, save_wav, spoken):
    quiet = spoken / 100
    alone, after = transcribe(save_wav(quiet, "a.wav"), save_wav(np.concatenate([spoken, silence(4), quiet]), "b.wav"))
    for word in ("kitchen", "morning"):
        assert (alone["text"].count(word), after["text"].count(word)) == (1, 2)


@pytest.mark.parametrize("flags", [[], ["--sequential"], ["--full-window"]])
def test_a_clip_of_300_ms(transcribe, save_wav, spoken, flags):
    start = np.flatnonzero(np.abs(spoken) > 0.02)[0]
    clip = save_wav(spoken[start : start + round(0.3 * SAMPLE_RATE)])
    [transcript] = transcribe("-l", "en", *flags, clip, model="base")
    assert transcript["text"].lower().strip(".") == "turn"
    assert transcript["segments"][-1]["end"] <= transcript["duration"] == 0.3


@pytest.mark.parametrize("model", ["tiny", "base"])
@pytest.mark.parametrize("seconds", [1.5, 2, 3])
def test_a_short_window_hears_a_command_without_being_redone(hearth, kitchen, model, seconds):
    result = hearth("transcribe", "-m", model, "-l", "en", "-d", f"{seconds}s", "--timings", kitchen)
    assert result.stdout.lower().startswith("turn on the kitchen lights")
    assert json.loads(result.stderr.splitlines()[-1])["redone_windows"] == 0


def test_cues_keep_to_the_speech_over_hours(hearth_binary, spoken):
    loud = np.flatnonzero(np.abs(spoken) > 0.02) / SAMPLE_RATE
    # An odd length, so that each repeat meets the detector's steps and the mel's frames differently.
    period = np.concatenate([silence(1), spoken, silence(1800.0123)])
    repeats, seconds = 5, len(period) / SAMPLE_RATE
    command = [hearth_binary, "transcribe", "-m", "tiny", "--format", "jsonl", "--live", "-"]
    output = subprocess.run(command, input=pcm_bytes(period) * repeats, capture_output=True, check=True).stdout
    cues = [event for event in map(json.loads, output.splitlines()) if event["type"] == "segment"]
    times = [time for cue in cues for time in (cue["start"], cue["end"])]
    assert times == sorted(times)
    for repeat in range(repeats):
        own = [time - repeat * seconds - 1 for time in times if time // seconds == repeat]
        assert own[0] == pytest.approx(loud[0], abs=0.1)
        assert own[-1] == pytest.approx(loud[-1], abs=0.3)
