"""Sets of recordings: each a folder with a manifest.tsv of file, language, seconds and text."""

import csv
import os
import shutil
import subprocess
import sys
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16000

type Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Clip:
    path: Path
    language: str
    seconds: float
    text: str

    @property
    def name(self) -> str:
        return f"{self.path.parent.name}/{self.path.name}"


@dataclass(frozen=True)
class Word:
    text: str
    start: float
    end: float


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


def read_clips(folder: Path) -> list[Clip]:
    rows = read_table(folder / "manifest.tsv")
    return [Clip(folder / row["file"], row["language"], float(row["seconds"]), row["text"]) for row in rows]


def read_word_times(folder: Path) -> dict[str, list[Word]]:
    """The words of words.tsv, by file name."""
    words: dict[str, list[Word]] = {}
    for row in read_table(folder / "words.tsv"):
        words.setdefault(row["file"], []).append(Word(row["word"], float(row["start"]), float(row["end"])))
    return words


def load_audio(path: Path) -> Floats:
    # An environment that is not activated has its programs beside Python, but not on PATH.
    ffmpeg = shutil.which("ffmpeg", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    output = ["-f", "f32le", "-ac", "1", "-ar", str(SAMPLE_RATE), "-"]
    command = [ffmpeg or "ffmpeg", "-nostdin", "-v", "error", "-i", str(path), *output]
    return np.frombuffer(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout, np.float32).copy()


def pcm_bytes(audio: Floats) -> bytes:
    return bytes(np.clip(np.rint(audio * 32768), -32768, 32767).astype("<i2").tobytes())


def write_wav(path: Path, audio: Floats) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(pcm_bytes(audio))
