"""After a kill, a full disk, a race or a damaged file, the next start recovers or names the cause."""

import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from references import model_folder


@pytest.fixture
def transcribe(hearth, kitchen, tmp_path):
    def run(*flags, **env):
        return hearth("transcribe", "-q", "-m", "tiny", *flags, kitchen, env={"HEARTH_CACHE": tmp_path} | env)

    return run


@pytest.fixture
def killer(hearth_binary):
    return {"LD_PRELOAD": hearth_binary.with_name("libkill_on_sync.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}


def test_a_kill_during_a_cache_write_leaves_nothing_behind(transcribe, killer, tmp_path):
    assert transcribe(**killer).returncode == -signal.SIGKILL and list(tmp_path.glob("packed/.hearth-*"))
    assert "kitchen lights" in transcribe().stdout and not list(tmp_path.glob("packed/.hearth-*"))


def test_a_kill_during_an_output_write_leaves_the_old_file(transcribe, killer, tmp_path):
    output = tmp_path / "kitchen.txt"
    assert transcribe().returncode == 0
    output.write_text("old")
    assert transcribe("-o", output, **killer).returncode == -signal.SIGKILL and output.read_text() == "old"
    assert transcribe("-o", output).returncode == 0 and "kitchen lights" in output.read_text()


def test_two_processes_fill_one_cache(transcribe):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: transcribe(), range(2)))
    assert {(result.stdout, result.stderr) for result in [*results, transcribe()]} == {(results[0].stdout, "")}
    assert "kitchen lights" in results[0].stdout


@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_damaged_packed_weights_are_made_again(transcribe, tmp_path, damage):
    expected = transcribe().stdout
    files = {path: path.read_bytes() for path in (tmp_path / "packed").iterdir() if not path.is_symlink()}
    for path, content in files.items():
        half = len(content) // 2
        path.write_bytes(content[:half] if damage == "cut" else content[:half] + content[half:][::-1])
    assert transcribe().stdout == expected and all(path.read_bytes() == content for path, content in files.items())


def test_a_truncated_model_is_named_even_if_its_packed_weights_are_whole(transcribe, tmp_path):
    model = shutil.copytree(model_folder("tiny"), tmp_path / "model")
    assert transcribe("-m", model).returncode == 0
    with (model / "model.safetensors").open("r+b") as file:
        file.truncate(100_000_000)
    result = transcribe("-m", model)
    assert result.returncode == 1 and "model.safetensors" in result.stderr and "truncated" in result.stderr


def test_a_full_disk_costs_the_cache_and_fails_the_output(hearth_binary, kitchen, tmp_path):
    def on_full_disk(*command):
        script = (
            'mount -t tmpfs -o size=4k full "$0" && head -c 4096 /dev/zero >"$0/filler" && HEARTH_CACHE=$0 exec "$@"'
        )
        return subprocess.run(
            ["unshare", "-rm", "sh", "-c", script, tmp_path, *command], capture_output=True, text=True
        )

    if on_full_disk("true").returncode != 0:
        pytest.skip("this user cannot mount a small disk in a namespace")
    command = [hearth_binary, "transcribe", "-m", "tiny", kitchen]
    result = on_full_disk(*command)
    assert "kitchen lights" in result.stdout and "warning: cannot cache" in result.stderr
    result = on_full_disk(*command, "-o", tmp_path / "kitchen.txt")
    assert result.returncode == 1 and "kitchen.txt: cannot write: No space left on device" in result.stderr
