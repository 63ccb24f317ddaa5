"""Finds speech by the rules that VadOptions names, with the Silero model that Hearth has built in."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hearth._audio import SAMPLE_RATE, Samples, as_floats, sample_arguments
from hearth._errors import OptionError
from hearth._native import call, lib

_STEP = 512
# A stretch that is too long is cut at its last pause of at least this many samples.
_SHORTEST_CUT = SAMPLE_RATE // 10


@dataclass
class VadOptions:
    threshold: float = 0.5
    neg_threshold: float | None = None
    min_speech_duration_ms: int = 0
    max_speech_duration_s: float = math.inf
    min_silence_duration_ms: int = 2000
    speech_pad_ms: int = 400


def _samples(milliseconds: float) -> int:
    return int(milliseconds * SAMPLE_RATE / 1000)


def _voiced_runs(probabilities: Sequence[float], options: VadOptions) -> Iterator[tuple[int, int]]:
    """Each starts at the threshold, and lasts until the probability falls under the lower one."""
    lower = max(options.threshold - 0.15, 0.01) if options.neg_threshold is None else options.neg_threshold
    start = None
    for step, probability in enumerate(probabilities):
        if start is None and probability >= options.threshold:
            start = step
        elif start is not None and probability < lower:
            yield start * _STEP, step * _STEP
            start = None
    if start is not None:
        yield start * _STEP, len(probabilities) * _STEP


def _within_limit(runs: list[tuple[int, int]], limit: float) -> Iterator[tuple[int, int]]:
    """Gives the runs as one stretch, or as several where that would be too long."""
    start = runs[0][0]
    cut = None
    for (_, previous_end), (run_start, run_end) in zip([runs[0], *runs], runs, strict=False):
        if run_start - previous_end >= _SHORTEST_CUT:
            cut = (previous_end, run_start)
        while run_end - start > limit:
            end, following = cut or (start + int(limit),) * 2
            yield start, end
            start, cut = following, None
    yield start, runs[-1][1]


def find_speech(probabilities: Sequence[float], length: int, options: VadOptions) -> list[tuple[int, int]]:
    pad = _samples(options.speech_pad_ms)
    limit = options.max_speech_duration_s * SAMPLE_RATE - 2 * pad
    if limit < _STEP:
        raise OptionError("max_speech_duration_s leaves no room for speech between its two speech_pad_ms")
    groups: list[list[tuple[int, int]]] = []
    for run in _voiced_runs(probabilities, options):
        if not groups or run[0] - groups[-1][-1][1] >= _samples(options.min_silence_duration_ms):
            groups.append([])
        groups[-1].append(run)
    # Speech that is followed by less than a whole silence goes on to the end.
    if groups and length - groups[-1][-1][1] < _samples(options.min_silence_duration_ms):
        groups[-1][-1] = (groups[-1][-1][0], length)
    stretches = [
        (start, end)
        for group in groups
        if group[-1][1] - group[0][0] > _samples(options.min_speech_duration_ms)
        for start, end in _within_limit(group, limit)
    ]
    # Two neighbours share a pause that is too short to pad both.
    middles = [(left[1] + right[0]) // 2 for left, right in zip(stretches, stretches[1:], strict=False)]
    bounds = [0, *middles, length]
    return [(max(start - pad, bounds[i]), min(end + pad, bounds[i + 1])) for i, (start, end) in enumerate(stretches)]


def get_speech_timestamps(
    audio: Samples, vad_options: VadOptions | None = None, sampling_rate: int = SAMPLE_RATE, **kwargs: Any
) -> list[dict[str, int]]:
    """Gives the first and the last sample of each stretch of speech."""
    if sampling_rate != SAMPLE_RATE:
        raise OptionError(f"Hearth finds speech only at sampling_rate={SAMPLE_RATE}")
    whole_steps = np.pad(as_floats(audio), (0, -len(audio) % _STEP))
    probabilities = call(lib.hearth_unstable_detect_voice, *sample_arguments(whole_steps))
    stretches = find_speech(probabilities, len(audio), vad_options or VadOptions(**kwargs))
    return [{"start": start, "end": end} for start, end in stretches]
