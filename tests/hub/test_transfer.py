"""Downloads over a bad connection, onto a full disk, and side by side."""

import fcntl
import re
import subprocess
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from support.mock_hub import Fault, digest

WEIGHTS = "model.safetensors"


@pytest.fixture
def blob(cache, files):
    return cache / "models--openai--whisper-tiny/blobs" / digest(WEIGHTS, files[WEIGHTS])


@pytest.fixture
def pull_ranges(hearth, hub, files):
    """Pulls, checks the weights, and gives the Range header of each request for them."""

    def pull(**variables):
        result = hearth("pull", "tiny", env=variables)
        assert result.returncode == 0, result.stderr
        assert (Path(result.stdout.strip()) / WEIGHTS).read_bytes() == files[WEIGHTS]
        return [request.range for request in hub.downloads(WEIGHTS)]

    return pull


def test_resumes_for_as_long_as_it_gets_further(hub, pull_ranges):
    hub.faults[WEIGHTS] = [Fault(drop_after=1000)] * 8
    assert pull_ranges() == [None] + [f"bytes={n}000-" for n in range(1, 9)]


def test_starts_again_when_the_range_is_ignored(hub, pull_ranges):
    hub.faults[WEIGHTS] = [Fault(drop_after=1000), Fault(ignore_range=True)]
    assert pull_ranges() == [None, "bytes=1000-"]


def test_error_page_is_retried_and_not_stored(hub, pull_ranges):
    hub.faults[WEIGHTS] = [Fault(drop_after=1000), Fault(status=503)]
    assert pull_ranges() == [None, "bytes=1000-", "bytes=1000-"]


def test_silent_server_times_out(hub, pull_ranges):
    hub.faults[WEIGHTS] = [Fault(drop_after=0, stall=60)]
    start = time.monotonic()
    assert pull_ranges(HF_HUB_DOWNLOAD_TIMEOUT="0.5") == [None, None]
    assert time.monotonic() - start < 30


def test_rate_limit_is_waited_out(hub, pull_ranges):
    hub.faults[WEIGHTS] = [Fault(status=429, headers={"RateLimit": '"resolvers";r=0;t=1'})]
    start = time.monotonic()
    assert pull_ranges() == [None, None]
    assert time.monotonic() - start >= 1


@pytest.mark.parametrize(
    ("status", "header"),
    [(429, lambda: "90"), (503, lambda: "90"), (503, lambda: formatdate(time.time() + 90, usegmt=True))],
)
def test_a_long_wait_is_announced_and_kept(hearth_binary, hub, status, header):
    hub.faults[WEIGHTS] = [Fault(status=status, headers={"Retry-After": header()})]
    with subprocess.Popen([hearth_binary, "pull", "tiny"], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert re.search(r"waiting (8\d|90) s", next(line for line in process.stderr if "HTTP" in line))
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1)
            assert len(hub.downloads(WEIGHTS)) == 1
        finally:
            process.kill()


def test_weights_that_were_damaged_in_the_cache_are_refused(hearth, hub, blob, kitchen):
    hearth("pull", "tiny")
    blob.write_bytes(bytes(1000) + blob.read_bytes()[1000:])
    result = hearth("transcribe", "-m", "tiny", kitchen)
    assert result.returncode == 1 and f"{WEIGHTS}: is damaged" in result.stderr and "hearth pull" in result.stderr


@pytest.mark.parametrize(
    ("left_over", "ranges"),
    [
        (lambda weights: weights[:500], ["bytes=500-"]),
        (lambda weights: weights, []),
        (lambda weights: bytes(500), ["bytes=500-", None]),
        (lambda weights: weights + b"more", [None]),
    ],
    ids=["part", "whole", "damaged", "too long"],
)
def test_goes_on_from_an_earlier_run(files, blob, pull_ranges, left_over, ranges):
    blob.parent.mkdir(parents=True)
    blob.with_suffix(".incomplete").write_bytes(left_over(files[WEIGHTS]))
    assert pull_ranges() == ranges
    assert not blob.with_suffix(".incomplete").exists()


@pytest.mark.parametrize(
    ("name", "fault", "message"),
    [
        (WEIGHTS, Fault(corrupt=True), "the download is damaged"),
        ("vocab.json", Fault(corrupt=True), "the download is damaged"),
        (WEIGHTS, Fault(extra=b"more"), "more than the 300000 bytes"),
        (WEIGHTS, Fault(drop_after=1000, ignore_range=True), "tried 5 times"),
        (WEIGHTS, Fault(status=403, headers={"X-Error-Code": "GatedRepo"}), "gated"),
        (WEIGHTS, Fault(status=429, headers={"Retry-After": "3600"}), "try again in 3600 s"),
    ],
)
def test_failed_download_is_explained_and_never_ready(hearth, hub, cache, blob, listed, name, fault, message):
    hub.faults[name] = [fault] * 20
    result = hearth("pull", "tiny")
    assert result.returncode == 1 and name in result.stderr and message in result.stderr
    assert listed() == []
    assert not blob.exists() and list(cache.glob("*/refs/*")) == []


def test_damaged_model_that_cannot_be_repaired_is_no_longer_ready(hearth, hub, blob, listed):
    hearth("pull", "tiny")
    blob.write_bytes(b"damaged")
    hub.faults[WEIGHTS] = [Fault(status=403)]
    assert hearth("pull", "tiny").returncode == 1
    assert listed() == []


def test_killed_download_is_not_ready_and_resumes(hearth_binary, hub, blob, listed, pull_ranges):
    hub.faults[WEIGHTS] = [Fault(drop_after=1000, stall=60)]
    partial = blob.with_suffix(".incomplete")
    with subprocess.Popen([hearth_binary, "pull", "tiny"]) as process:
        while process.poll() is None and not (partial.exists() and partial.stat().st_size == 1000):
            time.sleep(0.01)
        process.kill()
    assert listed() == []
    assert pull_ranges() == [None, "bytes=1000-"]


def test_failed_write_names_file_and_cause(hearth_binary, hub, listed, pull_ranges):
    # A limit on file size stands in for a full disk, which only root could arrange.
    command = ["bash", "-c", 'ulimit -f 100; exec "$0" pull tiny', hearth_binary]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and WEIGHTS in result.stderr and "cannot write: File too large" in result.stderr
    assert listed() == []
    assert pull_ranges() == [None, "bytes=102400-"]


def test_pulls_wait_for_the_lock_and_download_once(hearth_binary, hub, cache, blob):
    lock = cache / ".locks/models--openai--whisper-tiny" / f"{blob.name}.lock"
    lock.parent.mkdir(parents=True)
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        pulls = [subprocess.Popen([hearth_binary, "pull", "tiny"]) for _ in range(3)]
        with pytest.raises(subprocess.TimeoutExpired):
            pulls[0].wait(0.5)
        assert hub.downloads(WEIGHTS) == []
        lock.unlink()  # As the Python client may.
    assert [pull.wait() for pull in pulls] == [0, 0, 0]
    assert len(hub.downloads(WEIGHTS)) == 1
