"""Mixes recordings with noise as Picovoice's speech-to-intent benchmark does."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from recordings import SAMPLE_RATE, Clip, Floats, load_audio, write_wav

FRAME = 2048


def peak_energy(audio: Floats) -> float:
    frames = audio[: len(audio) // FRAME * FRAME].reshape(-1, FRAME)
    return float((frames**2).sum(axis=1).max())


@cache
def load_noise(path: Path) -> Floats:
    return load_audio(path)


def with_noise(clips: Sequence[Clip], noise_file: Path, decibels: int, root: Path, seed: int = 0) -> list[Clip]:
    """The ratio is between the loudest frames of each. The mixes are kept under `root`."""
    mixed = []
    for clip in clips:
        path = root / f"{clip.path.parent.name}-{decibels}dB-{seed}" / f"{clip.path.stem}.wav"
        if not path.exists():
            speech, noise = load_audio(clip.path), load_noise(noise_file)
            start = np.random.default_rng([seed, zlib.crc32(clip.path.name.encode())]).integers(
                len(noise) - len(speech)
            )
            noise = noise[start : start + len(speech)]
            mix = speech + noise * np.sqrt(peak_energy(speech) / peak_energy(noise) / 10 ** (decibels / 10))
            path.parent.mkdir(parents=True, exist_ok=True)
            write_wav(path, mix / (2 * np.abs(mix).max()))
        mixed.append(replace(clip, path=path))
    return mixed


def noise_clips(noise_file: Path, gain: int, seconds: int, root: Path) -> list[Clip]:
    """The noise alone, cut into pieces of a command's length."""
    noise, size = load_noise(noise_file), seconds * SAMPLE_RATE
    clips = []
    for index in range(len(noise) // size):
        path = root / f"{noise_file.stem}-times-{gain}" / f"{index:02}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_wav(path, gain * noise[index * size : (index + 1) * size])
        clips.append(Clip(path, "en", seconds, ""))
    return clips
