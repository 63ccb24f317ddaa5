"""Folders and lists of recordings, and taking them up again."""

import shutil
import subprocess
from pathlib import Path

import pytest

RECORDINGS = ["2025/talk.flac", "2026/talk.FLAC", "Küche $(date) 1.5.flac"]
OUTPUTS = ["2025/talk.txt", "2026/talk.txt", "Küche $(date) 1.5.txt"]


@pytest.fixture(autouse=True)
def archive(tmp_path, kitchen, monkeypatch):
    for name in [*RECORDINGS, "notes.txt", "._twin.flac", ".Trash/old.flac"]:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(kitchen, tmp_path / "in" / name)
    monkeypatch.chdir(tmp_path)


def outputs(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_folder_is_mirrored_and_a_second_run_does_only_what_is_left(hearth):
    command = ("transcribe", "-m", "tiny", "--output-dir", "out", "in")
    assert hearth(*command).returncode == 0
    first = outputs("out")
    assert sorted(first) == OUTPUTS and all("kitchen lights" in text for text in first.values())
    Path("out", OUTPUTS[0]).write_text("corrected")
    Path("out", OUTPUTS[1]).unlink()
    assert "2 of 3 were done already" in hearth(*command).stderr
    assert outputs("out") == first | {OUTPUTS[0]: "corrected"}
    assert hearth(*command, "--overwrite").returncode == 0 and outputs("out") == first


def test_a_named_file_is_skipped_only_on_request(hearth):
    output = Path("in/2025/talk.flac.txt")
    output.write_text("corrected")
    command = ("transcribe", "-m", "tiny", "-otxt", "in/2025/talk.flac")
    assert hearth(*command, "--skip-existing").returncode == 0 and output.read_text() == "corrected"
    assert hearth(*command).returncode == 0 and "kitchen" in output.read_text()


def test_a_list_as_windows_saves_it_goes_on_past_a_missing_file(hearth):
    Path("list.txt").write_text(
        "in/absent.flac\n\n" + "\n".join(f"in/{name}" for name in RECORDINGS), "utf-8-sig", newline="\r\n"
    )
    result = hearth("transcribe", "-m", "tiny", "--input-list", "list.txt", "--output-dir", "out")
    assert result.returncode == 1 and "in/absent.flac: cannot open" in result.stderr
    assert sorted(outputs("out/in")) == OUTPUTS


def test_gnu_parallel_shares_a_list_among_processes(hearth_binary):
    command = "parallel --will-cite --pipe -N 2 -j 2 hearth transcribe -m tiny -t 1 --output-dir out --input-list -"
    names = "".join(f"in/{name}\n" for name in RECORDINGS)
    subprocess.run(command.replace("hearth", str(hearth_binary)).split(), input=names, text=True, check=True)
    assert sorted(outputs("out/in")) == OUTPUTS
