"""`transcribe --live -`."""

import json
import select
import subprocess

import pytest

from recordings import SAMPLE_RATE, load_audio, pcm_bytes

LIVE = ("transcribe", "-m", "tiny", "--live", "-")


@pytest.fixture(scope="module")
def pcm(kitchen):
    return pcm_bytes(load_audio(kitchen))


def test_a_line_comes_after_a_pause_while_the_input_is_still_open(hearth_binary, pcm):
    with subprocess.Popen([hearth_binary, *LIVE], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        # An odd size splits samples between reads.
        for at in range(0, len(pcm), 333):
            process.stdin.write(pcm[at : at + 333])
        process.stdin.write(bytes(2 * 2 * SAMPLE_RATE))
        # As from a microphone, silence keeps coming.
        with subprocess.Popen(["cat", "/dev/zero"], stdout=process.stdin) as microphone:
            line = process.stdout.readline().decode()
            microphone.kill()
        process.stdin.close()
        process.stdout.read()
    assert process.returncode == 0
    assert line.lower().startswith("turn on the kitchen lights")


@pytest.mark.parametrize("silence", [0, 2])
def test_a_burst_is_answered_though_nothing_follows_it(hearth_binary, pcm, silence):
    with subprocess.Popen([hearth_binary, *LIVE], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(pcm + bytes(2 * silence * SAMPLE_RATE))
        process.stdin.flush()
        is_answered = select.select([process.stdout], [], [], 60)[0]
        assert is_answered and b"morning" in process.stdout.readline()


def test_a_wav_header_is_obeyed_and_other_files_are_refused(hearth, ffmpeg, kitchen):
    assert (
        "kitchen lights"
        in hearth(*LIVE, input=ffmpeg("-i", kitchen, "-ar", 44100, "-ac", 2, "a.wav").read_bytes()).stdout
    )
    for name in ("a.flac", "a.mp3", "a.opus", "a.webm"):
        result = hearth(*LIVE, input=ffmpeg("-i", kitchen, name).read_bytes())
        assert result.returncode == 1 and "must be raw samples" in result.stderr


def test_the_pieces_of_text_add_up_to_the_segments(hearth, pcm):
    result = hearth(*LIVE, "--format", "jsonl", "--word-timestamps", input=(pcm + bytes(4 * SAMPLE_RATE)) * 2)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    pieces, segments = ([event for event in events if event["type"] == kind] for kind in ("text", "segment"))
    text = "".join(piece["text"] for piece in pieces)
    assert text.count("kitchen") == 2
    assert text == "".join(segment["text"] for segment in segments)
    assert text == "".join(word["word"] for segment in segments for word in segment["words"])


def test_no_input_gives_no_text(hearth):
    result = hearth(*LIVE)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("flags", [["--format", "srt"], ["-o", "out.txt"], ["--full-window"], ["other.wav"]])
def test_what_cannot_be_live_is_wrong_usage(hearth, tmp_path, flags):
    result = hearth(*LIVE, *flags, cwd=tmp_path)
    assert result.returncode == 2 and "live" in result.stderr
