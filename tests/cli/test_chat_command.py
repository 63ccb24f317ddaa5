"""`hearth chat`."""

import json
import os
import pty
import subprocess

import pytest

from support.pictures import CAT

FLAGS = ("chat", "-m", "smollm2-135m", "--temperature", "0", "-n", "30")
QUESTION = "What is the capital of France?"


def test_a_question_as_words_a_pipe_or_a_file(hearth, tmp_path):
    (tmp_path / "question.txt").write_text(QUESTION + "\n", "utf-8-sig", newline="\r\n")
    answers = {
        hearth(*FLAGS, *QUESTION.split()).stdout,
        hearth(*FLAGS, input=QUESTION).stdout,
        hearth(*FLAGS, "-f", tmp_path / "question.txt").stdout,
    }
    assert len(answers) == 1 and "Paris" in answers.pop()


def test_a_schema_and_json(hearth, tmp_path):
    (tmp_path / "schema.json").write_text('{"type": "boolean"}')
    reply = json.loads(hearth(*FLAGS, "--json", "--schema", tmp_path / "schema.json", "Is ice cold?").stdout)
    assert reply["text"] in ("true", "false") and reply["finish_reason"] == "stop"


def test_a_conversation_on_a_terminal_keeps_its_history(hearth_binary):
    ours, theirs = pty.openpty()
    os.write(ours, b"Hello.\nHello.\n/clear\nHello.\n\x04")
    output = subprocess.check_output([hearth_binary, *FLAGS, "--json"], stdin=theirs)
    first, second, cleared = (json.loads(line)["prompt_tokens"] for line in output.splitlines())
    assert first == cleared < second


@pytest.mark.parametrize(
    ("flags", "cause"), [((), "empty"), (("--top-p", 2, "Hi"), "top_p"), (("-c", 10, QUESTION), "holds 10")]
)
def test_wrong_usage(hearth, flags, cause):
    result = hearth(*FLAGS, *flags)
    assert result.returncode == 2 and cause in result.stderr


def test_an_image_is_asked_about(hearth):
    result = hearth(
        "chat", "--temperature", 0, "-n", 12, "--image-detail", "low", "--image", CAT, "What animal is this?"
    )
    assert "cat" in result.stdout.lower(), result.stderr


def test_an_image_that_cannot_be_used(hearth, kitchen):
    result = hearth("chat", "--image", kitchen, "Who is there?")
    assert result.returncode == 1 and "kitchen.flac: is not a JPEG, PNG or WebP image" in result.stderr
    result = hearth(*FLAGS, "--image", CAT, "Who is there?")
    assert result.returncode == 2 and "takes only text" in result.stderr


def test_a_model_of_the_other_kind(hearth, kitchen):
    assert "architecture is 'whisper'" in hearth("chat", "-m", "tiny", "Hi").stderr
    assert "llama" in hearth("transcribe", "-m", "smollm2-135m", kitchen).stderr
