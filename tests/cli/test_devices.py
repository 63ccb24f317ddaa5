"""`devices`, `bench`, and the choice of instruction set and threads."""

import json
import os
import subprocess

import numpy as np

from recordings import SAMPLE_RATE, load_audio
from scoring import scored_units


def cpu_description(result):
    [cpu] = [device for device in json.loads(result.stdout) if device["name"] == "cpu"]
    return cpu["description"]


def test_the_thread_count_follows_the_affinity(hearth_binary):
    one_core = {min(os.sched_getaffinity(0))}
    command = [hearth_binary, "devices", "--json"]
    result = subprocess.run(command, capture_output=True, preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert cpu_description(result).endswith(", 1 thread")


def test_the_description_has_the_threads_that_are_used(hearth, kitchen):
    assert ", 1 thread)" in hearth("transcribe", "-m", "tiny", "-t", 1, kitchen).stderr
    cpus = len(os.sched_getaffinity(0))
    for flags in ((), ("--device", "cpu")):
        result = hearth("bench", "-m", "tiny", "--repeats", 1, "--tokens", 1, "-t", cpus + 1, "--json", *flags)
        assert f", {cpus} thread" in json.loads(result.stdout)["description"]
        assert f"using {cpus} of the {cpus + 1} threads asked for" in result.stderr


def test_any_number_of_threads_gives_the_same_result(hearth, kitchen, save_wav):
    # The pauses make it six chunks of different lengths, which more threads encode in fewer runs.
    audio = load_audio(kitchen)
    pause = np.zeros(4 * SAMPLE_RATE, np.float32)
    recording = save_wav(np.concatenate([part for copies in range(6) for part in (*[audio] * (1 + copies % 3), pause)]))
    flags = ("-m", "tiny", "--format", "jsonl", "--word-timestamps", recording)
    [output] = {hearth("transcribe", "-t", threads, *flags).stdout for threads in (1, 2, 8, 16)}
    assert json.loads(output)["text"].count("kitchen") >= 6


def test_every_instruction_set_gives_the_same_words(hearth, kitchen):
    refusal = hearth("devices", env={"HEARTH_ISA": "abacus"})
    assert refusal.returncode == 2
    texts = set()
    for name in refusal.stderr.strip().partition("offers only ")[2].split(", "):
        assert cpu_description(hearth("devices", "--json", env={"HEARTH_ISA": name})).startswith(f"{name},")
        text = hearth("transcribe", "-m", "tiny", kitchen, env={"HEARTH_ISA": name}).stdout
        # Floats round differently with each vector width, which can tip a comma or a capital.
        texts.add(" ".join(scored_units(text, "en")))
    assert len(texts) == 1 and "kitchen lights" in texts.pop()


def test_a_device_that_is_not_there_is_refused(hearth, kitchen):
    result = hearth("transcribe", "-m", "tiny", "--device", "abacus", kitchen)
    assert result.returncode == 2 and "'abacus' is not available" in result.stderr


def test_bench_times_every_stage(hearth):
    report = json.loads(hearth("bench", "-m", "tiny", "--repeats", 1, "--tokens", 2, "--json").stdout)
    assert list(report["milliseconds"]) == ["load", "log_mel", "encoder", "longest_prompt", "token", "token_beam_5"]
    assert all(time > 0 for time in report["milliseconds"].values())
