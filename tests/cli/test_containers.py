"""Times, tracks and channels are a player's, from a file or a pipe."""

import json
import os
import struct

import pytest

PICTURE = ("-f", "lavfi", "-i", "color=s=32x32:r=5:d=40")


@pytest.fixture(params=["file", "pipe"])
def transcribe(request, hearth):
    def run(path, *flags, status=0):
        source = {"file": (path, None), "pipe": ("-", path.read_bytes())}[request.param]
        result = hearth("transcribe", "-q", "-m", "tiny", "--format", "json", *flags, source[0], input=source[1])
        assert result.returncode == status, result.stderr
        return {**json.loads(result.stdout or "{}"), "log": result.stderr}

    return run


@pytest.mark.parametrize(
    ("name", "codec", "delay"),
    [
        ("a.mkv", "aac", 5),
        ("a.mp4", "aac", 5),
        ("a.ts", "aac", 8),
        ("a.ts", "mp2", 25),
        ("a.flv", "aac", 25),
        ("a.mpg", "mp2", 12),
    ],
)
def test_audio_that_starts_late_keeps_its_time(transcribe, ffmpeg, kitchen, name, codec, delay):
    late = ffmpeg(*PICTURE, "-itsoffset", delay, "-i", kitchen, "-r", 25, "-ar", 44100, "-c:a", codec, name)
    first = transcribe(late)["segments"][0]
    assert "kitchen" in first["text"] and first["start"] == pytest.approx(delay + 0.1, abs=0.25)


def test_a_broadcast_clock_neither_starts_nor_jumps_in_the_transcript(transcribe, ffmpeg, kitchen, tmp_path):
    parts = [ffmpeg("-i", kitchen, "-output_ts_offset", clock, f"{clock}.ts") for clock in (40000, 41000, 100)]
    (tmp_path / "spliced.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert transcribe(tmp_path / "spliced.ts")["duration"] == pytest.approx(
        3 * transcribe(kitchen)["duration"], abs=0.5
    )


@pytest.mark.parametrize("name", ["gap.mkv", "gap.ts"])
def test_a_gap_stays_a_gap(transcribe, ffmpeg, kitchen, name):
    twice = ffmpeg("-i", kitchen, "-i", kitchen, "-filter_complex", "[1]adelay=25000[b];[0][b]amix", "twice.wav")
    gap = ffmpeg(*PICTURE, "-i", twice, "-af", "aselect='not(between(t,10,24))'", "-c:a", "aac", name)
    starts = [segment["start"] for segment in transcribe(gap)["segments"] if "kitchen" in segment["text"]]
    assert starts == pytest.approx([0.1, 25.1], abs=0.3)


@pytest.mark.parametrize("second", [("-ac", 2, "b.opus"), ("b.opus",), ("-c:a", "flac", "b.ogg")])
def test_every_link_of_a_chain_is_heard(transcribe, ffmpeg, kitchen, tmp_path, second):
    links = ffmpeg("-i", kitchen, "-t", 1.6, "a.opus"), ffmpeg("-i", kitchen, *second)
    (tmp_path / "chain.opus").write_bytes(b"".join(link.read_bytes() for link in links))
    result = transcribe(tmp_path / "chain.opus")
    assert "morning" in result["text"]
    assert result["duration"] == pytest.approx(1.6 + transcribe(kitchen)["duration"], abs=0.1)


def test_samples_past_a_stale_length_are_heard_and_metadata_is_not(transcribe, ffmpeg, kitchen, tmp_path):
    whole = ffmpeg("-i", kitchen, "whole.wav").read_bytes()
    size_at = whole.index(b"data") + 4
    (tmp_path / "stale.wav").write_bytes(whole[:size_at] + struct.pack("<I", 32000) + whole[size_at + 4 :])
    (tmp_path / "tagged.wav").write_bytes(whole + b"id3 " + struct.pack("<I", 64000) + b"x" * 64000)
    stale, tagged = transcribe(tmp_path / "stale.wav"), transcribe(tmp_path / "tagged.wav")
    assert "morning" in stale["text"] and "too short a length" in stale["log"]
    assert tagged["duration"] == stale["duration"] and tagged["log"] == ""


