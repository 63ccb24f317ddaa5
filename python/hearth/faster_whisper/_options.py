"""Turns faster-whisper's arguments into Hearth's options, and refuses those that have no counterpart."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from hearth._errors import OptionError
from hearth._options import ModelOptions, TranscribeOptions
from hearth.faster_whisper._types import TranscriptionOptions

PREPENDED = "\"'“¿([{-"
APPENDED = "\"'.。,，!！?？:：”)]}、"
TEMPERATURES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)

# Hearth always behaves as these values ask.
_FIXED = {
    "patience": 1,
    "length_penalty": 1,
    "repetition_penalty": 1,
    "no_repeat_ngram_size": 0,
    "prompt_reset_on_temperature": 0.5,
    "prefix": None,
    "suppress_blank": True,
    "max_initial_timestamp": 1.0,
    "max_new_tokens": None,
    "hallucination_silence_threshold": None,
}
_NO_THRESHOLD = 1e30


def refuse_unless(name: str, value: object, *allowed: object) -> None:
    if value not in allowed:
        raise OptionError(f"Hearth cannot honour {name}={value!r}: it takes {' or '.join(map(repr, allowed))}")


def model_options(device: str, device_index: int | list[int], compute_type: str, cpu_threads: int) -> ModelOptions:
    if device == "cuda":
        raise OptionError("Hearth has no CUDA back end: pass device='cpu', or 'auto' to let it choose")
    refuse_unless("device_index", device_index, 0, [0])
    refuse_unless("compute_type", compute_type, "default", "auto", "int8", "int8_float32", "float32", "float16")
    options: ModelOptions = {"device": device, "threads": cpu_threads}
    if compute_type.startswith("float"):
        options["precision"] = "f32" if compute_type == "float32" else "f16"
    return options


def gather(arguments: Mapping[str, Any]) -> TranscriptionOptions:
    """From the arguments of either transcribe()."""
    named = {field.name: arguments.get(field.name) for field in fields(TranscriptionOptions)}
    values: dict[str, Any] = named | {"temperatures": np.ravel(arguments["temperature"]).astype(float).tolist()}
    return TranscriptionOptions(**values)


def _temperature_increment(temperatures: list[float]) -> float:
    if len(temperatures) == 1:
        return 0
    step = temperatures[1] - temperatures[0] if temperatures else 0
    evenly = all(math.isclose(value, temperatures[0] + i * step, abs_tol=1e-4) for i, value in enumerate(temperatures))
    if step <= 0 or not evenly or temperatures[-1] + step < 1.0001:
        raise OptionError(f"Hearth cannot honour temperature={temperatures}: it takes one, or even steps up to 1")
    return step


def _threshold(value: float | None, absent: float) -> float:
    return absent if value is None else min(max(value, -_NO_THRESHOLD), _NO_THRESHOLD)


def transcribe_options(given: TranscriptionOptions, task: str) -> TranscribeOptions:
    for name, value in _FIXED.items():
        refuse_unless(name, getattr(given, name), value)
    refuse_unless("task", task, "transcribe", "translate")
    refuse_unless("suppress_tokens", list(given.suppress_tokens or []), [-1], [])
    if given.word_timestamps:
        refuse_unless("prepend_punctuations", set(given.prepend_punctuations), set(PREPENDED))
        refuse_unless("append_punctuations", set(given.append_punctuations), set(APPENDED))
    if not isinstance(given.initial_prompt, str | None):
        raise OptionError("Hearth cannot honour an initial_prompt of tokens: it takes text")
    increment = _temperature_increment(given.temperatures)
    return {
        "windowing": "sequential",
        "translate": task == "translate",
        "beam_size": given.beam_size,
        "best_of": given.best_of,
        "temperature": given.temperatures[0],
        "temperature_increment": increment,
        "compression_ratio_threshold": _threshold(given.compression_ratio_threshold, _NO_THRESHOLD),
        "logprob_threshold": _threshold(given.log_prob_threshold, -_NO_THRESHOLD),
        "no_speech_threshold": _threshold(given.no_speech_threshold, _NO_THRESHOLD),
        "suppress_non_speech": bool(given.suppress_tokens),
        "segment_timestamps": not given.without_timestamps,
        "word_timestamps": bool(given.word_timestamps),
        # Hotwords are a prompt that stands before every window. An initial prompt beside them stays there too.
        "prompt": " ".join(text.strip() for text in (given.hotwords, given.initial_prompt) if text),
        "carry_prompt": bool(given.hotwords),
        "max_context": 223 if given.condition_on_previous_text else 0,
    }
