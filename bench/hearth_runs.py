"""Runs the built programs: hearth, and the hearth_probe beside it."""

import hashlib
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recordings import Clip, Floats, Word
from results import ROOT, Results

DEFAULT_BINARY = ROOT / "build/default/bin/hearth"
# The flags under which Hearth computes what the references do.
REFERENCE_FLAGS = ("--precision", "f32", "--full-window")

# OpenAI's verbose_json object.
type Transcript = dict[str, Any]


def build_settings(binary: Path) -> dict[str, Any]:
    """What a program's results depend on, apart from its arguments."""
    with binary.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    unrelated = {"HEARTH_CACHE", "HEARTH_BINARY"}
    variables = {name: os.environ[name] for name in os.environ.keys() - unrelated if name.startswith("HEARTH_")}
    return {"binary": digest, "environment": variables}


def transcribe(binary: Path, model: str, flags: Sequence[str], clips: Sequence[Clip], root: Path) -> list[Transcript]:
    """Transcribes each clip in the language of its manifest, unless the results under `root` have it already."""
    settings = {"flags": list(flags), "names_languages": any(clip.language for clip in clips)}
    results = Results(root, "hearth", model, settings | build_settings(binary))
    missing = [clip for clip in clips if not results.has(clip)]
    for language in sorted({clip.language for clip in missing}):
        batch = {str(clip.path): clip for clip in missing if clip.language == language}
        command = [str(binary), "transcribe", "-m", model, "-l", language or "auto", "--format", "jsonl", "-q", *flags]
        with subprocess.Popen([*command, *batch], stdout=subprocess.PIPE) as process:
            assert process.stdout is not None
            for line in process.stdout:
                transcript = json.loads(line)
                results.store(batch[transcript["file"]], transcript)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
    return [results.load(clip) for clip in clips]


def tokens_of(transcript: Transcript) -> list[int]:
    return [token for segment in transcript["segments"] for token in segment["tokens"]]


def words_of(transcript: Transcript) -> list[Word]:
    return [Word(word["word"].strip(), word["start"], word["end"]) for word in transcript["words"]]


class Probe:
    """The values inside Hearth that a transcript does not show."""

    def __init__(self, hearth_binary: Path) -> None:
        self.binary = hearth_binary.with_name("hearth_probe")

    def mel(self, audio: Path, bands: int) -> Floats:
        """The first window, as [frames, bands]."""
        return self._floats(["mel", audio, bands], []).reshape(-1, bands)

    def logits(self, model: Path, audio: Path, ids: Sequence[int], precision: str = "f32") -> Floats:
        """[ids, vocabulary]. The first half of the ids are fed at once, and the rest one at a time."""
        return self._floats(["logits", model, precision, audio], ids).reshape(len(ids), -1)

    def speech_probabilities(self, audio: Path) -> Floats:
        """One for every 512 samples."""
        return self._floats(["vad", audio], [])

    def encode(self, model: Path, text: str) -> list[int]:
        return [int(token) for token in self._run(["encode", model, text]).split()]

    def _floats(self, before_output: Sequence[object], after_output: Sequence[object]) -> Floats:
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder) / "values.f32"
            self._run([*before_output, output, *after_output])
            return np.fromfile(output, np.float32)

    def _run(self, arguments: Sequence[object]) -> bytes:
        return subprocess.run([self.binary, *map(str, arguments)], stdout=subprocess.PIPE, check=True).stdout