@pytest.mark.parametrize(
    "pan", ["stereo|c0=c0|c1=-1*c0", "7.1|LFE=c0", "5.1|BR=c0", "quad|c0=c0|c1=-1*c0|c2=-1*c0|c3=c0"]
)
def test_speech_on_any_channel_survives_the_mix(transcribe, ffmpeg, kitchen, pan):
    assert "kitchen lights" in transcribe(ffmpeg("-i", kitchen, "-af", f"pan={pan}", "a.wav"))["text"]


@pytest.fixture
def film(ffmpeg, kitchen):
    """Silence, the example's start tagged German, and its end tagged French."""
    inputs = ["-f", "lavfi", "-i", "anullsrc=d=3", "-t", 1.6, "-i", kitchen, "-ss", 4, "-i", kitchen]
    tags = ["-metadata:s:a:1", "language=ger", "-metadata:s:a:2", "language=eng", "-metadata:s:a:2", "title=A\nB"]
    return ffmpeg(*inputs, "-map", 0, "-map", 1, "-map", 2, *tags, "-c:a", "flac", "film.mkv")


@pytest.mark.parametrize(
    ("flags", "word"), [(["--track", 2], "kitchen"), (["--track", "de"], "kitchen"), (["-l", "en"], "morning")]
)
def test_a_track_is_chosen_by_number_or_language(transcribe, film, flags, word):
    assert word in transcribe(film, *flags)["text"]


def test_a_track_without_speech_gives_way_and_says_so(transcribe, film):
    result = transcribe(film)
    assert result["notes"] == ["no text in track 1: the audio is silent", "transcribed track 2 (ger), of 3 tracks"]
    assert "kitchen" in result["text"] and all(note in result["log"] for note in result["notes"])
    assert transcribe(film, "--track", 1)["text"] == ""


def test_tracks_are_listed_and_an_absent_one_is_named(hearth, transcribe, film):
    assert (
        hearth("transcribe", "--list-tracks", film).stdout.splitlines()[2]
        == "track 3 (eng, A B): flac, 1 channel, 16000 Hz"
    )
    assert "no track 'fr': it has track 1, track 2 (ger)" in transcribe(film, "--track", "fr", status=1)["log"]
    assert "no channel 2" in transcribe(film, "--track", 2, "--channel", 2, status=1)["log"]


def test_one_channel_is_heard_alone(transcribe, ffmpeg, kitchen):
    right = ffmpeg("-i", kitchen, "-af", "pan=stereo|c1=c0", "right.wav")
    assert (
        "silent" in transcribe(right, "--channel", 1)["log"] and "kitchen" in transcribe(right, "--channel", 2)["text"]
    )


def test_speakers_keep_their_own_words(transcribe, interview):
    segments = transcribe(interview, "--diarize", "-l", "en")["segments"]
    assert [(each["speaker"], "sister" in each["text"]) for each in segments] == [
        ("A", False),
        ("B", True),
        ("A", False),
    ]


def test_tracks_are_speakers_too_but_one_sound_is_not(transcribe, ffmpeg, film, kitchen):
    segments = transcribe(film, "--diarize", "--track", "2,3", "-l", "en")["segments"]
    assert {each["speaker"] for each in segments if "morning" in each["text"]} == {"B"}
    for mixed in (kitchen, ffmpeg("-i", kitchen, "-ac", 2, "stereo.mp3")):
        assert "all sound is mixed" in transcribe(mixed, "--diarize", status=1)["log"]


@pytest.mark.parametrize(
    ("name", "label"), [("text", "\nB: "), ("vtt", "\n<v B>"), ("srt", "\n[B] "), ("csv", ',"B","')]
)
def test_every_format_labels_speakers(hearth, interview, name, label):
    assert label in hearth("transcribe", "-m", "tiny", "-l", "en", "--diarize", "--format", name, interview).stdout


def test_a_pipe_in_a_folder_is_skipped(hearth, kitchen, tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    (tmp_path / "real.flac").symlink_to(kitchen)
    result = hearth("transcribe", "-m", "tiny", tmp_path)
    assert result.returncode == 0 and "kitchen" in result.stdout and "pipe.wav: skipped" in result.stderr
