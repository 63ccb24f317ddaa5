"""Runs Hearth and each of its peers on the same clips, with the model warm."""

import json
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import snapshot_download

from recordings import Clip, load_audio, write_wav
from results import ROOT

BENCH = ROOT / "bench"
WARM_UP = ROOT / "examples/kitchen.flac"
PYTHON_PEERS = ("faster-whisper", "faster-whisper-batched", "openvino-genai")
WHISPER_CPP_PEERS = ("whisper.cpp", "whisper.cpp-audio-ctx")


@dataclass(frozen=True)
class Run:
    seconds: list[float]
    texts: list[str]
    peak_megabytes: float
    note: str = ""


def run_measured(command: Sequence[object]) -> tuple[str, str, float]:
    """Standard output, standard error and the peak of resident memory in MB."""
    with tempfile.NamedTemporaryFile("r") as peak:
        # A child of this process would start from this process's peak.
        timed = [sys.executable, "-S", str(BENCH / "peak_memory.py"), peak.name, *map(str, command)]
        done = subprocess.run(timed, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
        return done.stdout, done.stderr, float(peak.read())


def json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def peer_python(group: str = "peer") -> Path:
    """Installs GROUP-requirements.txt on first use, on top of the packages that this Python has."""
    environment = ROOT / f".env/{group}s"
    python, requirements = environment / "bin/python", BENCH / f"{group}-requirements.txt"
    stamp = environment / ".stamp"
    if not stamp.exists() or stamp.read_text() != requirements.read_text():
        subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-r", requirements], stdout=sys.stderr, check=True)
        stamp.write_text(requirements.read_text())
    return python


@dataclass(frozen=True)
class Engines:
    model: str
    threads: int
    hearth: Path
    results: Path
    calibration: Sequence[Clip]
    beam_size: int = 1
    # The folder with a native build's whisper-cli and whisper-bench, and this model as a ggml file.
    whisper_cpp: Path | None = None
    ggml: Path | None = None
    hearth_flags: Sequence[str] = ()
    openvino_device: str = "CPU"

    @cached_property
    def checkpoint(self) -> Path:
        return Path(
            snapshot_download(f"openai/whisper-{self.model}", allow_patterns=["*.json", "*.txt", "model.safetensors"])
        )

    @cached_property
    def peer_models(self) -> Path:
        folder = self.results / f"peer-models-{self.model}"
        if not (folder / "complete").exists():
            audio = [clip.path for clip in self.calibration]
            command = [peer_python(), BENCH / "peer_models.py", self.checkpoint, folder, *audio]
            subprocess.run(command, stdout=sys.stderr, check=True)
        return folder

    def run(self, engine: str, clips: Sequence[Clip]) -> Run:
        if engine == "hearth":
            return self._run_hearth(clips)
        return self._run_whisper_cpp(engine, clips) if engine in WHISPER_CPP_PEERS else self._run_python(engine, clips)

    def run_worker(self, peer: str, **job: Any) -> tuple[list[Any], float]:
        job |= {"peer": peer, "models": str(self.peer_models), "threads": self.threads, "beam_size": self.beam_size}
        job["device"] = self.openvino_device
        output, _, peak = run_measured([peer_python(), BENCH / "peer_worker.py", json.dumps(job)])
        return json_lines(output), peak

    def _run_python(self, peer: str, clips: Sequence[Clip]) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            jobs = [{"samples": f"{folder}/{index}.npy", "language": clip.language} for index, clip in enumerate(clips)]
            for job, clip in zip(jobs, clips, strict=True):
                np.save(job["samples"], load_audio(clip.path))
            lines, peak = self.run_worker(peer, clips=jobs)
        return Run([line["seconds"] for line in lines], [line["text"] for line in lines], peak)

    def _run_hearth(self, clips: Sequence[Clip]) -> Run:
        command = [self.hearth, "transcribe", "-m", self.model, "-t", self.threads, "--beam-size", self.beam_size]
        command += self.hearth_flags
        # The first run of a model packs its weights, which is no part of its peak afterwards.
        run_measured([*command, WARM_UP])
        found, peaks = {}, []
        for language in {clip.language for clip in clips}:
            batch = [clip for clip in clips if clip.language == language]
            files = [WARM_UP, *(clip.path for clip in batch)]
            output, log, peak = run_measured([*command, "-l", language, "--format", "jsonl", "--timings", *files])
            for clip, transcript, timing in zip(batch, json_lines(output)[1:], json_lines(log)[1:], strict=True):
                found[clip] = transcript | timing
            peaks.append(peak)
        redone, windows = (sum(line[key] for line in found.values()) for key in ("redone_windows", "windows"))
        note = f"{redone} of {windows} windows redone in full"
        return Run(
            [found[clip]["seconds"] for clip in clips], [found[clip]["text"] for clip in clips], max(peaks), note
        )

    def _run_whisper_cpp(self, peer: str, clips: Sequence[Clip]) -> Run:
        assert self.whisper_cpp is not None
        seconds, texts, peaks = [], [], []
        for clip in clips:
            # The clip and 2.56 s, which is the margin that its users report to be safe.
            context = min(1500, math.ceil(clip.seconds * 50) + 128) if peer.endswith("audio-ctx") else 0
            with tempfile.NamedTemporaryFile(suffix=".wav") as file:
                write_wav(Path(file.name), load_audio(clip.path))
                search = ["-bs", self.beam_size, "-bo", self.beam_size, "-ac", context]
                command = [self.whisper_cpp / "whisper-cli", "-m", self.ggml, "-t", self.threads, "-l", clip.language]
                output, log, peak = run_measured([*command, *search, file.name])
            seconds.append((whisper_cpp_time(log, "total") - whisper_cpp_time(log, "load")) / 1000)
            texts.append(re.sub(r"\[[\d:.]+ --> [\d:.]+\]", "", output))
            peaks.append(peak)
        return Run(seconds, texts, max(peaks))


def whisper_cpp_time(log: str, stage: str) -> float:
    """Milliseconds, for one run where the stage has several."""
    line = next(line for line in log.splitlines() if "print_timings" in line and f" {stage} time =" in line)
    return float(re.findall(r"([\d.]+) ms", line)[-1])
