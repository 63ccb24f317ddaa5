"""What the program tells a person."""

import subprocess


def test_one_thread_is_called_one(hearth, kitchen):
    assert ", 1 thread)" in hearth("transcribe", "-m", "tiny", "-t", 1, kitchen).stderr


def test_a_reply_that_cannot_be_written_names_the_cause(hearth_binary, smollm2):
    with open("/dev/full", "w") as full:
        command = [hearth_binary, "chat", "-m", smollm2, "-n", "5", "Hello"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "No space left on device" in result.stderr


def test_escapes_in_a_name_do_not_reach_the_terminal(hearth, kitchen, tmp_path):
    good, bad = tmp_path / "\x1b[2Jgood\x9b.flac", tmp_path / "\x1b]0;bad\a.wav"
    good.symlink_to(kitchen)
    bad.write_text("no audio")
    result = hearth("transcribe", "-m", "tiny", "--print-progress", good, bad)
    assert result.returncode == 1 and "good" in result.stdout and "bad" in result.stderr
    assert not set("\x1b\x9b\a") & set(result.stdout + result.stderr)


def test_a_prompt_of_10_mb_is_refused_for_its_start(hearth, smollm2):
    result = hearth("chat", "-m", smollm2, "-f", "-", "Summarise.", input="one two three " * 700_000)
    assert result.returncode == 2 and "has about 2" in result.stderr
