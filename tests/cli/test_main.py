"""What all subcommands share: help, exit status and the form of errors."""

import re
import subprocess

import pytest


def test_version_and_help_go_to_standard_output(hearth):
    assert re.fullmatch(r"hearth \d+\.\d+\.\d+\n", hearth("--version").stdout)
    result = hearth("pull", "--help")
    assert result.returncode == 0 and "--update" in result.stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [([], "pull"), (["frobnicate"], "frobnicate"), (["pull"], "hearth: MODEL is required"), (["list", "-x"], "-x")],
)
def test_wrong_usage(hearth, args, message):
    result = hearth(*args)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_full_disk_under_standard_output(hearth_binary, tmp_path):
    with open("/dev/full", "w") as full:
        result = subprocess.run([hearth_binary, "list"], env={"HF_HOME": tmp_path}, stdout=full, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (
        1,
        b"hearth: standard output: cannot write: No space left on device\n",
    )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("tr", "transcribe"),
        ("serve --wyoming-h", "--wyoming-host"),
        ("chat --device v", "vulkan"),
        ("transcribe a", ""),
    ],
)
def test_completion_in_bash(hearth, words, expected):
    ask = f'COMP_WORDS=(hearth {words}); COMP_CWORD={len(words.split())}; _hearth; echo "${{COMPREPLY[*]}}"'
    script = hearth("completion", "bash").stdout + ask
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == expected
