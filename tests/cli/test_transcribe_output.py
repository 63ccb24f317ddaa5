"""Where `transcribe` writes, and that it never damages a file."""

import csv
import io
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

KITCHEN = Path(__file__).resolve().parents[2] / "examples/kitchen.flac"
QUICKLY = ("transcribe", "-m", "tiny", "-l", "en", "-d", "2s")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, which holds a.flac and b.flac."""
    for name in ("a.flac", "b.flac"):
        shutil.copy(KITCHEN, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def without_model(hearth, folder):
    """For what must be refused before the long work."""
    return lambda *args, **settings: hearth(
        "transcribe", *args, env={"HF_HOME": folder / "hub", "HF_HUB_OFFLINE": 1}, **settings
    )


def new_files():
    return sorted(set(os.listdir()) - {"a.flac", "b.flac"})


def test_every_format_beside_the_input(hearth):
    flags = ["-otxt", "-osrt", "-ovtt", "-ocsv", "-olrc", "-ojf", "-ml", 20, "-sow"]
    result = hearth("transcribe", "-m", "tiny", *flags, "a.flac")
    assert (result.returncode, result.stdout) == (0, "")
    assert new_files() == [f"a.flac.{extension}" for extension in ("csv", "json", "lrc", "srt", "txt", "vtt")]
    lines = Path("a.flac.txt").read_text().splitlines()
    transcript = json.loads(Path("a.flac.json").read_text())
    assert " ".join(lines) == transcript["text"] and max(map(len, lines)) <= 20
    rows = list(csv.DictReader(io.StringIO(Path("a.flac.csv").read_text())))
    assert [row["text"] for row in rows] == Path("a.flac.srt").read_text().splitlines()[2::4] == lines
    assert {int(row["start"]) for row in rows} <= {round(word["start"] * 1000) for word in transcript["words"]}


def test_a_folder_or_a_base_for_each_input(hearth):
    assert hearth(*QUICKLY, "--format", "vtt", "--output-dir", "out/deep", "a.flac", "b.flac").returncode == 0
    assert sorted(os.listdir("out/deep")) == ["a.vtt", "b.vtt"]
    assert hearth(*QUICKLY, "-oj", "-of", "one", "-of", "two", "a.flac", "b.flac").returncode == 0
    assert new_files() == ["one.json", "out", "two.json"]


def test_several_inputs_make_one_document(hearth):
    inputs = ["a.flac", "missing.flac", "b.flac"]
    result = hearth(*QUICKLY, "--format", "json", *inputs)
    assert result.returncode == 1
    assert [transcript["file"] for transcript in json.loads(result.stdout)] == ["a.flac", "b.flac"]
    rows = csv.DictReader(io.StringIO(hearth(*QUICKLY, "--format", "csv", *inputs).stdout))
    assert {row["file"] for row in rows} == {"a.flac", "b.flac"}
    text = hearth(*QUICKLY, *inputs).stdout.lower()
    assert text.startswith("==> a.flac <==\nturn") and "\n\n==> b.flac <==\nturn" in text
    assert json.loads(hearth(*QUICKLY, "--format", "json", "x.wav", "y.wav").stdout) == []


def test_a_link_is_followed_and_the_extension_names_the_format(hearth):
    Path("private").write_text("old")
    Path("private").chmod(0o600)
    Path("link.srt").symlink_to("private")
    assert hearth(*QUICKLY, "-o", "link.srt", "a.flac").returncode == 0
    assert Path("link.srt").is_symlink() and Path("private").read_text().startswith("1\n00:00:00,")
    assert Path("private").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_and_not_replaced(hearth):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert hearth(*QUICKLY, "-o", "pipe", "a.flac").returncode == 0
        assert pipe.read().lower().startswith(b"turn on")
    assert Path("pipe").is_fifo()


def test_dev_stdout_adds_to_a_redirected_file(hearth_binary):
    Path("log").write_text("before\n")
    with open("log", "a") as log:
        subprocess.run([hearth_binary, *QUICKLY, "-o", "/dev/stdout", "a.flac"], stdout=log, check=True)
    assert Path("log").read_text().lower().startswith("before\nturn on")


def test_a_full_disk_under_standard_output(hearth_binary):
    with open("/dev/full", "w") as full:
        result = subprocess.run([hearth_binary, *QUICKLY, "a.flac"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr.endswith("hearth: standard output: cannot write: No space left on device\n")


def test_a_failed_write_or_input_leaves_the_old_file(hearth, hearth_binary):
    command = [*QUICKLY, "-q", "-o", "old.json"]
    assert hearth(*command, "a.flac").returncode == 0
    before = Path("old.json").read_text()
    result = subprocess.run(
        [hearth_binary, *command, "b.flac"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (1, "hearth: old.json: cannot write: File too large\n")
    assert hearth(*command, "missing.flac").returncode == 1
    assert (new_files(), Path("old.json").read_text()) == (["old.json"], before)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-o", "absent/a.txt"], "absent/a.txt: cannot create: No such file or directory"),
        (["-o", "."], ".: cannot write: Is a directory"),
        (["--output-dir", "b.flac/out"], "b.flac/out: cannot create: Not a directory"),
        (["-osrt", "-of", "absent/a"], "absent/a.srt: cannot create: No such file or directory"),
    ],
)
def test_an_unwritable_destination_is_found_first(without_model, args, message):
    result = without_model(*args, "a.flac")
    assert (result.returncode, result.stderr) == (1, f"hearth: {message}\n")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["a.flac", "-o", "./a.flac"], "would overwrite the input a.flac"),
        (["a.flac", "-o", "link"], "would overwrite the input a.flac"),
        (["link", "-o", "a.flac"], "would overwrite the input link"),
        (["a.flac", "a.flac.txt", "-otxt"], "would overwrite the input a.flac.txt"),
        (["a.flac", "x/a.wav", "--output-dir", "out"], "would overwrite the transcript of a.flac"),
        (["a.flac", "b.flac", "-osrt", "-of", "x"], "once for each"),
        (["a.flac", "-osrt", "-oj", "-of", "-"], "would overwrite the transcript of a.flac"),
        (["a.flac", "b.flac", "--format", "srt"], "use --output-dir"),
        (["-", "-osrt"], "give -of or --output-dir"),
    ],
)
def test_outputs_that_would_lose_something_are_refused(without_model, args, message):
    Path("link").symlink_to("a.flac")
    result = without_model(*args)
    assert (result.returncode, new_files()) == (2, ["link"])
    assert message in result.stderr


def test_an_output_never_replaces_redirected_input(hearth_binary):
    with open("a.flac") as recording:
        result = subprocess.run([hearth_binary, *QUICKLY, "-", "-o", "a.flac"], stdin=recording, capture_output=True)
    assert result.returncode == 2 and Path("a.flac").read_bytes() == KITCHEN.read_bytes()
