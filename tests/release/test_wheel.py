"""The wheel, in environments outside the checkout."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from release.packed import ROOT, BareDebian, packed

TRANSCRIBE = """
import sys, hearth, hearth.faster_whisper
print(hearth.SpeechModel(sys.argv[1]).transcribe(sys.argv[2]).text)
print(next(hearth.faster_whisper.WhisperModel(sys.argv[1]).transcribe(sys.argv[2])[0]).text)
"""


@pytest.fixture(scope="module")
def wheel():
    return packed("--wheel")


def environment_with(folder, *requirements):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True)
    return folder / "bin/python"


def test_it_is_under_80_mb_and_for_any_python(wheel):
    assert wheel.stat().st_size < 80e6 and "-py3-none-manylinux_2_28_" in wheel.name


def test_it_transcribes_by_program_and_by_import_in_a_bare_debian(wheel, tmp_path):
    debian = BareDebian(tmp_path, None, "--include=python3-venv")
    wanted = [
        "--python-version=3.11",
        "--only-binary=:all:",
        "--platform=manylinux_2_28_x86_64",
        "--platform=manylinux2014_x86_64",
    ]
    subprocess.run([sys.executable, "-m", "pip", "download", *wanted, "-d", tmp_path / "opt/wheels", wheel], check=True)

    def run(program, *arguments):
        return subprocess.check_output([debian.hearth(program=program), *arguments], text=True)

    run("/usr/bin/python3", "-m", "venv", "/tmp/new")
    run("/tmp/new/bin/pip", "install", "--no-index", "--find-links=/opt/wheels", "hearth")
    assert "kitchen lights" in run("/tmp/new/bin/hearth", "transcribe", "-m", "/opt/tiny", "/opt/kitchen.flac")
    assert run("/tmp/new/bin/python", "-c", TRANSCRIBE, "/opt/tiny", "/opt/kitchen.flac").count("kitchen lights") == 2


@pytest.mark.parametrize("imports", ["torch, ssl, hearth", "hearth, torch, ssl"])
def test_it_shares_a_process_with_other_copies_of_its_libraries(wheel, tmp_path, kitchen, imports):
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path, wheel], check=True)
    script = f"import {imports}\n{TRANSCRIBE}\nprint(torch.ones(2) * 2)"
    output = subprocess.check_output([sys.executable, "-c", script, "tiny", kitchen], cwd=tmp_path, text=True)
    assert output.count("kitchen lights") == 2 and "tensor([2., 2.])" in output


def test_pip_builds_the_same_from_a_git_url(tmp_path, kitchen):
    python = environment_with(tmp_path, f"git+{ROOT.as_uri()}")
    assert subprocess.check_output([python, "-c", TRANSCRIBE, "tiny", kitchen], text=True).count("kitchen lights") == 2


def test_ray_does_each_file_once_though_a_worker_is_killed(wheel, tmp_path, kitchen):
    python = environment_with(tmp_path / "environment", wheel, "ray[data]")
    recordings, transcripts = tmp_path / "recordings", tmp_path / "transcripts"
    (recordings / "more").mkdir(parents=True)
    names = [f"{folder}{number}.flac" for folder in ("", "more/") for number in range(20)]
    for name in names:
        shutil.copy(kitchen, recordings / name)
    (recordings / "damaged.wav").write_text("no audio")

    command = [python, ROOT / "examples/ray_folder.py", recordings, transcripts, "--model", "base", "--workers", "2"]
    variables = os.environ | {"RAY_ADDRESS": "local", "RAY_DEDUP_LOGS": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    variables |= {"PYTHONUNBUFFERED": "1"}
    written, killed = [], None
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as job:
        for line in job.stdout:
            written += re.findall(r"worker (\d+) wrote (.+\.json)", line)
            if len(written) >= 6 and not killed:
                killed = int(written[-1][0])
                os.kill(killed, signal.SIGKILL)
    assert job.returncode == 1 and len({worker for worker, _ in written}) == 3
    assert len({path for _, path in written}) == len(written)
    assert sorted(str(path.relative_to(transcripts)) for path in transcripts.rglob("*.json")) == sorted(
        f"{name}.json" for name in names
    )
    assert all("kitchen lights" in json.loads(path.read_text())["text"] for path in transcripts.rglob("*.json"))
