"""Longer recordings, made by joining clips."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from recordings import SAMPLE_RATE, Clip, load_audio, write_wav


def join_clips(clips: Sequence[Clip], path: Path, language: str = "") -> tuple[Clip, list[float]]:
    """Joins them with nothing between. Also gives the time at which each starts, and then the end."""
    parts = [load_audio(clip.path) for clip in clips]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_wav(path, np.concatenate(parts))
    starts = [count / SAMPLE_RATE for count in itertools.accumulate(map(len, parts), initial=0)]
    return Clip(path, language, starts[-1], " ".join(clip.text for clip in clips)), starts
