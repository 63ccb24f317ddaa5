"""What `transcribe` reads, its flags, and what it does with bad input."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

KITCHEN = Path(__file__).resolve().parents[2] / "examples/kitchen.flac"


@pytest.fixture
def transcribe(hearth, tmp_path):
    return lambda *args, **settings: hearth("transcribe", "-m", "tiny", *args, cwd=tmp_path, **settings)


def objects(result, status=0):
    assert result.returncode == status, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_plain_text_is_all_that_is_printed(transcribe):
    result = transcribe(KITCHEN)
    assert result.returncode == 0
    assert result.stdout.lower().startswith("turn on the kitchen lights") and result.stdout.endswith("morning.\n")


def test_every_real_format(transcribe, speech):
    rows = [row.split("\t") for row in (speech / "formats/manifest.tsv").read_text().splitlines()[1:]]
    paths = [str(speech / "formats" / name) for name, *_ in rows]
    transcripts = objects(transcribe("-l", "en", "--no-fallback", "--format", "jsonl", *paths))
    assert [transcript["file"] for transcript in transcripts] == paths
    for transcript, (name, _, seconds, _) in zip(transcripts, rows, strict=True):
        assert transcript["duration"] == pytest.approx(float(seconds), abs=0.03), name
        assert not name.startswith("speech-") or "wizard" in transcript["text"].lower(), name


def test_standard_input_with_offset_and_duration(transcribe):
    result = transcribe("-", "-ot", "3500", "-d", "4s", "--format", "jsonl", input=KITCHEN.read_bytes())
    [transcript] = objects(result)
    assert (transcript["file"], transcript["duration"], transcript["language"]) == ("-", 4, "english")
    assert "sister" in transcript["text"] and "kitchen" not in transcript["text"]
    assert transcript["segments"][0]["start"] >= 3.5
    assert "words" not in transcript


def test_an_offset_past_the_end_names_the_file(transcribe):
    result = transcribe("-q", "--offset", "1m", KITCHEN)
    assert result.returncode == 1 and result.stderr.startswith(
        f"hearth: {KITCHEN}: the offset of 60 s lies past its end"
    )


def test_detect_language(transcribe):
    assert transcribe("-dl", KITCHEN).stdout == "en\n"


def test_values_and_file_names_that_look_like_flags(transcribe, tmp_path):
    for name in ("a.flac", "-osrt"):
        shutil.copy(KITCHEN, tmp_path / name)
    result = transcribe("-d", "300", "--format", "jsonl", "--prompt", "-otxt", "-o", "-oj", "a.flac", "--", "-osrt")
    assert result.returncode == 0, result.stderr
    assert sorted(os.listdir(tmp_path)) == ["-oj", "-osrt", "a.flac"]
    assert [json.loads(line)["file"] for line in (tmp_path / "-oj").read_text().splitlines()] == ["a.flac", "-osrt"]


def test_whisper_cli_decoding_flags(transcribe):
    flags = "-l EN-us -t 2 -bs 2 -bo 2 -mc -1 -tp 0 -tpi 0.4 -nf -lpt -1.5 -nth 0.5 -sns -nt -np -pp -ng -tr"
    result = transcribe(*flags.split(), "--full-window", "--format", "jsonl", "-f", KITCHEN)
    [transcript] = objects(result)
    assert (transcript["task"], len(transcript["segments"])) == ("translate", 1)
    assert f"{KITCHEN}: 0:00 of 0:07\n" in result.stderr


def test_a_terminal_gets_a_bar_and_each_segment_once(hearth_binary):
    ours, theirs = pty.openpty()
    subprocess.run([hearth_binary, "transcribe", "-m", "tiny", KITCHEN], stdout=theirs, stderr=theirs, check=True)
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"0:00 of 0:07" in shown
    assert shown.lower().count(b"\r\x1b[kturn on the kitchen") == shown.count(b"tomorrow") == 1


def test_bad_inputs_are_named_and_the_others_are_done(transcribe, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.mp3").write_text("Not a recording.\n" * 100)
    (tmp_path / "cut.flac").write_bytes(KITCHEN.read_bytes()[:50000])
    (tmp_path / "folder").mkdir()
    causes = {
        "missing.wav": "cannot open: No such file",
        "empty.wav": "is empty",
        "notes.mp3": "not an audio or video file",
        "cut.flac": "truncated: the audio ends at",
        "folder": "is a folder",
    }
    result = transcribe("-q", "--format", "jsonl", *causes, KITCHEN)
    assert [transcript["file"] for transcript in objects(result, status=1)] == [str(KITCHEN)]
    for line, (name, cause) in zip(result.stderr.splitlines(), causes.items(), strict=True):
        assert line.startswith(f"hearth: {name}: {cause}")


def test_truncation_after_the_first_window_still_fails(transcribe, speech, tmp_path):
    recording = (speech / "long/librispeech-32-21631.mp3").read_bytes()
    (tmp_path / "cut.mp3").write_bytes(recording[: len(recording) // 7])
    result = transcribe("cut.mp3", "-osrt", "-pp")
    assert result.returncode == 1
    assert " of 4:32" in result.stderr and "hearth: cut.mp3: truncated" in result.stderr
    assert os.listdir(tmp_path) == ["cut.mp3"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "is required"),
        (["a.wav", "-l", "klingon"], "unknown language 'klingon'"),
        (["a.wav", "--format", "doc"], "doc"),
        (["a.wav", "--precision", "f16"], "f16"),
        (["a.wav", "--static-shapes"], "the cpu device does not use static shapes"),
        (["a.wav", "-t", "-1"], "--threads"),
        (["a.wav", "-d", "soon"], "--duration"),
        (["a.wav", "--max-lines", "2"], "--max-len"),
        (["a.wav", "-owts"], "-owts is not supported"),
        (["a.wav", "-dl", "--format", "srt"], "--detect-language"),
        (["-", "-"], "only once"),
    ],
)
def test_wrong_usage_is_found_before_the_model_is_needed(hearth, tmp_path, args, message):
    shutil.copy(KITCHEN, tmp_path / "a.wav")
    result = hearth("transcribe", *args, env={"HF_HOME": tmp_path, "HF_HUB_OFFLINE": 1}, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_an_option_that_the_model_refuses_is_wrong_usage(transcribe):
    result = transcribe("--beam-size", 99, KITCHEN, KITCHEN)
    assert (result.returncode, result.stderr.count("beam size")) == (2, 1)
